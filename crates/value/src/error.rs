//! Why a function or a method of a template gave no value.

use go::versions::VersionError;

use super::encode::EncodeError;
use super::limits::LimitError;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CallError {
    /// Helm has no such limit, so the chart may be right.
    #[error(transparent)]
    Limit(#[from] LimitError),
    #[error(transparent)]
    Encode(EncodeError),
    #[error(transparent)]
    Version(#[from] VersionError),
    /// What a chart gave to `fail` or `required`.
    #[error("{0}")]
    Refusal(String),
    /// Text is not in the format that it is read as. The words are Go's, as charts may print them.
    #[error("{0}")]
    Decode(String),
    #[error("cannot compare {0} with {1}")]
    Incomparable(&'static str, &'static str),
    #[error("division by zero")]
    DivisionByZero,
    /// An argument has the parameter's type, but the function cannot work on it.
    #[error("{0}")]
    Argument(String),
}

impl CallError {
    pub fn argument(reason: impl ToString) -> Self {
        Self::Argument(reason.to_string())
    }
}

impl From<EncodeError> for CallError {
    fn from(error: EncodeError) -> Self {
        if let EncodeError::Limit(limit) = error { limit.into() } else { Self::Encode(error) }
    }
}
