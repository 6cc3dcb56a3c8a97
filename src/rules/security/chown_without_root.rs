use kube::{Filesystem, Mount, Pod, Release, within};
use source::UNKNOWN;
use yaml::Node;

use super::ownership::{Change, PROGRAMS, Target, changes, is_prepared};
use crate::diagnostic::Severity;
use crate::rules::workload::steps::{asks_for_user, may_run, steps};
use crate::rules::workload::user::{RunsAs, dropped, may_be_in_group};
use crate::rules::{Check, Context, Family, Report, Rule, Settings};
use crate::shell::Failure;

pub static RULE: Rule = Rule {
    name: "chown-without-root",
    family: Family::Security,
    severity: Severity::Warning,
    summary: "A chown, chgrp or chmod that its container has no right to run",
    page: include_str!("../../../rules/chown-without-root.md"),
    check: Check::PodInRelease(check),
};

/// Why a change fails.
enum Obstacle<'a> {
    /// The volume is root's, and the container is not root or may not be.
    RootOwns(Mount<'a>),
    /// It gives files away, and the container is not root.
    GivesAway,
    /// Root lacks this capability, because of this item of `drop`.
    Dropped(&'static str, Node<'a>),
    ReadOnly(Mount<'a>),
}

fn check<'a>(pod: &Pod<'a>, release: &Release<'a>, cx: &mut Context<'a>) {
    for files in release.filesystems_of(pod).filter(|files| may_run(*files, PROGRAMS)) {
        let user = RunsAs::of(&files.container, cx.settings);
        let is_left_to_operator = files.pod.is_embedded && !matches!(user, RunsAs::Given(..));
        if matches!(user, RunsAs::Unknown) || is_left_to_operator {
            continue;
        }
        let steps = steps(files);
        let is_careful = asks_for_user(&steps);
        let mut chowns = ChownCheck { files, user, settings: cx.settings, given_away: Vec::new() };
        let mut failing = changes(&steps).filter_map(|change| {
            let command = &change.step.command;
            let obstacle = chowns.obstacle(&change)?;
            let is_expected =
                command.failure == Failure::Handled || command.is_conditional && is_careful;
            (!is_expected).then_some((change, obstacle))
        });
        // One edit mends them all, so the first speaks for the rest.
        let Some((first, obstacle)) = failing.next() else { continue };
        let report = report(&first, obstacle, files, user, cx);
        let mut later = failing.map(|(change, _)| change);
        if first.step.command.failure != Failure::Fatal
            && let Some(fatal) = later.find(|it| it.step.command.failure == Failure::Fatal)
        {
            report.label(
                fatal.step.mark_from(fatal.program),
                "this fails too, and ends the container",
            );
        }
    }
}

struct ChownCheck<'r, 'a> {
    files: Filesystem<'r, 'a>,
    user: RunsAs<'a>,
    settings: &'a Settings,
    /// The paths that root has given to another user so far.
    given_away: Vec<String>,
}

