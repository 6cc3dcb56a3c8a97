use bstr::ByteSlice;
use source::Span;

use super::finding;
use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "missing-path",
    family: Family::Gitops,
    severity: Severity::Error,
    summary: "A source names a folder or a values file that the repository lacks",
    page: include_str!("../../../rules/missing-path.md"),
    check: Check::Fault,
};

/// What a path should lead to.
#[derive(Clone, Copy)]
pub enum Sought {
    Folder,
    Helmfile,
    ValuesOfApplication,
    ValuesOfRelease,
    ValuesOfEnvironment,
}

/// `is_presumed` says that the path comes from a chart which may be given further values.
pub fn report(sought: Sought, path: &str, span: Span, is_presumed: bool) -> Finding {
    let is_assembled = !span.text().contains_str(path);
    let message = match sought {
        Sought::Folder => format!("the repository has no folder `{path}`"),
        Sought::Helmfile => format!("there is no helmfile `{path}`"),
        _ => format!("there is no values file `{path}`"),
    };
    let mut found = finding(&RULE, span, message);
    if is_presumed && is_assembled {
        found.lower(Severity::Note, "whoever installs this chart may give it other values");
    }
    match sought {
        Sought::ValuesOfApplication => found.with_help(
            "a path starts at the chart's folder, and one after `/` or `$ref/` at the top",
        ),
        Sought::ValuesOfEnvironment => {
            found.lower(Severity::Warning, "the file may be one that each user writes");
            found
        }
        Sought::Folder | Sought::Helmfile | Sought::ValuesOfRelease => found,
    }
}
