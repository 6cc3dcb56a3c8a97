//! Found once all objects of a cluster are known.

use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "dependency-cycle",
    family: Family::Gitops,
    severity: Severity::Error,
    summary: "Flux objects wait for each other, so none is ever applied",
    page: include_str!("../../../rules/dependency-cycle.md"),
    check: Check::Elsewhere,
};
