use source::Span;

use super::finding;
use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "not-followed",
    family: Family::Gitops,
    severity: Severity::Note,
    summary: "A base, a source or a chart is not at hand, so what it holds is not checked",
    page: include_str!("../../../rules/not-followed.md"),
    check: Check::Fault,
};

/// Why a part of what is deployed is not checked.
#[derive(Debug, thiserror::Error)]
pub enum Gap {
    #[error("{0}")]
    OfBuild(kustomize::Omission),
    #[error("`{path}` is left out: it is in another repository")]
    OtherRepository { path: String },
    #[error("this source is not followed: its folder is not known to be here")]
    UnknownFolder,
    #[error("the source `{name}` is left out: its files are not known")]
    UnknownFiles { name: String },
    #[error("this source is left out: chartlint runs no plugin")]
    Plugin,
    #[error("these Applications are left out: they cannot be worked out offline")]
    Generator,
    #[error("this is left out: its template cannot be worked out offline")]
    Template,
    #[error("`{name}` is left out: with its variables, it is not read as YAML")]
    Substitution { name: String },
    #[error("this is past the limit of {most} {things}")]
    Limit { most: usize, things: &'static str },
    #[error("the chart {chart} is not at hand, so this release is not checked")]
    AbsentChart { chart: String },
    #[error("the chart {chart} is not at hand, so the upgrade from it is not checked")]
    AbsentOldChart { chart: String },
    #[error("this release is not checked: {cause}")]
    UnreadableChart { cause: String },
}

pub fn report(gap: Gap, span: Span) -> Finding {
    let note = finding(&RULE, span, gap.to_string());
    match gap {
        // The summary counts these apart.
        Gap::AbsentChart { .. } => note.with_help("`--missing-charts` prints how to get it"),
        _ => Finding { limits_check: true, ..note },
    }
}
