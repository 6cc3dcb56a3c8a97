//! The charts that releases deploy: where they are, which are absent, and what their defaults mean.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use helm::Install;
use source::{SourceFile, Span, real_path};

use super::jobs::Job;
use super::{Status, terminal};
use crate::diagnostic::{Finding, Severity};
use crate::discover::{Content, Subject};
use crate::failure::Failure;
use crate::gitops::{ChartSource, Release, Shelf, is_helmfile, secrets_in};
use crate::lint::{Outcome, needs_no_values};
use crate::report::{Deployed, shell_word};

/// Where `--missing-charts` has charts put, unless `--charts` names a folder.
const USUAL_FOLDER: &str = ".charts";

fn releases_of(subject: &Subject) -> &[Release] {
    if let Content::Releases { releases, .. } = &subject.content { releases } else { &[] }
}

pub fn count(subject: &Subject) -> Deployed {
    let releases = releases_of(subject);
    let absent = releases.iter().filter(|it| matches!(it.chart, ChartSource::Absent(_))).count();
    let builds = if let Content::Built(cluster) = &subject.content { cluster.builds } else { 0 };
    Deployed { builds, releases: releases.len() - absent, unchecked_releases: absent }
}

/// Gives each release the chart that it names, if that is on disk.
pub fn find_charts(subjects: &mut Vec<Subject>, folders: &[PathBuf]) {
    // What was pulled into the repository is still a third party's.
    let shelves: Vec<PathBuf> = folders.iter().map(|folder| real_path(folder)).collect();
    let is_shelved = |chart: &Path| shelves.iter().any(|it| real_path(chart).starts_with(it));
    if subjects.iter().all(|subject| releases_of(subject).is_empty()) {
        return;
    }
    subjects.retain(|subject| !subject.chart().is_some_and(is_shelved));
    let shelf =
        Shelf::new(&subjects.iter().filter_map(Subject::chart).collect::<Vec<_>>(), folders);
    for subject in subjects {
        let Content::Releases { releases, .. } = &mut subject.content else { continue };
        for release in releases {
            if let ChartSource::Absent(wanted) = &release.chart
                && let Some(found) = shelf.find(wanted)
            {
                release.chart = found;
            }
        }
    }
}

pub fn print_missing(subjects: &[Subject], folders: &[PathBuf]) -> Result<Status, Failure> {
    let folder = folders.first().map_or(USUAL_FOLDER.into(), |it| it.to_string_lossy());
    let mut commands = BTreeSet::new();
    for release in subjects.iter().flat_map(releases_of) {
        let ChartSource::Absent(wanted) = &release.chart else { continue };
        match wanted.pull_arguments() {
            Some(arguments) => {
                let words: Vec<_> = arguments.iter().map(|it| shell_word(it)).collect();
                let (words, folder) = (words.join(" "), shell_word(&folder));
                commands.insert(format!("helm pull {words} --destination {folder}\n"));
            }
            None => {
                terminal::warn(&format!("{}: it is not known where {wanted} is", release.entry))
            }
        }
    }
    let start = (!commands.is_empty()).then(|| format!("mkdir -p {}\n", shell_word(&folder)));
    terminal::print(start.into_iter().chain(commands).collect::<String>().as_bytes())?;
    Ok(Status::Passed)
}

/// A chart that releases deploy is judged with their values, so its defaults need not work alone.
pub fn excuse_defaults(jobs: &[Job], results: &mut [Result<Outcome, Failure>]) {
    let releases = jobs.iter().flat_map(|job| releases_of(job.subject));
    let deployed: BTreeSet<&ChartSource> = releases.map(|release| &release.chart).collect();
    let is_deployed =
        |chart| !deployed.is_empty() && deployed.contains(&ChartSource::Own(real_path(chart)));
    for (job, result) in jobs.iter().zip(results) {
        let has_values = job.deployment.is_some() || !job.given_flags.is_empty();
        if has_values || !job.subject.chart().is_some_and(is_deployed) {
            continue;
        }
        for finding in result.iter_mut().flat_map(|outcome| &mut outcome.findings) {
            if finding.reproduce.as_ref().is_some_and(Vec::is_empty) && !needs_no_values(finding) {
                finding.lower(Severity::Warning, "the releases of this chart give it other values");
            }
        }
    }
}

fn files_of(finding: &Finding) -> impl Iterator<Item = &Arc<SourceFile>> {
    finding.labels.iter().map(|label| &label.span.file).chain([&finding.span.file])
}

/// For what is built or deployed: an install that is given the files which are to be masked as
/// values. As manifests, those without a `kind` would be masked whole.
pub fn as_given(job: &Job, findings: &[Finding]) -> Option<Install> {
    let is_given = |file: &&Arc<SourceFile>| match job.subject.content {
        Content::Built(_) => {
            let path = Path::new(&file.path);
            kustomize::FILE_NAMES.iter().any(|name| path.ends_with(name))
                || is_helmfile(&file.bytes)
                || !file.bytes.contains_str("apiVersion")
        }
        _ => !file.path.contains("templates/"),
    };
    let files: BTreeMap<_, _> = findings
        .iter()
        .flat_map(files_of)
        .filter(is_given)
        .map(|it| (&it.path, Arc::clone(it)))
        .collect();
    let is_deployed = matches!(job.subject.content, Content::Built(_) | Content::Releases { .. });
    is_deployed.then(|| Install {
        values_files: files.into_values().collect(),
        ..job.options.install.clone()
    })
}

pub fn secrets_near(finding: &Finding) -> impl Iterator<Item = Span> {
    files_of(finding).flat_map(secrets_in)
}
