//! Makes a team's rule a [`Rule`] like any other, which configuration and suppressions can name.

use parking_lot::RwLock;
use source::Span;

use super::Flaw;
use crate::diagnostic::Severity;
use crate::rules::{self, Check, Family, Rule};

static DEFINED: RwLock<Vec<&Rule>> = RwLock::new(Vec::new());

/// Those that were read so far.
pub fn defined() -> Vec<&'static Rule> {
    DEFINED.read().clone()
}

/// The one that was read last, as two folders may each have a rule of one name.
pub fn named(name: &str) -> Option<&'static Rule> {
    defined().into_iter().rfind(|rule| rule.name == name)
}

/// `written` is the name's place. A rule that is read again gets the same identity.
pub fn define(
    name: &str,
    written: Span,
    severity: Severity,
    summary: &str,
    details: &str,
) -> Result<&'static Rule, Flaw> {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "-_.".contains(it);
    let is_taken =
        |rule: &Rule| rule.name == name || format!("{:?}", rule.family).eq_ignore_ascii_case(name);
    if name.is_empty() || !name.chars().all(is_plain) {
        let message = "a rule needs a name of letters, digits, `-`, `_` and `.`".to_owned();
        return Err(Flaw { message, span: written });
    }
    if rules::all().any(is_taken) || ["all", "default"].contains(&name) {
        let message =
            format!("chartlint has a rule or a family named `{name}`: choose another name");
        return Err(Flaw { message, span: written });
    }
    let page = format!("# {name}\n\n{summary}\n\nIt is defined at {written}.\n\n{details}");
    let mut all = DEFINED.write();
    if let Some(known) = all.iter().find(|rule| rule.page == page && rule.severity == severity) {
        return Ok(known);
    }
    let [name, summary, page] = [name.to_owned(), summary.to_owned(), page].map(|it| &*it.leak());
    let rule =
        Rule { name, family: Family::Own, severity, summary, page, check: Check::InOtherPass };
    let rule = Box::leak(Box::new(rule));
    all.push(rule);
    Ok(rule)
}
