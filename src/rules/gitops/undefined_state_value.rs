//! Found while a helmfile is rendered.

use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "undefined-state-value",
    family: Family::Gitops,
    severity: Severity::Warning,
    summary: "A helmfile reads a value that one of its environments lacks",
    page: include_str!("../../../rules/undefined-state-value.md"),
    check: Check::Elsewhere,
};
