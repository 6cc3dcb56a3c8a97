//! A probe on a port where the container's own flags say that nothing listens.

use kube::{Container, Pod};
use yaml::Node;

use crate::diagnostic::Severity;
use crate::knowledge::words::Words;
use crate::rules::workload::steps::arguments;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "closed-port",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "A probe goes to a port on which the container was told not to listen",
    page: include_str!("../../../../rules/closed-port.md"),
    check: Check::Pod(check),
};

/// A flag that says where to listen.
struct Listener<'a> {
    node: Node<'a>,
    flag: &'a str,
    host: &'a str,
    port: i64,
}

impl<'a> Listener<'a> {
    fn read(node: Node<'a>) -> Option<Self> {
        let (flag, address) = node.text().strip_prefix('-')?.split_once('=')?;
        let (host, port) = address.rsplit_once(':').unwrap_or(("", address));
        let (flag, port) = (flag.trim_start_matches('-'), port.parse().ok()?);
        let words = Words::of(flag);
        let binds =
            words.has(&["listen", "bind"]) && (address.contains(':') || words.has(&["port"]));
        (binds || flag == "port").then_some(Self { node, flag, host, port })
    }

    fn is_local(&self) -> bool {
        matches!(self.host, "127.0.0.1" | "localhost" | "[::1]")
    }
}

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    for container in pod.containers() {
        let listeners: Vec<Listener> = arguments(&container).filter_map(Listener::read).collect();
        let probes =
            ["readinessProbe", "livenessProbe", "startupProbe"].map(|it| container.node.get(it));
        let actions = probes.into_iter().flat_map(Node::entries).map(|(_, action)| action);
        for action in actions.filter(|it| !listeners.is_empty() && !it.get("host").is_set()) {
            let port = action.get("port");
            let Some(number) = number_of(port, &container) else { continue };
            let Some((listener, fault)) = obstacle(pod, &container, &listeners, number) else {
                continue;
            };
            let message = format!(
                "a probe of container `{}` goes to port {number}, but {fault}",
                container.name
            );
            cx.report(&RULE, listener.node, message)
                .at_action()
                .label(port, "the kubelet asks here, at the pod's address")
                .help("let the container listen on all addresses, on the port of its probes");
            break;
        }
    }
}

fn number_of(port: Node, container: &Container) -> Option<i64> {
    let mut declared = container.node.get("ports").items();
    let is_named = |it: &Node| port.as_str().is_some_and(|name| it.get("name").text() == name);
    port.as_int().or_else(|| declared.find(is_named)?.get("containerPort").as_int())
}

/// The flag that keeps a probe from its port, and how.
fn obstacle<'l, 'a>(
    pod: &Pod<'a>,
    container: &Container<'a>,
    listeners: &'l [Listener<'a>],
    probed: i64,
) -> Option<(&'l Listener<'a>, String)> {
    // A proxy beside it may listen on the pod's address, or the flags may name the port twice.
    let digits = probed.to_string();
    let texts = pod.containers().flat_map(|it| {
        arguments(&it).chain(it.node.get("env").items().map(|entry| entry.get("value")))
    });
    let mut mentions =
        texts.filter(|it| it.text().split(|it: char| !it.is_ascii_digit()).any(|it| it == digits));
    let declares = |it: &Container, port| {
        it.node.get("ports").items().any(|it| it.get("containerPort").as_int() == Some(port))
    };
    if pod.containers().any(|other| other.node != container.node && declares(&other, probed)) {
        return None;
    }
    match (mentions.next(), mentions.next()) {
        (Some(only), None) => {
            let listener = listeners.iter().find(|it| it.node == only && it.is_local())?;
            Some((listener, format!("`--{}` keeps that to `{}`", listener.flag, listener.host)))
        }
        (None, _) => {
            let is_for_probes =
                |it: &&Listener| Words::of(it.flag).has(&["health", "healthz", "probe"]);
            let is_only = |it: &&Listener| {
                listeners.len() == 1
                    && container.node.get("ports").len() == 1
                    && declares(container, probed)
                    && !it.is_local()
                    && Words::of(it.flag).has(&["web", "http"])
                        | matches!(it.flag, "port" | "listen" | "listen-address" | "bind")
            };
            let listener = listeners.iter().find(|it| is_for_probes(it) || is_only(it))?;
            Some((listener, format!("`--{}` says {}", listener.flag, listener.port)))
        }
        _ => None,
    }
}
