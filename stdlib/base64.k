# Base 64 as in RFC 4648, the form that a Secret's `data` takes.

# The text that `value` encodes.
decode = lambda value: str -> str {}

# The text's UTF-8 bytes in base 64, with padding.
encode = lambda value: str, encoding: str = "utf-8" -> str {}
