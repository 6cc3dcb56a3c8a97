//! Unlike `pod-security`, this holds at any Pod Security level.

use kube::Pod;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "host-mount",
    family: Family::Policy,
    severity: Severity::Warning,
    summary: "A pod mounts a path of its node",
    page: include_str!("../../../rules/host-mount.md"),
    check: Check::Pod(check),
};

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    for volume in pod.spec.get("volumes").items() {
        let path = volume.at("hostPath.path");
        if path.is_set() {
            let message =
                format!("volume `{}` is the node's `{}`", volume.get("name").text(), path.text());
            cx.report(&RULE, path, message)
                .help("use an `emptyDir`, a ConfigMap or a persistent volume");
        }
    }
}
