//! Rules about a chart's make-up: its metadata, schema and dependencies.

pub mod chart_metadata;
pub mod kube_version_range;
pub mod missing_dependency;
pub mod values_schema;

use super::Rule;

pub static RULES: &[&Rule] = &[
    &chart_metadata::RULE,
    &values_schema::RULE,
    &missing_dependency::RULE,
    &kube_version_range::RULE,
];
