# Handlebars templates.

# The template filled in from `data`. `{{name}}` is escaped for HTML, and `{{{name}}}` is not.
execute = lambda template: str, data: {str:any} = {} -> str {}

# The text with HTML's special characters escaped.
html_escape = lambda data: str -> str {}
