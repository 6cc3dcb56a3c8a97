//! Values written as YAML, JSON and TOML, byte for byte as Helm's libraries write them.

mod json;
mod toml;
mod yaml;

use std::ops::Range;

pub use json::{JsonStyle, json};
pub use toml::{TomlStyle, toml};
pub use yaml::{YamlStyle, yaml};

use crate::Value;
use crate::limits::LimitError;

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum EncodeError {
    #[error(transparent)]
    Limit(#[from] LimitError),
    #[error("JSON cannot hold {0}")]
    NotFinite(f64),
    #[error("YAML does not allow control characters")]
    ControlCharacter,
    #[error("YAML needs a key on one line of at most 1024 characters")]
    ComplexKey,
    /// Helm prints this and the next, so the words are those of its library.
    #[error("toml: top-level values must be Go maps or structs")]
    TomlWithoutTable,
    #[error("toml: cannot encode array with nil element")]
    NilInTomlArray,
}

/// Told of each key, scalar and empty collection: its range in the output, the value, and
/// whether the range is that value's key.
pub type OnWritten<'m, 'a> = &'m mut dyn FnMut(Range<usize>, Value<'a>, bool);
