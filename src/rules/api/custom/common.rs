//! A common custom resource whose CRD is not at hand. The cluster may have an older or a newer one
//! than chartlint knows, so nothing here is an error, and only a likely slip is a warning.

use kube::Object;
use kube::api::common::{CommonKind, Field, Fields, Form, Shape};
use source::suggest;
use yaml::Node;

use super::constraints::unmet_named_type;
use super::schema::OWN_FIELDS;
use crate::diagnostic::Severity;
use crate::rules::Remedy;
use crate::rules::api::server::Server;
use crate::rules::api::wording::{choices, joined, place, quoted, subject};
use crate::rules::api::{missing_field, unknown_field, wrong_type};

const GIVE_THE_CRD: &str = "if the cluster's CRD has it, give that with `--crds`";

/// A map, with the maps around it.
struct Level<'a, 'l> {
    node: Node<'a>,
    fields: Fields,
    outer: Option<&'l Level<'a, 'l>>,
}

struct Walk<'a, 's, 'c> {
    kind: &'a str,
    first_report: usize,
    server: &'s mut Server<'a, 'c>,
}

/// The reports from `first_report` on are about this object, and are not repeated.
pub fn check<'a>(
    object: &Object<'a>,
    kind: CommonKind,
    first_report: usize,
    server: &mut Server<'a, '_>,
) {
    Walk { kind: object.kind, first_report, server }.value(object.node, kind.shape, &[], None);
    for report in &mut server.cx.reports[first_report..] {
        // A plain manifest is often a patch, or a base that a patch completes.
        let may_be_added = object.chart.is_empty() && report.rule.id() == missing_field::RULE.id();
        let most = if may_be_added { Severity::Note } else { Severity::Warning };
        report.severity = report.severity.min(most);
    }
}

impl<'a> Walk<'a, '_, '_> {
    fn value(
        &mut self,
        node: Node<'a>,
        shape: Shape,
        words: &[&str],
        outer: Option<&Level<'a, '_>>,
    ) {
        // Flux and Argo CD fill in placeholders before the server sees them.
        if !node.is_set() || node.text().contains(['$', '{', '<']) {
            return;
        }
        let form = shape.form();
        let type_name = match form {
            Form::Scalar(name) => name,
            Form::List(_) => "array",
            Form::Map(_) | Form::Object(_) => "object",
            Form::Any => return,
        };
        if let Some(wanted) = unmet_named_type(node, type_name) {
            return wrong_type::report(node, wanted, self.server);
        }
        match form {
            Form::List(item) => node.items().for_each(|it| self.value(it, item, words, outer)),
            Form::Map(entry) => {
                node.entries().for_each(|(_, it)| self.value(it, entry, &[], outer))
            }
            Form::Object(fields) => self.object(&Level { node, fields, outer }),
            _ => self.word(node, words),
        }
    }

    fn word(&mut self, node: Node<'a>, words: &[&str]) {
        let is_strange = |text: &&str| !words.is_empty() && !words.contains(text);
        let Some(text) = node.as_str().filter(is_strange) else { return };
        let message = format!("{} must be {}, not {}", subject(node), choices(words), quoted(text));
        let report = self.server.invalid(node, message);
        report.remedy(Remedy::slip(text, words.iter().copied()));
        match suggest::nearest(text, words.iter().copied()) {
            Some(near) => report.help(format!("did you mean `{near}`?")),
            None if text.is_empty() => report.help("give it a value, or leave it out"),
            None => report.severity(Severity::Note).help(GIVE_THE_CRD),
        };
    }

    fn object(&mut self, level: &Level<'a, '_>) {
        let all: Vec<Field> = level.fields.all().collect();
        let mut explained = Vec::new();
        for (key, value) in level.node.entries() {
            match all.iter().find(|field| field.name == key) {
                Some(field) => self.value(value, field.shape, &field.words(), Some(level)),
                None if level.outer.is_none() && (OWN_FIELDS.contains(&key) || key == "status") => {
                }
                None => explained.extend(self.stray(value, level)),
            }
        }
        let required = all.iter().filter(|it| it.is_required && !explained.contains(&it.name));
        for Field { name, .. } in required.filter(|field| !level.node.get(field.name).is_set()) {
            self.server.missing(
                level.node,
                name,
                format!("{} needs `{name}`", subject(level.node)),
            );
        }
    }

    /// Gives the field that was probably meant.
    fn stray(&mut self, node: Node<'a>, level: &Level<'a, '_>) -> Option<&'static str> {
        let (name, cx) = (node.name(), &mut *self.server.cx);
        if cx.reports[self.first_report..].iter().any(|it| it.mark.node == node.key()) {
            return None;
        }
        let near = suggest::nearest(name, level.fields.all().map(|field| field.name));
        let help = match near {
            Some(near) => Some(format!("did you mean `{near}`?")),
            None => match home(name, level).as_deref() {
                Some("") => Some("it belongs at the top level".to_owned()),
                Some(home) => Some(format!("it belongs in `{home}`")),
                None => full_name(name, level).map(|full| format!("did you mean `{full}`?")),
            },
        };
        let message = format!("{} has no field {} here", self.kind, quoted(name));
        let report = cx.report(&unknown_field::RULE, node.key(), message);
        let moved = home(name, level).map(|home| Remedy::level(&place(level.node), &home));
        report.remedy(Remedy::slip(name, level.fields.all().map(|field| field.name)).or(moved));
        if near.is_none() {
            report.cause(unknown_field::cause_in(level.node));
        }
        if help.is_none() || !node.is_set() {
            report.severity(Severity::Note);
        }
        report.help(help.unwrap_or_else(|| GIVE_THE_CRD.to_owned()));
        near
    }
}

/// The one field that the map lacks and whose last word is the name: `scrapeTimeout` for `timeout`.
fn full_name(name: &str, level: &Level) -> Option<&'static str> {
    let (first, rest) = name.split_at_checked(1)?;
    let last_word = first.to_ascii_uppercase() + rest;
    let mut names = level.fields.all().map(|it| it.name).filter(|it| it.ends_with(&last_word));
    names.next().filter(|it| names.next().is_none() && level.node.get(it).is_absent())
}

/// The nearest map, inside this one or around it, that may have such a field and lacks it.
fn home(name: &str, level: &Level) -> Option<String> {
    let inside = level.fields.all().filter_map(|field| {
        let (form, brackets) = match field.shape.form() {
            Form::List(item) => (item.form(), "[]"),
            form => (form, ""),
        };
        let Form::Object(fields) = form else { return None };
        let child = level.node.get(field.name);
        let way = joined(&place(level.node), &format!("{}{brackets}", field.name));
        fields.get(name).map(|_| (!child.is_set(), way))
    });
    let mut around = std::iter::successors(level.outer, |level| level.outer);
    let has_room = |it: &&Level| it.fields.get(name).is_some() && it.node.get(name).is_absent();
    match inside.min() {
        Some((false, used)) => Some(used),
        unused => around.find(has_room).map(|it| place(it.node)).or(unused.map(|it| it.1)),
    }
}
