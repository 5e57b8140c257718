# YAML text.

# The value that the text holds.
decode = lambda value: str -> any {}

# The value of each document in the text.
decode_all = lambda value: str -> [any] {}

# The documents in the text that are not empty, read as kubectl reads them: `0400` is 256, `yes` is true, `<<` merges
# a map, and a repeated key is an error. Reference KCL lacks this function.
decode_manifests = lambda value: str -> [any] {}

# Writes YAML documents to a file.
# Impure: it changes the disk
# Instead: put the data in the output, and save that with `-o FILE`
dump_all_to_file = lambda data: [any], filename: str, sort_keys: bool = False, ignore_private: bool = False, ignore_none: bool = False -> str {}

# Writes YAML to a file.
# Impure: it changes the disk
# Instead: put the data in the output, and save that with `-o FILE`
dump_to_file = lambda data: any, filename: str, sort_keys: bool = False, ignore_private: bool = False, ignore_none: bool = False -> str {}

# The value as YAML. `ignore_private` leaves out keys that begin with `_`, and `ignore_none` leaves out
# `None`. `multiline_string` turns a backslash and `n` in a string into a line break.
encode = lambda data: any, sort_keys: bool = False, ignore_private: bool = False, ignore_none: bool = False, multiline_string: bool = False -> str {}

# Each item as a YAML document, parted by `---`.
encode_all = lambda data: [any], sort_keys: bool = False, ignore_private: bool = False, ignore_none: bool = False -> str {}

# Whether the text is YAML.
validate = lambda value: str -> bool {}
