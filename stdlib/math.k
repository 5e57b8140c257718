# Arithmetic beyond the operators.

# The least integer that is not below `x`.
ceil = lambda x: int | float -> int {}

# e to the power of `x`.
exp = lambda x: int | float -> float {}

# `exp(x) - 1`, precise for small `x` too.
expm1 = lambda x: int | float -> float {}

# The product of the integers from 1 to `x`.
factorial = lambda x: int | float -> int {}

# The greatest integer that is not above `x`.
floor = lambda x: int | float -> int {}

# The greatest common divisor.
gcd = lambda a: int, b: int -> int {}

# Whether `x` is neither infinite nor NaN.
isfinite = lambda x: int | float -> bool {}

# Whether `x` is infinite.
isinf = lambda x: int | float -> bool {}

# Whether `x` is NaN.
isnan = lambda x: int | float -> bool {}

# The logarithm to the base `e`. For an integer `x` it is cut to an integer: pass a float for all digits.
log = lambda x: int | float, e: float = 2.718281828459045 -> float {}

# The logarithm to the base 10.
log10 = lambda x: int | float -> float {}

# `log(1 + x)`, precise for small `x` too.
log1p = lambda x: int | float -> float {}

# The logarithm to the base 2. For an integer `x` it is cut to an integer.
log2 = lambda x: int | float -> float {}

# The fraction and the whole part of `x`, in that order.
modf = lambda x: int | float -> [float] {}

# `x` to the power of `y`.
pow = lambda x: int | float, y: int | float -> float {}

# The square root.
sqrt = lambda x: int | float -> float {}
