//! Found once all objects of a cluster are known.

use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "unresolved-ref",
    family: Family::Gitops,
    severity: Severity::Warning,
    summary: "A Flux or Argo CD object names a source, a dependency or values that are not there",
    page: include_str!("../../../rules/unresolved-ref.md"),
    check: Check::Elsewhere,
};
