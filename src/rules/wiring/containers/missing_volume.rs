use kube::{Filesystem, Found, Mount, Pod, Release, Source};
use source::suggest::nearest;
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::workload::steps::{Step, steps};
use crate::rules::{Check, Context, Family, Harm, Remedy, Rule};

pub static RULE: Rule = Rule {
    name: "missing-volume",
    family: Family::Wiring,
    severity: Severity::Error,
    summary: "A mount with no volume, or a `subPath` that its source lacks",
    page: include_str!("../../../../rules/missing-volume.md"),
    check: Check::PodInRelease(check),
};

fn check<'a>(pod: &Pod<'a>, release: &Release<'a>, cx: &mut Context<'a>) {
    for files in release.filesystems_of(pod) {
        for mount in files.container.mounts() {
            check_name(files, mount.node, cx);
            if !mount.sub_path.is_empty() {
                check_sub_path(files, mount, cx);
            }
        }
        for device in files.container.node.get("volumeDevices").items() {
            check_name(files, device, cx);
        }
    }
}

fn volume_names<'a>(pod: &Pod<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let volumes = pod.spec.get("volumes").items().map(|volume| volume.get("name"));
    let templates = pod.owner.spec().get("volumeClaimTemplates").items();
    volumes.chain(templates.map(|claim| claim.at("metadata.name")))
}

fn check_name<'a>(files: Filesystem<'_, 'a>, mount: Node<'a>, cx: &mut Context<'a>) {
    let Filesystem { pod, container, .. } = files;
    let name = mount.get("name").text();
    if name.is_empty() || volume_names(pod).any(|it| it.text() == name || it.is_unknown()) {
        return;
    }
    let (volumes, templates) =
        (pod.spec.get("volumes"), pod.owner.spec().get("volumeClaimTemplates"));
    let may_hide = |list: Node| list.is_unknown() || list.is_set() && !list.is_list();
    if may_hide(volumes) || pod.owner.kind == "StatefulSet" && may_hide(templates) {
        return;
    }
    let is_mounted =
        |name: &str| pod.containers().flat_map(|it| it.mounts()).any(|it| it.name == name);
    let unmounted = || volume_names(pod).filter(|volume| !is_mounted(volume.text()));
    let slip = nearest(name, unmounted().map(Node::text));
    let meant = unmounted().find(|volume| match slip {
        Some(slip) => volume.text() == slip,
        None => volume.text().contains(name) || name.contains(volume.text()),
    });
    let message = format!(
        "container `{}` mounts volume `{name}`, which its pod does not have",
        container.name
    );
    let report = cx.report(&RULE, mount.get("name"), message).lacks(name, Harm::Refused);
    report.cause(format!("{}/{} {name}", pod.owner.kind, pod.owner.name));
    match meant {
        Some(volume) => report
            .label(volume, "nothing mounts this one")
            .remedy(Remedy::word(name, volume.text()))
            .help(format!("did you mean `{}`?", volume.text())),
        None => report.help("declare the volume, under the same condition as the mount"),
    };
    if let Some(last) = volumes.items().last() {
        let end = std::iter::successors(Some(last), |node| {
            node.items().last().or(node.entries().last().map(|(_, value)| value))
        });
        report.label(volumes, "it is not among these");
        report.label(end.last().unwrap_or(last).key(), "the list ends here");
    }
    if pod.is_embedded {
        // Operators add volumes of their own.
        report.severity(if slip.is_some() { Severity::Warning } else { Severity::Note });
    }
}

/// The kubelet makes an empty folder in its place, so the pod may start without its file.
fn check_sub_path<'a>(files: Filesystem<'_, 'a>, mount: Mount<'a>, cx: &mut Context<'a>) {
    if !matches!(files.find_in(mount, ""), Found::Missing(_)) {
        return;
    }
    let Mount { name, sub_path, path, .. } = mount;
    let tests_for_it = |Step { command, .. }: &Step| {
        command.is_test() && command.operands().any(|word| word.text == path)
    };
    if steps(files).iter().any(tests_for_it) {
        return;
    }
    let paths: Vec<&str> =
        files.sources(mount).flat_map(Source::files).map(|file| file.path).collect();
    let help = match (nearest(sub_path, paths.iter().copied()), &paths[..]) {
        (Some(path), _) | (None, &[path]) => format!("an empty folder is mounted in its place; did you mean `{path}`?"),
        _ => "an empty folder is mounted in its place; add the key, or mount it only when it is there".to_owned(),
    };
    let message = format!("`subPath` names `{sub_path}`, which volume `{name}` does not have");
    let report = cx.report(&RULE, mount.node.get("subPath"), message);
    report.severity(Severity::Warning).lacks(sub_path, Harm::PodFails).help(help);
    for source in files.sources(mount) {
        let keys = source.files().find_map(|file| file.datum?.node.parent());
        let listed = Some(source.node.get("items")).filter(|items| !items.is_empty());
        report.label(listed.or(keys).unwrap_or(source.node), "its files come from here");
    }
}
