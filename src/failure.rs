//! Why chartlint could not do its job. A broken chart is no failure, but a finding.

use std::fmt::Display;
use std::io;
use std::path::Path;

use helm::{FlagError, LoadError};
use source::{Span, display_path};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub message: String,
    pub span: Option<Span>,
    pub help: Option<String>,
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), span: None, help: None }
    }

    /// `verb` is what could not be done to the file, such as `read`.
    pub fn io(verb: &str, path: &Path, error: &io::Error) -> Self {
        let cause = error.to_string();
        let cause = cause.split(" (os error").next().unwrap_or_default().to_lowercase();
        Self::new(format!("cannot {verb} `{}`: {cause}", display_path(path)))
    }

    pub fn at(self, span: Span) -> Self {
        Self { span: Some(span), ..self }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        Self::new(error)
    }
}

impl From<FlagError> for Failure {
    fn from(error: FlagError) -> Self {
        Self::new(error)
    }
}
