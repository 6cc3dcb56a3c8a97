//! Services and their endpoints.

use kube::{Minors, Object, formats};
use yaml::Node;

use super::{metadata, network};
use crate::rules::api::gated_field;
use crate::rules::api::server::{Fields, Server, repeats};

const TYPES: &[&str] = &["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"];
const TRAFFIC_POLICIES: &[&str] = &["Cluster", "Local"];
const SOURCE_RANGES_ANNOTATION: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";
const KUBELET_PORT: i64 = 10250;
/// The default of a server's `--service-node-port-range`.
const NODE_PORTS: std::ops::RangeInclusive<i64> = 30000..=32767;

pub fn service<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let spec = object.spec();
    server.one_of(spec.given("type"), TYPES);
    metadata::labels(spec.get("selector"), server);
    ports(spec.get("ports"), server);
    session_affinity(spec, server);
    spec.get("externalIPs").items().for_each(|address| network::routable_ip(address, server));
    server.one_of(spec.get("internalTrafficPolicy"), TRAFFIC_POLICIES);
    let distribution = spec.get("trafficDistribution");
    server.one_of(distribution, &["PreferClose", "PreferSameZone", "PreferSameNode"]);
    if distribution.text().starts_with("PreferSame") {
        let what = format!("`{}`", distribution.text());
        gated_field::value(distribution, &what, "PreferSameTrafficDistribution", server);
    }
    // The rest depends on the type, so a wrong one is the only fault.
    let kind = spec.given("type").as_str().unwrap_or("ClusterIP");
    if !TYPES.contains(&kind) || spec.get("type").is_unknown() {
        return;
    }
    if kind == "ExternalName" {
        external_name(spec, server);
    } else {
        cluster_ip(spec, kind, server);
    }
    node_ports(spec, kind, server);
    traffic_policy(spec, kind, server);
    load_balancer(object, kind, server);
}

fn ports<'a>(ports: Node<'a>, server: &mut Server<'a, '_>) {
    for port in ports.items() {
        if ports.len() > 1 {
            server.require_when(port, "name", "when a Service has several ports");
        }
        server.format(port.given("name"), "port name", formats::dns_label);
        network::required_port_number(port, "port", server);
        network::port_number_or_name(port.given("targetPort"), server);
        network::protocol(port.given("protocol"), server);
        server.format(port.get("appProtocol"), "application protocol", formats::qualified_name);
    }
    server.unique(ports.items().map(|port| port.get("name")), "port name");
    for key in ["port", "nodePort"] {
        let identity =
            |port: Node<'a>| Some((port.given(key).as_int()?, network::protocol_of(port)));
        for (first, again) in repeats(ports.items(), identity) {
            let (number, protocol) = (again.get(key), network::protocol_of(again));
            server
                .invalid(number, format!("the {protocol} `{key}` {} is used twice", number.text()))
                .label(first.get(key), "first used here");
        }
    }
}

fn session_affinity<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    let affinity = spec.given("sessionAffinity");
    server.one_of(affinity, &["None", "ClientIP"]);
    let timeout = spec.at("sessionAffinityConfig.clientIP.timeoutSeconds");
    match affinity.text() {
        "ClientIP" => server.within(timeout, 1..=86400),
        "" | "None" if timeout.is_set() && !affinity.is_unknown() => {
            server
                .doubtful(timeout, "the server drops this unless `sessionAffinity` is `ClientIP`");
        }
        _ => {}
    }
}

fn external_name<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    let condition = "when `type` is `ExternalName`";
    if server.require_when(spec, "externalName", condition) {
        server.format(spec.get("externalName"), "DNS name", formats::domain);
    }
    for key in ["clusterIP", "ipFamilies", "ipFamilyPolicy"].map(|key| spec.get(key)) {
        if !key.is_zero() {
            server.forbid(key, condition);
        }
    }
}

fn cluster_ip<'a>(spec: Node<'a>, kind: &str, server: &mut Server<'a, '_>) {
    let address = spec.given("clusterIP");
    if address.text() != "None" {
        network::ip(address, server);
        if !address.is_unknown() {
            server.require_when(spec, "ports", "unless the Service is headless");
        }
    } else if kind != "ClusterIP" {
        server
            .invalid(address, format!("a {kind} Service cannot be headless"))
            .label(spec.get("type"), "the type");
    }
    if let Some(first) = spec.get("clusterIPs").items().next()
        && first.text() != address.text()
        && !address.is_unknown()
    {
        server.invalid(first, "the first of `clusterIPs` must equal `clusterIP`");
    }
    let (families, policy) = (spec.get("ipFamilies"), spec.get("ipFamilyPolicy"));
    server.one_of(policy, &["SingleStack", "PreferDualStack", "RequireDualStack"]);
    families.items().for_each(|family| server.one_of(family, &["IPv4", "IPv6"]));
    server.unique(families.items(), "IP family");
    if families.len() > 1 && policy.text() == "SingleStack" {
        server.invalid(policy, "`SingleStack` allows only one of `ipFamilies`");
    }
}

