use kube::{Container, Pod};

use crate::diagnostic::Severity;
use crate::rules::workload::user::RunsAs;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "conflicting-security-context",
    family: Family::Security,
    severity: Severity::Error,
    summary: "A security context that the API server or the kubelet refuses",
    page: include_str!("../../../rules/conflicting-security-context.md"),
    check: Check::Pod(check),
};

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    for container in pod.containers() {
        check_escalation(&container, cx);
        check_non_root(pod, &container, cx);
    }
}

fn check_escalation<'a>(container: &Container<'a>, cx: &mut Context<'a>) {
    let context = container.node.get("securityContext");
    let escalation = context.get("allowPrivilegeEscalation");
    if escalation.as_bool() != Some(false) {
        return;
    }
    let privileged = Some(context.get("privileged")).filter(|node| node.is_true());
    // The server compares the text, so it lets the usual spelling, `SYS_ADMIN`, through.
    let admin = context.at("capabilities.add").items().find(|item| item.text() == "CAP_SYS_ADMIN");
    for (node, right) in [(privileged, "is privileged"), (admin, "adds `CAP_SYS_ADMIN`")] {
        let Some(node) = node else { continue };
        let name = container.name;
        cx.report(
            &RULE,
            node,
            format!("container `{name}` {right} but forbids privilege escalation"),
        )
        .label(escalation, "the API server refuses the two together")
        .help("give up that right, or remove `allowPrivilegeEscalation: false`");
    }
}

fn check_non_root<'a>(pod: &Pod<'a>, container: &Container<'a>, cx: &mut Context<'a>) {
    let non_root = container.effective("runAsNonRoot");
    if !non_root.is_true() || pod.is_for_windows() {
        return;
    }
    let name = container.name;
    let report = match RunsAs::of(container, cx.settings) {
        RunsAs::Given(0, user) => cx
            .report(
                &RULE,
                user,
                format!("container `{name}` has `runAsUser: 0` and `runAsNonRoot`"),
            )
            .help("use another user, or set `runAsNonRoot: false` on this container alone"),
        // An operator may set the user.
        RunsAs::Image(user, image) if !pod.is_embedded => {
            let (fault, severity) = match user.id() {
                Some(0) => ("root".to_owned(), Severity::Error),
                // Images tend to trade such a name for its number in a later version.
                None => (format!("{user}, which is no number"), Severity::Warning),
                Some(_) => return,
            };
            let message =
                format!("container `{name}` has `runAsNonRoot`, but its image runs as {fault}");
            cx.report(&RULE, image, message)
                .severity(severity)
                .help("set `runAsUser` to the number of a user other than root")
        }
        _ => return,
    };
    report.label(non_root, "so the kubelet will not start it");
}
