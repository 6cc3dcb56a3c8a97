//! The rules about what users tell chartlint. They are reported once all inputs are known.

use super::{Check, Family, Rule};
use crate::diagnostic::Severity;

pub const RULES: &[&Rule] = &[&INVALID, &UNUSED, &UNMATCHED_DEPLOYMENT];

pub static INVALID: Rule = Rule {
    name: "invalid-suppression",
    family: Family::Suppressions,
    severity: Severity::Warning,
    summary: "A suppression names no known rule, or gives no reason",
    page: include_str!("../../rules/invalid-suppression.md"),
    check: Check::Elsewhere,
};

pub static UNUSED: Rule = Rule {
    name: "unused-suppression",
    family: Family::Suppressions,
    severity: Severity::Warning,
    summary: "A suppression suppresses nothing",
    page: include_str!("../../rules/unused-suppression.md"),
    check: Check::Elsewhere,
};

pub static UNMATCHED_DEPLOYMENT: Rule = Rule {
    name: "unmatched-deployment",
    family: Family::Values,
    severity: Severity::Warning,
    summary: "A deployment of chartlint.toml matches no chart, or its values file is missing",
    page: include_str!("../../rules/unmatched-deployment.md"),
    check: Check::Elsewhere,
};