fn node_ports<'a>(spec: Node<'a>, kind: &str, server: &mut Server<'a, '_>) {
    for port in spec.get("ports").items().map(|port| port.given("nodePort")) {
        match kind {
            "ClusterIP" => server.forbid(port, "when `type` is `ClusterIP`"),
            "NodePort" | "LoadBalancer" => node_port(port, server),
            _ => {}
        }
    }
}

fn node_port<'a>(port: Node<'a>, server: &mut Server<'a, '_>) {
    if let Some(number) = port.as_int().filter(|number| !NODE_PORTS.contains(number)) {
        server
            .invalid(port, format!("the node port {number} is not from 30000 to 32767"))
            .cause("the range of node ports")
            .help("a server refuses it, unless its `--service-node-port-range` says otherwise");
    }
}

fn traffic_policy<'a>(spec: Node<'a>, kind: &str, server: &mut Server<'a, '_>) {
    let policy = spec.given("externalTrafficPolicy");
    if matches!(kind, "NodePort" | "LoadBalancer") {
        server.one_of(policy, TRAFFIC_POLICIES);
    } else {
        let has_addresses = kind == "ClusterIP" && !spec.get("externalIPs").is_empty();
        let allowed = if has_addresses { Minors::since(29) } else { Minors::NONE };
        server.on(allowed, |server| server.one_of(policy, TRAFFIC_POLICIES));
        server.on(!allowed, |server| {
            server.forbid(policy, "unless `type` is `NodePort` or `LoadBalancer`")
        });
    }
    let health = spec.given("healthCheckNodePort");
    if kind == "LoadBalancer" && policy.text() == "Local" {
        node_port(health, server);
    } else {
        server.forbid(health, "unless a LoadBalancer has `externalTrafficPolicy: Local`");
    }
}

fn load_balancer<'a>(object: &Object<'a>, kind: &str, server: &mut Server<'a, '_>) {
    let spec = object.spec();
    let (ranges, class) = (spec.get("loadBalancerSourceRanges"), spec.get("loadBalancerClass"));
    let annotation = object.annotation(SOURCE_RANGES_ANNOTATION);
    if kind != "LoadBalancer" {
        let ranges = if ranges.is_empty() { annotation } else { ranges };
        for field in [ranges, class, spec.get("allocateLoadBalancerNodePorts")] {
            server.forbid(field, "unless `type` is `LoadBalancer`");
        }
        return;
    }
    for range in ranges.items().filter(|range| range.string().is_some()) {
        network::cidr(range, range.text().trim(), server);
    }
    for port in spec.get("ports").items().map(|port| port.get("port")) {
        if port.as_int() == Some(KUBELET_PORT) {
            server
                .invalid(port, "before 1.33, a LoadBalancer may not expose the kubelet's port")
                .on(Minors::before(33));
        }
    }
    if ranges.is_empty() && !annotation.text().trim().is_empty() {
        annotation
            .text()
            .split(',')
            .for_each(|range| network::cidr(annotation, range.trim(), server));
    }
    server.format(class, "load balancer class", formats::qualified_name);
    let mut protocols = spec.get("ports").items().map(network::protocol_of);
    if protocols.next().is_some_and(|first| protocols.any(|other| other != first)) {
        let what = "a LoadBalancer with mixed protocols";
        gated_field::value(spec.get("ports"), what, "MixedProtocolLBService", server);
    }
}

pub fn endpoints<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    for subset in object.node.get("subsets").items() {
        let (ready, waiting) = (subset.get("addresses"), subset.get("notReadyAddresses"));
        if waiting.is_empty() {
            server.require(subset, "addresses");
        }
        for address in ready.items().chain(waiting.items()) {
            if server.require(address, "ip") {
                network::routable_ip(address.get("ip"), server);
            }
            server.format(address.given("hostname"), "hostname", formats::dns_label);
        }
        let ports = subset.get("ports");
        for port in ports.items() {
            if ports.len() > 1 {
                server.require_when(port, "name", "when there are several ports");
            }
            server.format(port.given("name"), "port name", formats::dns_label);
            network::required_port_number(port, "port", server);
            network::protocol(port.given("protocol"), server);
        }
    }
}

pub fn endpoint_slice<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let slice = object.node;
    server.require_one_of(slice, "addressType", &["IPv4", "IPv6", "FQDN"]);
    let family = slice.get("addressType").text();
    for endpoint in slice.get("endpoints").items() {
        server.require(endpoint, "addresses");
        for address in endpoint.get("addresses").items().filter(|_| family.starts_with("IPv")) {
            network::routable_ip(address, server);
            if formats::parse_ip(address.text())
                .is_some_and(|ip| ip.is_ipv4() != (family == "IPv4"))
            {
                server.invalid(address, format!("`{}` is no {family} address", address.text()));
            }
        }
    }
    for port in slice.get("ports").items() {
        server.format(port.given("name"), "port name", formats::dns_label);
        network::protocol(port.get("protocol"), server);
    }
    server.unique(slice.get("ports").items().map(|port| port.get("name")), "port name");
}
