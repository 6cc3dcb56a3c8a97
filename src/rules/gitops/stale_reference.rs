use source::Span;

use super::finding;
use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "stale-reference",
    family: Family::Gitops,
    severity: Severity::Warning,
    summary: "A field names a generated object without its hash",
    page: include_str!("../../../rules/stale-reference.md"),
    check: Check::Elsewhere,
};

/// The hash changes with the data, so the message leaves it out.
pub fn report(field: Span, name: &str, generator: &Span) -> Finding {
    finding(&RULE, field, format!("`{name}` gets a hash, and this field does not follow it"))
        .with_label(generator.first_line(), "it is generated here")
        .with_help(
            "give both one namespace, name the field in `configurations`, or set \
             `disableNameSuffixHash`",
        )
}
