//! Rules about templates and their output as text.

pub mod conflicting_helper;
pub mod duplicate_key;
pub mod garbled_value;
mod invalid_config;
pub mod invalid_yaml;
mod joined_lines;
mod missing_file;
mod missing_tpl;
mod printed_list;
mod quoted_switch;
mod release_time;
pub mod render_error;
mod stray_text;
mod suffixed_version;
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
    &missing_file::RULE,
    &missing_tpl::RULE,
    &stray_text::RULE,
    &joined_lines::RULE,
    &garbled_value::RULE,
    &suffixed_version::RULE,
    &printed_list::RULE,
    &invalid_config::RULE,
];
