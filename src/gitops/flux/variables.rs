//! `postBuild`: Flux substitutes variables in the text of each object, and then reads it again.

use std::collections::BTreeMap;
use std::sync::Arc;

use kustomize::UNKNOWN_WORD;
use source::Span;

use super::sources::Ref;
use crate::gitops::applied::Edit;
use crate::gitops::{Applied, Cluster};
use crate::rules::gitops::not_followed::Gap;
use crate::rules::gitops::undefined_variable;

const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";
/// A longer value is taken as unknown, so that values that hold each other cannot grow without end.
const MAX_LENGTH: usize = 4096;

pub struct Definitions {
    values: BTreeMap<String, String>,
    /// Further ones come from an object that is not here.
    is_open: bool,
    place: Span,
}

impl Definitions {
    /// `None` if the Kustomization substitutes nothing.
    pub fn of(kustomization: &Applied, objects: &[Arc<Applied>]) -> Option<Self> {
        let post_build = kustomization.spec().get("postBuild");
        let (mut values, mut is_open) = (BTreeMap::new(), false);
        let mut add = |table: yaml::Node, is_secret: bool| {
            for (name, value) in table.entries() {
                let is_hidden = is_secret || value.is_unknown() || value.text().len() > MAX_LENGTH;
                let text =
                    if is_hidden { UNKNOWN_WORD.into() } else { value.text().replace('\n', "") };
                values.insert(name.to_owned(), text);
            }
        };
        for entry in post_build.get("substituteFrom").items() {
            let holder = Ref::of(kustomization, entry).find(objects);
            is_open |= holder.is_none();
            if let Some(holder) = holder {
                add(holder.root().get("data"), holder.kind() == "Secret");
                add(holder.root().get("stringData"), true);
            }
        }
        add(post_build.get("substitute"), false);
        let place = kustomization.span(post_build.key()).first_line();
        (is_open || !values.is_empty()).then_some(Self { values, is_open, place })
    }

    pub fn substitute(&self, object: Arc<Applied>, cluster: &mut Cluster) -> Option<Arc<Applied>> {
        let metadata = object.root().get("metadata");
        let is_off = |table| metadata.get(table).get(SWITCH).text() == "disabled";
        let text = object.document.source();
        if is_off("labels") || is_off("annotations") || !text.contains("${") {
            return Some(object);
        }
        let (mut edits, mut done): (Vec<Edit>, _) = (Vec::new(), 0);
        while let Some(start) = text[done..].find("${").map(|at| done + at) {
            if text[done..start].ends_with('$') {
                edits.push((start - 1..start, String::new()));
                done = start + "${".len();
                continue;
            }
            let Some(length) = closed_length(&text[start..]) else { break };
            done = start + length;
            let expression = &text[start + "${".len()..done - 1];
            let value = self.value(expression).unwrap_or_else(|| {
                let (span, defined) = (object.locate_exactly(start..done), self.values.keys());
                let defined = defined.map(String::as_str);
                cluster.findings.push(undefined_variable::report(
                    expression,
                    span,
                    &self.place,
                    defined,
                ));
                UNKNOWN_WORD
            });
            edits.push((start..done, value.to_owned()));
        }
        let edited = object.edited(edits);
        if edited.is_none() {
            let gap = Gap::Substitution { name: object.name().into() };
            cluster.leave_out(object.span(metadata.get("name")), gap);
        }
        edited
    }

    /// `None` for a plain variable that nothing defines.
    fn value<'v>(&'v self, expression: &'v str) -> Option<&'v str> {
        let end = expression.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let (name, operation) = expression.split_at(end.unwrap_or(expression.len()));
        let default = [":=", ":-", "="].iter().find_map(|sign| operation.strip_prefix(sign));
        match (self.values.get(name), default) {
            (Some(value), None) if operation.is_empty() => Some(value),
            (Some(value), Some(_)) if !value.is_empty() => Some(value),
            (None, _) if self.is_open => Some(UNKNOWN_WORD),
            (_, Some(default)) if !default.contains("${") => Some(default),
            (None, None) if operation.is_empty() => None,
            _ => Some(UNKNOWN_WORD),
        }
    }
}

/// The length of `${...}`, which may hold further ones.
fn closed_length(text: &str) -> Option<usize> {
    let mut depth = 0;
    let end = text.bytes().enumerate().position(|(at, byte)| {
        depth += i32::from(text.as_bytes()[at..].starts_with(b"${")) - i32::from(byte == b'}');
        depth == 0
    });
    end.map(|end| end + 1)
}
