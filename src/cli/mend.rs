//! `--fix` and `--diff`: makes fixes in memory until none is left, and lints all again after each
//! round.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use source::{FileSystem, display_path, read_file};

use super::arguments::LintArguments;
use super::check::{self, Examined, Setup};
use super::{Status, output, terminal};
use crate::diagnostic::Finding;
use crate::failure::Failure;
use crate::fix::{Draft, Edits, Fix, Known};
use crate::report::{self, Entry, Fixed, Report, counted};

/// Each round mends what the one before could not yet touch or see.
const MAX_ROUNDS: usize = 100;

struct Mender<'m> {
    arguments: &'m LintArguments,
    setup: Setup,
    /// By the fingerprints of their findings.
    held_back: BTreeMap<String, HeldBack>,
    fixed: Vec<Fixed>,
}

/// A fix that failed when all was linted again.
struct HeldBack {
    cause: String,
    /// How many fixes had been made by then.
    after: usize,
}

struct State {
    draft: Draft,
    report: Report,
}

pub fn run(arguments: &LintArguments, setup: Setup) -> Result<Status, Failure> {
    refuse_streams(arguments)?;
    let (report, options) = match check::examine(arguments, &setup)? {
        Examined::Report(report, options) => (*report, options),
        Examined::Done(status) => return Ok(status),
    };
    let status_as_is = check::status_of(&report);
    let setup = Setup { is_quiet: true, ..setup };
    let mut mender = Mender { arguments, setup, held_back: BTreeMap::new(), fixed: Vec::new() };
    let mut state = State { draft: Draft::default(), report };
    for _ in 0..MAX_ROUNDS {
        let held_back = mender.held_back.len();
        match mender.round(&state) {
            Some(next) => state = next,
            None if mender.held_back.len() > held_back => {}
            // The fixes that came after one may have cleared its way.
            None => {
                mender.held_back.retain(|_, it| it.after == mender.fixed.len());
                if mender.held_back.len() == held_back {
                    break;
                }
            }
        }
    }
    let State { draft, mut report } = state;
    for Entry { finding, fingerprint, fix, .. } in &mut report.entries {
        if let Some(HeldBack { cause, .. }) = mender.held_back.get(fingerprint) {
            terminal::warn(&format!(
                "`{}` at {} is left, as its fix {cause}",
                finding.rule, finding.span
            ));
            *fix = None;
        }
    }
    report.fixed = mender.fixed;
    if arguments.diff {
        report.failures.iter().for_each(terminal::complain);
        print_patch(&draft, &report)?;
        return Ok(status_as_is);
    }
    write(&draft)?;
    output::publish(&report, &options)?;
    Ok(check::status_of(&report))
}

fn refuse_streams(arguments: &LintArguments) -> Result<(), Failure> {
    let is_stream = |path: &Path| {
        path.ends_with("-") && !path.exists() || path.exists() && !path.is_file() && !path.is_dir()
    };
    match arguments.paths.iter().chain(&arguments.layer.files(None)).any(|path| is_stream(path)) {
        true => {
            Err(Failure::new("fixes need files, as standard input or a pipe can be read only once")
                .with_help("save it to a file, or take the fixes from `--format json`"))
        }
        false => Ok(()),
    }
}

