import crypto
import json

# Kustomize swaps these digits, so that a suffix spells no word.
_SWAPPED_DIGITS = {"0" = "g", "1" = "h", "3" = "k", "a" = "m", "e" = "t"}

configMap = lambda name: str, data: {str:str}, namespace: str = "" -> any {
    """A ConfigMap whose name ends in the hash of its data, as that of Kustomize's `configMapGenerator` does.

    A pod that refers to its `metadata.name` is replaced when the data changes.
    """
    withContentHash({
        apiVersion = "v1"
        kind = "ConfigMap"
        metadata = {name = name, namespace = namespace or Undefined}
        data = data or Undefined
    })
}

withContentHash = lambda object: any -> any {
    """A ConfigMap or a Secret, with `contentHash` at the end of its name."""
    object | {metadata.name = "${object.metadata.name}-${contentHash(object)}"}
}

contentHash = lambda object: any -> str {
    """The ten characters that Kustomize puts after the name of this ConfigMap or Secret."""
    assert object.kind in ["ConfigMap", "Secret"], "only a ConfigMap or a Secret has a content hash"
    fields = _fieldsOf(object)
    isSecret = object.kind == "Secret"
    second = "stringData" if isSecret else "binaryData"
    # Kustomize hashes an empty name, whatever the object is called.
    encoded = {
        data = _goMap(fields["data"]) if fields["data"] or isSecret else '""'
        kind = _goText(object.kind)
        name = '""'
        $type = _goText(fields["type"] or "Opaque") if isSecret else ""
    }
    if fields[second]:
        encoded |= {"${second}" = _goMap(fields[second])}

    text = ",".join(['"${key}":' + encoded[key] for key in sorted(encoded) if encoded[key]])
    "".join([_SWAPPED_DIGITS[digit] or digit for digit in crypto.sha256("{" + text + "}")[:10:]])
}

_goMap = lambda texts: any -> str {
    """A map of texts as Go writes it in JSON."""
    "{" + ",".join([_goText(key) + ":" + _goText(texts[key]) for key in sorted(texts or {})]) + "}"
}

_goText = lambda text: str -> str {
    """A text as Go writes it in JSON, which is safe to put into HTML."""
    encoded = json.encode(text).replace("<", r"\u003c").replace(">", r"\u003e").replace("&", r"\u0026")
    encoded.replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")
}
