use source::Span;

use super::finding;
use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "undefined-state-value",
    family: Family::Gitops,
    severity: Severity::Warning,
    summary: "A helmfile reads a value that one of its environments lacks",
    page: include_str!("../../../rules/undefined-state-value.md"),
    check: Check::Fault,
};

/// A value that a template reads, and that an environment lacks.
pub struct Undefined<'a> {
    pub environment: &'a str,
    pub path: &'a [String],
    pub span: Span,
    /// Another environment has it.
    pub is_elsewhere: bool,
    /// A key of this environment that is a slip of it.
    pub near: Option<Span>,
}

/// A flag may give the value, so it takes a sign that it was meant to be here.
pub fn report(fault: Undefined) -> Option<Finding> {
    let Undefined { environment, path, span, is_elsewhere, near } = fault;
    let severity = match (is_elsewhere, &near) {
        (false, None) => return None,
        (true, Some(_)) => Severity::Error,
        _ => Severity::Warning,
    };
    let message = format!("environment `{environment}` has no value `{}`", path.join("."));
    let found = Finding {
        severity,
        confidence: severity.into(),
        topic: environment.to_owned(),
        ..finding(&RULE, span, message)
    };
    let found = found.with_help("define it there, or read it with `get` and a default");
    Some(near.into_iter().fold(found, |found, near| found.with_label(near, "this key is close")))
}
