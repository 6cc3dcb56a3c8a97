use super::maintained;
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
