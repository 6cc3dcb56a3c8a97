//! Code actions: each fix, and a suppression comment.

use lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, Diagnostic, NumberOrString,
    WorkspaceEdit,
};
use source::{Span, real_path};

use super::board::SOURCE;
use super::complete::is_template;
use super::documents::path_of;
use super::requests::Context;
use super::suppression;

pub fn at(cx: &Context, params: &CodeActionParams) -> Option<Vec<CodeActionOrCommand>> {
    let CodeActionParams { text_document, range, context, .. } = params;
    let wants_them = |kinds: &Vec<CodeActionKind>| {
        kinds.iter().any(|it| CodeActionKind::QUICKFIX.as_str().starts_with(it.as_str()))
    };
    if !context.only.as_ref().is_none_or(wants_them) {
        return None;
    }
    let path = real_path(&path_of(&text_document.uri)?);
    let is_near = |it: &&Diagnostic| {
        it.range.start.line <= range.end.line && range.start.line <= it.range.end.line
    };
    let named = context.diagnostics.iter().filter(|it| it.source.as_deref() == Some(SOURCE));
    let mut diagnostics: Vec<&Diagnostic> =
        named.chain(cx.board.of_file(&path).filter(is_near)).collect();
    diagnostics.sort_by_key(|it| (it.range.start.line, rule_of(it)));
    diagnostics.dedup_by_key(|it| (it.range.start.line, rule_of(it)));
    let suppressions = diagnostics.into_iter().filter_map(|it| suppress(cx, params, it));
    Some(suppressions.map(Into::into).collect())
}

fn rule_of(diagnostic: &Diagnostic) -> Option<&str> {
    if let Some(NumberOrString::String(rule)) = &diagnostic.code { Some(rule) } else { None }
}

fn action(title: String, diagnostic: &Diagnostic, edit: WorkspaceEdit) -> CodeAction {
    let (kind, diagnostics) = (Some(CodeActionKind::QUICKFIX), Some(vec![diagnostic.clone()]));
    CodeAction { title, kind, diagnostics, edit: Some(edit), ..CodeAction::default() }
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
