//! Code actions: each fix, and a suppression comment.

use lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, Diagnostic, NumberOrString,
    Range, WorkspaceEdit,
};
use source::{Span, real_path};

use super::board::{Posted, SOURCE};
use super::complete::is_template;
use super::documents::path_of;
use super::requests::Context;
use super::suppression;
use crate::fix::{Edit, Fix};

pub fn at(cx: &Context, params: &CodeActionParams) -> Option<Vec<CodeActionOrCommand>> {
    let CodeActionParams { text_document, range, context, .. } = params;
    let wants_them = |kinds: &Vec<CodeActionKind>| {
        kinds.iter().any(|it| CodeActionKind::QUICKFIX.as_str().starts_with(it.as_str()))
    };
    if !context.only.as_ref().is_none_or(wants_them) {
        return None;
    }
    let path = real_path(&path_of(&text_document.uri)?);
    let is_near = |it: Range| it.start.line <= range.end.line && range.start.line <= it.end.line;
    let near: Vec<&Posted> =
        cx.board.of_file(&path).filter(|it| is_near(it.diagnostic.range)).collect();
    let mut fixes: Vec<CodeAction> = Vec::new();
    for action in near.iter().filter_map(|posted| fix(cx, posted)) {
        if fixes.iter().all(|known| known.edit != action.edit) {
            fixes.push(action);
        }
    }
    let named = context.diagnostics.iter().filter(|it| it.source.as_deref() == Some(SOURCE));
    let mut diagnostics: Vec<&Diagnostic> =
        named.chain(near.iter().map(|it| &it.diagnostic)).collect();
    diagnostics.sort_by_key(|it| (it.range.start.line, rule_of(it)));
    diagnostics.dedup_by_key(|it| (it.range.start.line, rule_of(it)));
    let suppressions = diagnostics.into_iter().filter_map(|it| suppress(cx, params, it));
    Some(fixes.into_iter().chain(suppressions).map(Into::into).collect())
}

fn rule_of(diagnostic: &Diagnostic) -> Option<&str> {
    if let Some(NumberOrString::String(rule)) = &diagnostic.code { Some(rule) } else { None }
}

fn action(title: String, diagnostic: &Diagnostic, edit: WorkspaceEdit) -> CodeAction {
    let (kind, diagnostics) = (Some(CodeActionKind::QUICKFIX), Some(vec![diagnostic.clone()]));
    CodeAction { title, kind, diagnostics, edit: Some(edit), ..CodeAction::default() }
}

fn fix(cx: &Context, posted: &Posted) -> Option<CodeAction> {
    let Fix { title, is_safe, edits } = posted.fixable.as_ref()?.fix()?;
    // A fix may reach into a file that was edited after the finding was made.
    let is_current = |Edit { span, .. }: &Edit| {
        cx.documents
            .files
            .text(span.file.path.as_ref())
            .is_ok_and(|now| now.bytes == span.file.bytes)
    };
    let edit = cx
        .documents
        .edit(edits.iter().map(|it| (&it.span, &*it.text)))
        .filter(|_| edits.iter().all(is_current))?;
    let mut letters = title.chars();
    let title = letters.next()?.to_uppercase().chain(letters).collect();
    Some(CodeAction { is_preferred: Some(*is_safe), ..action(title, &posted.diagnostic, edit) })
}

fn suppress(
    cx: &Context,
    params: &CodeActionParams,
    diagnostic: &Diagnostic,
) -> Option<CodeAction> {
    let (rule, cursor) = (
        rule_of(diagnostic)?,
        cx.documents.cursor(&params.text_document.uri, diagnostic.range.start)?,
    );
    let (at, text) = suppression::comment(&cursor.file, cursor.offset, rule, is_template(&cursor))?;
    let edit = cx.documents.edit([(&Span::new(&cursor.file, at..at), &*text)])?;
    Some(action(format!("Suppress `{rule}` here"), diagnostic, edit))
}
