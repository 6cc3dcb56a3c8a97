use kube::{Pod, Release, within};

use crate::diagnostic::Severity;
use crate::rules::workload::steps::{Step, asks_for_user, may_run, steps};
use crate::rules::workload::user::RunsAs;
use crate::rules::{Check, Context, Family, Mark, Rule};
use crate::shell::Failure;

pub static RULE: Rule = Rule {
    name: "sysctl-without-root",
    family: Family::Security,
    severity: Severity::Warning,
    summary: "A kernel setting that its container has no right to change",
    page: include_str!("../../../rules/sysctl-without-root.md"),
    check: Check::PodInRelease(check),
};

fn check<'a>(pod: &Pod<'a>, release: &Release<'a>, cx: &mut Context<'a>) {
    for files in
        release.filesystems_of(pod).filter(|files| may_run(*files, &["sysctl", "/proc/sys/"]))
    {
        let container = files.container;
        let (user, context) =
            (RunsAs::of(&container, cx.settings), container.node.get("securityContext"));
        let privileged = context.get("privileged");
        // Runtimes mount /proc/sys read-only in any other container.
        let may_write = privileged.is_true()
            || privileged.is_unknown()
            || context.get("procMount").text() == "Unmasked"
            || context.at("capabilities.add").items().any(|it| it.text().ends_with("SYS_ADMIN"))
            || container.mount_of("/proc/sys").is_some();
        if files.pod.is_embedded || may_write && !user.is_non_root() {
            continue;
        }
        let steps = steps(files);
        let Some(mark) = steps.iter().find_map(sets_kernel).filter(|_| !asks_for_user(&steps))
        else {
            continue;
        };
        let fault =
            if may_write { format!("runs as {}", user.name()) } else { "is not privileged".into() };
        let report = cx.report(
            &RULE,
            mark,
            format!("container `{}` sets a sysctl, but {fault}", container.name),
        );
        report.label(container.node, "this container").help(
            "use the pod's `securityContext.sysctls`, or give this container alone \
             `privileged: true` and `runAsUser: 0`",
        );
        if may_write {
            user.show(report);
        }
    }
}

pub fn sets_kernel<'a>(step: &Step<'a>) -> Option<Mark<'a>> {
    let command = Some(&step.command).filter(|command| command.failure != Failure::Handled)?;
    if command.program() == "sysctl" && command.operands().any(|word| word.text.contains('=')) {
        return Some(step.mark_from(command.unwrapped().first()?));
    }
    let is_setting = |path: &str| path.starts_with('/') && within(path, "/proc/sys").is_some();
    command.outputs.iter().find(|word| is_setting(&word.text)).map(|word| step.mark(word))
}
