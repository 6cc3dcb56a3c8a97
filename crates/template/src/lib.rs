//! Go's `text/template`, with Sprig's functions.

pub mod ast;
mod eval;
mod expression;
pub mod format;
pub mod function;
pub mod functions;
mod lexer;
mod library;
mod parser;
mod recovery;
#[cfg(test)]
mod tests;
mod trace;

pub use eval::{Code, Cost, Decision, Evaluator, Expansions, Fault, FaultKind, Host, Mode};
pub use library::{Callee, Library};
pub use parser::parse_draft;
pub use recovery::parse;
pub use trace::{Source, Strand, span_of, trace};
