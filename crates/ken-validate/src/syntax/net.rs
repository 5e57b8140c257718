//! IP addresses and ranges.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::{Form, is_digits};

pub(crate) const IP: Form =
    Form::value("an IP address", "an address such as \"10.0.0.1\" or \"2001:db8::1\"", |text| {
        ip(text).is_some()
    });
pub(crate) const REACHABLE_IP: Form = Form::value(
    "an IP address that others can reach",
    "an address that is neither unspecified, loopback nor link-local",
    |text| ip(text).is_some_and(is_reachable),
);
pub(crate) const CANONICAL_IP: Form = Form::name(
    "an IP address in its shortest form",
    "an address such as \"10.0.0.1\" or \"2001:db8::1\"",
    |text| ip(text).is_some_and(|address| address.to_string() == text),
);
pub(crate) const CIDR: Form =
    Form::value("an IP range", "an address and a prefix length, such as \"10.0.0.0/8\"", |text| {
        Cidr::parse(text).is_some()
    });
pub(crate) const CANONICAL_CIDR: Form = Form::value(
    "an IP range in its shortest form",
    "a network address and a prefix length, such as \"10.0.0.0/8\"",
    |text| Cidr::parse(text).is_some_and(|range| range.network().to_string() == text),
);

/// Reads an address as the older fields do, which allow leading zeros.
pub(crate) fn ip(text: &str) -> Option<IpAddr> {
    as_written(text).map(|address| address.to_canonical())
}

/// The plain form of an address that programs read in different ways: one with leading zeros, which some take for
/// octal, or an IPv4 address that is written as IPv6.
pub(crate) fn plain_form_of_ambiguous_ip(text: &str) -> Option<String> {
    let address = ip(text)?;
    (text.parse() != Ok(address)).then(|| address.to_string())
}

/// As [`plain_form_of_ambiguous_ip`], for a range. Bits beyond the prefix length make a range ambiguous too.
pub(crate) fn plain_form_of_ambiguous_cidr(text: &str) -> Option<String> {
    let network = Cidr::parse(text)?.network();
    let (address, prefix) = text.split_once('/')?;
    let is_plain = address.parse() == Ok(network.address) && prefix == network.prefix.to_string();
    (!is_plain).then(|| network.to_string())
}

fn as_written(text: &str) -> Option<IpAddr> {
    if text.contains(':') {
        return text.parse().ok();
    }
    let mut parts = text.split('.').map(|part| if is_digits(part) { part.parse::<u8>().ok() } else { None });
    let address = Ipv4Addr::new(parts.next()??, parts.next()??, parts.next()??, parts.next()??);
    parts.next().is_none().then_some(address.into())
}

fn is_reachable(address: IpAddr) -> bool {
    let is_link_local = match address {
        IpAddr::V4(v4) => v4.is_link_local() || matches!(v4.octets(), [224, 0, 0, _]),
        IpAddr::V6(v6) => v6.is_unicast_link_local() || v6.segments()[0] & 0xff0f == 0xff02,
    };
    !address.is_unspecified() && !address.is_loopback() && !is_link_local
}

#[derive(Clone, Copy)]
pub(crate) struct Cidr {
    pub(crate) address: IpAddr,
    prefix: u32,
}

impl Cidr {
    pub(crate) fn parse(text: &str) -> Option<Cidr> {
        let (address, prefix) = text.split_once('/')?;
        if !is_digits(prefix) {
            return None;
        }
        let cidr = Cidr { address: as_written(address)?, prefix: prefix.parse().ok()? };
        (cidr.prefix <= if cidr.address.is_ipv4() { 32 } else { 128 }).then_some(cidr)
    }

    /// The address, from the highest bit down.
    fn bits(self) -> u128 {
        match self.address {
            IpAddr::V4(v4) => u128::from(v4.to_bits()) << 96,
            IpAddr::V6(v6) => v6.to_bits(),
        }
    }

    /// The range without the bits beyond its prefix length, and in IPv4 if it only maps a range of that.
    pub(crate) fn network(self) -> Cidr {
        let bits = self.bits() & !u128::MAX.unbounded_shr(self.prefix);
        if self.address.is_ipv4() {
            return Cidr { address: Ipv4Addr::from_bits((bits >> 96) as u32).into(), ..self };
        }
        match Ipv6Addr::from_bits(bits).to_canonical() {
            address @ IpAddr::V4(_) => Cidr { address, prefix: self.prefix - 96 },
            address => Cidr { address, ..self },
        }
    }

    pub(crate) fn strictly_contains(self, inner: Cidr) -> bool {
        self.address.is_ipv4() == inner.address.is_ipv4()
            && self.prefix < inner.prefix
            && (self.bits() ^ inner.bits()).leading_zeros() >= self.prefix
    }
}

impl fmt::Display for Cidr {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.address, self.prefix)
    }
}
