//! Whoever may read a workload can read its environment.

use kube::Pod;

use crate::diagnostic::Severity;
use crate::knowledge::credential::{has_password_inside, surely_holds_one};
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "literal-secret",
    family: Family::Policy,
    severity: Severity::Warning,
    summary: "A password or token is written into a container's environment",
    page: include_str!("../../../rules/literal-secret.md"),
    check: Check::Pod(check),
};

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    for entry in pod.containers().flat_map(|container| container.node.get("env").items()) {
        let (name, value) = (entry.get("name").text(), entry.get("value"));
        if has_password_inside(value.text())
            || (could_be_secret(value.text()) && surely_holds_one(name))
        {
            cx.report(&RULE, value, format!("`{name}` holds a secret in plain text"))
                .help("put it into a Secret, and read it with `valueFrom.secretKeyRef`")
                .topic(name);
        }
    }
}

/// Switches, lists of options, paths, and references to other variables or to a vault are none.
fn could_be_secret(value: &str) -> bool {
    let switches = ["", "0", "1", "true", "false", "yes", "no", "on", "off"];
    let is_switch = switches.iter().any(|switch| value.eq_ignore_ascii_case(switch));
    let is_reference = ["/", "$(", "${", "vault:"].iter().any(|start| value.starts_with(start));
    let is_options = value.contains(',') && value.contains('=');
    !(is_switch || is_reference || is_options || value.contains("://"))
}
