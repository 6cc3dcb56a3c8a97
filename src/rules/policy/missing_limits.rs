//! Only memory needs a limit: a container that wants more CPU is merely slowed.

use kube::Pod;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "missing-limits",
    family: Family::Policy,
    severity: Severity::Warning,
    summary: "A container has no memory limit",
    page: include_str!("../../../rules/missing-limits.md"),
    check: Check::Pod(check),
};

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    for container in pod.containers() {
        let limits = [container.node, pod.spec].map(|holder| holder.at("resources.limits.memory"));
        if limits.into_iter().all(super::is_lacking) {
            cx.report(
                &RULE,
                limits[0],
                format!("container `{}` has no memory limit", container.name),
            )
            .help("set `resources.limits.memory`, so that a leak cannot starve the node");
        }
    }
}
