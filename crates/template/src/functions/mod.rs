//! Go's built-in functions, and those of Sprig that Helm offers.

mod builtin;
mod case;
mod cast;
mod certificates;
mod dates;
mod defaults;
mod dicts;
mod encoding;
mod escape;
mod lists;
mod math;
mod merge;
mod paths;
mod random;
mod regex;
mod secrets;
mod strings;
#[cfg(test)]
mod tests;
mod types;
mod urls;
mod versions;
mod words;

pub use dates::{integer_property, toml_time};
pub use encoding::{or_empty, read_json, to_json};
pub use regex::Pattern;

use super::function::Function;

/// Every function but `and` and `or`, which the evaluator runs itself.
pub fn all() -> impl Iterator<Item = &'static Function> {
    [
        builtin::FUNCTIONS,
        case::FUNCTIONS,
        cast::FUNCTIONS,
        certificates::FUNCTIONS,
        dates::FUNCTIONS,
        defaults::FUNCTIONS,
        dicts::FUNCTIONS,
        encoding::FUNCTIONS,
        escape::FUNCTIONS,
        lists::FUNCTIONS,
        math::FUNCTIONS,
        merge::FUNCTIONS,
        paths::FUNCTIONS,
        random::FUNCTIONS,
        regex::FUNCTIONS,
        secrets::FUNCTIONS,
        strings::FUNCTIONS,
        types::FUNCTIONS,
        urls::FUNCTIONS,
        versions::FUNCTIONS,
        words::FUNCTIONS,
    ]
    .into_iter()
    .flatten()
}
