//! Lints charts with the values and names that releases give them.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use bstr::ByteSlice;
use helm::SetKind;
use rayon::prelude::*;
use source::suggest::nearest;
use source::{Span, UNKNOWN, normalize, real_path};

use super::destinations::{self, Checked};
use super::{Options, Outcome, chart, redeploy, rendering, versions};
use crate::consumer::is_of_idle_value;
use crate::diagnostic::{Finding, Severity};
use crate::gitops::{Applied, ChartSource, Destination, Release};
use crate::rules::api::missing_field;
use crate::rules::chart::{chart_metadata, values_schema};
use crate::rules::gitops::idle_entry;
use crate::rules::gitops::not_followed::{self, Gap};
use crate::rules::templates::template_syntax;
use crate::rules::values::ineffective_value;
use crate::rules::{Family, RuleId};
use crate::triage::{self, Kept};

/// What linting releases shows about the findings of other inputs.
#[derive(Clone, Default)]
pub struct Bearing {
    /// The charts that releases deploy, with their own subcharts.
    pub charts: BTreeSet<PathBuf>,
    /// The faults that the repository's own charts have with the values of a release.
    pub shown: BTreeSet<(RuleId, Span)>,
    /// What an object lacks in its own input, and its cluster gets from another.
    pub answered: Vec<(Arc<Applied>, Finding)>,
}

#[derive(Default)]
struct Linted {
    findings: Vec<Finding>,
    shown: Vec<(RuleId, Span)>,
    charts: Vec<PathBuf>,
}

/// The `neighbours` are not reported on, but may share values and a cluster with the others.
pub fn lint(
    releases: &[Release],
    neighbours: &[Release],
    destinations: &[Arc<Destination>],
    options: &Options,
    on_render: &(dyn Fn() + Sync),
) -> Outcome {
    let targets = super::targets_of(options);
    let all: Vec<&Release> = releases.iter().chain(neighbours).collect();
    let (results, checked): (Vec<Linted>, Vec<Checked>) = rayon::join(
        || releases.par_iter().map(|release| lint_one(release, options, on_render)).collect(),
        || destinations.par_iter().map(|it| destinations::check(it, &all, options)).collect(),
    );
    let mut findings = Vec::new();
    for (release, own) in releases.iter().zip(&results) {
        let around = destinations.iter().zip(&checked);
        let around = around.filter(|(it, _)| release.addresses.contains(&it.address));
        let around: Vec<&Checked> = around.map(|(_, checked)| checked).collect();
        let holding = own.findings.iter().filter(|it| holds_for_all(it, &all, &results));
        findings.extend(holding.filter_map(|it| destinations::weigh(it.clone(), release, &around)));
    }
    let mut bearing = Bearing::default();
    for own in results {
        bearing.shown.extend(own.shown);
        bearing.charts.extend(own.charts);
    }
    for own in checked {
        findings.extend(own.findings);
        bearing.answered.extend(own.answered);
    }
    let kept = findings.into_iter().map(|it| if it.k8s.is_empty() { it.on(targets) } else { it });
    let findings = triage::group(kept.map(Kept::from).collect(), Vec::new());
    Outcome { findings, targets, bearing, ..Outcome::default() }
}

/// A value or a patch that releases share is idle only if it is so in all of them. `results` are
/// those of the first releases.
fn holds_for_all(finding: &Finding, releases: &[&Release], results: &[Linted]) -> bool {
    let is_of_patch = finding.rule == idle_entry::RULE.id();
    if !is_of_patch && !is_of_idle_value(finding) {
        return true;
    }
    let file = normalize(finding.span.file.path.as_ref());
    let gives = |it: &Release| {
        it.gives(&finding.span)
            || (it.is_parent && it.chart.path().is_some_and(|it| it.join("values.yaml") == file))
    };
    // What a parent chart or a helmfile hands on may be there for others, so it takes a slip.
    let is_slip = is_slip(finding);
    let hands_on = |it: &&Release| it.has_in_state(&finding.span) || (it.is_presumed && gives(it));
    if !is_slip && (finding.span.text().starts_with(b"{{") || releases.iter().any(hands_on)) {
        return false;
    }
    let shares = |it: &Release| match is_of_patch {
        true => it.patches_with(&finding.span),
        false => gives(it) && !(it.is_parent && is_slip),
    };
    let agrees = |own: &Linted| {
        own.findings
            .iter()
            .any(|it| (is_of_patch || is_of_idle_value(it)) && it.span == finding.span)
    };
    releases.iter().enumerate().all(|(at, it)| results.get(at).is_some_and(agrees) || !shares(it))
}

/// Whether the key that a finding stands on is all but one that it points to.
fn is_slip(finding: &Finding) -> bool {
    let others = finding.labels.iter().filter_map(|label| label.span.text().to_str().ok());
    let others = others.filter_map(|path| path.rsplit('.').next());
    let own = finding.span.text().to_str_lossy();
    nearest(&own, others.filter(|it| *it != own)).is_some()
}

