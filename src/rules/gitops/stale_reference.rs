//! Found while kustomizations are built.

use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "stale-reference",
    family: Family::Gitops,
    severity: Severity::Warning,
    summary: "A field names a generated object without its hash",
    page: include_str!("../../../rules/stale-reference.md"),
    check: Check::Elsewhere,
};
