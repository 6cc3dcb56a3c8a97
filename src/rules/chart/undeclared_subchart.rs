use super::maintained;
use crate::diagnostic::{Finding, Severity};
use crate::reading::Reading;
use crate::rules::sites::read_finding;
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
        for subchart in chart.subcharts.iter().map(|subchart| &subchart.metadata) {
            let (name, version) = (&subchart.name, &subchart.version);
            if chart.metadata.dependencies().iter().all(|dependency| dependency.name != *name) {
                let message =
                    format!("`charts/` holds `{name}`, which `dependencies` does not name");
                let help =
                    format!("add `{{name: {name}, version: {version}}}` there, or delete it");
                let finding =
                    read_finding(&RULE, RULE.severity, chart.metadata.span.clone(), message)
                        .with_label(subchart.span.clone(), "Helm installs it all the same")
                        .with_help(help);
                findings.push(Finding { topic: name.clone(), ..finding });
            }
        }
    }
}
