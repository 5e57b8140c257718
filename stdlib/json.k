# JSON text.

# The value that the text holds.
decode = lambda value: str -> any {}

# Writes JSON to a file.
# Impure: it changes the disk
# Instead: put the data in the output, and save that with `-o FILE`
dump_to_file = lambda data: any, filename: str, sort_keys: bool = False, indent: int = None, ignore_private: bool = False, ignore_none: bool = False -> str {}

# The value as JSON, on one line unless `indent` is given. `ignore_private` leaves out keys that begin with
# `_`, and `ignore_none` leaves out `None`.
encode = lambda data: any, sort_keys: bool = False, indent: int = None, ignore_private: bool = False, ignore_none: bool = False -> str {}

# `src` with a JSON merge patch (RFC 7386) applied: dicts merge, `None` removes a key, and all else
# replaces.
merge = lambda src: any, patch: any -> any {}

# Whether the text is JSON.
validate = lambda value: str -> bool {}
