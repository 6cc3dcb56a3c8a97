//! What the editor may ask, and who answers.

use lsp_server::ErrorCode;
use lsp_types::TextDocumentPositionParams;
use lsp_types::request::{self, Request};
use serde_json::{Value as Json, json};

use super::board::Board;
use super::documents::{Cursor, Documents};
use super::rename::Refusal;
use super::{actions, complete, hover, navigate, rename};
use crate::cli::{LintArguments, workers};
use crate::failure::Failure;

/// All that an answer may rest on.
pub struct Context<'s> {
    pub documents: &'s Documents,
    pub arguments: &'s LintArguments,
    pub board: &'s Board,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("chartlint does not answer `{0}`")]
    UnknownMethod(String),
    #[error("the parameters are not valid: {0}")]
    Parameters(#[from] serde_json::Error),
    #[error("cannot rename: {0}")]
    Refused(#[from] Refusal),
    #[error("{}", .0.message)]
    Crashed(Failure),
}

impl Error {
    pub fn code(&self) -> ErrorCode {
        match self {
            Self::UnknownMethod(_) => ErrorCode::MethodNotFound,
            Self::Parameters(_) => ErrorCode::InvalidParams,
            Self::Refused(_) => ErrorCode::RequestFailed,
            Self::Crashed(_) => ErrorCode::InternalError,
        }
    }
}

pub fn capabilities() -> Json {
    json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": {"openClose": true, "change": lsp_types::TextDocumentSyncKind::INCREMENTAL, "save": true},
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": {"prepareProvider": true},
        "hoverProvider": true,
        "completionProvider": {"triggerCharacters": [".", "\"", "$"]},
        "codeActionProvider": {"codeActionKinds": [lsp_types::CodeActionKind::QUICKFIX]},
    })
}

pub fn answer(cx: &Context, method: &str, params: Json) -> Result<Json, Error> {
    let answer = workers::contain(&format!("`{method}`"), || Ok(dispatch(cx, method, params)));
    answer.map_err(Error::Crashed)?
}

fn dispatch(cx: &Context, method: &str, params: Json) -> Result<Json, Error> {
    fn on<R: Request>(
        params: Json,
        answer: impl FnOnce(R::Params) -> Result<R::Result, Refusal>,
    ) -> Result<Json, Error> {
        Ok(serde_json::to_value(answer(serde_json::from_value(params)?)?)?)
    }
    let cursor = |at: TextDocumentPositionParams| -> Option<Cursor> {
        cx.documents.cursor(&at.text_document.uri, at.position)
    };
    match method {
        request::GotoDefinition::METHOD => on::<request::GotoDefinition>(params, |it| {
            Ok(cursor(it.text_document_position_params)
                .and_then(|at| navigate::definition(cx, &at))
                .map(Into::into))
        }),
        request::References::METHOD => on::<request::References>(params, |it| {
            let with_definitions = it.context.include_declaration;
            Ok(cursor(it.text_document_position)
                .and_then(|at| navigate::references(cx, &at, with_definitions)))
        }),
        request::HoverRequest::METHOD => on::<request::HoverRequest>(params, |it| {
            Ok(cursor(it.text_document_position_params).and_then(|at| hover::at(cx, &at)))
        }),
        request::Completion::METHOD => on::<request::Completion>(params, |it| {
            Ok(cursor(it.text_document_position).map(|at| complete::at(cx, &at).into()))
        }),
        request::PrepareRenameRequest::METHOD => {
            on::<request::PrepareRenameRequest>(params, |it| {
                Ok(cursor(it).and_then(|at| rename::prepare(cx, &at)))
            })
        }
        request::Rename::METHOD => on::<request::Rename>(params, |it| {
            rename::at(
                cx,
                &cursor(it.text_document_position).ok_or(Refusal::Nothing)?,
                &it.new_name,
            )
            .map(Some)
        }),
        request::CodeActionRequest::METHOD => {
            on::<request::CodeActionRequest>(params, |it| Ok(actions::at(cx, &it)))
        }
        _ => Err(Error::UnknownMethod(method.into())),
    }
}
