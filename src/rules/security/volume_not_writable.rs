use kube::{ContainerRole, Filesystem, Mount, Pod, Release, within};
use yaml::Node;

use super::ownership::is_prepared;
use crate::diagnostic::Severity;
use crate::knowledge::cluster::Cluster;
use crate::rules::workload::steps::{steps, written_paths};
use crate::rules::workload::user::RunsAs;
use crate::rules::{Check, Context, Family, Rule, Settings};
use crate::shell::Failure;

pub static RULE: Rule = Rule {
    name: "volume-not-writable",
    family: Family::Security,
    severity: Severity::Warning,
    summary: "A container that is not root and must write to a volume of root's",
    page: include_str!("../../../rules/volume-not-writable.md"),
    check: Check::Release(check),
};

/// OpenShift hands out users from here on, and gives their pods an `fsGroup`.
const FIRST_OPENSHIFT_USER: i64 = 1_000_000_000;

/// Why a new volume stays root's alone.
#[derive(Clone, Copy)]
enum Cause<'a> {
    /// The `hostPath` of the volume, or of the PersistentVolume behind it.
    HostPath(Node<'a>),
    Cluster(&'a Cluster),
    /// The claim's `spec`.
    NoFsGroup(Node<'a>),
}

fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    for pod in release.pods.iter().filter(|pod| !pod.is_embedded && !pod.is_for_windows()) {
        let volumes = pod.spec.get("volumes").items().map(|volume| volume.get("name"));
        let templates = pod.owner.spec().get("volumeClaimTemplates").items();
        for name in volumes.chain(templates.map(|claim| claim.at("metadata.name"))) {
            if let Some(cause) = cause(release, pod, name.text(), cx.settings)
                && let Some((files, mount)) = writer(release, pod, name.text(), cx.settings)
                && !is_prepared(files, mount, cx.settings)
            {
                report(files, mount, cause, cx);
            }
        }
    }
}

fn cause<'a>(
    release: &Release<'a>,
    pod: &Pod<'a>,
    name: &str,
    settings: &'a Settings,
) -> Option<Cause<'a>> {
    let claim = match (pod.claim_template(name), pod.volume(name)) {
        (Some(template), _) => template,
        (None, Some(volume)) if volume.get("hostPath").is_set() => {
            let host_path = volume.get("hostPath");
            return may_be_new(host_path).then_some(Cause::HostPath(host_path));
        }
        (None, Some(volume)) if volume.get("ephemeral").is_set() => {
            volume.at("ephemeral.volumeClaimTemplate")
        }
        (None, volume) => {
            let source = volume?.get("persistentVolumeClaim");
            let name =
                source.get("claimName").as_str().filter(|_| !source.get("readOnly").is_true())?;
            let claim = release.find("PersistentVolumeClaim", pod.owner.namespace, name)?;
            Some(claim.node).filter(|_| !is_set_up_elsewhere(release, pod, name, settings))?
        }
    };
    let (spec, class) = (claim.get("spec"), claim.at("spec.storageClassName"));
    if let Some(volume) = bound_volume(release, claim) {
        let host_path = volume.get("hostPath");
        return (host_path.is_set() && may_be_new(host_path)).then_some(Cause::HostPath(host_path));
    }
    let has_content =
        ["volumeName", "selector", "dataSource", "dataSourceRef"].map(|it| spec.get(it));
    let fs_group = pod.spec.at("securityContext.fsGroup");
    if has_content.iter().any(|it| it.is_set()) || fs_group.is_unknown() || class.is_unknown() {
        return None;
    }
    match settings.cluster.as_ref().filter(|it| !class.is_set() || class.text() == it.storage_class)
    {
        Some(cluster) if cluster.lets_anyone_write() => None,
        Some(cluster) if !cluster.applies_fs_group => Some(Cause::Cluster(cluster)),
        _ => (!fs_group.is_set()).then_some(Cause::NoFsGroup(spec)),
    }
}

/// A folder that must exist already was made for the pod, or is open to all.
fn may_be_new(host_path: Node) -> bool {
    matches!(host_path.get("type").text(), "" | "DirectoryOrCreate")
        && !["/tmp", "/var/tmp", "/dev/shm"].contains(&host_path.get("path").text())
}

/// The `spec` of the PersistentVolume that the release has for a claim.
fn bound_volume<'a>(release: &Release<'a>, claim: Node<'a>) -> Option<Node<'a>> {
    let (wanted, class) = (claim.at("spec.volumeName").text(), claim.at("spec.storageClassName"));
    let volume = release.of_kind("PersistentVolume").find(|volume| {
        let reserved = volume.spec().at("claimRef.name");
        match (wanted, reserved.as_str()) {
            ("", Some(name)) => name == claim.at("metadata.name").text(),
            ("", None) => {
                class.is_set() && class.text() == volume.spec().get("storageClassName").text()
            }
            _ => volume.name == wanted,
        }
    });
    volume.map(|volume| volume.spec())
}

