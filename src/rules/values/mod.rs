//! Rules that compare the values on offer with those that templates read.

mod copied_block;
pub mod hole;
mod lost_option;
mod mismatched_guard;
mod misspelt;
pub mod mistyped_key;
mod narrow_guard;
mod stray_field;
pub mod twin;
pub mod undefined_value;
pub mod unknown_value;
pub mod unused_value;
mod wrong_default;

use super::Rule;

pub static RULES: &[&Rule] = &[
    &undefined_value::RULE,
    &unknown_value::RULE,
    &unused_value::RULE,
    &wrong_default::RULE,
    &mismatched_guard::RULE,
    &copied_block::RULE,
    &narrow_guard::RULE,
];
