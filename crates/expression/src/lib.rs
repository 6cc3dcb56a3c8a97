//! CEL as Kubernetes' API server runs it. The crate `cel` parses and interprets. This one adds
//! Kubernetes' libraries, values that may be unknown, and a record of the fields that were read.

mod compile;
mod cost;
mod data;
mod library;
mod run;
mod view;

pub use compile::{CompileError, Expression, Language, Variables};
pub use data::{Content, Data, Fields, NOT_RENDERED};
pub use run::{Input, Outcome, Stop};
