//! One object's way through the servers of all targets.

use std::hash::Hash;

use kube::api::Gate;
use kube::{Minors, Object};
use rustc_hash::FxHashMap;
use yaml::{Kind, Node};

use super::{invalid_value, missing_field, random, wrong_type};
use crate::diagnostic::Severity;
use crate::rules::{Context, Report, Rule};

pub struct Server<'a, 'c> {
    pub cx: &'c mut Context<'a>,
    /// The object was read from a cluster, so it may have what only a server can write.
    pub is_stored: bool,
    first_report: usize,
    /// Fields that some minors drop or do not have, so that they never look inside.
    dropped: Vec<(Node<'a>, Minors)>,
    strays: Vec<Stray<'a>>,
    /// Items with a field of another list's items, and the minors that refuse it.
    foreign_items: Vec<(Node<'a>, Minors)>,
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
            foreign_items: Vec::new(),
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

    pub fn note_foreign_item(&mut self, item: Node<'a>, refused_on: Minors) {
        self.foreign_items.push((item, refused_on));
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
    pub fn finish(mut self) {
        // One that also lacks what its own list needs is in the wrong list, which says it all.
        for (item, refused_on) in std::mem::take(&mut self.foreign_items) {
            let lacks = |it: &Report| {
                it.rule.id() == missing_field::RULE.id() && it.mark.node.nearest() == item
            };
            if self.cx.reports[self.first_report..].iter().any(lacks) {
                self.note_dropped(item, refused_on);
            }
        }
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
            if is_about_text && self.cx.sources(report.mark.clone()).uncertain {
                if random::is_to_blame(report, self.cx) {
                    random::reword(&mut self.cx.reports[index]);
                } else {
                    void = Minors::ALL;
                }
            }
            self.cx.reports[index].on(!void);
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
