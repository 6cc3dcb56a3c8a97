//! Bindings to the role that may do anything.

use kube::Object;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "cluster-admin",
    family: Family::Policy,
    severity: Severity::Warning,
    summary: "A binding grants the cluster-admin role",
    page: include_str!("../../../rules/cluster-admin.md"),
    check: Check::Object(check),
};

fn check<'a>(binding: &Object<'a>, cx: &mut Context<'a>) {
    let reach = match binding.kind {
        "ClusterRoleBinding" => "the whole cluster",
        "RoleBinding" => "its namespace",
        _ => return,
    };
    let role = binding.node.get("roleRef");
    if role.get("kind").text() == "ClusterRole" && role.get("name").text() == "cluster-admin" {
        let message = format!("{} `{}` grants full control of {reach}", binding.kind, binding.name);
        cx.report(&RULE, role.get("name"), message)
            .help("bind a role that lists only what its subjects need");
    }
}
