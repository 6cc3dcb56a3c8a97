//! The checks that fields share. `validate` says which field of which kind takes which.

use kube::formats::Format;
use yaml::{Kind, Node};

use super::server::{Fields, Server};
use super::wording::{choices, subject};
use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Report, Rule};

pub static RULE: Rule = Rule {
    name: "missing-field",
    family: Family::Api,
    severity: Severity::Error,
    summary: "A field that the server requires is absent or empty",
    page: include_str!("../../../rules/missing-field.md"),
    check: Check::InOtherPass,
};

impl<'a> Server<'a, '_> {
    /// `key` is empty where one of several would do.
    pub fn missing(
        &mut self,
        parent: Node<'a>,
        key: &str,
        message: impl Into<String>,
    ) -> &mut Report<'a> {
        // What a failed action hides may be the field, and nothing is reported about the unknown.
        let mut entries = parent.entries().map(|(_, entry)| entry).filter(|_| key.is_empty());
        let place = entries.find(|it| it.is_unknown() && !it.is_set()).unwrap_or(parent.get(key));
        self.cx.report(&RULE, place, message).topic(key)
    }

    /// Asks for a field that is not empty. Says whether it is there.
    pub fn require(&mut self, parent: Node<'a>, key: &str) -> bool {
        self.require_when(parent, key, "")
    }

    /// `condition` ends the message, as in "when `type` is `ExternalName`".
    pub fn require_when(&mut self, parent: Node<'a>, key: &str, condition: &str) -> bool {
        let field = parent.get(key);
        let is_there = field.is_map() || field.as_bool().is_some() || !field.is_zero();
        if !is_there && parent.is_struct() {
            let message = match field.kind() {
                Kind::Absent => format!("{} needs `{key}` {condition}", subject(parent)),
                Kind::Int(_) => format!("`{key}` may not be 0 {condition}"),
                _ => format!("`{key}` may not be empty {condition}"),
            };
            self.missing(parent, key, message.trim_end());
        }
        is_there
    }

    pub fn require_all(&mut self, parent: Node<'a>, keys: &[&str]) {
        for key in keys {
            self.require(parent, key);
        }
    }

    /// Asks for a field that may be zero.
    pub fn require_set(&mut self, parent: Node<'a>, key: &str) {
        if !parent.get(key).is_set() {
            self.require(parent, key);
        }
    }

    pub fn exactly_one(&mut self, parent: Node<'a>, keys: &[&str]) {
        if parent.is_struct() && !keys.iter().any(|key| parent.get(key).is_set()) {
            self.missing(parent, "", format!("{} needs {}", subject(parent), choices(keys)));
        }
        self.at_most_one(parent, keys);
    }

    /// A required field with a fixed set of values.
    pub fn require_one_of(&mut self, parent: Node<'a>, key: &str, allowed: &[&str]) {
        if self.require(parent, key) {
            self.one_of(parent.get(key), allowed);
        }
    }

    pub fn require_format(&mut self, parent: Node<'a>, key: &str, noun: &str, format: Format) {
        if self.require(parent, key) {
            self.format(parent.get(key), noun, format);
        }
    }
}
