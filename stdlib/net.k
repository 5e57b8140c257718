# IP addresses, CIDR blocks and ports, as text. Nothing here touches a network.

# The address with that number in the block.
CIDR_host = lambda cidr: str, host_num: int -> str {}

# The block's mask, as in `"255.255.0.0"`.
CIDR_netmask = lambda cidr: str -> str {}

# Subnet number `net_num` among those whose prefix is `additional_bits` longer.
CIDR_subnet = lambda cidr: str, additional_bits: int, net_num: int -> str {}

# Subnets at the lowest free places, each with a prefix that is longer by one item of `additional_bits`.
CIDR_subnets = lambda cidr: str, additional_bits: [int] -> [str] {}

# The address in its normal form, or an empty text if it is none.
IP_string = lambda ip: str -> str {}

# A host's fully qualified name.
# Impure: it asks the machine and DNS
# Instead: pass the name in with `-D host=...`, and read it with `option("host")`
fqdn = lambda name: str = "" -> str {}

# Whether the text is an IPv4 or IPv6 address.
is_IP = lambda ip: str -> bool {}

# Whether the address lies in the block.
is_IP_in_CIDR = lambda ip: str, cidr: str -> bool {}

# Whether the text is an IPv4 address.
is_IPv4 = lambda ip: str -> bool {}

# Whether the text is an IPv6 address.
is_IPv6 = lambda ip: str -> bool {}

# Whether the text is a global unicast address.
is_global_unicast_IP = lambda ip: str -> bool {}

# Whether the text is an interface-local multicast address.
is_interface_local_multicast_IP = lambda ip: str -> bool {}

# Whether the text is a link-local multicast address.
is_link_local_multicast_IP = lambda ip: str -> bool {}

# Whether the text is a link-local unicast address.
is_link_local_unicast_IP = lambda ip: str -> bool {}

# Whether the text is a loopback address.
is_loopback_IP = lambda ip: str -> bool {}

# Whether the text is a multicast address.
is_multicast_IP = lambda ip: str -> bool {}

# Whether the text is `0.0.0.0` or `::`.
is_unspecified_IP = lambda ip: str -> bool {}

# `host:port`, with brackets around an IPv6 host.
join_host_port = lambda host: str, port: int | str -> str {}

# The block's `ip` and the length of its `mask`, or an empty dict if the text is no block.
parse_CIDR = lambda cidr: str -> {str:any} {}

# The address in its normal form.
parse_IP = lambda ip: str -> str {}

# The host and the port of `host:port`.
split_host_port = lambda ip_end_point: str -> [str] {}

# The address in IPv4 form.
to_IP4 = lambda ip: str -> str {}

# The address in IPv6 form.
to_IP6 = lambda ip: str -> str {}
