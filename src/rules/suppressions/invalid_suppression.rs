use std::fmt::Display;

use source::Span;

use crate::diagnostic::{Finding, IGNORE_ANNOTATION, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "invalid-suppression",
    family: Family::Suppressions,
    severity: Severity::Warning,
    summary: "A suppression names no known rule, or gives no reason",
    page: include_str!("../../../rules/invalid-suppression.md"),
    check: Check::Fault,
};

pub fn report(span: Span, fault: impl Display) -> Finding {
    let message = format!("this suppression has no effect, as {fault}");
    Finding::new(RULE.id(), RULE.severity, span, message)
        .with_help(format!("write `{IGNORE_ANNOTATION}: RULE -- REASON`"))
}
