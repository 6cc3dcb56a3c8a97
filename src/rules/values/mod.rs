//! Rules that compare the values on offer with those that templates read.

mod copied_block;
mod crossed_label;
mod given;
pub mod hole;
pub mod ineffective_value;
mod late_end;
mod lost_option;
mod mismatched_guard;
pub mod misread_value;
mod misspelt;
mod mistaken_dot;
pub mod mistyped_key;
mod narrow_guard;
mod stray_field;
pub mod twin;
pub mod undefined_value;
pub mod unknown_value;
pub mod unmatched_deployment;
pub mod unmatched_value;
pub mod unused_value;
mod wrong_default;

pub use given::Given;

use super::Rule;

pub static RULES: &[&Rule] = &[
    &undefined_value::RULE,
    &unknown_value::RULE,
    &unused_value::RULE,
    &wrong_default::RULE,
    &mismatched_guard::RULE,
    &copied_block::RULE,
    &narrow_guard::RULE,
    &ineffective_value::RULE,
    &misread_value::RULE,
    &unmatched_value::RULE,
    &unmatched_deployment::RULE,
];
