use source::Span;
use source::suggest::nearest;

use super::finding;
use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "undefined-variable",
    family: Family::Gitops,
    severity: Severity::Warning,
    summary: "Flux substitutes a variable that nothing defines",
    page: include_str!("../../../rules/undefined-variable.md"),
    check: Check::Fault,
};

/// `post_build` is where the variables that are `defined` come from.
pub fn report<'d>(
    name: &str,
    span: Span,
    post_build: &Span,
    defined: impl Iterator<Item = &'d str>,
) -> Finding {
    let help = match nearest(name, defined) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("define it, or write `$${{{name}}}` to keep the text"),
    };
    finding(&RULE, span, format!("nothing defines `{name}`, so Flux puts an empty string here"))
        .with_label(post_build.clone(), "the variables come from here")
        .with_help(help)
}
