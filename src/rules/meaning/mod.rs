//! Values that the server takes, and that nobody means.

mod implausible_quantity;
mod unencoded_secret;
mod unknown_node_label;
mod unmatched_spread;
mod unmatched_tls_host;

use super::Rule;

pub const RULES: &[&Rule] = &[
    &implausible_quantity::RULE,
    &unknown_node_label::RULE,
    &unmatched_spread::RULE,
    &unmatched_tls_host::RULE,
    &unencoded_secret::RULE,
];
