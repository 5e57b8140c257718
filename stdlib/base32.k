# Base 32 as in RFC 4648.

# The text that `value` encodes.
decode = lambda value: str -> str {}

# The text's UTF-8 bytes in base 32, with padding.
encode = lambda value: str -> str {}
