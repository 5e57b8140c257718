//! `net`: addresses and blocks of them, as text.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::impure;
use super::json::data_entry;
use crate::Result;
use crate::builtins::Call;
use crate::builtins::call::quoted;
use crate::value::{Dict, Value};

table! { "net.";
    "CIDR_host" (cidr, host_num) => host;
    "CIDR_netmask" (cidr) => |call| match block(call, 0)? {
        block @ Block { bits: 32, .. } => Ok(block.address(!block.host_mask()).to_string().into()),
        _ => call.refuse("takes an IPv4 block"),
    };
    "CIDR_subnet" (cidr, additional_bits, net_num) => subnet;
    "CIDR_subnets" (cidr, additional_bits) => subnets;
    "IP_string" (ip) => canonical;
    "fqdn" (name) => impure;
    "is_IP" (ip) => |call| test(call, |_| true);
    "is_IP_in_CIDR" (ip, cidr) => |call| {
        let ip = address(call)?;
        Ok(block(call, 1)?.contains(ip).into())
    };
    "is_IPv4" (ip) => |call| test(call, |ip| ip.is_ipv4());
    "is_IPv6" (ip) => |call| test(call, |ip| ip.is_ipv6());
    "is_global_unicast_IP" (ip) => |call| test(call, is_global_unicast);
    "is_interface_local_multicast_IP" (ip) => |call| test(call, |ip| has_multicast_scope(ip, 1));
    "is_link_local_multicast_IP" (ip) => |call| test(call, |ip| has_multicast_scope(ip, 2) || is_in(ip, "224.0.0.0/24"));
    "is_link_local_unicast_IP" (ip) => |call| test(call, |ip| is_in(ip, "169.254.0.0/16 fe80::/10"));
    "is_loopback_IP" (ip) => |call| test(call, |ip| ip.is_loopback());
    "is_multicast_IP" (ip) => |call| test(call, |ip| ip.is_multicast());
    "is_unspecified_IP" (ip) => |call| test(call, |ip| ip.is_unspecified());
    "join_host_port" (host, port) => join_host_port;
    "parse_CIDR" (cidr) => parse_cidr;
    "parse_IP" (ip) => canonical;
    "split_host_port" (ip_end_point) => split_host_port;
    "to_IP4" (ip) => |call| match as_v6(address(call)?).to_ipv4() {
        Some(ip) => Ok(ip.to_string().into()),
        None => call.refuse("was given an IPv6 address that holds no IPv4 address"),
    };
    "to_IP6" (ip) => |call| Ok(as_v6(address(call)?).to_string().into());
}

/// A CIDR block. Addresses of both families are numbers of `bits` bits.
#[derive(Clone, Copy)]
struct Block {
    first: u128,
    prefix: u32,
    bits: u32,
}

impl Block {
    fn parse(text: &str) -> Option<Block> {
        let (ip, prefix) = text.split_once('/').map_or((text, None), |(ip, prefix)| (ip, Some(prefix)));
        let (first, bits) = number_of(ip.parse().ok()?);
        let prefix =
            prefix.map_or(Some(bits), |prefix| prefix.parse().ok().filter(|prefix| *prefix <= bits))?;
        Some(Block { first, prefix, bits }).filter(|block| first & block.host_mask() == 0)
    }

    fn host_mask(self) -> u128 {
        u128::MAX.checked_shr(128 - self.bits + self.prefix).unwrap_or(0)
    }

    fn last(self) -> u128 {
        self.first | self.host_mask()
    }

    fn address(self, number: u128) -> IpAddr {
        if self.bits == 32 { Ipv4Addr::from(number as u32).into() } else { Ipv6Addr::from(number).into() }
    }

    fn contains(self, ip: IpAddr) -> bool {
        let (number, bits) = number_of(if self.bits == 128 { as_v6(ip).into() } else { ip });
        bits == self.bits && (self.first..=self.last()).contains(&number)
    }

    fn text(self) -> String {
        format!("{}/{}", self.address(self.first), self.prefix)
    }
}

fn number_of(ip: IpAddr) -> (u128, u32) {
    match ip {
        IpAddr::V4(ip) => (ip.to_bits().into(), 32),
        IpAddr::V6(ip) => (ip.to_bits(), 128),
    }
}

fn as_v6(ip: IpAddr) -> Ipv6Addr {
    match ip {
        IpAddr::V4(ip) => ip.to_ipv6_mapped(),
        IpAddr::V6(ip) => ip,
    }
}

fn is_in(ip: IpAddr, blocks: &str) -> bool {
    blocks.split(' ').filter_map(Block::parse).any(|block| block.contains(ip))
}

fn is_global_unicast(ip: IpAddr) -> bool {
    const SPECIAL: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 \
        192.0.0.0/24 192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 \
        2001:db8::/32";
    is_in(ip, "192.0.0.9 192.0.0.10") || is_in(ip, "0.0.0.0/0 2000::/3 64:ff9b::/96") && !is_in(ip, SPECIAL)
}

