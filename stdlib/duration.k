# Lengths of time as text, such as `"1h30m"`.

# The sum of two durations.
add = lambda a: str, b: str -> str {}

# The RFC 3339 timestamp that lies `d` after `dt`.
add_to_datetime = lambda dt: str, d: str -> str {}

# A duration of `n` days.
day = lambda n: float -> str {}

# A duration of `n` seconds.
from_seconds = lambda n: float -> str {}

# A duration of `n` hours.
hour = lambda n: float -> str {}

# Whether the text is a duration.
is_valid = lambda d: str -> bool {}

# A duration of `n` minutes.
minute = lambda n: float -> str {}

# The duration in its normal form.
parse = lambda d: str -> str {}

# A duration of `n` seconds.
second = lambda n: float -> str {}

# `a` less `b`. A negative result is an error.
sub = lambda a: str, b: str -> str {}

# The RFC 3339 timestamp that lies `d` before `dt`.
sub_from_datetime = lambda dt: str, d: str -> str {}

# The duration in seconds.
to_seconds = lambda d: str -> float {}
