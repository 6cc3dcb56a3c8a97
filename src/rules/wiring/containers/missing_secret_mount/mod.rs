mod evidence;
mod lack;
mod named_files;
mod volumes;

use kube::Release;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "missing-secret-mount",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "A file of a Secret that a container needs and does not mount",
    page: include_str!("../../../../../rules/missing-secret-mount.md"),
    check: Check::Release(check),
};

fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    let secrets = evidence::Secrets::new(release);
    for pod in release.pods.iter().filter(|pod| !pod.is_embedded) {
        volumes::check_unmounted(pod, release, cx);
        for files in release.filesystems_of(pod) {
            volumes::check_hidden(files, cx);
            named_files::check(files, &secrets, cx);
        }
    }
}
