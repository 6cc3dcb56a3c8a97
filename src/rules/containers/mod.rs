//! What a container needs in order to start: its volumes, files and variables.

pub mod missing_env;
mod missing_secret_mount;
mod missing_volume;

use super::Rule;

pub const RULES: &[&Rule] =
    &[&missing_volume::RULE, &missing_secret_mount::RULE, &missing_env::RULE];
