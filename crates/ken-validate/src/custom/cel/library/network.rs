//! IP addresses and ranges. Unlike Kubernetes' older fields, these allow no leading zeros.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::{Library, Price, Run};
use crate::custom::cel::value::Value::{Bool, Cidr, Int, Ip, Text};
use crate::custom::cel::value::{Outcome, Value};

pub(super) fn declare(library: &mut Library) {
    library.add("ip(string) IP", Price::Scan, run!([Text(text)] => Ip(ip(text)?)));
    library.add("isIP(string) bool", Price::Scan, run!([Text(text)] => Bool(ip(text).is_ok())));
    library.add(
        "ip.isCanonical(string) bool",
        Price::ScanTwice,
        run!([Text(text)] => Bool(ip(text)?.to_string() == **text)),
    );
    library.add(
        "IP:family() int",
        Price::Unit,
        run!([Ip(address)] => Int(if address.is_ipv4() { 4 } else { 6 })),
    );
    library.add(
        "IP:isUnspecified() bool",
        Price::Unit,
        run!([Ip(address)] => Bool(address.is_unspecified())),
    );
    library.add("IP:isLoopback() bool", Price::Unit, run!([Ip(address)] => Bool(address.is_loopback())));
    library.add(
        "IP:isLinkLocalUnicast() bool",
        Price::Unit,
        run!([Ip(address)] => Bool(is_link_local(*address))),
    );
    let is_link_local_multicast: Run = run! {
        [Ip(IpAddr::V4(address))] => Bool(matches!(address.octets(), [224, 0, 0, _])),
        [Ip(IpAddr::V6(address))] => Bool(address.segments()[0] & 0xff0f == 0xff02),
    };
    library.add("IP:isLinkLocalMulticast() bool", Price::Unit, is_link_local_multicast);
    let is_global: Run = run!([Ip(address)] => {
        let is_special = address.is_unspecified() || address.is_loopback() || address.is_multicast();
        Bool(!is_special && !is_link_local(*address) && *address != Ipv4Addr::BROADCAST)
    });
    library.add("IP:isGlobalUnicast() bool", Price::Unit, is_global);

    library.add(
        "cidr(string) CIDR",
        Price::Scan,
        run!([Text(text)] => cidr(text).map(|(address, bits)| Cidr(address, bits))?),
    );
    library.add("isCIDR(string) bool", Price::Scan, run!([Text(text)] => Bool(cidr(text).is_ok())));
    library.add("CIDR:ip() IP", Price::Unit, run!([Cidr(address, _)] => Ip(*address)));
    library.add("CIDR:prefixLength() int", Price::Unit, run!([Cidr(_, bits)] => Int((*bits).into())));
    library.add(
        "CIDR:masked() CIDR",
        Price::Unit,
        run!([Cidr(address, bits)] => Cidr(masked(*address, *bits), *bits)),
    );
    let contains_ip: Run = run! {
        [Cidr(network, bits), Ip(address)] => contains((*network, *bits), (*address, u8::MAX)),
        [Cidr(network, bits), Text(text)] => contains((*network, *bits), (ip(text)?, u8::MAX)),
    };
    library.add_for(&["IP", "string"], "CIDR:containsIP(B) bool", Price::Network(4), contains_ip);
    let contains_range: Run = run! {
        [Cidr(network, bits), Cidr(inner, inner_bits)] => contains((*network, *bits), (*inner, *inner_bits)),
        [Cidr(network, bits), Text(text)] => contains((*network, *bits), cidr(text)?),
    };
    library.add_for(&["CIDR", "string"], "CIDR:containsCIDR(B) bool", Price::Network(7), contains_range);
}

fn ip(text: &str) -> Outcome<IpAddr> {
    let address = text.parse().ok().filter(|address: &IpAddr| address.to_canonical() == *address);
    Ok(address.ok_or("the string is not an IP address")?)
}

fn cidr(text: &str) -> Outcome<(IpAddr, u8)> {
    const INVALID: &str = "the string is not an IP range";
    let (address, length) = text.split_once('/').ok_or(INVALID)?;
    let address = ip(address)?;
    let bits = length.parse::<u8>().or(Err(INVALID))?;
    let is_valid = bits.to_string() == length && bits <= if address.is_ipv4() { 32 } else { 128 };
    Ok(is_valid.then_some((address, bits)).ok_or(INVALID)?)
}

fn is_link_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

fn masked(address: IpAddr, bits: u8) -> IpAddr {
    match address {
        IpAddr::V4(address) => {
            Ipv4Addr::from_bits(address.to_bits() & !u32::MAX.unbounded_shr(bits.into())).into()
        }
        IpAddr::V6(address) => {
            Ipv6Addr::from_bits(address.to_bits() & !u128::MAX.unbounded_shr(bits.into())).into()
        }
    }
}

fn contains((network, bits): (IpAddr, u8), (inner, inner_bits): (IpAddr, u8)) -> Value {
    Bool(bits <= inner_bits && masked(network, bits) == masked(inner, bits))
}
