//! The containers of a pod share one network.

use kube::{ContainerRole, Pod};
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::{Check, Claim, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "port-conflict",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "Two containers of a pod declare one port, so the second cannot listen",
    page: include_str!("../../../../rules/port-conflict.md"),
    check: Check::Pod(check),
};

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    // The server refuses that on the host's network.
    if pod.spec.get("hostNetwork").is_true() {
        return;
    }
    let protocol = |port: Node<'a>| port.get("protocol").as_str().unwrap_or("TCP");
    let mut taken = rustc_hash::FxHashMap::default();
    for container in pod.containers().filter(|it| it.role != ContainerRole::Init) {
        for port in container.node.get("ports").items() {
            let node = port.get("containerPort");
            let Some(number) = node.as_int() else { continue };
            let (first, first_node) =
                *taken.entry((number, protocol(port))).or_insert((container.name, node));
            if first != container.name {
                let message = format!(
                    "containers `{first}` and `{}` both declare port {number}, and only one can listen on it",
                    container.name
                );
                cx.report(&RULE, node, message)
                    .at_action()
                    .claim(Claim::Clash { are_rivals: true })
                    .label(first_node, "it is first declared here")
                    .help("give each container a port of its own, or declare it only where it is served");
            }
        }
    }
}
