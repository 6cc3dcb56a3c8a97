use helm::{TemplateFile, blame};

use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "template-syntax",
    family: Family::Templates,
    severity: Severity::Error,
    summary: "A template does not parse",
    page: include_str!("../../../rules/template-syntax.md"),
    check: Check::Template(check),
};

fn check(template: &TemplateFile) -> Option<Finding> {
    blame::syntax_error(template).map(Finding::from)
}
