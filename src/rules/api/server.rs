//! One object's way through the servers of all targets, and the checks that fields share.

use std::hash::Hash;
use std::ops::RangeInclusive;

use kube::api::Gate;
use kube::{Minors, Object};
use rustc_hash::FxHashMap;
use source::suggest;
use yaml::{Kind, Node};

use super::formats::Format;
use super::wording::{choices, quoted, subject};
use super::{invalid_value, missing_field, random, wrong_type};
use crate::diagnostic::Severity;
use crate::rules::{Context, Mark, Remedy, Report, Rule};

pub struct Server<'a, 'c> {
    pub cx: &'c mut Context<'a>,
    /// The object was read from a cluster, so it may have what only a server can write.
    pub is_stored: bool,
    first_report: usize,
    /// Fields that some minors drop or do not have, so that they never look inside.
    dropped: Vec<(Node<'a>, Minors)>,
    strays: Vec<Stray<'a>>,
}

/// An unknown field, which may be the very one that is missing.
pub struct Stray<'a> {
    pub node: Node<'a>,
    pub meant: &'a str,
    pub refused_on: Minors,
}

/// Reads fields as Go does.
pub trait Fields<'a>: Sized {
    /// A field that is no pointer in Go, where `""` and 0 are the same as leaving it out.
    fn given(self, key: &str) -> Self;
    /// A known string. In a list, null is `""`.
    fn string(self) -> Option<&'a str>;
    /// Null, `false`, 0, or empty.
    fn is_zero(&self) -> bool;
    /// Whether keys can be missing from it. In a list, null is a struct with nothing set.
    fn is_struct(&self) -> bool;
}

impl<'a> Fields<'a> for Node<'a> {
    fn given(self, key: &str) -> Self {
        let field = self.get(key);
        let is_unset = field.as_str() == Some("") || field.as_int() == Some(0);
        // A scalar has no keys, so this gives an absent node in its place.
        if is_unset { field.get(key) } else { field }
    }

    fn string(self) -> Option<&'a str> {
        match self.kind() {
            Kind::String if !self.is_unknown() => Some(self.text()),
            Kind::Null if self.parent().is_some_and(Node::is_list) => Some(""),
            _ => None,
        }
    }

    fn is_zero(&self) -> bool {
        match self.kind() {
            Kind::Absent | Kind::Null | Kind::Bool(false) | Kind::Int(0) => true,
            Kind::String => self.text().is_empty(),
            Kind::List | Kind::Map => self.is_empty(),
            _ => false,
        }
    }

    fn is_struct(&self) -> bool {
        self.is_map() || (self.kind() == Kind::Null && self.parent().is_some_and(Node::is_list))
    }
}

impl<'a, 'c> Server<'a, 'c> {
    pub fn new(object: &Object, cx: &'c mut Context<'a>) -> Self {
        Self {
            is_stored: object.is_stored(),
            first_report: cx.reports.len(),
            cx,
            dropped: Vec::new(),
            strays: Vec::new(),
        }
    }

    /// The minors on which a feature gate is on.
    pub fn gate(&self, name: &'static str) -> Minors {
        self.cx.settings.feature_gates.on(Gate::named(name))
    }

    /// Runs checks that only some minors make.
    pub fn on(&mut self, minors: Minors, checks: impl FnOnce(&mut Self)) {
        let targets = self.cx.targets;
        if !(targets & minors).is_empty() {
            self.cx.targets = targets & minors;
            checks(self);
            self.cx.targets = targets;
        }
    }

    /// Runs checks that the servers of `lenient` leave to a controller. There the object is
    /// accepted, so a fault is a warning, which `sequel` ends.
    pub fn deferred(&mut self, lenient: Minors, sequel: &str, checks: impl FnOnce(&mut Self)) {
        let first = self.cx.reports.len();
        checks(self);
        for index in first..self.cx.reports.len() {
            let report = &mut self.cx.reports[index];
            if report.severity != Severity::Error || (report.minors & lenient).is_empty() {
                continue;
            }
            let warning = Report {
                severity: Severity::Warning,
                message: format!("{}; {sequel}", report.message),
                minors: report.minors & lenient,
                topic: format!("{} (accepted)", report.topic),
                ..report.clone()
            };
            report.on(!lenient);
            self.cx.reports.push(warning);
        }
    }

    pub fn note_dropped(&mut self, field: Node<'a>, minors: Minors) {
        self.dropped.push((field, minors));
    }

