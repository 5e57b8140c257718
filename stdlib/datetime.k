# Dates and times as text.

# The local date and time.
# Impure: it reads the clock
# Instead: pass the time in with `-D now=...`, and read it with `option("now")`
date = lambda -> str {}

# Whether the text is an ISO 8601 timestamp or duration.
is_iso8601 = lambda date: str -> bool {}

# Whether the text is an RFC 3339 timestamp, such as `2024-01-31T12:00:00Z`.
is_rfc3339 = lambda date: str -> bool {}

# The local time, in a strftime format.
# Impure: it reads the clock and the time zone
# Instead: pass the time in with `-D now=...`, and read it with `option("now")`
now = lambda format: str = "%a %b %d %H:%M:%S %Y", ticks: float = None -> str {}

# The seconds since 1970.
# Impure: it reads the clock
# Instead: pass the time in with `-D now=...`, and read it with `option("now")`
ticks = lambda -> float {}

# The local date and time, with fractions of a second.
# Impure: it reads the clock
# Instead: pass the time in with `-D now=...`, and read it with `option("now")`
today = lambda -> str {}

# Whether the text fits a strftime format, such as `"%Y-%m-%d"`.
validate = lambda date: str, format: str -> bool {}
