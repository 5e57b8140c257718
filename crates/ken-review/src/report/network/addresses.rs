//! How much of the internet, or of a private network, some blocks of addresses take in.
//!
//! Blocks are judged by what they add up to, not by how they are written: `0.0.0.0/1` with `128.0.0.0/1` is the
//! internet, and so is `0.0.0.0/0` without one address.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

use super::ranges::Ranges;

/// Where clusters and offices take their addresses from.
const PRIVATE: [&str; 5] = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7"];

/// A part of all addresses, and how many of them a set can have while it is still a limit.
struct Space {
    addresses: Ranges,
    most: u128,
}

static INTERNET: LazyLock<[Space; 2]> = LazyLock::new(|| {
    [
        Space { addresses: blocks(["0.0.0.0/0"]).without(&blocks(PRIVATE)), most: 1 << (32 - 8) },
        Space { addresses: blocks(["2000::/3"]), most: 1 << (128 - 16) },
    ]
});
static PRIVATE_NETWORKS: LazyLock<[Space; 2]> = LazyLock::new(|| {
    [
        Space { addresses: blocks(PRIVATE).intersection(&blocks(["0.0.0.0/0"])), most: 1 << (32 - 16) },
        Space { addresses: blocks(["fc00::/7"]), most: 1 << (128 - 48) },
    ]
});

/// The addresses in some CIDR blocks. IPv4 addresses are mapped into IPv6. A text that is no block adds nothing.
pub fn blocks<'a>(written: impl IntoIterator<Item = &'a str>) -> Ranges {
    written.into_iter().filter_map(block).collect()
}

fn block(written: &str) -> Option<(u128, u128)> {
    let written = written.trim();
    let (address, prefix) = written.split_once('/').unwrap_or((written, ""));
    let (address, bits) = match address.parse::<Ipv6Addr>() {
        Ok(address) => (address, 128),
        // Kubernetes takes leading zeros, which the standard parser refuses.
        Err(_) => {
            let octets: Vec<u8> =
                address.split('.').map(|octet| octet.parse().ok()).collect::<Option<_>>()?;
            (Ipv4Addr::from(<[u8; 4]>::try_from(octets).ok()?).to_ipv6_mapped(), 32u32)
        }
    };
    let free_bits = if prefix.is_empty() { 0 } else { bits.checked_sub(prefix.parse().ok()?)? };
    let free = u128::MAX.checked_shr(128 - free_bits).unwrap_or(0);
    Some((address.to_bits() & !free, address.to_bits() | free))
}

fn exceeds(addresses: &Ranges, spaces: &[Space]) -> bool {
    spaces.iter().any(|space| addresses.intersection(&space.addresses).count() > space.most)
}

/// Whether `addresses` cover so much of the internet that they limit nobody: more than a /8, or a /16 of IPv6.
pub fn is_internet(addresses: &Ranges) -> bool {
    exceeds(addresses, &*INTERNET)
}

/// Whether `addresses` have enough private ones to hold a whole cluster: more than a /16, or a /48 of IPv6.
pub fn may_be_cluster(addresses: &Ranges) -> bool {
    exceeds(addresses, &*PRIVATE_NETWORKS)
}

/// Whether a pod may have one of `addresses`.
pub fn may_hold_pods(addresses: &Ranges) -> bool {
    PRIVATE_NETWORKS.iter().any(|space| !addresses.intersection(&space.addresses).is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_judged_by_their_sum() {
        for wide in [
            &["0.0.0.0/0"][..],
            &["::/0"],
            &["9.9.9.9/0"],
            &[" 00.0.0.0/1"],
            &["2000::/3"],
            &["3.0.0.0/8", "4.0.0.0/8"],
        ] {
            assert!(is_internet(&blocks(wide.iter().copied())), "{wide:?}");
        }
        for narrow in ["192.0.2.0/24", "10.0.0.0/8", "2001:db8::/32", "0.0.0.0", "0.0.0.0/33", "${RANGE}", ""]
        {
            assert!(!is_internet(&blocks([narrow])), "{narrow}");
        }
        let everything = blocks(["0.0.0.0/0"]);
        assert!(is_internet(&everything.without(&blocks(["192.0.2.9/32"]))));
        assert!(!is_internet(&everything.without(&blocks(["0.0.0.0/1", "128.0.0.0/1"]))));
        assert!(!may_hold_pods(&everything.without(&blocks(PRIVATE))));
        assert!(may_be_cluster(&blocks(["10.0.0.0/8"])) && !may_be_cluster(&blocks(["10.1.0.0/16"])));
    }
}
