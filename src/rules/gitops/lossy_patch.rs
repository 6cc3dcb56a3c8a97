//! Found while kustomizations are built.

use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "lossy-patch",
    family: Family::Gitops,
    severity: Severity::Warning,
    summary: "An item of a patch lacks its merge key, so the list's other items are dropped",
    page: include_str!("../../../rules/lossy-patch.md"),
    check: Check::Elsewhere,
};
