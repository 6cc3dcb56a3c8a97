use kustomize::Remark;

use super::finding;
use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "idle-entry",
    family: Family::Gitops,
    severity: Severity::Warning,
    summary: "A patch, an image entry or a replacement matches nothing",
    page: include_str!("../../../rules/idle-entry.md"),
    check: Check::Elsewhere,
};

/// `nearest` is the name that the entry may be a slip of.
pub fn report(remark: &Remark, nearest: Option<&str>) -> Finding {
    finding(&RULE, remark.span.clone(), remark.to_string()).with_help(match nearest {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => "kustomize skips it without a word: mend or remove it".to_owned(),
    })
}
