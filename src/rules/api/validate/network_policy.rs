//! Network policies.

use kube::{Object, formats};
use yaml::Node;

use super::{network, selector};
use crate::rules::api::server::{Fields, Server};

pub fn policy<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let spec = object.spec();
    selector::selector(spec.get("podSelector"), server);
    spec.get("policyTypes").items().for_each(|it| server.one_of(it, &["Ingress", "Egress"]));
    server.at_most_items(spec.get("policyTypes"), 2);
    for (direction, peers) in [("ingress", "from"), ("egress", "to")] {
        for rule in spec.get(direction).items() {
            rule.get("ports").items().for_each(|it| port(it, server));
            rule.get(peers).items().for_each(|it| peer(it, server));
        }
    }
}

fn port<'a>(entry: Node<'a>, server: &mut Server<'a, '_>) {
    let (port, end) = (entry.get("port"), entry.get("endPort"));
    network::protocol(entry.get("protocol"), server);
    network::port_number_or_name(port, server);
    match port.as_int() {
        Some(first) => server.within(end, first..=65535),
        None if port.is_unknown() => {}
        None => server.forbid(end, "unless `port` is a number"),
    }
}

fn peer<'a>(peer: Node<'a>, server: &mut Server<'a, '_>) {
    let [pods, namespaces, block] =
        ["podSelector", "namespaceSelector", "ipBlock"].map(|it| peer.get(it));
    if peer.is_struct() && ![pods, namespaces, block].iter().any(|it| it.is_set()) {
        server
            .missing(peer, "", "a peer needs `podSelector`, `namespaceSelector` or `ipBlock`")
            .help("null is no selector; the one that selects all is `{}`");
    }
    selector::selector(pods, server);
    selector::selector(namespaces, server);
    server.exclusive(if pods.is_set() { pods } else { namespaces }, block);
    if !server.require(block, "cidr") {
        return;
    }
    let whole = block.get("cidr");
    network::cidr(whole, whole.text(), server);
    for part in block.get("except").items() {
        network::cidr(part, part.text(), server);
        let ranges = formats::parse_cidr(whole.text()).zip(formats::parse_cidr(part.text()));
        if ranges.is_some_and(|(whole, part)| !whole.strictly_contains(part)) {
            server.invalid(part, format!("`{}` is not a part of `{}`", part.text(), whole.text()));
        }
    }
}
