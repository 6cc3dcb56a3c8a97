//! Holds a run's findings against the baseline, and writes a new one.

use std::path::Path;

use rustc_hash::FxHashSet;
use source::{Span, display_path, normalize};

use super::arguments::LintArguments;
use super::gather::Reach;
use super::{output, terminal};
use crate::failure::Failure;
use crate::report::{Entry, Report, counted, line_digest, path_from};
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

/// Takes the findings that the baseline knows out of the report, after recording them if asked.
pub fn apply(mut baseline: Baseline, write: bool, report: &mut Report, reach: &Reach) {
    let current: Vec<_> = report.entries.iter().map(|entry| candidate(entry, &baseline)).collect();
    let mut matches = baseline.recognise(&current);
    let seen: FxHashSet<usize> = matches.iter().flatten().copied().collect();
    // What this run has not looked for stays as it is.
    let is_gone = |record: &Record| {
        report.failures.is_empty()
            && reach.covers(&normalize(&baseline.folder().join(&record.file)))
            && reach.has_run(&record.rule)
    };
    let unseen = baseline.records.iter().enumerate().filter(|(index, _)| !seen.contains(index));
    let (gone, kept): (Vec<_>, Vec<_>) =
        unseen.map(|(_, record)| record.clone()).partition(is_gone);
    report.mended = gone.len();
    if write {
        let found = report.entries.iter().zip(&current).zip(&matches);
        let recorded =
            found.filter(|((entry, _), known)| known.is_some() || report.is_prominent(entry));
        baseline.records = recorded.map(|((_, it), _)| it.record.clone()).chain(kept).collect();
        match save(&baseline, report) {
            Ok(()) => (matches, report.mended) = (baseline.recognise(&current), 0),
            Err(failure) => report.failures.push(failure),
        }
    }
    for (entry, known) in std::mem::take(&mut report.entries).into_iter().zip(matches) {
        if known.is_none() {
            report.entries.push(entry);
            continue;
        }
        report.known += 1;
        for sighting in entry.sightings.iter().filter(|sighting| !sighting.needs_values) {
            report.inputs[sighting.input].known_to_fail_on |= sighting.fails_on;
        }
    }
}

fn candidate(Entry { finding, hidden, .. }: &Entry, baseline: &Baseline) -> Candidate {
    let record = |span: &Span| Record {
        file: path_from(baseline.folder(), &span.file.path),
        rule: finding.rule.name.to_owned(),
        level: finding.severity.into(),
        message: finding.message.clone(),
        code: line_digest(span, hidden),
    };
    let at_labels = finding.labels.iter().map(|label| record(&label.span)).collect();
    Candidate { record: record(&finding.span), at_labels }
}

fn save(baseline: &Baseline, report: &Report) -> Result<(), Failure> {
    let path = display_path(&baseline.path);
    if !report.failures.is_empty() {
        return Err(Failure::new(format!("`{path}` was not written, as not all could be checked")));
    }
    output::save(&baseline.path, &baseline.to_text())?;
    terminal::remark(&format!("Wrote {} to {path}.\n", counted(baseline.records.len(), "finding")));
    Ok(())
}
