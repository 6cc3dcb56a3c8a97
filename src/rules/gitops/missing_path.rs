//! Found while sources are followed.

use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "missing-path",
    family: Family::Gitops,
    severity: Severity::Error,
    summary: "A source names a folder or a values file that the repository lacks",
    page: include_str!("../../../rules/missing-path.md"),
    check: Check::Elsewhere,
};
