# The merge key of a list that is a set of plain values.
_ITSELF = "."

# The field by which the items of a list are matched, in whichever built-in kind has such a list.
_MERGE_KEYS = {
    containers = "name"
    drivers = "name"
    env = "name"
    ephemeralContainers = "name"
    finalizers = _ITSELF
    hostAliases = "ip"
    imagePullSecrets = "name"
    initContainers = "name"
    matchConditions = "name"
    ownerReferences = "uid"
    ports = "containerPort"
    resourceClaims = "name"
    schedulingGates = "name"
    secrets = "name"
    topologySpreadConstraints = "topologyKey"
    volumeDevices = "devicePath"
    volumeMounts = "mountPath"
    volumes = "name"
    webhooks = "name"
}

# The kinds in which a list of one of those names is another thing. The empty key has a patch replace it.
_MERGE_KEYS_OF_KIND = {
    EndpointSlice.ports = ""
    Service.ports = "port"
    ServiceAccount.imagePullSecrets = ""
    ValidatingAdmissionPolicy.variables = "name"
}

# The directives that only kubectl itself writes.
_FOREIGN_DIRECTIVES = ["$retainKeys", "$setElementOrder", "$deleteFromPrimitiveList"]

strategicMerge = lambda base: any, patch: any, mergeKeys: {str:str} = {} -> any {
    """`base` with a strategic merge patch applied, as Kustomize applies it.

    The lists of a custom kind are replaced, unless `mergeKeys` names the field that tells their items apart.
    """
    fields = _fieldsOf(base)
    group = (fields["apiVersion"] or "v1").split("/")[0]
    isBuiltIn = "." not in group or group.endswith(".k8s.io")
    ofKind = _MERGE_KEYS_OF_KIND[fields["kind"] or ""] or {}
    tables = [_MERGE_KEYS, ofKind, mergeKeys] if isBuiltIn else [mergeKeys]
    _merge(base, patch, "", {name = key for table in tables for name, key in table})
}

_isMap = lambda value: any -> bool {
    """Whether `value` is a dict or an instance of a schema."""
    typeof(value) not in ["None", "UndefinedType", "bool", "int", "float", "str", "list", "number_multiplier"]
}

_fieldsOf = lambda value: any -> any {
    """The fields that a map has set, without the private attributes of an instance. Anything else has none."""
    names = [name for name in value if typeof(value) == "dict" or not name.startswith("_")] if _isMap(value) else []
    {name = value[name] for name in names if typeof(value[name]) != "UndefinedType"}
}

_directiveOf = lambda patch: any -> str {
    directive = _fieldsOf(patch)["$patch"] or "merge"
    assert directive in ["merge", "replace", "delete"], "`$patch` must be merge, replace or delete"
    directive
}

_isSameItem = lambda item: any, patch: any, key: str -> bool {
    """Whether `patch` is for `item`. Two ports may share a number, if one is for UDP."""
    fields = _fieldsOf(item)
    wanted = _fieldsOf(patch)
    isOtherProtocol = wanted["protocol"] and wanted["protocol"] != (fields["protocol"] or "TCP")
    hasSameKey = item == patch if key == _ITSELF else fields[key] == wanted[key]
    hasSameKey and not (key in ["port", "containerPort"] and isOtherProtocol)
}

_merge = lambda base: any, patch: any, name: str, keys: any -> any {
    """Merges the two values of the field `name`."""
    _mergeMaps(base, patch, keys) if _isMap(patch) else _mergeLists(base, patch, name, keys) if typeof(patch) == "list" else patch
}

_mergeMaps = lambda base: any, patch: any, keys: any -> any {
    changes = _fieldsOf(patch)
    foreign = [name for name in changes if name.split("/")[0] in _FOREIGN_DIRECTIVES]
    assert not foreign, "strategicMerge does not know ${foreign}: write `$patch` or None"
    old = {} if _directiveOf(patch) == "replace" else _fieldsOf(base)
    added = [name for name in changes if name not in old and name != "$patch"]
    removed = [name for name, change in changes if change == None or _directiveOf(change) == "delete"]
    kept = [name for name in list(old) + added if name not in removed]
    {name = _merge(old[name], changes[name], name, keys) if name in changes else old[name] for name in kept}
}

_mergeLists = lambda base: any, patch: any, name: str, keys: any -> any {
    """The items of the patch come first, as they do in Kustomize."""
    key = keys[name] or ""
    items = [item for item in patch if _fieldsOf(item) != {"$patch" = "replace"}]
    isMerged = key and typeof(base) == "list" and len(items) == len(patch)
    old = base if isMerged else []
    lacking = [item for item in items if key not in ["", _ITSELF] and key not in _fieldsOf(item)]
    assert not lacking, "each item of `${name}` in a patch needs its `${key}`"
    pairs = [[[other for other in old if _isSameItem(other, item, key)], item] for item in items]
    patched = [_merge(pair[0][0] if pair[0] else None, pair[1], name, keys) for pair in pairs if _directiveOf(pair[1]) != "delete"]
    others = [other for other in old if not [True for item in items if _isSameItem(other, item, key)]]
    patched + others if key else items
}
