//! Found while variables are substituted.

use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "undefined-variable",
    family: Family::Gitops,
    severity: Severity::Warning,
    summary: "Flux substitutes a variable that nothing defines",
    page: include_str!("../../../rules/undefined-variable.md"),
    check: Check::Elsewhere,
};
