//! Rules about templates and their output as text.

pub mod conflicting_helper;
pub mod duplicate_key;
pub mod invalid_yaml;
mod release_time;
pub mod render_error;
pub mod template_syntax;
pub mod undefined_helper;
pub mod unreachable_branch;
pub mod unused_helper;

use super::Rule;

pub static RULES: &[&Rule] = &[
    &template_syntax::RULE,
    &undefined_helper::RULE,
    &render_error::RULE,
    &release_time::RULE,
    &invalid_yaml::RULE,
    &conflicting_helper::RULE,
    &duplicate_key::RULE,
    &unreachable_branch::RULE,
    &unused_helper::RULE,
];
