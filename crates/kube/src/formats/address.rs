//! IP addresses and ranges.

use std::net::IpAddr;

use super::{Checked, ensure};

/// Servers read an octet with leading zeros as decimal.
pub fn parse_ip(text: &str) -> Option<IpAddr> {
    text.parse().ok().or_else(|| {
        let octet = |part: &str| part.parse().ok().filter(|_| !part.starts_with('+'));
        let octets: Vec<u8> = text.split('.').map(octet).collect::<Option<_>>()?;
        <[u8; 4]>::try_from(octets).ok().map(IpAddr::from)
    })
}

pub fn has_leading_zeros(text: &str) -> bool {
    let address = text.split('/').next().unwrap_or(text);
    address.parse::<IpAddr>().is_err() && parse_ip(address).is_some()
}

#[derive(Clone, Copy)]
pub struct Cidr {
    address: IpAddr,
    prefix: u32,
}

impl Cidr {
    /// The address, moved to the top bits.
    fn bits(self) -> u128 {
        match self.address {
            IpAddr::V4(address) => u128::from(address.to_bits()) << 96,
            IpAddr::V6(address) => address.to_bits(),
        }
    }

    pub fn has_host_bits(self) -> bool {
        self.bits().checked_shl(self.prefix).is_some_and(|host| host != 0)
    }

    pub fn strictly_contains(self, other: Self) -> bool {
        self.address.is_ipv4() == other.address.is_ipv4()
            && self.prefix < other.prefix
            && (self.bits() ^ other.bits()).leading_zeros() >= self.prefix
    }
}

pub fn parse_cidr(text: &str) -> Option<Cidr> {
    let (address, prefix) = text.split_once('/')?;
    let cidr = Cidr { address: parse_ip(address)?, prefix: prefix.parse().ok()? };
    (cidr.prefix <= if cidr.address.is_ipv4() { 32 } else { 128 }).then_some(cidr)
}

pub fn ip(text: &str) -> Checked {
    ensure(parse_ip(text).is_some(), "it must look like `10.0.0.1` or `2001:db8::1`")
}

pub fn cidr(text: &str) -> Checked {
    ensure(parse_ip(text).is_none(), "it lacks a prefix length, such as `/32`")?;
    ensure(parse_cidr(text).is_some(), "it must look like `10.0.0.0/8`")
}
