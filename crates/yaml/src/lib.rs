//! YAML as Helm and kubectl read it: YAML 1.1 in go-yaml's dialect, converted to JSON's types.

mod block;
mod document;
mod flow;
mod parser;
mod resolve;
mod scalar;
mod stream;
#[cfg(test)]
mod tests;

pub use document::{Document, Kind, Node, align};
pub use parser::{Error, parse_first};
pub use resolve::{Plain, resolve_plain};
pub use stream::{Allowance, parse_all, split_documents};
