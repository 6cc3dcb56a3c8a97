//! A file that is mounted into the folder of a ConfigMap or a Secret.

use kube::{Mount, Pod, within};

use crate::diagnostic::Severity;
use crate::rules::{Check, Claim, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "nested-mount",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "A file is mounted inside a mounted ConfigMap or Secret, so the container cannot start",
    page: include_str!("../../../../rules/nested-mount.md"),
    check: Check::Pod(check),
};

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    let has_files = |mount: &Mount| pod.sources(mount.name).next().is_some();
    for container in pod.containers().filter(|it| !it.has_unknown_mounts()) {
        for file in container.mounts().filter(|it| !it.sub_path.is_empty() && has_files(it)) {
            let around =
                container.mounts().filter_map(|it| Some((it, within(file.path, it.path)?)));
            let outer =
                around.filter(|(_, rest)| !rest.is_empty()).min_by_key(|(_, rest)| rest.len());
            let Some((folder, _)) = outer else { continue };
            // A blank path or `subPath` is still waiting for its value.
            let is_whole = !folder.path.is_empty() && folder.node.get("subPath").is_absent();
            if is_whole && folder.name != file.name && has_files(&folder) {
                let message = format!(
                    "container `{}` mounts a file of `{}` inside the read-only volume `{}`, so it cannot start",
                    container.name, file.name, folder.name
                );
                cx.report(&RULE, file.node.get("name"), message)
                    .claim(Claim::Clash { are_rivals: false })
                    .label(folder.node.get("name"), "the kubelet can only make folders in this one")
                    .help("put both sources into one `projected` volume");
            }
        }
    }
}
