use kube::{Container, ContainerRole, Pod};
use yaml::Node;

use super::needs::is_node_agent;
use crate::diagnostic::Severity;
use crate::rules::workload::user::RunsAs;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "runs-as-root",
    family: Family::Security,
    severity: Severity::Warning,
    summary: "A long-running container that runs as UID 0",
    page: include_str!("../../../rules/runs-as-root.md"),
    check: Check::Pod(check),
};

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    if pod.has_own_users() || pod.is_for_windows() {
        return;
    }
    let ends = matches!(pod.spec.get("restartPolicy").text(), "Never" | "OnFailure");
    for container in pod.containers().filter(|container| container.role != ContainerRole::Init) {
        // With `runAsNonRoot` it does not run at all, which another rule says.
        let non_root = container.effective("runAsNonRoot").as_bool();
        if non_root == Some(true) {
            continue;
        }
        // Only root gets the capabilities that a container adds.
        let has_privileges = container.node.at("securityContext.privileged").is_true()
            || !container.node.at("securityContext.capabilities.add").is_empty();
        let is_meant = || ends || non_root == Some(false) || has_privileges || is_node_agent(pod);
        let name = container.name;
        let report = match RunsAs::of(&container, cx.settings) {
            RunsAs::Given(0, user) => {
                let is_note = is_meant() || is_documented(pod, &container, user, cx);
                cx.report(&RULE, user, format!("container `{name}` runs as root"))
                    .severity(if is_note { Severity::Note } else { Severity::Warning })
            }
            // Many entrypoints change to another user.
            RunsAs::Image(user, image) if user.id() == Some(0) && !ends && !pod.is_embedded => cx
                .report(
                    &RULE,
                    image,
                    format!("container `{name}` starts as root, its image's user"),
                )
                .severity(Severity::Note),
            _ => continue,
        };
        report
            .help("set `runAsUser` to another user, and do what needs root in an init container")
            .by_choice();
    }
}

/// Whether the chart's values.yaml says so for this container, and not for the sake of another.
fn is_documented<'a>(
    pod: &Pod<'a>,
    container: &Container<'a>,
    user: Node<'a>,
    cx: &Context<'a>,
) -> bool {
    let is_own = container.node.at("securityContext.runAsUser") == user;
    cx.sources(user).default_value && (is_own || pod.containers().count() == 1)
}
