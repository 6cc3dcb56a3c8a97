//! The rules about suppressions. They are reported once all inputs are known.

pub mod invalid_suppression;
pub mod unused_suppression;

use super::Rule;

pub const RULES: &[&Rule] = &[&invalid_suppression::RULE, &unused_suppression::RULE];
