use source::Span;

use crate::diagnostic::{Finding, Severity};
use crate::reading::Reading;
use crate::rules::chart::maintained;
use crate::rules::sites::read_finding;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "release-time",
    family: Family::Templates,
    severity: Severity::Error,
    summary: "A template has `.Release.Time`, which went with Helm 2",
    page: include_str!("../../../rules/release-time.md"),
    check: Check::Chart(check),
};

const FIELD: &str = ".Release.Time";

/// The `helm lint` of Helm 3 searches the text, so a comment counts too.
fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    for template in maintained(reading.root.chart).flat_map(|chart| &chart.templates) {
        for at in memchr::memmem::find_iter(&template.file.bytes, FIELD) {
            let span = Span::new(&template.file, at..at + FIELD.len());
            let message =
                format!("`{FIELD}` is always empty since Helm 3, whose `helm lint` refuses it");
            findings.push(read_finding(&RULE, RULE.severity, span, message).with_help("use `now`"));
        }
    }
}
