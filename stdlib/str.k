# Methods of strings, called as in `"a,b".split(",")`. Where a method takes `start` and `end`, it looks only
# at that slice.

# The text with its first character in upper case and the others in lower case.
capitalize = lambda -> str {}

# The characters, one to an item.
chars = lambda -> [str] {}

# How often `sub` occurs, without overlaps.
count = lambda sub: str, start: int = 0, end: int = None -> int {}

# Whether the text ends with `val`.
endswith = lambda val: str, start: int = 0, end: int = None -> bool {}

# Where `sub` first occurs, or -1.
find = lambda sub: str, start: int = 0, end: int = None -> int {}

# The text with each `{}`, `{0}` or `{name}` replaced by an argument. A format may follow a colon, as in
# `{:>8.2f}`.
format = lambda args: [any] = [], kwargs: {str:any} = {} -> str {}

# Where `sub` first occurs. It is an error if it does not.
index = lambda sub: str, start: int = 0, end: int = None -> int {}

# Whether the text is not empty and holds only letters and digits.
isalnum = lambda -> bool {}

# Whether the text is not empty and holds only letters.
isalpha = lambda -> bool {}

# Whether the text is not empty and holds only digits.
isdigit = lambda -> bool {}

# Whether the text is in lower case.
islower = lambda -> bool {}

# Whether the text is not empty and holds only white space.
isspace = lambda -> bool {}

# Whether each word begins with a capital and has no other.
istitle = lambda -> bool {}

# Whether the text is in upper case.
isupper = lambda -> bool {}

# The items with this text between them.
join = lambda iter: [any] -> str {}

# The text in lower case.
lower = lambda -> str {}

# The text without leading white space, or without leading characters that are in `chars`.
lstrip = lambda chars: str = None -> str {}

# The text without `prefix`, if it begins with that.
removeprefix = lambda prefix: str -> str {}

# The text without `suffix`, if it ends with that.
removesuffix = lambda suffix: str -> str {}

# The text with `new` in place of each `old`, or of the first `count` of them.
replace = lambda old: str, new: str, count: int = -1 -> str {}

# Where `sub` last occurs, or -1.
rfind = lambda sub: str, start: int = 0, end: int = None -> int {}

# Where `sub` last occurs. It is an error if it does not.
rindex = lambda sub: str, start: int = 0, end: int = None -> int {}

# Like `split`, but `maxsplit` counts from the end.
rsplit = lambda sep: str = None, maxsplit: int = -1 -> [str] {}

# The text without trailing white space, or without trailing characters that are in `chars`.
rstrip = lambda chars: str = None -> str {}

# The parts between each `sep`, or between runs of white space. It cuts at most `maxsplit` times, unless
# that is negative.
split = lambda sep: str = None, maxsplit: int = -1 -> [str] {}

# The lines. With `keepends`, each keeps its line break.
splitlines = lambda keepends: bool = False -> [str] {}

# Whether the text begins with `val`.
startswith = lambda val: str, start: int = 0, end: int = None -> bool {}

# The text without white space at either end, or without characters there that are in `chars`.
strip = lambda chars: str = None -> str {}

# The text with each word capitalised.
title = lambda -> str {}

# The text in upper case.
upper = lambda -> str {}
