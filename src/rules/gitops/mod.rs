//! Faults of kustomizations, and of the objects by which Flux, Argo CD and Helmfile deploy.

pub mod dependency_cycle;
pub mod idle_entry;
pub mod kustomize_error;
mod lossy_patch;
pub mod missing_path;
pub mod not_followed;
pub mod project_refusal;
mod stale_reference;
pub mod undefined_state_value;
pub mod undefined_variable;
pub mod unlisted_manifest;
pub mod unresolved_ref;

use source::{Span, UNKNOWN};

use super::Rule;
use crate::diagnostic::Finding;

pub const RULES: &[&Rule] = &[
    &dependency_cycle::RULE,
    &idle_entry::RULE,
    &kustomize_error::RULE,
    &lossy_patch::RULE,
    &missing_path::RULE,
    &not_followed::RULE,
    &project_refusal::RULE,
    &stale_reference::RULE,
    &undefined_state_value::RULE,
    &undefined_variable::RULE,
    &unlisted_manifest::RULE,
    &unresolved_ref::RULE,
];

/// A finding at its rule's usual level.
pub fn finding(rule: &'static Rule, span: Span, message: impl Into<String>) -> Finding {
    let message = message.into().replace(UNKNOWN, "?");
    Finding::new(rule.id(), rule.severity, span.first_line(), message)
}
