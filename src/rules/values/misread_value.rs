use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "misread-value",
    family: Family::Values,
    severity: Severity::Warning,
    summary: "A given value has a type that the templates take for something else",
    page: include_str!("../../../rules/misread-value.md"),
    check: Check::Elsewhere,
};
