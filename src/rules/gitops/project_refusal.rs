use source::Span;

use super::finding;
use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "project-refusal",
    family: Family::Gitops,
    severity: Severity::Error,
    summary: "An Application's project does not permit its source or destination",
    page: include_str!("../../../rules/project-refusal.md"),
    check: Check::Fault,
};

pub struct Refusal<'a> {
    pub project: &'a str,
    /// An address, a namespace or a kind.
    pub refused: &'a str,
    pub span: Span,
    /// The list of the project that decides it, or the project's name if it lacks that list.
    pub list: Span,
    pub cause: Cause,
}

#[derive(Clone, Copy)]
pub enum Cause {
    NotListed,
    Denied,
    /// The project has no `clusterResourceWhitelist`.
    NoList,
}

pub fn report(Refusal { project, refused, span, list, cause }: Refusal) -> Finding {
    let mut found =
        finding(&RULE, span, format!("project `{project}` does not permit `{refused}`"));
    let label = match cause {
        Cause::NotListed => "it permits these",
        Cause::Denied => "it denies these",
        Cause::NoList => {
            found.lower(Severity::Warning, "a global project may permit it");
            "it has no `clusterResourceWhitelist`"
        }
    };
    found.with_label(list.first_line(), label)
}