fn has_multicast_scope(ip: IpAddr, scope: u16) -> bool {
    matches!(ip, IpAddr::V6(ip) if ip.segments()[0] & 0xFF0F == 0xFF00 | scope)
}

fn test(call: &mut Call<'_>, holds: fn(IpAddr) -> bool) -> Result<Value> {
    call.meter().steps(64)?;
    Ok(call.text_or_empty(0)?.parse().is_ok_and(holds).into())
}

fn canonical(call: &mut Call<'_>) -> Result<Value> {
    Ok(call.text_or_empty(0)?.parse::<IpAddr>().map(|ip| ip.to_string()).unwrap_or_default().into())
}

fn address(call: &mut Call<'_>) -> Result<IpAddr> {
    let text = call.text(0)?;
    text.parse().or_else(|_| call.refuse(format!("cannot read {} as an IP address", quoted(&text))))
}

fn block(call: &mut Call<'_>, index: usize) -> Result<Block> {
    let text = call.text(index)?;
    Block::parse(&text).ok_or_else(|| {
        call.misused(format!("cannot read {} as a CIDR block", quoted(&text)))
            .hint("write the block's first address and the prefix's length, as in 10.1.0.0/16")
            .into()
    })
}

fn parse_cidr(call: &mut Call<'_>) -> Result<Value> {
    let mut dict = Dict::new();
    if let Some(block) = Block::parse(&call.text_or_empty(0)?) {
        dict.push(data_entry("ip", block.address(block.first).to_string().into(), call.span.into()));
        dict.push(data_entry("mask", i64::from(block.prefix).into(), call.span.into()));
    }
    Ok(dict.into())
}

fn host(call: &mut Call<'_>) -> Result<Value> {
    let block = block(call, 0)?;
    let number = call.int(1)?;
    // A negative number counts back from the last address, which is -1.
    let offset = if number < 0 { !number } else { number } as u128;
    if offset > block.host_mask() {
        return call.refuse(format!("finds no host {number} in {}", block.text()));
    }
    Ok(block
        .address(if number < 0 { block.last() - offset } else { block.first + offset })
        .to_string()
        .into())
}

/// The first subnet of `block` whose prefix is longer by `more`.
fn narrowed(call: &Call<'_>, block: Block, more: i64) -> Result<Block> {
    let room = block.bits - block.prefix;
    match u32::try_from(more) {
        Ok(more) if more <= room => Ok(Block { prefix: block.prefix + more, ..block }),
        _ => call.refuse(format!("can add from 0 to {room} bits to {}, not {more}", block.text())),
    }
}

fn subnet(call: &mut Call<'_>) -> Result<Value> {
    let block = block(call, 0)?;
    let more = call.int(1)?;
    let number = call.int(2)?;
    let mut subnet = narrowed(call, block, more)?;
    if number < 0 || number >> more.min(63) != 0 {
        return call.refuse(format!("cannot fit the number {number} into {more} bits"));
    }
    subnet.first |= (number as u128).checked_shl(subnet.bits - subnet.prefix).unwrap_or(0);
    Ok(subnet.text().into())
}

/// Each subnet takes the lowest free place that suits its size.
fn subnets(call: &mut Call<'_>) -> Result<Value> {
    let block = block(call, 0)?;
    let sizes = call.list(1)?;
    let mut in_order = Vec::new();
    let mut by_address = Vec::<Block>::new();
    for size in sizes.iter() {
        call.meter().steps(1 + by_address.len())?;
        let Value::Int(more) = size else { return Err(call.wrong_type(1, "[int]")) };
        let mut subnet = narrowed(call, block, *more)?;
        let mut at = 0;
        while let Some(taken) = by_address.get(at).filter(|taken| taken.first <= subnet.last()) {
            if taken.last() >= subnet.first {
                let end = taken.last() | subnet.host_mask();
                if end == block.last() {
                    return call.refuse(format!(
                        "finds no room in {} for another /{}",
                        block.text(),
                        subnet.prefix
                    ));
                }
                subnet.first = end + 1;
            }
            at += 1;
        }
        by_address.insert(at, subnet);
        in_order.push(subnet);
    }
    call.collect(in_order.into_iter().map(Block::text))
}

fn join_host_port(call: &mut Call<'_>) -> Result<Value> {
    let host = call.text(0)?;
    let port = match call.value(1)? {
        Value::Int(port) => port.to_string().into(),
        _ => call.text(1)?,
    };
    Ok(if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }.into())
}

fn split_host_port(call: &mut Call<'_>) -> Result<Value> {
    let text = call.text(0)?;
    let parts = text.rsplit_once(':').and_then(|(host, port)| {
        let bracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
        let parts = [bracketed.or(Some(host).filter(|host| !host.contains(':')))?, port];
        parts.iter().all(|part| !part.contains(['[', ']'])).then_some(parts)
    });
    match parts {
        Some(parts) => call.collect(parts.into_iter()),
        None => call.refuse(format!("takes host:port or [host]:port, not {}", quoted(&text))),
    }
}
