import regex

type FieldType = "string" | "number" | "bool" | "list" | "map" | "any"

schema Field:
    """A value that goes into a system or comes out of it."""
    type: FieldType
    # The type of each item of a list, or of each value of a map.
    of: FieldType = "any"
    # A regular expression that a string must match, or each string in a list or a map.
    pattern?: str
    optional: bool = False
    sensitive: bool = False
    description?: str

    check:
        of == "any" or type in ["list", "map"], "only a list or a map has `of`"
        not pattern or "string" in [type, of], "only strings have a `pattern`"

typeOf = lambda value: any -> str {
    """The type of a value, as a field names it."""
    names = {"str" = "string", "int" = "number", "float" = "number", "dict" = "map"}
    names[typeof(value)] or typeof(value)
}

faults = lambda fields: {str:Field}, values: {str:any} -> [str] {
    """A sentence for each field that `values` does not fit. None of them quotes a value."""
    ["`${name}` ${fault}" for name, field in fields for fault in [faultOf(field, values[name])] if fault]
}

faultOf = lambda field: Field, value: any -> str {
    """How one value does not fit its field, or the empty string."""
    fault = ""
    if typeof(value) in ["None", "UndefinedType"]:
        fault = "" if field.optional else "is missing"
    elif field.type not in ["any", typeOf(value)]:
        fault = "must be a ${field.type}, but is a ${typeOf(value)}"
    else:
        items = [item for _, item in value] if field.type in ["list", "map"] else [value]
        strays = [typeOf(item) for item in items if field.of not in ["any", typeOf(item)]]
        if strays:
            fault = "must hold only ${field.of}s, but holds a ${strays[0]}"
        elif field.pattern and [True for item in items if not regex.match(item, field.pattern)]:
            fault = "must match ${field.pattern}"

    fault
}
