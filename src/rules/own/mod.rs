//! A team's own rules: Kubernetes' admission policies, and `[[rule]]` in chartlint.toml.
//!
//! Both may read other objects than the one that they judge, so they are one check on the release.

mod admission;
mod matching;
mod policy;
mod registry;
mod short;
mod stored;
mod test;

use std::sync::Arc;

pub use admission::Admission;
use expression::CompileError;
use kube::Release;
pub use policy::PolicyFile;
pub use registry::{defined, named};
use rustc_hash::FxHashSet;
pub use short::{Each, ShortRule};
use source::Span;
use stored::Store;

use super::{Check, Context, Family, Rule};
use crate::diagnostic::Severity;

pub static UNDECIDED: Rule = Rule {
    name: "undecided-rule",
    family: Family::Own,
    severity: Severity::Note,
    summary: "A policy or a rule in CEL needs something that is not known offline",
    page: include_str!("../../../rules/undecided-rule.md"),
    check: Check::Release(check),
};

pub const RULES: &[&Rule] = &[&UNDECIDED];

#[derive(Clone, Default)]
pub struct OwnRules {
    admission: Arc<Admission>,
    short: Vec<Arc<ShortRule>>,
}

impl OwnRules {
    /// Of two short rules with one name, the first wins.
    pub fn new(admission: Arc<Admission>, mut short: Vec<Arc<ShortRule>>) -> Self {
        let mut names = FxHashSet::default();
        short.retain(|it| names.insert(it.rule.name));
        Self { admission, short }
    }
}

/// Why a rule cannot be used.
#[derive(Debug)]
pub struct Flaw {
    pub message: String,
    pub span: Span,
}

fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    let OwnRules { admission, short } = &cx.settings.own;
    if admission.is_empty() && short.is_empty() {
        return;
    }
    let store = Store::new(release, cx);
    admission.check(&store, cx);
    short.iter().for_each(|rule| rule.check(&store, cx));
}

impl Flaw {
    /// `written` is where the expression's `text` stands, with any quotes and indentation.
    fn in_expression(written: &Span, text: &str, error: &CompileError) -> Self {
        let range = written.range.clone();
        let at = error.offset.min(text.len().saturating_sub(1));
        let part = yaml::align(&written.file.bytes[range.clone()], text.as_bytes(), at..text.len());
        let span = Span::new(&written.file, range.start + part.start..range.start + part.end);
        Self { message: error.to_string(), span: span.first_line() }
    }
}
