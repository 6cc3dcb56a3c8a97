use kustomize::{Problem, ProblemKind};

use super::finding;
use crate::diagnostic::{Finding, Severity};
use crate::rules::templates::invalid_yaml;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "kustomize-error",
    family: Family::Gitops,
    severity: Severity::Error,
    summary: "kustomize refuses to build it",
    page: include_str!("../../../rules/kustomize-error.md"),
    check: Check::Fault,
};

/// A file that is no YAML has that rule, whoever reads it.
pub fn report(Problem { kind, span, message, help, labels }: Problem) -> Finding {
    let rule = if kind == ProblemKind::Yaml { &invalid_yaml::RULE } else { &RULE };
    Finding { help, labels, ..finding(rule, span, message) }
}