impl Mender<'_> {
    /// Makes the fixes that go together. If that brings a finding, it looks for those to blame.
    fn round(&mut self, state: &State) -> Option<State> {
        let mut taken = Edits::default();
        let offered =
            state.report.entries.iter().filter_map(|entry| Some((entry, entry.fix.as_ref()?)));
        let chosen = offered.filter(|(entry, fix)| {
            (fix.is_safe || self.arguments.unsafe_fixes)
                && !self.held_back.contains_key(&entry.fingerprint)
                && taken.add(&fix.edits)
        });
        let mut pending = vec![chosen.collect::<Vec<(&Entry, &Fix)>>()];
        let (mut accepted, mut next) = (Vec::new(), None);
        while let Some(group) = pending.pop().filter(|group| !group.is_empty()) {
            let edits = Edits::of(accepted.iter().chain(&group).flat_map(|(_, fix)| &fix.edits))?;
            match (self.attempt(state, &edits), &group[..]) {
                (Ok(state), _) => {
                    next = Some(state);
                    accepted.extend(group);
                }
                (Err(new), [(entry, _)]) => {
                    let cause = match new.first() {
                        Some((new, _)) => format!("would bring `{}` at {}", new.rule, new.span),
                        None => "does not hold when all is linted again".to_owned(),
                    };
                    let after = self.fixed.len() + accepted.len();
                    self.held_back.insert(entry.fingerprint.clone(), HeldBack { cause, after });
                }
                (Err(new), _) => pending.extend(split(group, &new, &state.report)),
            }
        }
        self.fixed.extend(accepted.into_iter().map(|(entry, fix)| Fixed {
            span: entry.finding.span.clone(),
            rule: entry.finding.rule.name,
            title: fix.title.clone(),
        }));
        next
    }

    /// The error has the findings that are new, each with the name of its input.
    fn attempt(
        &self,
        State { draft, report: old }: &State,
        edits: &Edits,
    ) -> Result<State, Vec<(Finding, String)>> {
        let draft = draft.with(edits).ok_or_else(Vec::new)?;
        let setup = Setup { files: draft.over(FileSystem::default()), ..self.setup.clone() };
        let Ok(Examined::Report(report, _)) = check::examine(self.arguments, &setup) else {
            return Err(Vec::new());
        };
        let known = Known::of(old.entries.iter().map(|entry| &entry.finding));
        let new = report.entries.iter().filter(|entry| known.is_new(&entry.finding, edits));
        let new: Vec<_> =
            new.map(|it| (it.finding.clone(), report.input_of(it).name.clone())).collect();
        let is_worse =
            report.failures.len() > old.failures.len() || report.suppressed > old.suppressed;
        if new.is_empty() && !is_worse { Ok(State { draft, report: *report }) } else { Err(new) }
    }
}

/// The fixes of other inputs, or else of other files, are likely innocent, and are tried first.
fn split<'g>(
    mut group: Vec<(&'g Entry, &'g Fix)>,
    new: &[(Finding, String)],
    report: &Report,
) -> [Vec<(&'g Entry, &'g Fix)>; 2] {
    let suspicion = |(entry, fix): &(&Entry, &Fix)| {
        let mut places = new.iter().flat_map(|(finding, _)| crate::suppress::places(finding));
        let shares_file =
            places.any(|it| fix.edits.iter().any(|edit| edit.span.file.path == it.file.path));
        (new.iter().any(|(_, input)| *input == report.input_of(entry).name), shares_file)
    };
    group.sort_by_cached_key(suspicion);
    let innocent = group.partition_point(|it| suspicion(it) == suspicion(&group[0]));
    [group.split_off(if innocent < group.len() { innocent } else { group.len() / 2 }), group]
}

fn print_patch(draft: &Draft, report: &Report) -> Result<(), Failure> {
    for (_, revision) in draft.revisions() {
        let patch = report::patch(revision);
        terminal::print(&patch.text)?;
        if !patch.applies {
            let shown = &revision.shown;
            terminal::warn(&format!(
                "the patch for `{shown}` masks a secret or recodes text, so only --fix can apply it"
            ));
        }
    }
    let (findings, files) =
        (counted(report.fixed.len(), "finding"), counted(draft.revisions().count(), "file"));
    let more = report::fixable(report).map(|sentence| format!(" {sentence}")).unwrap_or_default();
    terminal::remark(&format!("Would fix {findings} in {files}.{more}\n"));
    Ok(())
}

/// One fix may be in several files, so none is replaced until all are ready.
fn write(draft: &Draft) -> Result<(), Failure> {
    let mut staged = Vec::new();
    for (path, revision) in draft.revisions() {
        let failure =
            |error: io::Error| Failure::io("write", path, &error).with_help("no file was changed");
        if *read_file(path).map_err(failure)? != *revision.old {
            let message = format!("`{}` has changed since it was read", display_path(path));
            return Err(Failure::new(message).with_help("no file was changed: run it again"));
        }
        staged.push((path, output::stage(path, &revision.new).map_err(failure)?));
    }
    staged.into_iter().try_for_each(|(path, file)| {
        file.persist(path).map(drop).map_err(|it| Failure::io("write", path, &it.error))
    })
}
