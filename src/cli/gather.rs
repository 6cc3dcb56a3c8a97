//! Makes one report of the jobs' outcomes: suppressed, masked, and each fault once.

use std::collections::BTreeMap;
use std::collections::btree_map;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use source::{SourceFile, normalize};

use super::jobs::Job;
use super::reach::Reach;
use super::releases;
use crate::config::{Config, FailOn, helm_flags};
use crate::diagnostic::{Finding, Identity};
use crate::discover::{Content, is_library};
use crate::failure::Failure;
use crate::lint::Outcome;
use crate::mask::Mask;
use crate::report::{Checked, Entry, Report, Sighting, Snippet};
use crate::suppress::Suppressions;

/// `fail_on` is for the inputs that have none of their own.
pub fn into<'j>(
    report: &mut Report,
    results: impl Iterator<Item = (&'j Job<'j>, Result<Outcome, Failure>)>,
    reach: &Reach,
    fail_on: FailOn,
) {
    let mut suppressions = Suppressions::default();
    let mut suppressed = FxHashSet::default();
    let mut outcomes = Vec::new();
    for (job, result) in results {
        match result {
            Ok(mut outcome) => {
                let accept =
                    |finding: &mut Finding| suppressions.accept(finding, &job.subject.config);
                suppressed.extend(
                    outcome.findings.extract_if(.., accept).map(|finding| finding.identity()),
                );
                // Whoever suppressed what triage now drops did nothing wrong.
                for finding in &outcome.dismissed {
                    suppressions.accept(finding, &job.subject.config);
                }
                outcomes.push((job, outcome));
            }
            Err(failure) => {
                let failure = Failure { message: mask_of(job).text(&failure.message), ..failure };
                if !report.failures.contains(&failure) {
                    report.failures.push(failure);
                }
            }
        }
    }
    report.suppressed = suppressed.len();

    let mut reviewed: Vec<&Arc<Config>> = Vec::new();
    let (mut entries, mut dismissed) = (BTreeMap::new(), BTreeMap::new());
    for (job, mut outcome) in outcomes {
        let mut faults = review_files(job, &outcome, &suppressions, reach);
        let config = &job.subject.config;
        if report.failures.is_empty() && !reviewed.iter().any(|other| Arc::ptr_eq(other, config)) {
            reviewed.push(config);
            faults.extend(
                suppressions
                    .review_config(config, &job.selection, |path| reach.covers_wholly(path)),
            );
        }
        let faults =
            faults.into_iter().filter_map(|fault| job.selection.apply(fault.on(outcome.targets)));
        let findings: Vec<_> =
            std::mem::take(&mut outcome.findings).into_iter().chain(faults).collect();
        let install = releases::as_given(job, &findings);
        let mut mask = install.as_ref().map_or_else(|| mask_of(job), |it| mask_with(job, it));
        let is_partly_checked = findings.iter().any(|finding| finding.limits_check);
        let mut entry = |mut finding: Finding| {
            let mut hidden = mask.finding(&mut finding);
            hidden.extend(install.iter().flat_map(|_| releases::secrets_near(&finding)));
            if !job.options.settings.manifests.is_empty() {
                hidden.extend(releases::secrets_near(&finding));
            }
            let flags = finding.reproduce.as_deref().unwrap_or_default();
            let snippet = Snippet::of(flags, &job.options.install);
            let sighting = sighting(report.inputs.len(), &finding);
            Entry { snippet, ..Entry::new(finding, sighting, hidden) }
        };
        findings.into_iter().for_each(|finding| add(&mut entries, entry(finding)));
        if report.dismissed.is_some() {
            outcome.dismissed.drain(..).for_each(|finding| add(&mut dismissed, entry(finding)));
        }
        let fail_on = job.fail_on.unwrap_or(fail_on);
        report.inputs.push(Checked { is_partly_checked, fail_on, ..checked(job, outcome, &mask) });
    }
    dismissed.retain(|identity, _| !entries.contains_key(identity));
    report.dismissed = report.dismissed.is_some().then(|| dismissed.into_values().collect());
    report.entries = entries.into_values().collect();
}

