//! Found while Applications are followed.

use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "project-refusal",
    family: Family::Gitops,
    severity: Severity::Error,
    summary: "An Application's project does not permit its source or destination",
    page: include_str!("../../../rules/project-refusal.md"),
    check: Check::Elsewhere,
};
