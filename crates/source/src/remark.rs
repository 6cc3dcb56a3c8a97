//! What each layer needs to say something of a place in a file.

use std::fmt;

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Cannot be decided offline, or is advice.
    Note,
    /// Probably broken, or unsafe.
    Warning,
    /// Certain: Helm, the API server or the kubelet refuses it, or the pod cannot start.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub message: String,
    pub span: Span,
}

impl Label {
    /// Adds a label to those of the text at `main`, unless its place is marked already.
    pub fn add(labels: &mut Vec<Self>, main: &Span, span: Span, message: String) {
        if span != *main && labels.iter().all(|label| label.span != span) {
            labels.push(Self { message, span });
        }
    }
}
