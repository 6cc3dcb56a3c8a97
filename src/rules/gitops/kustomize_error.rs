//! Found while kustomizations are built.

use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "kustomize-error",
    family: Family::Gitops,
    severity: Severity::Error,
    summary: "kustomize refuses to build it",
    page: include_str!("../../../rules/kustomize-error.md"),
    check: Check::Elsewhere,
};
