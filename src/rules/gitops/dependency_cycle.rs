use source::Span;

use super::finding;
use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "dependency-cycle",
    family: Family::Gitops,
    severity: Severity::Error,
    summary: "Flux objects wait for each other, so none is ever applied",
    page: include_str!("../../../rules/dependency-cycle.md"),
    check: Check::Fault,
};

/// `way` starts and ends with the object that has `entry` in its `dependsOn`.
pub fn report(entry: Span, way: &[&str]) -> Finding {
    finding(&RULE, entry, format!("these wait for each other: `{}`", way.join("`, then `")))
}
