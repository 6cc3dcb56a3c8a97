//! Judges the findings of other inputs by what the releases have shown.

use std::sync::Arc;

use rayon::prelude::*;
use source::real_path;

use super::jobs::Job;
use super::releases::releases_of;
use crate::diagnostic::{Finding, Severity};
use crate::discover::Content;
use crate::failure::Failure;
use crate::gitops::Release;
use crate::lint::{Bearing, Options, Outcome, needs_no_values, shows_in};
use crate::rules::Rule;
use crate::rules::api::{missing_field, unknown_field};
use crate::rules::chart::values_schema;
use crate::rules::templates::render_error;
use crate::rules::values::{undefined_value, unused_value};

/// With how many of a chart's releases an explored finding is tried.
const MOST_TRIED: usize = 3;

pub fn by_releases(jobs: &[Job], results: &mut [Result<Outcome, Failure>]) {
    let at = jobs.iter().position(|job| matches!(job.subject.content, Content::Releases { .. }));
    let Some((at, Ok(outcome))) = at.map(|at| (at, &mut results[at])) else { return };
    let bearing = std::mem::take(&mut outcome.bearing);
    jobs.par_iter().zip(results).for_each(|(job, result)| {
        let Ok(Outcome { findings, .. }) = result else { return };
        findings.retain(|finding| !is_answered(finding, job, &bearing));
        let has_values = job.deployment.is_some() || !job.given_flags.is_empty();
        let chart = job.subject.chart().filter(|_| !has_values).map(real_path);
        if let Some(chart) = chart.filter(|it| bearing.charts.contains(it)) {
            let all = releases_of(jobs[at].subject).iter();
            let own = all.filter(|it| it.chart.path() == Some(&chart) && !it.is_presumed);
            let releases: Vec<&Release> = own.take(MOST_TRIED).collect();
            let excuse = |it: &mut Finding| excuse(it, &releases, &bearing, &jobs[at].options);
            findings.par_iter_mut().for_each(excuse);
        }
    });
}

/// Whether the cluster gets what an object lacks from another build or from a release.
fn is_answered(finding: &Finding, job: &Job, bearing: &Bearing) -> bool {
    let answered = bearing.answered.iter();
    let mut alike = answered.filter(|(_, it)| (it.rule, &it.span) == (finding.rule, &finding.span));
    alike.any(|(object, _)| match &job.subject.content {
        Content::Built(cluster) => cluster.objects.iter().any(|it| Arc::ptr_eq(it, object)),
        content => matches!(content, Content::Manifests { .. }),
    })
}

/// A chart that releases deploy is judged with their values, so its defaults need not work alone.
fn excuse(finding: &mut Finding, releases: &[&Release], bearing: &Bearing, options: &Options) {
    let is_of = |rules: &[&'static Rule]| rules.iter().any(|rule| rule.id() == finding.rule);
    if finding.severity == Severity::Note || needs_no_values(finding) {
        return;
    }
    let is_of_defaults =
        finding.reproduce.as_ref().is_some_and(Vec::is_empty) || is_of(&[&undefined_value::RULE]);
    let is_shown = bearing.shown.contains(&(finding.rule, finding.span.clone()));
    // A release whose values are all known reports such an error itself.
    let wants_values = finding.severity == Severity::Error
        && is_of(&[&render_error::RULE, &missing_field::RULE, &values_schema::RULE]);
    let is_spared = |release: &&Release| shows_in(release, finding, options) == Some(false);
    let level = match (is_of_defaults, is_shown) {
        // Where a release gives that value, it is reported there.
        _ if is_of(&[&unused_value::RULE]) => Severity::Note,
        (false, false) if !releases.is_empty() && releases.iter().all(is_spared) => Severity::Note,
        (false, _) => return,
        (true, true) if is_of(&[&unknown_field::RULE]) => return,
        (true, true) if !wants_values => Severity::Warning,
        (true, _) => Severity::Note,
    };
    finding.lower(level, "the releases of this chart give it other values");
}
