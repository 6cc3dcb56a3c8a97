//! What a release owes to the other inputs of a run: manifests that are applied with it, values
//! that it shares, and a cluster that it shares.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use helm::Install;
use source::{Span, normalize, real_path};

use super::arguments::LintArguments;
use super::jobs::Job;
use crate::consumer::is_of_idle_value;
use crate::diagnostic::{Finding, Severity};
use crate::discover::{Cause, Content, Found, Subject};
use crate::evaluate::Owned;
use crate::failure::Failure;
use crate::gitops::helm_caches;
use crate::lint::Outcome;
use crate::rules::api::duplicate_resource;
use crate::rules::values::unknown_value;

type Results = [Result<Outcome, Failure>];

/// By flag, by the configuration, or as it lies where Helm or the user has put fetched charts.
pub fn is_third_party(subject: &Subject, arguments: &LintArguments) -> bool {
    subject.chart().is_some_and(|chart| {
        let shelves = arguments.charts.iter().cloned().chain(helm_caches());
        arguments.third_party == Some(true)
            || subject.config.third_party.cover(subject.config.relative(chart))
            || shelves.filter(|shelf| shelf.exists()).any(|shelf| {
                chart.starts_with(normalize(&shelf)) || chart.starts_with(real_path(&shelf))
            })
    })
}

/// What else lies in a third party's folder is not the user's to have checked.
pub fn forget_strays(found: &mut Found, arguments: &LintArguments) {
    let Found { subjects, skipped, .. } = found;
    skipped.retain(|stray| {
        let mut holders = subjects.iter().filter(|it| stray.path.starts_with(&it.path));
        stray.cause != Cause::InsideChart || !holders.any(|it| is_third_party(it, arguments))
    });
}

/// Gives each chart that is named the manifests that are named beside it. What a walk or a commit
/// brings together need not be installed together.
pub fn add_manifests(jobs: &mut [Job], subjects: &[Subject], arguments: &LintArguments) {
    let charts: Vec<&Path> = subjects.iter().filter_map(Subject::chart).collect();
    if arguments.pre_commit || charts.is_empty() || charts.len() == subjects.len() {
        return;
    }
    let named: Vec<PathBuf> = arguments.paths.iter().map(|path| normalize(path)).collect();
    let apart: Vec<_> =
        named.iter().filter(|it| !charts.iter().any(|chart| chart.starts_with(it))).collect();
    let files = subjects.iter().flat_map(|subject| match &subject.content {
        Content::Manifests { files, .. } => &files[..],
        _ => &[],
    });
    let is_named = |path: &str| {
        let path = normalize(path.as_ref());
        !path.is_file() || apart.iter().any(|it| path.starts_with(it))
    };
    let files: Vec<_> = files.filter(|file| is_named(&file.path)).map(Arc::clone).collect();
    for job in jobs {
        let is_a_release = charts.len() == 1 || job.options.budget.is_none();
        if is_a_release
            && job.subject.chart().is_some_and(|chart| named.iter().any(|it| it == chart))
        {
            job.options.settings.manifests.clone_from(&files);
        }
    }
}

/// A value that several jobs are given is a fault only if it does nothing in any of them.
pub fn excuse_shared_values(jobs: &[Job], results: &mut Results) {
    let line = |it: &Finding| (it.span.file.path.clone(), it.span.start().line);
    let idle = |result: &Result<Outcome, _>| -> Option<Vec<_>> {
        Some(
            result
                .as_ref()
                .ok()?
                .findings
                .iter()
                .filter(|it| is_of_idle_value(it))
                .map(line)
                .collect(),
        )
    };
    let idle: Vec<_> = results.iter().map(idle).collect();
    for (job, outcome) in
        jobs.iter().zip(results).filter_map(|(job, it)| Some((job, it.as_mut().ok()?)))
    {
        outcome.findings.retain(|finding| {
            let is_in_file = |job: &Job| {
                job.options.install.values_files.iter().any(|it| it.path == finding.span.file.path)
            };
            let could_read = |other: &Job| match is_in_file(job) {
                // A job that explores says nothing of the switches that others set.
                true => {
                    is_in_file(other)
                        && (other.options.budget.is_none()
                            || finding.rule == unknown_value::RULE.id())
                }
                false => {
                    finding.span.file.path.ends_with("values.yaml")
                        && job.deployment.is_none()
                        && std::ptr::eq(job.subject, other.subject)
                }
            };
            let reads_it = |(other, idle): (&Job, &Option<Vec<_>>)| {
                could_read(other)
                    && other.selection.is_on(finding.rule.name)
                    && idle.as_ref().is_some_and(|lines| !lines.contains(&line(finding)))
            };
            !is_of_idle_value(finding) || !jobs.iter().zip(&idle).any(reads_it)
        });
    }
}

/// Reports each object that two deployments of one cluster both create.
pub fn report_collisions(jobs: &[Job], results: &mut Results) {
    let mut owners: BTreeMap<_, (&Job, Span)> = BTreeMap::new();
    for (job, outcome) in
        jobs.iter().zip(results).filter_map(|(job, it)| Some((job, it.as_mut().ok()?)))
    {
        let Some(cluster) = job.deployment.and_then(|it| it.in_cluster.as_ref()) else { continue };
        let (install, usual) = (&job.options.install, Install::default());
        let mut by_rival: BTreeMap<*const Job, Finding> = BTreeMap::new();
        for Owned { group, kind, namespace, name, span } in std::mem::take(&mut outcome.owned) {
            // With no `release-name`, such a name is not the real one.
            if install.release_name.is_none() && name.contains(usual.release_name()) {
                continue;
            }
            let object = format!("{kind} `{name}`");
            let key = (cluster, group, kind, namespace, name);
            let (first, first_span) = owners.entry(key).or_insert((job, span.clone())).clone();
            if std::ptr::eq(first, job) {
                continue;
            }
            let finding = match by_rival.remove(&std::ptr::from_ref(first)) {
                Some(finding) => finding.with_label(span, format!("and {object}")),
                None => collision(first, job, &object, cluster, span)
                    .with_label(first_span, "the other's is named here"),
            };
            by_rival.insert(first, finding);
        }
        let found = by_rival.into_values().map(|it| it.on(outcome.targets));
        outcome.findings.extend(found.filter_map(|it| job.selection.apply(it)));
    }
}

fn collision(first: &Job, second: &Job, object: &str, cluster: &str, name: Span) -> Finding {
    let title = |job: &Job| {
        let deployment = job.deployment.map_or("", |it| &it.name);
        match std::ptr::eq(first.subject, second.subject) {
            true => format!("`{deployment}`"),
            false => format!("`{deployment}` of `{}`", job.subject.name),
        }
    };
    let table = |job: &Job| {
        let (file, deployment) = job.subject.config.source.as_ref().zip(job.deployment)?;
        Some(Span::new(file, deployment.places.table.clone()).first_line())
    };
    let message = format!(
        "deployments {} and {} both create {object} in cluster `{cluster}`",
        title(first),
        title(second)
    );
    let span = table(second).unwrap_or(name.clone());
    let finding = Finding::new(duplicate_resource::RULE.id(), Severity::Error, span, &message);
    let finding = Finding { topic: message, reproduce: None, ..finding }
        .with_help("Helm refuses the second install: give the object another name in one of them, or create it in only one")
        .with_label(name, "it is named here");
    table(first)
        .into_iter()
        .fold(finding, |it, span| it.with_label(span, "this is the other deployment"))
}
