//! A write to the root file system, or to a volume, where that is read-only.

use kube::{Filesystem, Mount, Pod, Release, within};
use source::UNKNOWN;
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::workload::steps::{Step, may_run, steps, written_paths};
use crate::rules::{Check, Context, Family, Rule};
use crate::shell::Failure;

pub static RULE: Rule = Rule {
    name: "read-only-write",
    family: Family::Security,
    severity: Severity::Warning,
    summary: "A container writes to a path that is read-only",
    page: include_str!("../../../rules/read-only-write.md"),
    check: Check::Pod(check),
};

/// A script that has none of these writes nowhere.
const WRITERS: &[&str] = &[">", "cp ", "mv ", "touch ", "tee ", "mkdir ", "ln "];

/// The runtime mounts these itself.
const KERNEL_FOLDERS: [&str; 4] = ["/dev", "/proc", "/sys", "/etc/hosts"];

/// A script in a ConfigMap is not read: that would cost a parse in every scenario.
fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    let alone = Release::new(None, pod.owner.namespace, Vec::new(), false);
    for files in alone.filesystems_of(pod).filter(|_| !pod.is_embedded) {
        let container = files.container;
        let has_lock =
            lock_of(files).is_true() || container.mounts().any(|it| is_locked(files, it));
        if !has_lock || container.has_unknown_mounts() {
            continue;
        }
        check_image(files, cx);
        if may_run(files, WRITERS) {
            steps(files).iter().any(|step| check_step(files, step, cx));
        }
    }
}

fn lock_of<'a>(files: Filesystem<'_, 'a>) -> Node<'a> {
    files.container.node.get("securityContext").get("readOnlyRootFilesystem")
}

fn is_locked(files: Filesystem, mount: Mount) -> bool {
    mount.is_read_only() || files.pod.sources(mount.name).next().is_some()
}

/// What closes a path to writing, and what to say of it.
fn obstacle<'a>(files: Filesystem<'_, 'a>, path: &str) -> Option<(Node<'a>, String)> {
    let known = path.split(UNKNOWN).next().unwrap_or_default();
    let container = files.container;
    let may_be_mounted = || {
        container.mounts().any(|it| {
            within(it.path, known).is_some()
                || known.len() < path.len() && it.path.starts_with(known)
        })
    };
    if !known.starts_with('/') || path.contains("..") || may_be_mounted() {
        return None;
    }
    match container.mount_of(known) {
        Some((mount, _)) => is_locked(files, mount)
            .then(|| (mount.node.get("name"), format!("volume `{}` is read-only", mount.name))),
        None if KERNEL_FOLDERS.iter().any(|folder| within(known, folder).is_some()) => None,
        None => {
            Some((lock_of(files), "its root is read-only".to_owned())).filter(|it| it.0.is_true())
        }
    }
}

/// Gives whether it reported. The first write that fails is the one to see.
fn check_step<'a>(files: Filesystem<'_, 'a>, step: &Step<'a>, cx: &mut Context<'a>) -> bool {
    let command = &step.command;
    // `mkdir -p` passes where the image has the folder.
    if command.failure == Failure::Handled || command.is_conditional || command.program() == "mkdir"
    {
        return false;
    }
    let mut closed = written_paths(command)
        .filter_map(|word| Some((word, obstacle(files, &command.path(word))?)));
    let Some((word, (lock, reason))) = closed.next() else { return false };
    let path = command.path(word).replace(UNKNOWN, "*");
    let message = format!("container `{}` writes to `{path}`, but {reason}", files.container.name);
    cx.report(&RULE, step.mark(word), message)
        .label(lock, "this closes it")
        .help("write to an `emptyDir` instead, or mount one there");
    true
}

fn check_image<'a>(files: Filesystem<'_, 'a>, cx: &mut Context<'a>) {
    let (container, lock) = (files.container, lock_of(files));
    let image = container.node.get("image");
    let is_started_otherwise = ["command", "args"]
        .map(|it| container.node.get(it))
        .iter()
        .any(|it| it.is_set() || it.is_unknown());
    // With a volume to write to, a setting may have moved the folder there.
    let has_room = || container.mounts().any(|it| !is_locked(files, it));
    if !lock.is_true() || is_started_otherwise || has_room() {
        return;
    }
    if let Some(folder) = cx.settings.images.written_folders(image.text()).first() {
        let message = format!(
            "container `{}` writes to `{folder}`, but its root is read-only",
            container.name
        );
        cx.report(&RULE, lock.key(), message)
            .label(image, "this image writes there")
            .help(format!("mount an `emptyDir` at `{folder}`"));
    }
}
