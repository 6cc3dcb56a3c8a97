//! Lints charts with the values and names that releases give them.

use std::path::Path;

use bstr::ByteSlice;
use rayon::prelude::*;
use source::{Span, UNKNOWN, normalize};

use super::{Options, Outcome, chart};
use crate::diagnostic::{Finding, Label, Severity};
use crate::gitops::{ChartSource, Release};
use crate::rules::Family;
use crate::rules::api::missing_field;
use crate::rules::chart::chart_metadata;
use crate::rules::gitops::not_followed;
use crate::rules::templates::template_syntax;
use crate::triage::{self, Kept};

/// The `neighbours` are not reported on, but may read the values that they share with the others.
pub fn lint(
    releases: &[Release],
    neighbours: &[Release],
    options: &Options,
    on_render: &(dyn Fn() + Sync),
) -> Outcome {
    let targets = super::targets_of(options);
    let results: Vec<Vec<Finding>> =
        releases.par_iter().map(|release| lint_one(release, options, on_render)).collect();
    let is_unread_by_all = |finding: &Finding| {
        // Whether a parent reads a value or hands it on is not known, so it takes a likely slip.
        let counts = |release: &Release| !release.is_parent || finding.help.is_none();
        let gives = |it: &Release| counts(it) && it.values.iter().any(|it| it.holds(&finding.span));
        let agrees = |own: &[Finding]| {
            own.iter().any(|it| it.rule == finding.rule && it.span == finding.span)
        };
        !neighbours.iter().any(gives)
            && releases.iter().zip(&results).all(|(release, own)| agrees(own) || !gives(release))
    };
    let kept =
        results.iter().flatten().filter(|it| !is_of_unread_value(it) || is_unread_by_all(it));
    let kept = kept.cloned().map(|it| if it.k8s.is_empty() { it.on(targets) } else { it });
    let kept = kept.map(Kept::from).collect();
    Outcome { findings: triage::group(kept, Vec::new()), targets, ..Outcome::default() }
}

/// Whether it is a fault of the chart under any values.
pub fn needs_no_values(finding: &Finding) -> bool {
    [&template_syntax::RULE, &chart_metadata::RULE].iter().any(|rule| finding.rule == rule.id())
}

fn is_of_unread_value(finding: &Finding) -> bool {
    finding.rule.name == "unknown-value"
}

fn lint_one(release: &Release, options: &Options, on_render: &(dyn Fn() + Sync)) -> Vec<Finding> {
    let unchecked = |message: String| {
        Finding::new(not_followed::RULE.id(), Severity::Note, release.entry.clone(), message)
    };
    let path = match &release.chart {
        ChartSource::Own(path) | ChartSource::Fetched(path) => path,
        ChartSource::Absent(wanted) => {
            let finding = unchecked(format!(
                "the chart {wanted} is not at hand, so this release is not checked"
            ));
            return vec![finding.with_help("`--missing-charts` prints how to get it")];
        }
    };
    let install = release.install(options.install.clone());
    let options = Options { install, budget: None, ..options.clone() };
    match chart::lint(path, path, &options, on_render) {
        Ok(outcome) => {
            outcome.findings.into_iter().filter_map(|it| place(it, release, path)).collect()
        }
        Err(cause) => {
            vec![Finding {
                limits_check: true,
                ..unchecked(format!("this release is not checked: {cause}"))
            }]
        }
    }
}

/// Moves a finding to the text that the user can edit, or drops it if it is not theirs to mend.
fn place(mut finding: Finding, release: &Release, chart: &Path) -> Option<Finding> {
    let written = |span: &Span| release.values.iter().find_map(|values| values.locate(span));
    let is_in_values = written(&finding.span).is_some();
    // No other value makes a field right that the server does not take.
    let is_wrong_as_written = is_in_values
        && finding.rule.family == Family::Api
        && finding.rule != missing_field::RULE.id()
        && !finding.span.text().contains_str(UNKNOWN);
    let is_certain = is_wrong_as_written
        || !release.is_uncertain
        || needs_no_values(&finding)
        || is_of_unread_value(&finding);
    let is_own = matches!(release.chart, ChartSource::Own(_));
    // What reading finds in a chart of one's own is reported with that chart.
    let is_of_release = is_in_values
        || finding.severity == Severity::Error
        || finding.limits_check
        || (is_own
            && !matches!(finding.rule.family, Family::Chart | Family::Templates | Family::Values));
    if finding.message.contains(UNKNOWN) || !is_certain || !is_of_release {
        return None;
    }
    let spans = finding.labels.iter_mut().map(|label| &mut label.span).chain([&mut finding.span]);
    spans.for_each(|span| *span = written(span).unwrap_or_else(|| span.clone()));
    finding.reproduce = None;
    if is_in_values {
        return Some(finding);
    } else if is_own && normalize(finding.span.file.path.as_ref()).starts_with(chart) {
        return Some(finding.with_label(release.entry.clone(), "it shows in this release"));
    }
    let span = std::mem::replace(&mut finding.span, release.entry.clone());
    finding.topic = format!("{} {}", finding.topic, finding.message);
    finding.labels.insert(0, Label { span, message: "it shows here".into() });
    Some(finding)
}
