//! A wildcard also grants whatever is added to the cluster later.

use kube::Object;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "wildcard-rbac",
    family: Family::Policy,
    severity: Severity::Warning,
    summary: "A role grants every verb, resource or API group",
    page: include_str!("../../../rules/wildcard-rbac.md"),
    check: Check::Object(check),
};

fn check<'a>(role: &Object<'a>, cx: &mut Context<'a>) {
    if !matches!(role.kind, "Role" | "ClusterRole") || role.group() != "rbac.authorization.k8s.io" {
        return;
    }
    for grant in role.node.get("rules").items() {
        for field in ["apiGroups", "resources", "verbs"] {
            if let Some(star) = grant.get(field).items().find(|entry| entry.text() == "*") {
                cx.report(
                    &RULE,
                    star,
                    format!("{} `{}` grants all `{field}`", role.kind, role.name),
                )
                .help("list those that it needs")
                .topic(field);
            }
        }
    }
}
