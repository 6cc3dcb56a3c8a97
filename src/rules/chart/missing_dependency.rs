//! `helm::load` finds and words it, since `render` fails with the same message.

use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "missing-dependency",
    family: Family::Chart,
    severity: Severity::Warning,
    summary: "A declared dependency is not at hand, so the chart is only partly checked",
    page: include_str!("../../../rules/missing-dependency.md"),
    check: Check::Fault,
};