/// Whether another pod that mounts the claim has the means to make it writable.
fn is_set_up_elsewhere<'a>(
    release: &Release<'a>,
    pod: &Pod<'a>,
    claim: &str,
    settings: &'a Settings,
) -> bool {
    let has_group = |pod: &Pod| pod.spec.at("securityContext.fsGroup").is_set();
    release.pods.iter().filter(|other| other.spec != pod.spec).any(|other| {
        let mut volumes = other.spec.get("volumes").items();
        volumes.any(|volume| volume.at("persistentVolumeClaim.claimName").text() == claim)
            && (has_group(other) && !has_group(pod)
                || other.containers().any(|it| !RunsAs::of(&it, settings).is_non_root()))
    })
}

/// A container that must write to a volume, if none that shares the volume can be root.
fn writer<'r, 'a>(
    release: &'r Release<'a>,
    pod: &'r Pod<'a>,
    volume: &str,
    settings: &'a Settings,
) -> Option<(Filesystem<'r, 'a>, Mount<'a>)> {
    let mut writer = None;
    for files in release.filesystems_of(pod).filter(|it| it.container.role != ContainerRole::Init) {
        for mount in files.container.mounts().filter(|it| it.name == volume && !it.is_read_only()) {
            if !RunsAs::of(&files.container, settings).is_non_root() {
                return None;
            }
            writer =
                writer.or_else(|| must_write(files, mount, settings).then_some((files, mount)));
        }
    }
    writer
}

/// A claim is there to be written to. Much of a node is mounted only to be read.
fn must_write<'a>(files: Filesystem<'_, 'a>, mount: Mount<'a>, settings: &Settings) -> bool {
    let host_path = files.pod.volume(mount.name).map(|volume| volume.get("hostPath"));
    let Some(host_path) = host_path.filter(|it| it.is_set()) else { return true };
    let container = files.container;
    let lies_in_mount =
        |path: &str| container.mount_of(path).is_some_and(|(it, _)| it.node == mount.node);
    let image_folders = || settings.images.written_folders(container.node.get("image").text());
    let script_writes = || {
        steps(files).iter().map(|step| &step.command).any(|command| {
            command.failure != Failure::Handled
                && written_paths(command).any(|word| lies_in_mount(&command.path(word)))
        })
    };
    let is_data = |folder: &String| lies_in_mount(folder) || within(mount.path, folder).is_some();
    // A folder there holds the socket of an agent, which may start after the pod.
    let path = host_path.get("path").text();
    let is_for_socket = ["/run", "/var/run"].iter().any(|folder| within(path, folder).is_some());
    (host_path.get("type").text() == "DirectoryOrCreate" && !is_for_socket)
        || image_folders().iter().any(is_data)
        || script_writes()
}

fn report<'a>(files: Filesystem<'_, 'a>, mount: Mount<'a>, cause: Cause<'a>, cx: &mut Context<'a>) {
    let user = RunsAs::of(&files.container, cx.settings);
    let reason = match cause {
        Cause::HostPath(_) => "`fsGroup` does not apply to a host path".to_owned(),
        Cause::Cluster(Cluster { name, volume_mode_holds, .. }) => {
            let place = volume_mode_holds.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
            format!("{name}'s storage ignores `fsGroup`, and only root can write to it{place}")
        }
        Cause::NoFsGroup(_) => "the pod has no `fsGroup`".to_owned(),
    };
    let (name, volume) = (files.container.name, mount.name);
    let message = format!(
        "container `{name}` runs as {} and cannot write to volume `{volume}`: {reason}",
        user.name()
    );
    let report = cx.report(&RULE, mount.node.get("name"), message);
    report
        .help("add an init container that alone has `runAsUser: 0` and runs `chown` on the volume");
    let fs_group = files.pod.spec.at("securityContext.fsGroup");
    match cause {
        Cause::HostPath(source) => report.label(source, "a new folder here belongs to root"),
        Cause::Cluster(_) if fs_group.is_set() => {
            report.label(fs_group, "this has no effect there")
        }
        Cause::Cluster(_) => report,
        Cause::NoFsGroup(claim) => {
            // Shared file systems decide for themselves who may write.
            let is_shared = claim.get("accessModes").items().any(|it| it.text().ends_with("Many"));
            let is_on_openshift = user.id().is_some_and(|id| id >= FIRST_OPENSHIFT_USER);
            let owner = files.pod.owner;
            report
                .cause(format!("{}/{}", owner.kind, owner.name))
                .severity(if is_shared || is_on_openshift {
                    Severity::Note
                } else {
                    Severity::Warning
                })
                .label(fs_group, "no `fsGroup` is set here, so a new volume is root's alone")
                .help("set `fsGroup` in the pod's `securityContext`")
        }
    };
    user.show(report);
}
