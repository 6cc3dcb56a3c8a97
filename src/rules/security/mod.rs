//! Whether a pod is safe, and can work with the rights that it has.

mod chown_without_root;
mod conflicting_security_context;
mod namespace_level;
mod needs;
mod ownership;
pub mod pod_security;
mod read_only_write;
mod runs_as_root;
mod secret_file_mode;
mod standards;
mod sysctl_without_root;
mod volume_not_writable;

use super::Rule;

pub const RULES: &[&Rule] = &[
    &conflicting_security_context::RULE,
    &pod_security::RULE,
    &runs_as_root::RULE,
    &chown_without_root::RULE,
    &sysctl_without_root::RULE,
    &volume_not_writable::RULE,
    &read_only_write::RULE,
    &secret_file_mode::RULE,
];