fn mask_of<'j>(job: &'j Job) -> Mask<'j> {
    mask_with(job, &job.options.install)
}

fn mask_with<'i>(job: &Job, install: &'i helm::Install) -> Mask<'i> {
    let is_manifests = matches!(job.subject.content, Content::Manifests { .. } | Content::Built(_));
    Mask::new(install, is_manifests)
}

/// A file outside the chart, or one of a library, may have its suppressions for other charts.
fn review_files(
    job: &Job,
    outcome: &Outcome,
    suppressions: &Suppressions,
    reach: &Reach,
) -> Vec<Finding> {
    let was_checked = |file: &SourceFile, scope| match job.subject.chart() {
        Some(chart) => {
            let path = normalize(file.path.as_ref());
            path.starts_with(chart) && reach.covers_wholly(&path) && !is_library(chart)
        }
        None => all_parse(file, scope),
    };
    let files =
        outcome.files.iter().chain(&job.options.install.values_files).map(|it| it.as_yaml());
    files
        .flat_map(|file| {
            suppressions.review_file(&file, &job.selection, |it| was_checked(&file, it))
        })
        .collect()
}

/// No rule has run on a document that does not parse.
fn all_parse(file: &SourceFile, scope: Range<usize>) -> bool {
    let documents = yaml::split_documents(&file.bytes).into_iter();
    let mut touched = documents.filter(|it| it.start < scope.end && scope.start < it.end);
    touched.all(|range| yaml::parse_all(&file.bytes[range]).all(|(_, parsed)| parsed.is_ok()))
}

fn sighting(input: usize, finding: &Finding) -> Sighting {
    // `--api-versions` only tells Helm what the target serves.
    let gives_values =
        |flags: &Vec<String>| flags.chunks(2).any(|pair| pair[0] != "--api-versions");
    Sighting {
        input,
        fails_on: finding.fails_on,
        needs_values: finding.reproduce.as_ref().is_some_and(gives_values),
    }
}

/// Of two sightings of a fault, the graver speaks for both, then the one that is easier to see.
fn add(entries: &mut BTreeMap<Identity, Entry>, mut entry: Entry) {
    let known = match entries.entry(entry.finding.identity()) {
        btree_map::Entry::Vacant(place) => {
            place.insert(entry);
            return;
        }
        btree_map::Entry::Occupied(place) => place.into_mut(),
    };
    let weight = |Entry { finding, .. }: &Entry| {
        (finding.severity, finding.reproduce.as_ref().map(|flags| std::cmp::Reverse(flags.len())))
    };
    if weight(&entry) > weight(known) {
        std::mem::swap(known, &mut entry);
    }
    known.finding.k8s |= entry.finding.k8s;
    known.finding.fails_on |= entry.finding.fails_on;
    known.sightings.append(&mut entry.sightings);
}

fn checked(job: &Job, outcome: Outcome, mask: &Mask) -> Checked {
    let masked = |flags: &[String]| flags.iter().map(|flag| mask.text(flag)).collect();
    let deployment_flags = job.deployment.map(|it| helm_flags(&it.layer.helm, &job.subject.path));
    Checked {
        name: job.subject.name.clone(),
        deployment: job.deployment.map(|deployment| deployment.name.clone()),
        manifests: match &job.subject.content {
            Content::Chart { .. } => None,
            Content::Manifests { files, .. } => Some(files.len()),
            Content::Built(_) | Content::Releases { .. } => Some(0),
        },
        deployed: releases::count(job.subject),
        targets: outcome.targets,
        named_targets: job.options.targets.clone(),
        given_flags: masked(&job.given_flags),
        deployment_flags: masked(&deployment_flags.unwrap_or_default()),
        values_files: job
            .options
            .install
            .values_files
            .iter()
            .map(|file| file.path.clone())
            .collect(),
        needs: outcome.needs,
        pod_security: outcome.pod_security,
        objects: outcome.objects,
        renders: outcome.renders,
        branches: outcome.branches,
        unrendered: outcome.unrendered,
        untried: outcome.untried,
        ..Checked::default()
    }
}
