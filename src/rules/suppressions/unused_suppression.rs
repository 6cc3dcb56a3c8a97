use source::Span;

use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "unused-suppression",
    family: Family::Suppressions,
    severity: Severity::Warning,
    summary: "A suppression suppresses nothing",
    page: include_str!("../../../rules/unused-suppression.md"),
    check: Check::Fault,
};

pub fn report(span: Span, rule: &str) -> Finding {
    let message = format!("this suppression of `{rule}` suppresses nothing");
    Finding { topic: rule.into(), ..Finding::new(RULE.id(), RULE.severity, span, message) }
        .with_help("remove it, or make it cover the place that the finding points at")
}
