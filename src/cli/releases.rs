//! The charts that releases deploy: where they are, and which are absent.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use helm::Install;
use source::{FileSystem, SourceFile, Span, real_path};

use super::jobs::Job;
use super::{Status, terminal};
use crate::diagnostic::Finding;
use crate::discover::{Content, Subject};
use crate::failure::Failure;
use crate::gitops::{ChartSource, Release, Shelf, Wanted, is_helmfile, secrets_in};
use crate::report::{Deployed, shell_word};

/// Where `--missing-charts` has charts put, unless `--charts` names a folder.
const USUAL_FOLDER: &str = ".charts";

pub fn releases_of(subject: &Subject) -> &[Release] {
    if let Content::Releases { releases, .. } = &subject.content { releases } else { &[] }
}

pub fn is_deployed(subject: &Subject) -> bool {
    matches!(subject.content, Content::Built(_) | Content::Releases { .. })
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
        if let Content::Releases { releases, neighbours, .. } = &mut subject.content {
            releases.iter_mut().chain(neighbours).for_each(|release| shelf.supply(release));
        }
    }
}

/// The charts that a subject names and lacks, each with the place that names it.
fn missing(subject: &Subject, shelf: &helm::Shelf) -> Vec<(Wanted, Span)> {
    let mut missing = Vec::new();
    let mut charts: BTreeSet<&Path> = subject.chart().into_iter().collect();
    for release in releases_of(subject) {
        match &release.chart {
            ChartSource::Absent(wanted) => missing.push((wanted.clone(), release.entry.clone())),
            ChartSource::Own(chart) => drop(charts.insert(chart)),
            ChartSource::Fetched(_) => {}
        }
    }
    let (disk, install) =
        (FileSystem::default(), Install { shelf: shelf.clone(), ..Install::default() });
    let loaded = charts
        .into_iter()
        .filter_map(|it| helm::load_for(&disk, it, &subject.path, &install).ok()?.chart);
    for root in loaded {
        for chart in root.all() {
            let has = |name: &str| chart.subcharts.iter().any(|it| it.metadata.name == name);
            let absent =
                chart.metadata.dependencies().iter().filter(|it| it.is_remote() && !has(&it.name));
            missing.extend(absent.map(|it| {
                let (name, repository) = (it.name.clone(), it.repository.clone());
                let version = it.locked_in(chart.lock.as_ref()).to_owned();
                (Wanted { name, version, repository }, it.span.clone())
            }));
        }
    }
    missing
}

pub fn print_missing(
    subjects: &[Subject],
    folders: &[PathBuf],
    shelf: &helm::Shelf,
) -> Result<Status, Failure> {
    let folder = folders.first().map_or(USUAL_FOLDER.into(), |it| it.to_string_lossy());
    let (mut commands, mut warnings) = (BTreeSet::new(), BTreeSet::new());
    for (wanted, place) in subjects.iter().flat_map(|subject| missing(subject, shelf)) {
        match wanted.pull_arguments() {
            Some(arguments) => {
                let words: Vec<_> = arguments.iter().map(|it| shell_word(it)).collect();
                let (words, folder) = (words.join(" "), shell_word(&folder));
                commands.insert(format!("helm pull {words} --destination {folder}\n"))
            }
            None => warnings.insert(format!("{place}: it is not known where {wanted} is")),
        };
    }
    warnings.iter().for_each(|warning| terminal::warn(warning));
    let start = (!commands.is_empty()).then(|| format!("mkdir -p {}\n", shell_word(&folder)));
    terminal::print(start.into_iter().chain(commands).collect::<String>().as_bytes())?;
    Ok(Status::Passed)
}

fn files_of(finding: &Finding) -> impl Iterator<Item = &Arc<SourceFile>> {
    finding.spans().map(|span| &span.file)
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
    is_deployed(job.subject).then(|| Install {
        values_files: files.into_values().collect(),
        ..job.options.install.clone()
    })
}

pub fn secrets_near(finding: &Finding) -> impl Iterator<Item = Span> {
    files_of(finding).flat_map(secrets_in)
}
