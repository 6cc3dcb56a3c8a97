//! Runs the rules on one input, and merges what they find.

mod chart;
mod destinations;
mod glance;
pub mod groundwork;
#[cfg(test)]
mod outcome_tests;
mod redeploy;
mod releases;
mod rendering;
#[cfg(test)]
mod tests;
mod versions;

use std::path::PathBuf;
use std::sync::Arc;

use groundwork::Groundwork;
use helm::Install;
use kube::{Minors, Targets};
pub use releases::{Bearing, needs_no_values, shows_in};
use source::{FileSystem, SourceFile, Span};

use crate::diagnostic::Finding;
use crate::evaluate::{Cancel, Owned, built, manifests};
use crate::failure::Failure;
use crate::gitops::{Cluster, Destination, Release};
use crate::rules::{PodSecurityLevel, Settings};
use crate::triage::{self, Kept};
use crate::upgrade;

/// How many of the newest minors are checked when the user names none.
const DEFAULT_TARGETS: usize = 4;

/// The stack that linting needs, as templates recurse deeply. Only touched pages take memory.
pub const STACK_SIZE: usize = if cfg!(debug_assertions) { 256 << 20 } else { 96 << 20 };

pub enum Input {
    /// A folder with a Chart.yaml, or a `.tgz`. `within` is the path that the user gave.
    Chart { path: PathBuf, within: PathBuf },
    /// Files that are installed together.
    Manifests(Vec<Arc<SourceFile>>),
    /// What kustomize, Flux or Argo CD builds for one cluster.
    Built(Arc<Cluster>),
    /// Charts as they are deployed. The neighbours are not reported on.
    Releases {
        releases: Vec<Release>,
        neighbours: Vec<Release>,
        destinations: Vec<Arc<Destination>>,
    },
}

#[derive(Clone, Default)]
pub struct Options {
    /// What charts are read from. Its buffers also stand over values files and manifests.
    pub files: FileSystem,
    /// `None` for the newest minors that the input allows.
    pub targets: Option<Targets>,
    pub settings: Settings,
    pub install: Install,
    /// How many scenarios to try, or `None` for only the given values.
    pub budget: Option<usize>,
    pub upgrade: upgrade::Options,
    pub cancel: Cancel,
    /// Take only a quick look at this file of a chart.
    pub focus: Option<PathBuf>,
    /// The user cannot edit the chart.
    pub is_third_party: bool,
    /// Fill in [`Outcome::groundwork`].
    pub keeps_groundwork: bool,
}

impl Options {
    /// Neither a branch that the release does not take nor a test breaks it.
    pub fn for_third_party(&mut self) {
        (self.is_third_party, self.budget, self.settings.skips_tests) = (true, None, true);
    }
}

/// What `Options::budget` is unless the user says otherwise.
pub const DEFAULT_BUDGET: usize = 5000;

#[derive(Clone, Default)]
pub struct Outcome {
    /// Sorted by place.
    pub findings: Vec<Finding>,
    /// The findings that triage dropped, each with its reason.
    pub dismissed: Vec<Finding>,
    pub targets: Minors,
    /// The strictest Pod Security level that admits its pods, if it has any.
    pub pod_security: Option<PodSecurityLevel>,
    /// The oldest minor that it works on, where a feature that it uses rules out older ones.
    pub needs: Option<u8>,
    /// The user's own files that were read, in which suppression comments may stand.
    pub files: Vec<Arc<SourceFile>>,
    pub objects: usize,
    /// Listed only for a release that shares its cluster.
    pub owned: Vec<Owned>,
    pub renders: usize,
    /// How many branches the user's own templates have.
    pub branches: usize,
    /// The branches that no scenario rendered, each with the reason where that is known.
    pub unrendered: Vec<(Span, Option<String>)>,
    /// The scenarios that were left when the budget ran out.
    pub untried: usize,
    pub bearing: Bearing,
    pub groundwork: Option<Arc<Groundwork>>,
}

/// Lints one input, and calls `on_render` after each render. An error means that the input could
/// not be read at all: a broken chart is a finding.
pub fn lint(
    input: &Input,
    options: &Options,
    on_render: &(dyn Fn() + Sync),
) -> Result<Outcome, Failure> {
    let current = |files: &[Arc<SourceFile>]| -> Vec<_> {
        files.iter().map(|it| options.files.current(it)).collect()
    };
    let values_files = current(&options.install.values_files);
    let options = &Options {
        install: Install { values_files, ..options.install.clone() },
        ..options.clone()
    };
    match input {
        Input::Chart { path, within } => chart::lint(path, within, options, on_render),
        Input::Manifests(files) => Ok(lint_manifests(
            &current(files).iter().map(SourceFile::as_yaml).collect::<Vec<_>>(),
            options,
        )),
        Input::Built(cluster) => Ok(lint_built(cluster, options)),
        Input::Releases { releases, neighbours, destinations } => {
            Ok(releases::lint(releases, neighbours, destinations, options, on_render))
        }
    }
}

fn targets_of(options: &Options) -> Minors {
    options.targets.clone().unwrap_or_else(|| newest(Minors::ALL)).minors
}

fn lint_built(cluster: &Cluster, options: &Options) -> Outcome {
    let targets = targets_of(options);
    let seen = built::evaluate(cluster, options.install.namespace(), targets, &options.settings);
    let of_upgrade = redeploy::of_cluster(cluster, options).unwrap_or_default();
    let kept = seen.into_iter().map(|it| it.finding).chain(of_upgrade).map(Kept::from);
    let of_build = cluster.findings.iter().map(|it| it.clone().on(targets));
    let findings = triage::group(kept.collect(), of_build.collect());
    let mut outcome =
        Outcome { findings, targets, objects: cluster.objects.len(), ..Outcome::default() };
    versions::presume_newest(&mut outcome, options);
    outcome
}

fn lint_manifests(files: &[Arc<SourceFile>], options: &Options) -> Outcome {
    let targets = targets_of(options);
    let evaluation =
        manifests::evaluate(files, options.install.namespace(), targets, &options.settings);
    // Nothing was guessed, and each object is a text of its own to edit.
    let kept = evaluation.observations.into_iter();
    let kept = kept.map(|it| Kept::from(Arc::unwrap_or_clone(it).finding));
    Outcome {
        findings: triage::group(kept.collect(), Vec::new()),
        targets,
        files: files.to_vec(),
        objects: evaluation.objects.len(),
        ..Outcome::default()
    }
}

fn newest(allowed: Minors) -> Targets {
    allowed.iter().rev().take(DEFAULT_TARGETS).collect::<Minors>().into()
}