    pub fn note_stray(&mut self, stray: Stray<'a>) {
        self.strays.push(stray);
    }

    /// The minors on which a field is set and reaches validation.
    pub fn kept(&self, field: Node) -> Minors {
        if field.is_set() { !self.lost(field) } else { Minors::NONE }
    }

    fn lost(&self, node: Node) -> Minors {
        let ancestors = || std::iter::successors(Some(node.nearest()), |node| node.parent());
        let around = self.dropped.iter().filter(|(field, _)| ancestors().any(|it| it == *field));
        around.fold(Minors::NONE, |all, (_, minors)| all | *minors)
    }

    /// Leaves one report for each fault.
    pub fn finish(self) {
        for index in self.first_report..self.cx.reports.len() {
            let report = &self.cx.reports[index];
            let is = |rule: &'static Rule| report.rule.id() == rule.id();
            let mut void = Minors::NONE;
            if is(&invalid_value::RULE) || is(&missing_field::RULE) {
                void |= self.lost(report.mark.node);
            }
            if is(&missing_field::RULE) {
                let causes = self.strays.iter().filter(|stray| stray.explains(report));
                void = causes.fold(void, |void, stray| void | stray.refused_on);
            }
            let is_about_text = (is(&invalid_value::RULE) || is(&wrong_type::RULE))
                && !report.mark.node.text().is_empty();
            if is_about_text && self.cx.makeup(report.mark.clone()).uncertain {
                if random::is_to_blame(report, self.cx) {
                    random::reword(&mut self.cx.reports[index]);
                } else {
                    void = Minors::ALL;
                }
            }
            self.cx.reports[index].on(!void);
        }
    }

    pub fn invalid(
        &mut self,
        mark: impl Into<Mark<'a>>,
        message: impl Into<String>,
    ) -> &mut Report<'a> {
        self.cx.report(&invalid_value::RULE, mark, message)
    }

    /// A value that servers accept, but that does not do what was meant.
    pub fn doubtful(&mut self, node: Node<'a>, message: impl Into<String>) -> &mut Report<'a> {
        self.invalid(node, message).severity(Severity::Warning).topic("accepted")
    }

    /// `key` is empty where one of several would do.
    pub fn missing(
        &mut self,
        parent: Node<'a>,
        key: &str,
        message: impl Into<String>,
    ) -> &mut Report<'a> {
        self.cx.report(&missing_field::RULE, parent.get(key), message).topic(key)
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

    pub fn exactly_one(&mut self, parent: Node<'a>, keys: &[&str]) {
        if parent.is_struct() && !keys.iter().any(|key| parent.get(key).is_set()) {
            self.missing(parent, "", format!("{} needs {}", subject(parent), choices(keys)));
        }
        self.at_most_one(parent, keys);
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

    /// A required field with a fixed set of values.
    pub fn require_one_of(&mut self, parent: Node<'a>, key: &str, allowed: &[&str]) {
        if self.require(parent, key) {
            self.one_of(parent.get(key), allowed);
        }
    }

    /// `noun` says what the text is, such as "container name".
    pub fn format(&mut self, node: Node<'a>, noun: &str, format: Format) {
        if let Some(text) = node.string() {
            self.format_text(node, text, noun, format);
        }
    }

    pub fn require_format(&mut self, parent: Node<'a>, key: &str, noun: &str, format: Format) {
        if self.require(parent, key) {
            self.format(parent.get(key), noun, format);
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

impl Stray<'_> {
    fn explains(&self, missing: &Report) -> bool {
        let key = missing.topic.trim_end_matches(" (accepted)");
        let is_beside = self.node.parent() == missing.mark.node.parent();
        self.node.name() == key || (is_beside && (key.is_empty() || key == self.meant))
    }
}

/// Each node whose key an earlier one has, after that earlier one.
pub fn repeats<'a, K: Hash + Eq>(
    nodes: impl Iterator<Item = Node<'a>>,
    key: impl Fn(Node<'a>) -> Option<K>,
) -> Vec<(Node<'a>, Node<'a>)> {
    let mut seen = FxHashMap::default();
    let mut found = Vec::new();
    for (key, node) in nodes.filter_map(|node| Some((key(node)?, node))) {
        match seen.get(&key) {
            Some(&first) => found.push((first, node)),
            None => drop(seen.insert(key, node)),
        }
    }
    found
}