impl<'a> ChownCheck<'_, 'a> {
    fn obstacle(&mut self, change: &Change) -> Option<Obstacle<'a>> {
        let targets = || change.targets.iter();
        if let Some(mount) = targets().find_map(|target| self.read_only_mount(target)) {
            return Some(Obstacle::ReadOnly(mount));
        }
        if self.user.is_non_root() {
            let owned = targets().find_map(|target| self.owned_by_root(change, target));
            return owned
                .map(Obstacle::RootOwns)
                .or(self.gives_away(change).then_some(Obstacle::GivesAway));
        }
        let capability = if self.gives_away(change) || self.leaves_groups(change) {
            if self.gives_away(change) {
                self.given_away
                    .extend(targets().filter(|it| !it.is_content).map(|it| it.path.clone()));
            }
            Some("CHOWN")
        } else {
            let is_given_away = |target: &Target| self.given_away.contains(&target.path);
            (change.program.file_name() == "chmod" && targets().any(is_given_away))
                .then_some("FOWNER")
        };
        let lost = capability
            .and_then(|name| Some(Obstacle::Dropped(name, dropped(&self.files.container, name)?)));
        // An image that is not known may have any user.
        let doubtful =
            || targets().filter(|it| !it.is_content).find_map(|it| self.owned_by_root(change, it));
        lost.or_else(|| (!self.user.is_root()).then(doubtful).flatten().map(Obstacle::RootOwns))
    }

    /// Whether the new owner is certainly not the container's user.
    fn gives_away(&self, change: &Change) -> bool {
        let (owner, _) = change.new_owner();
        let own = self.user.id().or((!self.user.is_non_root()).then_some(0));
        match owner.parse::<i64>() {
            _ if owner.is_empty() || owner.contains(UNKNOWN) => false,
            Ok(id) => own.map_or(id == 0, |own| own != id),
            Err(_) => (owner == "root") != (own == Some(0)),
        }
    }

    fn leaves_groups(&self, change: &Change) -> bool {
        let group = change.new_owner().1.parse();
        group.is_ok_and(|group| !may_be_in_group(&self.files.container, self.user, group))
    }

    fn read_only_mount(&self, target: &Target) -> Option<Mount<'a>> {
        let (mount, _) = self.files.container.mount_of(&target.path)?;
        let is_read_only =
            mount.is_read_only() || self.files.pod.sources(mount.name).next().is_some();
        (is_read_only && !target.path.contains(UNKNOWN)).then_some(mount)
    }

    /// The mount whose top folder is the target. A kubelet or a provisioner made it, as root.
    fn owned_by_root(&self, change: &Change, target: &Target) -> Option<Mount<'a>> {
        let Filesystem { pod, container, .. } = self.files;
        let (mount, "") = container.mount_of(&target.path)? else { return None };
        let has = |kind| pod.volume(mount.name).is_some_and(|volume| volume.get(kind).is_set());
        let is_claimed = has("persistentVolumeClaim") || pod.claim_template(mount.name).is_some();
        // To take over what a claim holds is of use only when it is another's.
        let takes_over =
            is_claimed && !change.new_owner().0.is_empty() && !change.setting.contains(UNKNOWN);
        let is_made_earlier = || {
            let earlier = pod.containers().take_while(|other| other.node != container.node);
            earlier.flat_map(|other| other.mounts()).any(|other| {
                other.name == mount.name
                    && within(mount.sub_path, other.sub_path).is_some_and(|rest| !rest.is_empty())
            })
        };
        ((is_claimed || ["emptyDir", "ephemeral", "hostPath"].into_iter().any(has))
            && (!target.is_content || takes_over)
            && !is_made_earlier()
            && !is_prepared(self.files, mount, self.settings))
        .then_some(mount)
    }
}

fn report<'c, 'a>(
    change: &Change<'_, 'a>,
    obstacle: Obstacle<'a>,
    files: Filesystem<'_, 'a>,
    user: RunsAs<'a>,
    cx: &'c mut Context<'a>,
) -> &'c mut Report<'a> {
    const AS_ROOT: &str = "leave it to `fsGroup`, or do it in an init container that alone has \
                           `runAsUser: 0`; do not run the whole pod as root";
    let (name, program) = (files.container.name, change.program.file_name());
    let subject = format!("`{program}` in container `{name}`");
    let message = match &obstacle {
        Obstacle::RootOwns(mount) if user.is_non_root() => {
            format!("{subject} needs root for volume `{}`, but runs as {}", mount.name, user.name())
        }
        Obstacle::RootOwns(mount) => format!(
            "{subject} needs root for volume `{}`, but no `runAsUser` says that it is root",
            mount.name
        ),
        Obstacle::GivesAway => {
            format!("{subject} needs root to give files away, but runs as {}", user.name())
        }
        Obstacle::Dropped(capability, _) => {
            format!("{subject} needs the capability `{capability}`, which is dropped")
        }
        Obstacle::ReadOnly(mount) => {
            format!("{subject} cannot change the read-only volume `{}`", mount.name)
        }
    };
    let report = cx.report(&RULE, change.step.mark_from(change.program), message);
    match obstacle {
        Obstacle::RootOwns(mount) => {
            // Whoever writes `chown` knows that it takes root, and most images start as root. A
            // `chmod` beside an `fsGroup` is the slip of one who expects to own the volume.
            let has_group = files.pod.spec.at("securityContext.fsGroup").is_set();
            if !user.is_non_root() && (program == "chown" || !has_group) {
                report.severity(Severity::Note);
            }
            user.show(report);
            report
                .label(mount.node, "its top folder belongs to root, whatever `fsGroup` says")
                .help(AS_ROOT)
        }
        Obstacle::GivesAway => {
            user.show(report);
            report.help(AS_ROOT)
        }
        Obstacle::Dropped(capability, item) => report
            .label(item, "dropped here")
            .help(format!("add `{capability}` to `capabilities.add` of this container")),
        Obstacle::ReadOnly(mount) => report
            .label(mount.node, "not even root can write to this")
            .help("set the volume's `defaultMode`, or copy the files to an `emptyDir` first"),
    }
}
