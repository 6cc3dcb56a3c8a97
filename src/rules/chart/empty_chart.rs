use crate::diagnostic::{Finding, Severity};
use crate::reading::Reading;
use crate::rules::sites::read_finding;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "empty-chart",
    family: Family::Chart,
    severity: Severity::Warning,
    summary: "A chart has no templates, subcharts or CRDs",
    page: include_str!("../../../rules/empty-chart.md"),
    check: Check::Chart(check),
};

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    let chart = reading.root.chart;
    let gathers = !chart.subcharts.is_empty() || !chart.metadata.dependencies().is_empty();
    if !chart.has_templates_folder && !gathers && chart.crds().next().is_none() {
        let message = "the chart has no `templates/`, so it installs nothing".to_owned();
        findings.push(
            read_finding(&RULE, RULE.severity, chart.metadata.span.clone(), message)
                .with_help("check the folder's name, and that it was committed"),
        );
    }
}
