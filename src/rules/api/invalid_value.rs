//! The checks that fields share. `validate` says which field of which kind takes which.

use std::ops::RangeInclusive;

use kube::formats::Format;
use source::suggest;
use yaml::Node;

use super::server::{Fields, Server, repeats};
use super::wording::{choices, quoted, subject};
use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Mark, Remedy, Report, Rule};

pub static RULE: Rule = Rule {
    name: "invalid-value",
    family: Family::Api,
    severity: Severity::Error,
    summary: "The server refuses a value, or two fields together",
    page: include_str!("../../../rules/invalid-value.md"),
    check: Check::InOtherPass,
};

impl<'a> Server<'a, '_> {
    pub fn invalid(
        &mut self,
        mark: impl Into<Mark<'a>>,
        message: impl Into<String>,
    ) -> &mut Report<'a> {
        self.cx.report(&RULE, mark, message)
    }

    /// A value that servers accept, but that does not do what was meant.
    pub fn doubtful(&mut self, node: Node<'a>, message: impl Into<String>) -> &mut Report<'a> {
        self.invalid(node, message).severity(Severity::Warning).topic("accepted")
    }

    /// `reason` ends the message.
    pub fn forbid(&mut self, field: Node<'a>, reason: &str) {
        if field.is_set() {
            self.invalid(field, format!("{} may not be set {reason}", subject(field)));
        }
    }

    pub fn at_most_one(&mut self, parent: Node<'a>, keys: &[&str]) {
        let mut set = parent.entries().filter(|(key, it)| it.is_set() && keys.contains(key));
        if let (Some(first), Some(second)) = (set.next(), set.next()) {
            self.exclusive(first.1, second.1);
        }
    }

    /// Refuses two fields together.
    pub fn exclusive(&mut self, first: Node<'a>, second: Node<'a>) {
        let both = self.kept(first) & self.kept(second);
        if !both.is_empty() {
            let (one, other) = (first.name(), second.name());
            self.invalid(second, format!("`{one}` and `{other}` may not both be set"))
                .label(first, format!("`{one}` is set here"))
                .help("keep one of them; in Helm's values, `null` removes a default")
                .on(both);
        }
    }

    pub fn one_of(&mut self, node: Node<'a>, allowed: &[&str]) {
        let Some(text) = node.string().filter(|text| !allowed.contains(text)) else { return };
        let message =
            format!("{} must be {}, not {}", subject(node), choices(allowed), quoted(text));
        let report = self.invalid(node, message);
        if let Some(near) = suggest::nearest(text, allowed.iter().copied()) {
            report.help(format!("did you mean `{near}`?"));
            report.remedy(Remedy::slip(text, allowed.iter().copied()));
        } else if text.is_empty() {
            report.help("give it a value, or leave it out");
        }
    }

    /// `noun` says what the text is, such as "container name".
    pub fn format(&mut self, node: Node<'a>, noun: &str, format: Format) {
        if let Some(text) = node.string() {
            self.format_text(node, text, noun, format);
        }
    }

    /// Checks the keys of a map.
    pub fn keys(&mut self, map: Node<'a>, noun: &str, format: Format) {
        for (key, value) in map.entries() {
            self.format_text(value.key(), key, noun, format);
        }
    }

    pub fn format_text(&mut self, node: Node<'a>, text: &str, noun: &str, format: Format) {
        if let Err(reason) = format(text) {
            let reason = if text.is_empty() { String::new() } else { format!(": {reason}") };
            self.invalid(node, format!("{} is not a valid {noun}{reason}", quoted(text)));
        }
    }

    pub fn within(&mut self, node: Node<'a>, range: RangeInclusive<i64>) {
        let Some(number) = node.as_int().filter(|number| !range.contains(number)) else { return };
        let bounds = match range.into_inner() {
            (least, i64::MAX) => format!("at least {least}"),
            (least, most) if least == most => least.to_string(),
            (least, most) => format!("from {least} to {most}"),
        };
        self.invalid(node, format!("{} must be {bounds}, not {number}", subject(node)));
    }

    pub fn at_least(&mut self, node: Node<'a>, least: i64) {
        self.within(node, least..=i64::MAX);
    }

    pub fn not_negative(&mut self, parent: Node<'a>, keys: &[&str]) {
        for key in keys {
            self.at_least(parent.get(key), 0);
        }
    }

    pub fn at_most_items(&mut self, list: Node<'a>, most: usize) {
        if list.len() > most {
            self.invalid(list, format!("{} may have at most {most} items", subject(list)));
        }
    }

    /// Refuses a string that is there twice. `noun` says what it is, such as "volume name".
    pub fn unique(&mut self, nodes: impl Iterator<Item = Node<'a>>, noun: &str) {
        for (first, again) in repeats(nodes, |node| node.string().filter(|it| !it.is_empty())) {
            self.invalid(again, format!("the {noun} {} is used twice", quoted(again.text())))
                .label(first, "first used here");
        }
    }
}
