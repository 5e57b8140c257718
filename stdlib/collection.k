# Helpers for lists and dicts.

# The items merged from left to right, as by `|`.
union_all = lambda num: [any] -> any {}
