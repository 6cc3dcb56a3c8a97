//! What a container needs in order to start: its volumes, files and variables.

mod missing_env;
mod missing_secret_mount;
mod missing_volume;

use super::Rule;

pub const RULES: &[&Rule] =
    &[&missing_volume::RULE, &missing_secret_mount::RULE, &missing_env::RULE];

/// Words in the flags after which a user brings a whole set of certificates.
const OWN_CERTIFICATES: &[&str] = &["generated=false", "generate=false"];
