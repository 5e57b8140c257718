limits = {ratio = 1.0, mode = 0o644, tiny = 1e-9} # on one line
ports = [ # by use
    80 # plain
    # 8080

    # secure:
    443
    # more to come
]
schema App:
    name: str
    # port: int

total = sum( # of all
    ports, # the list
    0,
)
open = [
    port
    # only these
    for port in ports if port > 0
]
if total: # any
    a = 1
    # below a
# above else
else: # none
    a = 2
double = lambda x {
    x * 2 # beside
    # last
}
# the end
