# Regular expressions. A pattern may match anywhere in the text unless `^` and `$` anchor it.

# Whether the pattern is valid.
compile = lambda pattern: str -> bool {}

# Every match, or what its groups captured if the pattern has any.
findall = lambda string: str, pattern: str -> [str] {}

# Whether the pattern matches.
match = lambda string: str, pattern: str -> bool {}

# The text with every match replaced, or the first `count` of them.
replace = lambda string: str, pattern: str, replace: str, count: int = 0 -> str {}

# Whether the pattern matches.
search = lambda string: str, pattern: str -> bool {}

# The parts between the matches. A `maxsplit` above zero keeps that many parts and drops the rest.
split = lambda string: str, pattern: str, maxsplit: int = 0 -> [str] {}
