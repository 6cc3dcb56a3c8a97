//! What a run has looked at, and so where the lack of a finding means something.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use source::normalize;

use super::arguments::LintArguments;
use super::jobs::Job;
use crate::diagnostic::Severity;
use crate::discover::Content;
use crate::failure::Failure;
use crate::lint::Outcome;

pub struct Reach<'a> {
    paths: FxHashSet<PathBuf>,
    jobs: &'a [Job<'a>],
    /// The charts and manifests that an error kept from being checked.
    broken: FxHashSet<PathBuf>,
    /// The inputs that were checked without something that they need.
    incomplete: FxHashSet<PathBuf>,
    /// Whether flags kept the charts to only some of their values.
    pub is_narrowed: bool,
}

impl<'a> Reach<'a> {
    pub fn new(
        arguments: &LintArguments,
        given: &[PathBuf],
        jobs: &'a [Job<'a>],
        results: &[Result<Outcome, Failure>],
    ) -> Self {
        let is_narrowed = arguments.no_explore
            || arguments.layer.helm.gives_values()
            || !arguments.deployment.is_empty();
        let mut reach = Self {
            paths: FxHashSet::default(),
            jobs,
            broken: FxHashSet::default(),
            incomplete: FxHashSet::default(),
            is_narrowed: is_narrowed && jobs.iter().any(|job| job.subject.chart().is_some()),
        };
        let takes_all = arguments.changed_since.is_none();
        reach.paths.extend(given.iter().filter(|_| takes_all).cloned());
        for (job, result) in jobs.iter().zip(results) {
            let chart = job.subject.chart();
            if chart.is_some() || !takes_all {
                reach.paths.extend(paths_of(job));
            }
            let limits = || result.iter().flat_map(|it| &it.findings).filter(|it| it.limits_check);
            let errors = limits().filter(|limit| limit.severity == Severity::Error);
            let files = errors.map(|error| normalize(error.span.file.path.as_ref()));
            reach.broken.extend(files.map(|file| chart.map_or(file, Path::to_path_buf)));
            if limits().next().is_some() {
                reach.incomplete.extend(paths_of(job));
            }
        }
        reach
    }

    /// Whether the rules ran on a file.
    pub fn covers(&self, path: &Path) -> bool {
        !self.is_narrowed && lies_in(path, &self.paths) && !lies_in(path, &self.broken)
    }

    /// Whether they ran on all that a path holds, and knew all that it needs.
    pub fn covers_wholly(&self, path: &Path) -> bool {
        self.covers(path)
            && !self.is_incomplete(path)
            && !self.incomplete.iter().any(|input| input.starts_with(path))
    }

    pub fn is_incomplete(&self, file: &Path) -> bool {
        lies_in(file, &self.incomplete)
    }

    pub fn has_run(&self, rule: &str) -> bool {
        self.jobs.iter().any(|job| job.selection.is_on(rule))
    }
}

fn lies_in(path: &Path, holders: &FxHashSet<PathBuf>) -> bool {
    path.ancestors().any(|holder| holders.contains(holder))
}

fn paths_of(job: &Job) -> Vec<PathBuf> {
    match &job.subject.content {
        Content::Chart { .. } => vec![job.subject.path.clone()],
        Content::Manifests { files, .. } => {
            files.iter().map(|file| normalize(file.path.as_ref())).collect()
        }
        Content::Built(_) | Content::Releases { .. } => job.subject.deployed_files(),
    }
}
