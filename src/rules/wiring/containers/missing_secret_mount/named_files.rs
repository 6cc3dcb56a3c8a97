//! Files that a container names, or that its image needs, and that no mount supplies.

use std::cell::LazyCell;

use kube::{ContainerRole, Filesystem, Found, Mount, within};

use super::evidence::Secrets;
use super::lack::Lack;
use crate::diagnostic::Severity;
use crate::rules::Context;
use crate::rules::workload::paths::{self, NamedPath, Place};
use crate::rules::workload::steps::{Step, arguments, steps, written_paths};
use crate::shell::{Failure, Word};

/// Programs that are given a path without reading a file there.
const NON_READERS: &[&str] = &["echo", "printf", "rm", "sed", "grep", "kubectl"];

pub fn check<'r, 'a>(files: Filesystem<'r, 'a>, secrets: &Secrets<'r, 'a>, cx: &mut Context<'a>) {
    let (container, steps) = (files.container, LazyCell::new(|| steps(files)));
    let mut reported: Vec<String> = Vec::new();
    let folders = LazyCell::new(|| -> Vec<&str> {
        let of_files = container.mounts().filter(|it| files.pod.sources(it.name).next().is_some());
        of_files.map(|it| it.path).collect()
    });
    paths::for_each(files, |named| {
        let is_among_files = || {
            matches!(named.place, Place::Argument | Place::Variable(_))
                && folders.iter().any(|folder| within(named.path, folder).is_some())
        };
        if (secrets.may_concern(named.path) || is_among_files())
            && let Some(lack) = Lack::of(files, named.path, secrets)
            && let Some(most) = weigh_evidence(files, named, &lack)
            && !named.is_in_comment()
            && !reported.iter().any(|path| path == named.path)
            && !is_made(&steps, named.path)
            && let Some(severity) = weigh_use(files, named, &lack, &steps)
        {
            let subject = match named.place {
                Place::Variable(name) => {
                    format!("`{name}` of container `{}` names", container.name)
                }
                _ => format!("container `{}` names", container.name),
            };
            // A key that the user added says nothing of what the chart meant to mount.
            let is_added = lack.sibling.is_none()
                && lack.mount.is_none()
                && lack.holder.is_some_and(|(_, datum)| cx.sources(datum.node.key()).given_value);
            // A ConfigMap that several containers share names files that only some of them read.
            let is_shared = lack.sibling.is_some()
                && lack.mount.is_none()
                && !std::ptr::eq(named.mark().node.document(), container.node.document());
            let severity = if is_added || is_shared { Severity::Note } else { severity.min(most) };
            lack.report(named.mark(), &subject, cx).severity(severity);
            reported.push(named.path.to_owned());
        }
    });
    for need in cx.settings.images.needed_files(container.node.get("image").text()) {
        if !need.names().iter().any(|path| reported.contains(path) || is_made(&steps, path)) {
            check_need(files, need.names(), secrets, cx);
        }
    }
}

/// Any one of the paths would do.
fn check_need<'r, 'a>(
    files: Filesystem<'r, 'a>,
    paths: &[String],
    secrets: &Secrets<'r, 'a>,
    cx: &mut Context<'a>,
) {
    let container = files.container;
    let lacks: Option<Vec<Lack>> =
        paths.iter().map(|path| Lack::of(files, path, secrets)).collect();
    let Some(lack) = lacks.into_iter().flatten().min_by_key(|lack| lack.holder.is_none()) else {
        return;
    };
    let has_own_command = !container.node.get("command").is_empty();
    let may_be_told = |(mount, _): (Mount, String)| {
        let values = container.node.get("env").items().map(|entry| entry.get("value"));
        has_own_command
            || values.chain(arguments(&container)).any(|it| it.text().contains(mount.path))
    };
    if has_own_command && container.role == ContainerRole::Init
        || lack.elsewhere().is_some_and(may_be_told)
    {
        return;
    }
    let is_doubtful = lack.holder.is_none()
        && lack.sibling.is_none()
        && (has_own_command || lack.mount.is_some() && !lack.is_certain);
    lack.report(container.node.into(), &format!("container `{}` needs", container.name), cx)
        .severity(if is_doubtful { Severity::Note } else { Severity::Warning })
        .label(container.node.get("image"), "this image reads it");
}

