use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "unmatched-value",
    family: Family::Values,
    severity: Severity::Warning,
    summary: "A given word is none of those that the templates compare it with",
    page: include_str!("../../../rules/unmatched-value.md"),
    check: Check::Elsewhere,
};
