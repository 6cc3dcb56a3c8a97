//! A container that can change its own programs.

use kube::Pod;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "writable-root",
    family: Family::Policy,
    severity: Severity::Warning,
    summary: "A container can write to its root file system",
    page: include_str!("../../../rules/writable-root.md"),
    check: Check::Pod(check),
};

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    // Windows refuses the field.
    if pod.spec.at("os.name").text() == "windows" {
        return;
    }
    for container in pod.containers() {
        let read_only = container.node.at("securityContext.readOnlyRootFilesystem");
        if !read_only.is_true() {
            let message =
                format!("container `{}` can write to its root file system", container.name);
            cx.report(&RULE, read_only, message)
                .help("set `securityContext.readOnlyRootFilesystem: true`, and mount an `emptyDir` where it writes");
        }
    }
}
