use std::sync::Arc;

use bstr::ByteSlice;
use source::{SourceFile, Span};

use super::finding;
use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "unlisted-manifest",
    family: Family::Gitops,
    severity: Severity::Warning,
    summary: "A manifest lies beside a kustomization, and nothing lists it",
    page: include_str!("../../../rules/unlisted-manifest.md"),
    check: Check::Fault,
};

/// A sign that a file is left out on purpose.
pub enum Excuse {
    /// A comment in a kustomization names it.
    Comment,
    /// A script or a document names it, which is shown by this path.
    Mention(String),
    /// It holds only Secrets.
    Secret,
}

pub fn report(
    file: &Arc<SourceFile>,
    kustomization: &SourceFile,
    excuse: Option<Excuse>,
) -> Finding {
    let span = Span::new(file, file.bytes.find("kind:").unwrap_or(0)..file.bytes.len());
    let message = "no kustomization lists this file, so it is neither applied nor checked";
    let mut found = finding(&RULE, span, message)
        .with_help(format!("list it in {}, or remove it", kustomization.path));
    let reason = excuse.map(|excuse| match excuse {
        Excuse::Comment => "a comment in a kustomization names it".to_owned(),
        Excuse::Mention(path) => format!("`{path}` names it, so it may be used in another way"),
        Excuse::Secret => "a Secret is often a form to fill in, and to apply by hand".to_owned(),
    });
    reason.into_iter().for_each(|reason| found.lower(Severity::Note, reason));
    found
}
