# The suffixes of Kubernetes quantities, as in `500m` and `2Gi`.

# The type of every number that is written with a suffix.
type NumberMultiplier = 1K

# The factor nano.
n: float = 1e-9

# The factor micro.
u: float = 1e-6

# The factor milli.
m: float = 0.001

# The factor kilo.
k: int = 1000

# The factor kilo.
K: int = 1000

# The factor mega.
M: int = 1000000

# The factor giga.
G: int = 1000000000

# The factor tera.
T: int = 1000000000000

# The factor peta.
P: int = 1000000000000000

# The factor kibi.
Ki: int = 1024

# The factor mebi.
Mi: int = 1048576

# The factor gibi.
Gi: int = 1073741824

# The factor tebi.
Ti: int = 1099511627776

# The factor pebi.
Pi: int = 1125899906842624

# The number in whole `n`, with that suffix.
to_n = lambda num: int | float -> str {}

# The number in whole `u`, with that suffix.
to_u = lambda num: int | float -> str {}

# The number in whole `m`, with that suffix.
to_m = lambda num: int | float -> str {}

# The number in whole `K`, with that suffix.
to_K = lambda num: int | float -> str {}

# The number in whole `M`, with that suffix.
to_M = lambda num: int | float -> str {}

# The number in whole `G`, with that suffix.
to_G = lambda num: int | float -> str {}

# The number in whole `T`, with that suffix.
to_T = lambda num: int | float -> str {}

# The number in whole `P`, with that suffix.
to_P = lambda num: int | float -> str {}

# The number in whole `Ki`, with that suffix.
to_Ki = lambda num: int | float -> str {}

# The number in whole `Mi`, with that suffix.
to_Mi = lambda num: int | float -> str {}

# The number in whole `Gi`, with that suffix.
to_Gi = lambda num: int | float -> str {}

# The number in whole `Ti`, with that suffix.
to_Ti = lambda num: int | float -> str {}

# The number in whole `Pi`, with that suffix.
to_Pi = lambda num: int | float -> str {}
