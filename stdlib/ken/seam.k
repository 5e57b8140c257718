schema Seam:
    """The outputs that one system promises and another requires. The promise must cover the need."""
    producer: str
    consumer: str
    promises: {str:Field}
    requires: {str:Field}

    _shortfalls = "; ".join(shortfalls(promises, requires))

    check:
        not _shortfalls, "${producer} does not promise what ${consumer} requires: ${_shortfalls}"

shortfalls = lambda promises: {str:Field}, requires: {str:Field} -> [str] {
    """A sentence for each field in `requires` that `promises` does not cover."""
    found = {name = shortfallOf(promises[name], need) for name, need in requires if name in promises}
    absent = ["`${name}` is not promised" for name, need in requires if name not in promises and not need.optional]
    absent + ["`${name}` ${shortfall}" for name, shortfall in found if shortfall]
}

shortfallOf = lambda promise: Field, need: Field -> str {
    """How one promise does not cover a need, or the empty string."""
    shortfall = ""
    if need.type not in ["any", promise.type]:
        shortfall = "is promised as ${promise.type}, but required as ${need.type}"
    elif need.of not in ["any", promise.of]:
        shortfall = "is promised to hold ${promise.of}, but required to hold ${need.of}"
    elif promise.optional and not need.optional:
        shortfall = "is only optional"
    elif promise.sensitive and not need.sensitive:
        shortfall = "is sensitive, but would not be treated so"

    shortfall
}

terraformFaults = lambda seam: Seam, outputs: {str:any} -> [str] {
    """A sentence for each way in which the data of `terraform output -json` breaks a seam."""
    strays = [name for name, output in outputs if typeof(output) != "dict" or "value" not in output]
    found = ["`${name}` is not as `terraform output -json` writes an output" for name in strays]
    if not strays:
        values = {name = output.value for name, output in outputs}
        exposed = [name for name, it in seam.promises if outputs[name]?.sensitive and not it.sensitive]
        # The consumer may ask for a narrower pattern than is promised.
        found = faults(seam.promises, values) or faults(seam.requires, values)
        found += ["`${name}` is sensitive, but not promised so" for name in exposed]

    found
}

fromTerraform = lambda seam: Seam, outputs: {str:any} -> {str:any} {
    """The values that a seam's consumer requires, from the data of `terraform output -json`, or an error."""
    found = "; ".join(terraformFaults(seam, outputs))
    assert not found, "${seam.producer} breaks its seam with ${seam.consumer}: ${found}"
    {name = outputs[name].value for name in seam.requires if name in outputs and name in seam.promises}
}
