# Functions that need no import.

# The magnitude of a number.
abs = lambda inval: any -> any {}

# Whether every item counts as true. An empty list gives `True`.
all_true = lambda inval: [any] -> bool {}

# Whether some item counts as true. An empty list gives `False`.
any_true = lambda inval: [any] -> bool {}

# The number in base 2, as in `"0b101"`.
bin = lambda number: int -> str {}

# Whether `x` counts as true. `None`, `Undefined`, zero and empty texts, lists and dicts do not.
bool = lambda x: any = None -> bool {}

# A dict with the entries of `x`, and one more for each named argument.
dict = lambda x: any = None, args: [any] = [], kwargs: {str:any} = {} -> {any:any} {}

# A number, a unit value or a numeric text as a float.
float = lambda number: any -> float {}

# The number in base 16, as in `"0xff"`.
hex = lambda number: int -> str {}

# A number, a unit value or a numeric text as an integer. A fraction is cut off. `base` applies to a text.
int = lambda number: any, base: int = 10 -> int {}

# Whether the value is `None` or `Undefined`.
isnullish = lambda inval: any -> bool {}

# Whether no two items are equal.
isunique = lambda inval: [any] -> bool {}

# The length of a text, or the number of items or entries.
len = lambda inval: str | {any:any} | [any] -> int {}

# The characters of a text, the keys of a dict, or the items of a list.
list = lambda x: any = None -> [any] {}

# The greatest of several arguments, or the greatest item of one list.
max = lambda args: [any] = [], kwargs: {str:any} = {} -> any {}

# The least of several arguments, or the least item of one list.
min = lambda args: [any] = [], kwargs: {str:any} = {} -> any {}

# Whether `a` is a multiple of `b`.
multiplyof = lambda a: int, b: int -> bool {}

# The number in base 8, as in `"0o17"`.
oct = lambda number: int -> str {}

# The value given on the command line as `-D key=value`, or else `default`. `type` converts it, and is one
# of `"str"`, `"int"`, `"float"`, `"bool"`, `"list"` and `"dict"`. With `required`, a missing value is an
# error.
option = lambda key: str, type: str = "", required: bool = False, default: any = None, help: str = "" -> any {}

# The code point of a one-character text.
ord = lambda c: str -> int {}

# `x` to the power of `y`, modulo `z` if that is given.
pow = lambda x: int | float, y: int | float, z: int | float = None -> int | float {}

# Writes its arguments to standard error, parted by spaces and followed by `end`, a line break unless named.
print = lambda args: [any] = [], kwargs: {str:any} = {} -> any {}

# The integers from `start` up to, but not including, `stop`. A single argument is `stop`.
range = lambda start: int = 0, stop: int = None, step: int = 1 -> [int] {}

# Folds a list from the left, calling `reducer(result_so_far, item)` for each item. Without `initial` it
# starts from the first item.
reduce = lambda reducer: (any, any) -> any, list: [any], initial: any = Undefined -> any {}

# The nearest integer or, with `ndigits`, a float rounded to that many decimal places.
round = lambda number: int | float, ndigits: int = None -> int | float {}

# The items of a list, the keys of a dict or the characters of a text, in ascending order.
sorted = lambda inval: str | {any:any} | [any], reverse: bool = False -> [any] {}

# The value as text.
str = lambda x: any = None -> str {}

# `start` and all the items, added with `+`. `sum(lists, [])` joins lists.
sum = lambda iterable: [any], start: any = 0 -> any {}

# The name of the value's type. With `full_name`, a schema's name begins with its package.
typeof = lambda x: any, full_name: bool = False -> str {}

# A list of the arguments' first items, then one of their second items, and so on until the shortest ends.
zip = lambda args: [any] = [], kwargs: {str:any} = {} -> [any] {}
