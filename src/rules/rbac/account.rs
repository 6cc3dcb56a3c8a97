//! Which account a pod runs as, and which bindings name it.

use kube::{Object, Pod, Release};
use yaml::Node;

/// The field that names a pod's account. Absent or empty for `default`.
pub fn of<'a>(pod: &Pod<'a>) -> Node<'a> {
    let name = pod.spec.get("serviceAccountName");
    if name.is_set() || name.is_unknown() { name } else { pod.spec.get("serviceAccount") }
}

pub fn bindings<'r, 'a>(release: &'r Release<'a>) -> impl Iterator<Item = &'r Object<'a>> {
    let all = release.of_kind("RoleBinding").chain(release.of_kind("ClusterRoleBinding"));
    all.filter(|binding| binding.is_built_in())
}

/// The names of the accounts among a binding's subjects.
pub fn subjects<'a>(binding: &Object<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let all = binding.node.get("subjects").items();
    all.filter(|it| it.get("kind").text() == "ServiceAccount").map(|it| it.get("name"))
}

/// The role that a binding grants, if the release has it.
pub fn role<'a>(binding: &Object<'a>, release: &Release<'a>) -> Option<Object<'a>> {
    let named = binding.node.get("roleRef");
    release.find(named.get("kind").text(), binding.namespace, named.get("name").text())
}
