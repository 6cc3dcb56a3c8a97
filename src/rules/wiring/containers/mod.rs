//! What a container needs in order to start: its volumes, files and variables.

mod closed_port;
mod folded_argument;
mod ignored_arguments;
mod literal_operator;
mod literal_quotes;
pub mod missing_env;
mod missing_pull_secret;
mod missing_secret_mount;
mod missing_volume;
mod nested_mount;
mod port_conflict;
mod unexpanded_variable;
mod unmounted_claim;

use crate::rules::Rule;

pub const RULES: &[&Rule] = &[
    &missing_volume::RULE,
    &missing_secret_mount::RULE,
    &missing_env::RULE,
    &missing_pull_secret::RULE,
    &nested_mount::RULE,
    &port_conflict::RULE,
    &closed_port::RULE,
    &unexpanded_variable::RULE,
    &literal_quotes::RULE,
    &literal_operator::RULE,
    &folded_argument::RULE,
    &ignored_arguments::RULE,
    &unmounted_claim::RULE,
];
