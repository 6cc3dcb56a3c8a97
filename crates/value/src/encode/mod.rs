//! Values written as YAML, JSON and TOML, byte for byte as Helm's libraries write them.

mod json;
mod toml;
mod yaml;

use std::ops::Range;

pub use json::{JsonStyle, json};
pub use toml::{TomlStyle, toml};
pub use yaml::{YamlStyle, yaml};

use crate::Value;

/// Told of each key, scalar and empty collection: its range in the output, the value, and
/// whether the range is that value's key.
pub type Mark<'m, 'a> = &'m mut dyn FnMut(Range<usize>, Value<'a>, bool);
