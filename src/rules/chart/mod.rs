//! Rules about a chart's make-up: its metadata, files, schema and dependencies, and what Helm
//! reads in its objects.

pub mod chart_metadata;
mod definition;
mod empty_chart;
mod ignored_annotation;
mod invalid_link;
pub mod kube_version_range;
pub mod missing_dependency;
mod stale_lock;
mod stray_file;
mod undeclared_subchart;
mod unknown_condition;
pub mod unknown_hook;
pub mod values_schema;

use std::sync::Arc;

use helm::Chart;
use source::{SourceFile, Span};

use super::Rule;
use super::sites::lowered;
use crate::diagnostic::Finding;
use crate::reading::Reading;

pub static RULES: &[&Rule] = &[
    &chart_metadata::RULE,
    &invalid_link::RULE,
    &stray_file::RULE,
    &empty_chart::RULE,
    &values_schema::RULE,
    &missing_dependency::RULE,
    &undeclared_subchart::RULE,
    &unknown_condition::RULE,
    &stale_lock::RULE,
    &kube_version_range::RULE,
    &unknown_hook::RULE,
    &ignored_annotation::RULE,
];

/// The chart and those of its subcharts that the user keeps as folders.
pub fn maintained(root: &Chart) -> impl Iterator<Item = &Chart> {
    let is_at_hand = move |chart: &Chart| !chart.is_packed || std::ptr::eq(chart, root);
    root.all().into_iter().filter(move |chart| chart.is_own && is_at_hand(chart))
}

/// Lowers what only `helm lint` minds where it stands in a subchart, which that leaves alone.
fn if_linted(reading: &Reading, chart: &Chart, finding: Finding) -> Finding {
    let is_subchart = !std::ptr::eq(chart, reading.root.chart);
    lowered(finding, is_subchart.then_some("only `helm lint --with-subcharts` minds it"))
}

/// Stands for a file as a whole.
fn first_line(file: &Arc<SourceFile>) -> Span {
    Span::new(file, 0..file.bytes.len()).first_line()
}
