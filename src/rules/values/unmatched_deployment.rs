use source::Span;

use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "unmatched-deployment",
    family: Family::Values,
    severity: Severity::Warning,
    summary: "A deployment of chartlint.toml matches no chart, or its values file is missing",
    page: include_str!("../../../rules/unmatched-deployment.md"),
    check: Check::Fault,
};

/// `fault` says what a path of the deployment leads to.
pub fn report(span: Span, deployment: &str, fault: &str) -> Finding {
    let message = format!("deployment `{deployment}` is not checked: {fault}");
    Finding::new(RULE.id(), RULE.severity, span, message).with_help("mend the path, or remove it")
}
