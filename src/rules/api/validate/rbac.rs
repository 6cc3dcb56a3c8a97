//! Roles and their bindings.

use kube::{Object, formats};
use yaml::Node;

use super::selector;
use crate::rules::api::server::{Fields, Server};

const GROUP: &str = "rbac.authorization.k8s.io";

pub fn role<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    for rule in object.node.get("rules").items() {
        server.require(rule, "verbs");
        let urls = rule.get("nonResourceURLs");
        if urls.is_zero() {
            if rule.is_struct() && rule.get("apiGroups").is_zero() {
                server
                    .missing(rule, "apiGroups", "a rule needs `apiGroups`")
                    .help("for the core group, write `apiGroups: [\"\"]`");
            }
            server.require(rule, "resources");
        } else if object.kind == "Role" {
            server.forbid(urls, "in a Role, but only in a ClusterRole");
        } else if ["apiGroups", "resources", "resourceNames"]
            .iter()
            .any(|it| !rule.get(it).is_empty())
        {
            server.forbid(urls, "in a rule that is also about resources");
        }
    }
    let aggregation = object.node.get("aggregationRule");
    server.require(aggregation, "clusterRoleSelectors");
    aggregation.get("clusterRoleSelectors").items().for_each(|it| selector::selector(it, server));
}

pub fn binding<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let is_namespaced = object.kind == "RoleBinding";
    server.require(object.node, "roleRef");
    let role = object.node.get("roleRef");
    server.one_of(role.given("apiGroup"), &[GROUP]);
    server.require_one_of(
        role,
        "kind",
        if is_namespaced { &["Role", "ClusterRole"] } else { &["ClusterRole"] },
    );
    server.require_format(role, "name", "role name", formats::path_segment);
    object.node.get("subjects").items().for_each(|it| subject(it, is_namespaced, server));
}

fn subject<'a>(subject: Node<'a>, is_namespaced: bool, server: &mut Server<'a, '_>) {
    server.require_one_of(subject, "kind", &["ServiceAccount", "User", "Group"]);
    server.require(subject, "name");
    match subject.get("kind").text() {
        "ServiceAccount" => {
            server.format(subject.given("name"), "ServiceAccount name", formats::subdomain);
            server.forbid(subject.given("apiGroup"), "for a ServiceAccount");
            if !is_namespaced {
                server.require_when(subject, "namespace", "in a ClusterRoleBinding");
            }
        }
        "User" | "Group" => server.one_of(subject.given("apiGroup"), &[GROUP]),
        _ => {}
    }
}
