//! Ports, protocols and addresses, which many kinds have.

use kube::formats;
use yaml::Node;

use crate::rules::api::gated_field;
use crate::rules::api::server::{Fields, Server};
use crate::rules::api::wording::quoted;

pub fn port_number<'a>(port: Node<'a>, server: &mut Server<'a, '_>) {
    server.within(port, 1..=65535);
}

pub fn required_port<'a>(parent: Node<'a>, key: &str, server: &mut Server<'a, '_>) {
    if server.require(parent, key) {
        port_number_or_name(parent.get(key), server);
    }
}

pub fn required_port_number<'a>(parent: Node<'a>, key: &str, server: &mut Server<'a, '_>) {
    if server.require(parent, key) {
        port_number(parent.get(key), server);
    }
}

pub fn port_number_or_name<'a>(port: Node<'a>, server: &mut Server<'a, '_>) {
    port_number(port, server);
    if port.as_str().is_some_and(|name| name.parse::<u16>().is_ok()) {
        let message =
            format!("the port {} is a string, so it is read as a name", quoted(port.text()));
        server.invalid(port, message).help("take away the quotes");
    } else {
        server.format(port, "port name", formats::port_name);
    }
}

pub fn protocol<'a>(protocol: Node<'a>, server: &mut Server<'a, '_>) {
    server.one_of(protocol, &["TCP", "UDP", "SCTP"]);
    if protocol.text() == "SCTP" {
        gated_field::value(protocol, "the protocol `SCTP`", "SCTPSupport", server);
    }
}

pub fn protocol_of<'a>(port: Node<'a>) -> &'a str {
    port.given("protocol").as_str().unwrap_or("TCP")
}

pub fn ip<'a>(address: Node<'a>, server: &mut Server<'a, '_>) {
    server.format(address, "IP address", formats::ip);
    ambiguity(address, address.text(), server);
}

/// An address that other hosts must be able to reach.
pub fn routable_ip<'a>(address: Node<'a>, server: &mut Server<'a, '_>) {
    ip(address, server);
    let is_special = |ip| match ip {
        std::net::IpAddr::V4(ip) => ip.is_link_local() || ip.octets()[..3] == [224, 0, 0],
        std::net::IpAddr::V6(ip) => ip.is_unicast_link_local(),
    };
    let parsed = formats::parse_ip(address.text());
    if parsed.is_some_and(|ip| ip.is_unspecified() || ip.is_loopback() || is_special(ip)) {
        let address_text = quoted(address.text());
        server.invalid(address, format!("{address_text} is unspecified, loopback or link-local"));
    }
}

pub fn cidr<'a>(range: Node<'a>, text: &str, server: &mut Server<'a, '_>) {
    server.format_text(range, text, "address range", formats::cidr);
    ambiguity(range, text, server);
}

/// Programs differ on what such an address means, and newer servers refuse it.
fn ambiguity<'a>(node: Node<'a>, text: &str, server: &mut Server<'a, '_>) {
    let fault = if formats::has_leading_zeros(text) {
        "has leading zeros"
    } else if formats::parse_cidr(text).is_some_and(|range| range.has_host_bits()) {
        "has bits set beyond its prefix"
    } else {
        return;
    };
    let strict = server.gate("StrictIPCIDRValidation");
    let message = format!("{} {fault}, which `StrictIPCIDRValidation` refuses", quoted(text));
    server.invalid(node, message).on(strict);
}
