//! The scheduler places pods by their requests.

use kube::Pod;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "missing-requests",
    family: Family::Policy,
    severity: Severity::Warning,
    summary: "A container requests no CPU or no memory",
    page: include_str!("../../../rules/missing-requests.md"),
    check: Check::Pod(check),
};

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    for container in pod.containers() {
        let holders = [container.node.get("resources"), pod.spec.get("resources")];
        // A limit without a request is the request too.
        let is_lacking = |resource: &&str| {
            let amounts =
                holders.iter().flat_map(|holder| [holder.get("requests"), holder.get("limits")]);
            amounts.map(|amounts| amounts.get(resource)).all(super::is_lacking)
        };
        let lacking: Vec<&str> = ["cpu", "memory"].into_iter().filter(is_lacking).collect();
        if !lacking.is_empty() {
            let message = format!(
                "container `{}` requests no `{}`",
                container.name,
                lacking.join("` and no `")
            );
            cx.report(&RULE, holders[0], message)
                .help("set `resources.requests`, so that the scheduler leaves it room");
        }
    }
}
