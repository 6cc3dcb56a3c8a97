use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "ineffective-value",
    family: Family::Values,
    severity: Severity::Warning,
    summary: "A given value lies behind a switch that is off",
    page: include_str!("../../../rules/ineffective-value.md"),
    check: Check::Elsewhere,
};
