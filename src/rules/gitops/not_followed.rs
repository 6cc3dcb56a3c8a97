//! Found while sources are followed.

use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "not-followed",
    family: Family::Gitops,
    severity: Severity::Note,
    summary: "A base, a source or a chart is not at hand, so what it holds is not checked",
    page: include_str!("../../../rules/not-followed.md"),
    check: Check::Elsewhere,
};
