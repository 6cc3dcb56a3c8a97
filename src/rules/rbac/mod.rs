//! Roles and bindings that the server accepts, and that do not grant what they were written for.

mod account;
mod idle_permission;
mod missing_permission;
mod unbound_role;

use kube::Object;
use yaml::Node;

use super::Rule;

pub const RULES: &[&Rule] =
    &[&idle_permission::RULE, &missing_permission::RULE, &unbound_role::RULE];

fn is_role(object: &Object) -> bool {
    matches!(object.kind, "Role" | "ClusterRole") && object.is_built_in()
}

/// Whether a list of a role's rule may cover a name.
fn covers(list: Node, name: &str) -> bool {
    list.is_unknown() || list.items().any(|it| it.is_unknown() || [name, "*"].contains(&it.text()))
}

/// Whether a role may grant anything on a resource.
fn reaches(role: &Object, group: &str, resource: &str) -> bool {
    let rules = role.node.get("rules");
    let fits = |rule: Node| {
        covers(rule.get("apiGroups"), group) && covers(rule.get("resources"), resource)
    };
    rules.is_unknown() || rules.items().any(fits)
}
