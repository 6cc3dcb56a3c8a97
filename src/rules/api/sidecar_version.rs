use kube::api::Gate;
use kube::{ContainerRole, Pod};
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "sidecar-version",
    family: Family::Api,
    severity: Severity::Error,
    summary: "A native sidecar is used on a Kubernetes version that does not run them",
    page: include_str!("../../../rules/sidecar-version.md"),
    check: Check::Pod(check),
};

/// The fields that an init container may have only as a sidecar.
pub fn sidecar_fields(container: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let keys = ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"];
    keys.into_iter().map(move |key| container.get(key)).filter(|field| field.is_set())
}

/// Whether this is `restartPolicy: Always` on an init container.
pub fn is_sidecar_policy(field: Node) -> bool {
    field.text() == "Always"
        && field.name() == "restartPolicy"
        && field.parent().and_then(Node::parent).is_some_and(|it| it.name() == "initContainers")
}

/// What becomes of a pod whose sidecar has lost its `restartPolicy`.
pub fn fate_without_policy(container: Node) -> String {
    match sidecar_fields(container).next() {
        Some(field) => {
            format!("the pod is refused, as a plain init container may not have `{}`", field.name())
        }
        None => "the pod waits for ever for this init container to end".to_owned(),
    }
}

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    for sidecar in pod.containers().filter(|it| it.role == ContainerRole::Sidecar) {
        let gate = Gate::named("SidecarContainers");
        let off = cx.targets - cx.settings.feature_gates.on(gate);
        if off.is_empty() {
            return;
        }
        let message = format!("the native sidecar `{}` needs {}", sidecar.name, gate.requirement());
        let help = format!(
            "before 1.28 `restartPolicy` is refused as unknown; with the gate off it is dropped, \
             and {}; require 1.29, or move it to `containers` on older clusters",
            fate_without_policy(sidecar.node)
        );
        let report =
            cx.report(&RULE, sidecar.node.get("restartPolicy"), message).help(help).on(off);
        for field in sidecar_fields(sidecar.node) {
            report.label(field, "only a sidecar may have this");
        }
    }
}
