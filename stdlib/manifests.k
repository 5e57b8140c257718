# Control over what a run prints.

# Prints each item of `values` as a YAML document, in place of the program's variables. `opts` may set
# `sort_keys`, `ignore_private`, `ignore_none` and the separator `sep`.
yaml_stream = lambda values: any, opts: {str:any} = {} -> any {}
