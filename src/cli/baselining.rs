//! Holds a run's findings against the baseline, and writes a new one.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use rustc_hash::FxHashSet;
use source::{SourceFile, Span, display_path, normalize};

use super::arguments::LintArguments;
use super::reach::Reach;
use super::{output, terminal};
use crate::config::Bounds;
use crate::failure::Failure;
use crate::mask;
use crate::report::{Entry, Report, counted, line_digest, may_have_line, path_from};
use crate::suppress::baseline::{self, Baseline, Candidate, Record};

/// The baseline that is `named`, or else the one nearest to `place`, or else the one in `home`.
pub fn open(
    arguments: &LintArguments,
    named: Option<&Path>,
    place: &Path,
    home: &Path,
) -> Result<Option<Baseline>, Failure> {
    if arguments.no_baseline {
        return Ok(None);
    }
    let path = named.map(Path::to_path_buf).or_else(|| baseline::nearest(place));
    let path = path.unwrap_or_else(|| home.join(baseline::FILE_NAME));
    if named.is_none() && path.is_symlink() {
        Bounds::around(path.parent().unwrap_or(home)).check(&path)?;
    }
    match (path.exists(), arguments.write_baseline) {
        (true, _) => Baseline::read(&path).map(Some),
        (false, true) => Ok(Some(Baseline::empty(&path))),
        (false, false) if named.is_none() => Ok(None),
        (false, false) => {
            Err(Failure::new(format!("there is no baseline `{}`", display_path(&path)))
                .with_help("--write-baseline writes it"))
        }
    }
}

/// What decides which findings a run can see.
pub struct Run<'a> {
    pub arguments: &'a LintArguments,
    pub reach: &'a Reach<'a>,
    /// The deepest path that holds all the given ones.
    pub place: &'a Path,
}