/// Whether a script of the container may make the file.
fn is_made(steps: &[Step], path: &str) -> bool {
    steps.iter().map(|step| &step.command).any(|command| {
        written_paths(command).any(|word| within(path, &command.path(word)).is_some())
            || command.arguments().windows(2).any(|pair| {
                pair[1].text == path && (pair[0].text.ends_with("out") || pair[0].text == "-o")
            })
    })
}

/// How sure it is that a mount was meant to supply the file.
fn weigh_evidence(files: Filesystem, named: &NamedPath, lack: &Lack) -> Option<Severity> {
    // The program has a root of its own, as a web server does.
    if lack.elsewhere().is_some_and(|(_, mounted)| mounted.ends_with(lack.path))
        && matches!(named.place, Place::Variable(_))
    {
        return Some(Severity::Note);
    }
    let is_own = lack.holder.is_some_and(|(secret, _)| secret.chart == files.pod.owner.chart);
    // The image may have a file or a folder of so plain a name as `server`.
    let is_file = || {
        lack.is_private()
            || lack.name.contains(['.', '-'])
            || named.setting().to_lowercase().contains("file")
    };
    let has_evidence = match lack.mount {
        _ if lack.is_certain => {
            lack.holder.is_some() || lack.sibling.is_some() || lack.near().is_some()
        }
        Some(_) => lack.is_private() && (is_own || lack.sibling.is_some()),
        None => lack.sibling.is_some() || is_own && is_file(),
    };
    has_evidence.then_some(Severity::Warning).or(lack.is_certain.then_some(Severity::Note))
}

/// How sure it is that the container reads the file.
fn weigh_use<'a>(
    files: Filesystem<'_, 'a>,
    named: &NamedPath<'_, 'a>,
    lack: &Lack<'_, '_, 'a>,
    steps: &[Step<'a>],
) -> Option<Severity> {
    let is_init = files.container.role == ContainerRole::Init;
    let is_read = match named.place {
        Place::Argument => true,
        // Containers of one pod often share one list of variables.
        Place::Variable(_) => {
            !(is_init && lack.sibling.is_some_and(|it| it.files.pod.spec == files.pod.spec))
        }
        Place::Script => return is_read_by_script(steps, named).then_some(Severity::Warning),
        // A file for each setting is a pool from which every program takes its own.
        Place::Configuration if named.node.text() == named.path => false,
        Place::Configuration => !is_init && !is_for_another(files, named),
    };
    Some(if is_read { Severity::Warning } else { Severity::Note })
}

/// Whether a configuration is shared with a container that may have the file.
fn is_for_another<'a>(files: Filesystem<'_, 'a>, named: &NamedPath<'_, 'a>) -> bool {
    files.release.filesystems().any(|other| {
        other.container.node != files.container.node
            && !matches!(other.find(named.path), Found::Unmounted | Found::Missing(_))
            && other.files().any(|(_, file)| file.datum.is_some_and(|it| it.node == named.node))
    })
}

fn is_read_by_script<'a>(steps: &[Step<'a>], named: &NamedPath<'_, 'a>) -> bool {
    let names_it = |Step { command, .. }: &&Step| {
        command.words.iter().chain(&command.inputs).any(|word| word.text.contains(named.path))
    };
    // Within a longer text, such as an expression for `yq`, a path is data.
    let is_operand = |word: &Word| word.text.ends_with(named.path) && !word.text.contains(' ');
    let uses = || steps.iter().filter(names_it);
    !uses().any(|step| step.command.is_test())
        && uses().any(|step @ Step { command, .. }| {
            step.is_in(named.node)
                && command.words.iter().chain(&command.inputs).any(is_operand)
                && !command.is_conditional
                && command.failure != Failure::Handled
                && !NON_READERS.contains(&command.program())
        })
}
