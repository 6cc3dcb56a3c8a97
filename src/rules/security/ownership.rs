//! The `chown`, `chgrp` and `chmod` commands that a container runs, and what they aim at.

use kube::{ContainerRole, Filesystem, Mount, within};
use source::UNKNOWN;

use crate::rules::Settings;
use crate::rules::workload::steps::{Step, steps};
use crate::rules::workload::user::RunsAs;
use crate::shell::{Command, Word};

pub const PROGRAMS: &[&str] = &["chown", "chgrp", "chmod"];

pub struct Change<'s, 'a> {
    pub step: &'s Step<'a>,
    /// The word that names one of [`PROGRAMS`].
    pub program: &'s Word,
    /// The new owner, group or mode.
    pub setting: &'s str,
    pub targets: Vec<Target>,
}

pub struct Target {
    pub path: String,
    /// Only what lies in the folder is changed, as with `find -mindepth 1` or `folder/*`.
    pub is_content: bool,
}

impl Target {
    fn new(path: String, is_content: bool) -> Self {
        match path.strip_suffix("/*") {
            Some(folder) => Self { path: folder.to_owned(), is_content: true },
            None => Self { path, is_content },
        }
    }
}

impl Change<'_, '_> {
    /// The user and the group that it gives files to, each `""` where it stays.
    pub fn new_owner(&self) -> (&str, &str) {
        match self.program.file_name() {
            "chown" => self.setting.split_once([':', '.']).unwrap_or((self.setting, "")),
            "chgrp" => ("", self.setting),
            _ => ("", ""),
        }
    }
}

pub fn changes<'s, 'a>(steps: &'s [Step<'a>]) -> impl Iterator<Item = Change<'s, 'a>> {
    steps.iter().enumerate().filter_map(|(index, step)| {
        let (command, words) = (&step.command, step.command.unwrapped());
        let start = words.iter().position(|word| PROGRAMS.contains(&word.file_name()))?;
        let mut operands = words[start + 1..].iter().filter(|word| !is_option(&word.text));
        let setting = &operands.next()?.text;
        let targets = match command.program() {
            _ if start == 0 => {
                operands.map(|word| Target::new(command.path(word), false)).collect()
            }
            "find" => found_by(command),
            "xargs" if command.is_piped && index > 0 => found_by(&steps[index - 1].command),
            _ => return None,
        };
        Some(Change { step, program: &words[start], setting, targets })
    })
}

/// `-w` is a mode, but `-R` and `--recursive` are options.
fn is_option(text: &str) -> bool {
    text.strip_prefix('-').is_some_and(|rest| !rest.starts_with(['r', 'w', 'x']))
}

/// The folders that a `find` lists. Any test may leave out the folder itself.
fn found_by(command: &Command) -> Vec<Target> {
    if command.program() != "find" {
        return vec![Target::new(UNKNOWN.to_owned(), true)];
    }
    let arguments = command.arguments();
    let folders =
        arguments.iter().take_while(|word| !word.text.starts_with(['-', '!', '('])).count();
    let tests = arguments[folders..].iter().take_while(|word| !word.text.starts_with("-exec"));
    let texts: Vec<&str> = tests.map(|word| word.text.as_str()).collect();
    let lists_folder = texts.chunks(2).all(|test| {
        matches!(test, ["-maxdepth", _] | ["-mindepth", "0"] | ["-type", "d"] | ["-print0"])
    });
    arguments[..folders].iter().map(|word| Target::new(command.path(word), !lists_folder)).collect()
}

/// Whether an init container that starts before this one may have set up a mount's ownership.
pub fn is_prepared<'a>(
    files: Filesystem<'_, 'a>,
    mount: Mount<'a>,
    settings: &'a Settings,
) -> bool {
    let all = files.release.filesystems_of(files.pod);
    let mut earlier = all.take_while(|other| other.container.node != files.container.node);
    files.pod.spec.get("initContainers").is_unknown()
        || earlier.any(|other| {
            other.container.role != ContainerRole::Main
                && other.container.mounts().any(|it| it.name == mount.name && !it.is_read_only())
                && !RunsAs::of(&other.container, settings).is_non_root()
                && may_change(other, mount)
        })
}

fn may_change<'a>(files: Filesystem<'_, 'a>, mount: Mount<'a>) -> bool {
    // What an image's own entrypoint or script does cannot be seen.
    let runs_unseen = |steps: &[Step]| {
        steps.is_empty() || steps.iter().any(|step| step.command.program().ends_with(".sh"))
    };
    let reaches = |target: &Target| {
        let mut own = files.container.mounts().filter(|own| own.name == mount.name);
        !target.path.starts_with('/')
            || target.path.contains(UNKNOWN)
            || own.any(|own| {
                within(&target.path, own.path).or(within(own.path, &target.path)).is_some()
            })
    };
    let steps = steps(files);
    runs_unseen(&steps) || changes(&steps).any(|it| it.targets.iter().any(reaches))
}