impl Run<'_> {
    /// Takes the findings that the baseline knows out of the report, after recording them if asked.
    pub fn apply(&self, mut baseline: Baseline, report: &mut Report) {
        let current: Vec<_> =
            report.entries.iter().map(|entry| self.candidate(report, entry, &baseline)).collect();
        if self.arguments.write_baseline {
            match self.rewrite(&baseline.path, &current, report) {
                Ok(written) => baseline = written,
                Err(failure) => report.failures.push(failure),
            }
        }
        let matches = baseline.recognise(&current);
        let gone = unseen(&baseline, &matches).filter(|record| self.is_gone(record, &baseline));
        report.mended = if report.failures.is_empty() { gone.count() } else { 0 };
        let entries = std::mem::take(&mut report.entries).into_iter().zip(current);
        for ((entry, finding), known) in entries.zip(matches) {
            if !known.is_some_and(|index| baseline.records[index].excuses(&finding.record)) {
                report.entries.push(entry);
                continue;
            }
            report.known += 1;
            for sighting in entry.sightings.iter().filter(|sighting| !sighting.needs_values) {
                report.inputs[sighting.input].known_to_fail_on |= sighting.fails_on;
            }
        }
    }

    /// Reads the file anew, as another run may have written it since this one began.
    fn rewrite(
        &self,
        path: &Path,
        current: &[Candidate],
        report: &Report,
    ) -> Result<Baseline, Failure> {
        let shown = display_path(path);
        if !report.failures.is_empty() {
            return Err(Failure::new(format!(
                "`{shown}` was not written, as not all could be checked"
            )));
        }
        let _turn = wait_for_turn(path);
        let old = if path.exists() { Baseline::read(path)? } else { Baseline::empty(path) };
        let matches = old.recognise(current);
        let kept = unseen(&old, &matches).filter(|record| !self.is_gone(record, &old));
        let mut records: Vec<Record> = kept.cloned().collect();
        for ((entry, finding), known) in report.entries.iter().zip(current).zip(&matches) {
            let mut record = finding.record.clone();
            match known.map(|index| &old.records[index]) {
                Some(known) if !self.sees_all_of(known, &old) => record.widen(known),
                // Notes are many, so only those that are shown without asking are recorded.
                None if !report.is_prominent(entry) => continue,
                _ => {}
            }
            records.push(record);
        }
        let new = Baseline { records, ..old };
        output::save(path, &new.to_text())?;
        terminal::remark(&format!("Wrote {} to {shown}.\n", counted(new.records.len(), "finding")));
        Ok(new)
    }

    /// Whether this run had all that the run had that made the record.
    fn sees_all_of(&self, record: &Record, baseline: &Baseline) -> bool {
        let file = normalize(&baseline.folder().join(&record.file));
        let within = record.within.as_ref().map(|it| normalize(&baseline.folder().join(it)));
        // A manifest is judged by those beside it, such as a CRD. A chart is always linted whole.
        let has_surroundings = || {
            crate::discover::owner(&file).is_some()
                || self.reach.covers(within.as_deref().unwrap_or(baseline.folder()))
        };
        self.reach.covers(&file) && !self.reach.is_incomplete(&file) && has_surroundings()
    }

    /// Whether a record that no finding matches was mended. If not, this run could not see it.
    fn is_gone(&self, record: &Record, baseline: &Baseline) -> bool {
        let file = normalize(&baseline.folder().join(&record.file));
        if !self.reach.covers(&file) {
            return false;
        }
        if baseline.is_lost(record) {
            // It may be in a dependency that this checkout has not vendored.
            return !self.reach.is_incomplete(&file);
        }
        let has_lost_line = || {
            SourceFile::read(&file)
                .is_ok_and(|file| !may_have_line(&file, &mask::secrets_in(&file), &record.code))
        };
        self.reach.has_run(&record.rule)
            && record.flags == self.arguments.check_flags
            && (self.sees_all_of(record, baseline) || has_lost_line())
    }

    fn candidate(&self, report: &Report, entry: &Entry, baseline: &Baseline) -> Candidate {
        let Entry { finding, hidden, sightings, .. } = entry;
        let is_of_manifests = report.inputs[sightings[0].input].manifests.is_some();
        let is_of_part = is_of_manifests && !baseline.folder().starts_with(self.place);
        let record = |span: &Span| Record {
            file: path_from(baseline.folder(), &span.file.path),
            rule: finding.rule.name.to_owned(),
            level: finding.severity.into(),
            message: finding.message.clone(),
            code: line_digest(span, hidden),
            deployments: self.deployments(report, entry, baseline),
            flags: self.arguments.check_flags.clone(),
            within: is_of_part.then(|| path_from(baseline.folder(), &display_path(self.place))),
        };
        let at_labels = finding.labels.iter().map(|label| record(&label.span)).collect();
        Candidate { record: record(&finding.span), at_labels }
    }

    /// The deployments that show a finding, or `None` if the input shows it as it is. A values file
    /// that a flag names is a deployment too.
    fn deployments(
        &self,
        report: &Report,
        entry: &Entry,
        baseline: &Baseline,
    ) -> Option<BTreeSet<String>> {
        let by_flag = self.arguments.layer.helm.values.last();
        let by_flag = by_flag.map(|file| path_from(baseline.folder(), &display_path(file)));
        let given = entry.sightings.iter().filter(|sighting| !sighting.needs_values);
        let inputs = given.map(|sighting| &report.inputs[sighting.input]);
        inputs
            .map(|it| it.deployment.clone().or(by_flag.clone().filter(|_| it.manifests.is_none())))
            .collect()
    }
}

fn unseen<'b>(
    baseline: &'b Baseline,
    matches: &[Option<usize>],
) -> impl Iterator<Item = &'b Record> + use<'b> {
    let seen: FxHashSet<usize> = matches.iter().flatten().copied().collect();
    let records = baseline.records.iter().enumerate();
    records.filter(move |(index, _)| !seen.contains(index)).map(|(_, record)| record)
}

/// Locks the folder, since the file itself is replaced. Where there are no locks, it goes ahead.
fn wait_for_turn(path: &Path) -> Option<File> {
    std::fs::create_dir_all(path.parent()?).ok()?;
    let folder = File::open(path.parent()?).ok()?;
    #[cfg(unix)]
    rustix::fs::flock(&folder, rustix::fs::FlockOperation::LockExclusive).ok()?;
    Some(folder)
}
