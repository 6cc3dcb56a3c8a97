//! Plans and does the linting: one job for each input, and one for each of its deployments.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::arguments::LintArguments;
use super::progress::Progress;
use super::{together, workers};
use crate::config::{Deployment, FailOn, Layer, Loader, Selection, helm_flags};
use crate::diagnostic::Finding;
use crate::discover::{Content, Subject};
use crate::failure::Failure;
use crate::fix::Fixer;
use crate::lint::{self, Input, Options, Outcome};

pub struct Job<'a> {
    pub subject: &'a Subject,
    pub deployment: Option<&'a Deployment>,
    pub options: Options,
    pub selection: Selection,
    /// `None` when neither a flag nor the input's own configuration says.
    pub fail_on: Option<FailOn>,
    /// Helm's flags for what the user gave, apart from the deployment.
    pub given_flags: Vec<String>,
    /// What is wrong with its configuration or its history.
    pub upkeep: Vec<Finding>,
}

pub fn plan<'a>(
    subjects: &'a [Subject],
    arguments: &LintArguments,
    loader: &mut Loader,
) -> Result<Vec<Job<'a>>, Failure> {
    let wanted = &arguments.deployment;
    let gives_values = arguments.layer.helm.gives_values();
    let mut jobs = Vec::new();
    for subject in subjects {
        // Nobody installs a third party's defaults beside their own deployments.
        let is_only_deployed = !gives_values
            && together::is_third_party(subject, arguments)
            && subject.config.deployments_of(&subject.path).next().is_some();
        if wanted.is_empty() && !is_only_deployed {
            jobs.push(Job::new(subject, None, arguments, loader)?);
        }
        // Values by flag ask about one deployment, which is not in the file.
        if subject.chart().is_some() && !(gives_values && wanted.is_empty()) {
            for deployment in subject.config.deployments_of(&subject.path) {
                if wanted.is_empty() || wanted.contains(&deployment.name) {
                    jobs.push(Job::new(subject, Some(deployment), arguments, loader)?);
                }
            }
        }
    }
    Ok(jobs)
}

pub fn check_deployment_names(
    subjects: &[Subject],
    arguments: &LintArguments,
) -> Result<(), Failure> {
    let charts = subjects.iter().filter(|subject| subject.chart().is_some());
    let deployments = charts.flat_map(|chart| chart.config.deployments_of(&chart.path));
    let is_known = |name: &&String| deployments.clone().any(|deployment| deployment.name == **name);
    match arguments.deployment.iter().find(|name| !is_known(name)) {
        Some(name) => Err(Failure::new(format!("no chart here has a deployment named `{name}`"))),
        None => Ok(()),
    }
}

impl<'a> Job<'a> {
    fn new(
        subject: &'a Subject,
        deployment: Option<&'a Deployment>,
        arguments: &LintArguments,
        loader: &mut Loader,
    ) -> Result<Self, Failure> {
        let mut layers = subject.config.layers_of(&subject.path);
        let given = layers.iter().copied().chain([&arguments.layer]);
        let given_flags = given.flat_map(|layer| helm_flags(&layer.helm, &subject.path)).collect();

        let mut only_given = Layer::default();
        only_given.check.explore = Some(false);
        if deployment.is_some() || arguments.layer.helm.gives_values() {
            layers.push(&only_given);
        }
        layers.extend(deployment.map(|deployment| &deployment.layer));
        layers.push(&arguments.layer);
        let (mut options, selection) = loader.options(&layers, subject.chart())?;
        if together::is_third_party(subject, arguments) {
            options.for_third_party();
        }
        options.settings.shares_cluster = deployment.is_some_and(|it| it.in_cluster.is_some());
        let fail_on = arguments.run.fail_on.or(subject.config.run.fail_on);
        Ok(Self {
            subject,
            deployment,
            options,
            selection,
            fail_on,
            given_flags,
            upkeep: Vec::new(),
        })
    }

    /// The findings are those of the selected rules, at the user's levels.
    pub fn run(&self, progress: &Progress) -> Result<Outcome, Failure> {
        let outcome = workers::contain(&format!("`{}`", self.subject.name), || {
            lint::lint(&self.input(), &self.options, &|| progress.count_render())
        });
        progress.count_input();
        let mut outcome = outcome?;
        // They are no reason for a version to fail.
        let k8s = outcome.targets;
        outcome.findings.extend(self.upkeep.iter().map(|it| Finding { k8s, ..it.clone() }));
        if let Content::Manifests { files, neighbours } = &self.subject.content {
            let others: FxHashSet<&str> = neighbours.iter().map(|file| &*file.path).collect();
            for findings in [&mut outcome.findings, &mut outcome.dismissed] {
                findings.retain(|finding| !others.contains(&*finding.span.file.path));
            }
            outcome.files.clone_from(files);
        } else if self.subject.chart().is_none() {
            let place = |it: &Finding| source::normalize(it.span.file.path.as_ref());
            outcome.findings.retain(|it| !self.subject.config.excludes(&place(it)));
        }
        for findings in [&mut outcome.findings, &mut outcome.dismissed] {
            *findings = findings.drain(..).filter_map(|it| self.selection.apply(it)).collect();
        }
        Ok(outcome)
    }

    /// For use after the run, so its proofs are neither narrowed nor cancelled.
    pub fn fixer(&self, outcome: &Outcome) -> Arc<Fixer> {
        let options = Options { focus: None, cancel: Default::default(), ..self.options.clone() };
        Arc::new(Fixer::new(&self.input(), &options, outcome))
    }

    pub fn input(&self) -> Input {
        match &self.subject.content {
            Content::Chart { within } => {
                Input::Chart { path: self.subject.path.clone(), within: within.clone() }
            }
            Content::Manifests { files, neighbours } => {
                Input::Manifests(files.iter().chain(neighbours).map(Arc::clone).collect())
            }
            Content::Built(cluster) => Input::Built(Arc::clone(cluster)),
            Content::Releases { releases, neighbours, destinations } => Input::Releases {
                releases: releases.clone(),
                neighbours: neighbours.clone(),
                destinations: destinations.clone(),
            },
        }
    }
}