/// Whether a finding of the release's chart also shows when its flags come on top of the release's
/// values. `None` if they set more than values.
pub fn shows_in(release: &Release, finding: &Finding, options: &Options) -> Option<bool> {
    let mut release = release.clone();
    let flags = finding.reproduce.as_ref()?.chunks(2);
    // The release has a name and a namespace of its own.
    for flag in flags.filter(|it| !matches!(&*it[0], "--name-template" | "--namespace")) {
        let kinds = [SetKind::Json, SetKind::Typed, SetKind::String, SetKind::Literal];
        let kind = kinds.into_iter().find(|kind| kind.flag() == flag[0])?;
        release.sets.push((kind, flag.get(1)?.clone()));
    }
    let options = Options { upgrade: Default::default(), ..options.clone() };
    let seen = lint_chart(&release, &options, &|| ()).ok()?.findings;
    Some(seen.iter().any(|it| it.rule == finding.rule && it.spans().any(|it| *it == finding.span)))
}

/// Whether it is a fault of the chart under any values.
pub fn needs_no_values(finding: &Finding) -> bool {
    [&template_syntax::RULE, &chart_metadata::RULE].iter().any(|rule| finding.rule == rule.id())
}

/// Whether a value is wrong whatever the others are. They could only open a switch.
fn stands_alone(finding: &Finding) -> bool {
    finding.rule.family == Family::Values && finding.rule != ineffective_value::RULE.id()
}

fn lint_one(release: &Release, options: &Options, on_render: &(dyn Fn() + Sync)) -> Linted {
    let Outcome { mut findings, files, .. } = match lint_chart(release, options, on_render) {
        Ok(outcome) => outcome,
        Err(gap) => {
            let findings = vec![not_followed::report(gap, release.entry.clone())];
            return Linted { findings, ..Linted::default() };
        }
    };
    let shown = findings.iter().filter(|it| it.severity > Severity::Note);
    let shown = shown.flat_map(|it| it.spans().map(|span| (it.rule, span.clone()))).collect();
    findings.retain(|finding| is_to_be_mended(finding, release));
    let mut findings = findings.into_iter().map(|it| relocate(it, release)).collect();
    if !release.post_renderers.is_empty() {
        rendering::post_render(release, options, &mut findings);
    }
    findings.extend(redeploy::of_release(release, options, on_render));
    let definitions = files.iter().filter(|_| !release.is_presumed);
    let folders = definitions.filter_map(|file| file.path.strip_suffix("Chart.yaml"));
    Linted { findings, shown, charts: folders.map(|it| real_path(it.as_ref())).collect() }
}

/// All that the chart shows with the release's values.
pub(super) fn lint_chart(
    release: &Release,
    options: &Options,
    on_render: &(dyn Fn() + Sync),
) -> Result<Outcome, Gap> {
    let path = match &release.chart {
        ChartSource::Own(path) | ChartSource::Fetched(path) => path,
        ChartSource::Absent(wanted) => return Err(Gap::AbsentChart { chart: wanted.to_string() }),
    };
    let install = release.install(options.install.clone());
    let mut options = Options { install, budget: None, ..options.clone() };
    if matches!(release.chart, ChartSource::Fetched(_)) {
        options.for_third_party();
    }
    let outcome = chart::lint(path, path, &options, on_render);
    let mut outcome = outcome.map_err(|it| Gap::UnreadableChart { cause: it.message })?;
    versions::presume_newest(&mut outcome, &options);
    Ok(outcome)
}

/// Whether a finding is certain, and is the user's to mend for this release.
fn is_to_be_mended(finding: &Finding, release: &Release) -> bool {
    let is_in_values = release.locate(&finding.span).is_some();
    // No other value makes one right that the server or the schema does not take.
    let is_refused = match finding.rule == values_schema::RULE.id() {
        true => {
            ["additionalProperties", "type", "enum"].iter().any(|it| finding.topic.ends_with(it))
        }
        false => finding.rule.family == Family::Api && finding.rule != missing_field::RULE.id(),
    };
    let is_wrong_as_written =
        is_in_values && is_refused && !finding.span.text().contains_str(UNKNOWN);
    let is_certain = is_wrong_as_written
        || !release.is_uncertain
        || needs_no_values(finding)
        || stands_alone(finding);
    let is_own = matches!(release.chart, ChartSource::Own(_));
    // What reading finds in a chart of one's own is reported with that chart.
    let is_of_release = is_in_values
        || finding.severity == Severity::Error
        || finding.limits_check
        || (is_own
            && !matches!(finding.rule.family, Family::Chart | Family::Templates | Family::Values));
    is_certain && is_of_release && !finding.message.contains(UNKNOWN)
}

/// Moves a finding to the text that the user can edit.
pub(super) fn relocate(mut finding: Finding, release: &Release) -> Finding {
    let is_in_values = release.locate(&finding.span).is_some();
    finding
        .spans_mut()
        .for_each(|span| *span = release.locate(span).unwrap_or_else(|| span.clone()));
    finding.reproduce = None;
    if is_in_values || finding.span == release.entry {
        return finding;
    } else if release.owns(&finding.span) {
        return finding.with_label(release.entry.clone(), "it shows in this release");
    }
    finding.move_to(release.entry.clone(), "it shows here");
    finding
}
