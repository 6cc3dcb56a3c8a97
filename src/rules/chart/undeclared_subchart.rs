use helm::{Chart, Dependency};

use super::{maintained, stale_lock};
use crate::diagnostic::{Finding, Severity};
use crate::reading::Reading;
use crate::rules::sites::{read_finding, with_other_places};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "undeclared-subchart",
    family: Family::Chart,
    severity: Severity::Error,
    summary: "`charts/` holds a chart that `dependencies` does not name",
    page: include_str!("../../../rules/undeclared-subchart.md"),
    check: Check::Chart(check),
};

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    for chart in maintained(reading.root.chart) {
        findings.extend(other_versions(chart));
        let is_declared =
            |name: &str| chart.metadata.dependencies().iter().any(|it| it.name == name);
        let subcharts = chart.subcharts.iter().map(|subchart| &subchart.metadata);
        let mut undeclared = subcharts.filter(|it| !is_declared(&it.name));
        let Some(first) = undeclared.next() else { continue };
        let (name, version) = (&first.name, &first.version);
        let message = format!("`charts/` holds `{name}`, which `dependencies` does not name");
        let finding = read_finding(&RULE, RULE.severity, chart.metadata.span.clone(), message)
            .with_label(first.span.clone(), "Helm installs it all the same")
            .with_help(format!("add `{{name: {name}, version: {version}}}` there, or delete it"));
        let finding = with_other_places(finding, undeclared.map(|it| it.span.clone()));
        findings.push(Finding { topic: name.clone(), ..finding });
    }
}

/// Helm takes a subchart of another version for an undeclared one, and so gives it no alias.
fn other_versions(chart: &Chart) -> impl Iterator<Item = Finding> {
    let is_explained =
        || chart.lock.as_ref().is_some_and(|it| !stale_lock::fits(&chart.metadata, it));
    let aliased = chart.outdated().filter(move |(it, _)| !it.alias.is_empty() && !is_explained());
    aliased.map(|(Dependency { name, alias, version_span, .. }, held)| {
        let message = format!(
            "`charts/` holds `{name}` {}, so Helm installs that without the values of `{alias}`",
            held.metadata.version
        );
        read_finding(&RULE, Severity::Warning, version_span.clone(), message)
            .with_help("run `helm dependency update`, or ask for the version that is there")
    })
}
