//! Rules that compare the values on offer with those that templates read.

pub mod hole;
mod misspelt;
pub mod mistyped_key;
mod stray_field;
pub mod twin;
pub mod undefined_value;
mod unknown_value;
mod unused_value;

use super::Rule;

pub static RULES: &[&Rule] = &[&undefined_value::RULE, &unknown_value::RULE, &unused_value::RULE];
