use kube::{File, Filesystem, Found, Mount, Pod, Release, Source};
use yaml::Node;

use crate::diagnostic::Severity;
use crate::knowledge::glob;
use crate::knowledge::key_file::{self, KeyFile};
use crate::rules::workload::paths;
use crate::rules::workload::user::{RunsAs, may_be_in_group};
use crate::rules::{Check, Context, Family, Mark, Rule};

pub static RULE: Rule = Rule {
    name: "secret-file-mode",
    family: Family::Security,
    severity: Severity::Warning,
    summary: "A mounted key with a mode that its program refuses, or cannot read",
    page: include_str!("../../../rules/secret-file-mode.md"),
    check: Check::PodInRelease(check),
};

const DEFAULT_MODE: u32 = 0o644;
/// What the kubelet adds to each file's mode when the pod has an `fsGroup`.
const FS_GROUP_BITS: u32 = 0o440;

fn check<'a>(pod: &Pod<'a>, release: &Release<'a>, cx: &mut Context<'a>) {
    for files in release.filesystems_of(pod) {
        let mut has_secret = false;
        for mount in files.container.mounts() {
            for source in files.sources(mount) {
                has_secret |= source.is_secret();
                check_readable(files, mount, source, cx);
                check_default_places(files, mount, source, cx);
            }
        }
        if has_secret {
            check_named_places(files, cx);
        }
    }
}

/// The mode that a field asks for, unless it is unknown or one that the server refuses.
fn written_mode(mode: Node) -> Option<u32> {
    match mode.is_set() || mode.is_unknown() {
        true => u32::try_from(mode.as_int()?).ok().filter(|mode| *mode <= 0o777),
        false => Some(DEFAULT_MODE),
    }
}

fn fs_group<'a>(files: Filesystem<'_, 'a>) -> Node<'a> {
    files.pod.spec.at("securityContext.fsGroup")
}

/// The files belong to root, and to the `fsGroup` if there is one.
fn check_readable<'a>(
    files: Filesystem<'_, 'a>,
    mount: Mount<'a>,
    source: Source<'a>,
    cx: &mut Context<'a>,
) {
    let group = fs_group(files);
    let is_token = source.node.name() == "serviceAccountToken";
    if group.is_set() || group.is_unknown() || files.pod.is_embedded || is_token {
        return;
    }
    let shown = source.files().filter(|file| mount.shows(file).is_some()).map(|file| file.mode);
    let unseen = source.has_unknown_files().then(|| source.defaults.get("defaultMode"));
    let mut modes = shown.chain(unseen).filter_map(|node| Some((node, written_mode(node)?)));
    let Some((node, mode)) = modes.find(|(_, mode)| mode & 0o004 == 0) else { return };
    let user = RunsAs::of(&files.container, cx.settings);
    if !user.is_non_root() || mode & 0o040 != 0 && may_be_in_group(&files.container, user, 0) {
        return;
    }
    let (name, volume) = (files.container.name, mount.name);
    let message = format!(
        "container `{name}` runs as {} and cannot read volume `{volume}`, whose files are root's \
         with mode {mode:04o}",
        user.name()
    );
    let report = cx.report(&RULE, node, message);
    report.help("set `fsGroup` in the pod's `securityContext`");
    user.show(report);
}

fn check_default_places<'a>(
    files: Filesystem<'_, 'a>,
    mount: Mount<'a>,
    source: Source<'a>,
    cx: &mut Context<'a>,
) {
    let reader = |path: &str| {
        key_file::all().iter().find(|key| key.paths.iter().any(|it| glob::matches(it, path)))
    };
    for file in source.files().filter(|file| mount.shows(file).is_some()) {
        let path = mount.path_of(&file);
        if let Some(key) = reader(&path) {
            check_mode(files, key, &path, file, None, cx);
        }
    }
    if source.has_unknown_files()
        && !mount.sub_path.is_empty()
        && let Some(key) = reader(mount.path)
    {
        check_mode(files, key, mount.path, unseen_file(source), None, cx);
    }
}

/// Stands for any file of a source whose keys are not known.
fn unseen_file(source: Source) -> File {
    File { path: "", source, datum: None, mode: source.defaults.get("defaultMode") }
}

fn check_named_places<'a>(files: Filesystem<'_, 'a>, cx: &mut Context<'a>) {
    paths::for_each(files, |named| {
        let setting = named.setting();
        let Some(key) =
            key_file::all().iter().find(|key| key.settings.iter().any(|it| it == setting))
        else {
            return;
        };
        let file = match files.find(named.path) {
            _ if named.is_in_comment() => return,
            Found::File(file) => file,
            Found::Depends(_, source) => unseen_file(source),
            _ => return,
        };
        check_mode(files, key, named.path, file, Some(named.mark()), cx);
    });
}

fn check_mode<'a>(
    files: Filesystem<'_, 'a>,
    key: &KeyFile,
    path: &str,
    file: File<'a>,
    named: Option<Mark<'a>>,
    cx: &mut Context<'a>,
) {
    let Some(written) = written_mode(file.mode) else { return };
    let group = fs_group(files);
    let mode = if group.is_set() { written | FS_GROUP_BITS } else { written };
    let user = RunsAs::of(&files.container, cx.settings);
    if mode & key.forbids == 0
        || key.only_own && !user.is_root() && !matches!(user, RunsAs::Unstated)
    {
        return;
    }
    let mark = if file.mode.is_set() { file.mode } else { file.source.node };
    let message =
        format!("`{path}` is mounted with mode {mode:04o}, which is too open for {}", key.program);
    let report = cx.report(&RULE, mark, message);
    if let Some(named) = named {
        report.label(named, "it is read from here");
    }
    let needs_copy = FS_GROUP_BITS & key.forbids != 0 && (group.is_set() || user.is_non_root());
    if needs_copy {
        report.help("let an init container copy it to an `emptyDir` with mode 0400: a mounted file is root's, and `fsGroup` lets the group read it");
    } else if user.is_non_root() {
        report.help("set `defaultMode: 0440` on the volume, and `fsGroup` on the pod");
    } else {
        report.help("set `defaultMode: 0400` on the volume; the leading 0 makes it octal");
    }
    if mode != written {
        report.label(group, "this adds 0440 to the mode");
    }
}
