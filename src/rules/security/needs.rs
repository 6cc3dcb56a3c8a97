//! The rights that a pod plainly needs for its job, or that do no harm.

use kube::{Container, ContainerRole, Pod, Release};
use yaml::Node;

use super::sysctl_without_root::sets_kernel;
use crate::knowledge::image::Images;
use crate::knowledge::node;
use crate::rules::workload::steps::steps;

/// Whether it runs for the cluster's own sake, or on each node and reaches into that.
pub fn is_node_agent(pod: &Pod) -> bool {
    let priority = pod.spec.get("priorityClassName").text();
    if matches!(priority, "system-node-critical" | "system-cluster-critical") {
        return true;
    }
    let shares = |field| pod.spec.get(field).is_true();
    let mut ports = pod.containers().flat_map(|container| container.node.get("ports").items());
    pod.owner.kind == "DaemonSet"
        && (["hostNetwork", "hostPID", "hostIPC"].into_iter().any(shares)
            || pod.spec.get("volumes").items().any(|volume| volume.get("hostPath").is_set())
            || ports.any(|port| port.get("hostPort").as_int().is_some_and(|number| number != 0)))
}

/// Why the pod is taken to need a field that the baseline standard forbids.
pub fn reason<'a>(
    release: &Release<'a>,
    pod: &Pod<'a>,
    field: Node<'a>,
    images: &Images,
) -> Option<&'static str> {
    let tunes_kernel = || {
        release.filesystems_of(pod).any(|files| {
            files.container.role == ContainerRole::Init
                && files.container.node.at("securityContext.privileged") == field
                && steps(files).iter().any(|step| sets_kernel(step).is_some())
        })
    };
    let has_device =
        || pod.spec.get("volumes").items().any(|it| node::is_device(it.at("hostPath.path").text()));
    let runs_containers =
        || pod.containers().any(|it| images.needs_privileges(it.node.get("image").text()));
    let shares_mounts = || {
        let own = pod.containers().filter(|it| it.node.at("securityContext.privileged") == field);
        let mut mounts = own.flat_map(|it| it.node.get("volumeMounts").items());
        mounts.any(|it| it.get("mountPropagation").text() == "Bidirectional")
    };
    if is_node_agent(pod) {
        Some("a node agent needs its node")
    } else if field.name() != "hostPath" && runs_containers() {
        Some("its image does not work without privileges")
    } else if field.name() == "privileged" && shares_mounts() {
        Some("only a privileged container can share its mounts with others")
    } else if matches!(field.name(), "hostNetwork" | "hostPort") {
        Some("only this lets it be reached at its node's address")
    } else if is_harmless_host_path(pod, field) {
        Some("it only reads this path of its node, or keeps its own data there")
    } else if field.name() == "hostPath" && node::is_device(field.get("path").text()) {
        Some("only this gives it the device")
    } else if field.name() == "privileged" && has_device() {
        Some("only a privileged container may open a device that is mounted")
    } else if field.name() == "privileged" && tunes_kernel() {
        Some("only a privileged container can change the node's kernel settings")
    } else if node::is_mild_capability(field.text()) && !pod.spec.get("hostNetwork").is_true() {
        Some("this capability gives no hold on the node")
    } else {
        None
    }
}

/// A socket takes commands however it is mounted, and the root folder holds every secret.
fn is_harmless_host_path<'a>(pod: &Pod<'a>, field: Node<'a>) -> bool {
    let Some(volume) = field.parent().filter(|_| field.name() == "hostPath") else { return false };
    let (name, path) = (volume.get("name").text(), field.get("path").text());
    let is_read_only = |container: Container| {
        let mut mounts = container.node.get("volumeMounts").items();
        mounts.all(|it| it.get("name").text() != name || it.get("readOnly").is_true())
    };
    path != "/"
        && !path.ends_with(".sock")
        && (!node::owns(path) || pod.containers().all(is_read_only))
}
