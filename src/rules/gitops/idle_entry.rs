//! Found while kustomizations are built.

use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "idle-entry",
    family: Family::Gitops,
    severity: Severity::Warning,
    summary: "A patch, an image entry or a replacement matches nothing",
    page: include_str!("../../../rules/idle-entry.md"),
    check: Check::Elsewhere,
};
