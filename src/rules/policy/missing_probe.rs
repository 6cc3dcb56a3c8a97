//! Jobs and hooks run to their end, and an operator may add probes of its own.

use kube::{ContainerRole, Pod};

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "missing-probe",
    family: Family::Policy,
    severity: Severity::Warning,
    summary: "A long-running container has no readiness or no liveness probe",
    page: include_str!("../../../rules/missing-probe.md"),
    check: Check::Pod(check),
};

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    let ends = matches!(pod.spec.get("restartPolicy").text(), "Never" | "OnFailure");
    if ends || pod.is_embedded || pod.owner.hooks().next().is_some() {
        return;
    }
    for container in pod.containers().filter(|container| container.role == ContainerRole::Main) {
        let serves = !container.node.get("ports").is_empty();
        let wanted = serves.then_some("readinessProbe").into_iter().chain(["livenessProbe"]);
        let lacking: Vec<&str> =
            wanted.filter(|probe| super::is_lacking(container.node.get(probe))).collect();
        if !lacking.is_empty() {
            let message =
                format!("container `{}` has no `{}`", container.name, lacking.join("` and no `"));
            cx.report(&RULE, container.node, message)
                .help("add a probe, so that the kubelet notices when it stops answering");
        }
    }
}
