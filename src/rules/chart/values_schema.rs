//! Helm checks the merged values before each render.

use helm::{Render, blame};
use value::Setting;

use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Refusal, Rule};

pub static RULE: Rule = Rule {
    name: "values-schema",
    family: Family::Chart,
    severity: Severity::Error,
    summary: "The values break the chart's values.schema.json",
    page: include_str!("../../../rules/values-schema.md"),
    check: Check::Fault,
};

/// What is wrong with the schemas themselves.
pub fn check_schemas(render: &Render) -> impl Iterator<Item = Finding> {
    let instances = render.helm.root.all().into_iter();
    instances.filter_map(|it| it.chart.schema.as_ref()?.problem()).map(Finding::from)
}

/// Each with the setting that breaks the schema, if one does.
pub fn check_values<'a>(
    render: &Render<'a>,
) -> impl Iterator<Item = (Finding, Refusal, Option<&'a Setting<'a>>)> {
    render.violations.iter().map(|whole @ (_, _, values, violation)| {
        let refusal = match blame::asks_for_value(*values, violation) {
            true => Refusal::AsksForValues,
            false => Refusal::OfValues,
        };
        let violator = blame::violator(*values, violation).and_then(blame::setting_of);
        (blame::violation(whole).into(), refusal, violator)
    })
}
