//! The rights that a pod plainly needs for its job, or that do no harm.

use kube::{ContainerRole, Pod, Release};
use yaml::Node;

use super::sysctl_without_root::sets_kernel;
use crate::rules::workload::steps::steps;

/// Runtimes give the first to every container, and the second only keeps memory from being swapped.
const MILD_CAPABILITIES: [&str; 2] = ["NET_RAW", "IPC_LOCK"];

/// Whether it runs on each node or for the cluster's own sake, and reaches into its node.
pub fn is_node_agent(pod: &Pod) -> bool {
    let priority = pod.spec.get("priorityClassName").text();
    let serves_nodes = pod.owner.kind == "DaemonSet"
        || matches!(priority, "system-node-critical" | "system-cluster-critical");
    let shares = |field| pod.spec.get(field).is_true();
    let mut ports = pod.containers().flat_map(|container| container.node.get("ports").items());
    serves_nodes
        && (["hostNetwork", "hostPID", "hostIPC"].into_iter().any(shares)
            || pod.spec.get("volumes").items().any(|volume| volume.get("hostPath").is_set())
            || ports.any(|port| port.get("hostPort").as_int().is_some_and(|number| number != 0)))
}

/// Why the pod is taken to need a field that the baseline standard forbids.
pub fn reason<'a>(release: &Release<'a>, pod: &Pod<'a>, field: Node<'a>) -> Option<&'static str> {
    let tunes_kernel = || {
        release.filesystems_of(pod).any(|files| {
            files.container.role == ContainerRole::Init
                && files.container.node.at("securityContext.privileged") == field
                && steps(files).iter().any(|step| sets_kernel(step).is_some())
        })
    };
    if is_node_agent(pod) {
        Some("a node agent needs its node")
    } else if field.name() == "hostNetwork" && helps_network_agent(release, pod) {
        Some("it works with a node agent on the host's network")
    } else if field.name() == "privileged" && tunes_kernel() {
        Some("only a privileged container can change the node's kernel settings")
    } else if MILD_CAPABILITIES.contains(&field.text()) {
        Some("this capability gives no hold on the node")
    } else {
        None
    }
}

/// Whether it is installed with such an agent, as a network plugin's operator is.
fn helps_network_agent<'a>(release: &Release<'a>, pod: &Pod<'a>) -> bool {
    let instance = |pod: &Pod<'a>| {
        pod.owner.node.at("metadata.labels").get("app.kubernetes.io/instance").as_str()
    };
    release.pods.iter().any(|agent| {
        agent.spec.get("hostNetwork").is_true()
            && is_node_agent(agent)
            && instance(agent).is_some_and(|name| instance(pod) == Some(name))
    })
}
