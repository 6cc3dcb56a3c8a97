//! Found once all kustomizations are built.

use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "unlisted-manifest",
    family: Family::Gitops,
    severity: Severity::Warning,
    summary: "A manifest lies beside a kustomization, and nothing lists it",
    page: include_str!("../../../rules/unlisted-manifest.md"),
    check: Check::Elsewhere,
};
