# Digests, written in lower-case hexadecimal.

# The BLAKE3 digest of the text's UTF-8 bytes.
blake3 = lambda value: str, encoding: str = "utf-8" -> str {}

# The SHA-256 digest of a file in the module or its dependencies.
filesha256 = lambda filepath: str -> str {}

# The MD5 digest of the text's UTF-8 bytes.
md5 = lambda value: str, encoding: str = "utf-8" -> str {}

# The SHA-1 digest of the text's UTF-8 bytes.
sha1 = lambda value: str, encoding: str = "utf-8" -> str {}

# The SHA-224 digest of the text's UTF-8 bytes.
sha224 = lambda value: str, encoding: str = "utf-8" -> str {}

# The SHA-256 digest of the text's UTF-8 bytes.
sha256 = lambda value: str, encoding: str = "utf-8" -> str {}

# The SHA-384 digest of the text's UTF-8 bytes.
sha384 = lambda value: str, encoding: str = "utf-8" -> str {}

# The SHA-512 digest of the text's UTF-8 bytes.
sha512 = lambda value: str, encoding: str = "utf-8" -> str {}

# A random UUID.
# Impure: it gives a new value on every run
# Instead: pass an id in with `-D id=...`, or derive one from a name with `crypto.sha256`
uuid = lambda -> str {}
