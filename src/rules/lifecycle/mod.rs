//! What installs well, and goes wrong with the next upgrade or while Helm waits.

mod awaited_hook;
mod competing_replicas;
mod misplaced_checksum;
mod random_secret;
mod version_in_selector;

use super::Rule;

pub const RULES: &[&Rule] = &[
    &awaited_hook::RULE,
    &competing_replicas::RULE,
    &misplaced_checksum::RULE,
    &random_secret::RULE,
    &version_in_selector::RULE,
];
