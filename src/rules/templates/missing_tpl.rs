//! An action of Helm's that reaches the cluster as text, since nothing ran it.

use std::ops::Range;

use kube::Object;
use memchr::memmem;

use super::garbled_value::each_string;
use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "missing-tpl",
    family: Family::Templates,
    severity: Severity::Warning,
    summary: "A value, a file or a string holds `{{ ... }}`, and is printed without `tpl`",
    page: include_str!("../../../rules/missing-tpl.md"),
    check: Check::Object(check),
};

/// What only Helm gives a template. Prometheus, Vault and others have actions of their own.
const HELMS: [&str; 4] = [".Release.", ".Values.", ".Chart.", "include \""];

fn check<'a>(object: &Object<'a>, cx: &mut Context<'a>) {
    // A custom resource may hand its text to another chart.
    let is_final = object.is_built_in() && object.kind != "CustomResourceDefinition";
    let source = object.node.document().source();
    if object.chart.is_empty() || !is_final || first_action(source).is_none() {
        return;
    }
    each_string(object.node, &mut |node| {
        let Some(action) = first_action(node.text()) else { return };
        let mark = (node, action.clone());
        let sources = cx.sources(mark.clone());
        let (subject, help) = match sources.settings.first() {
            Some(setting) => {
                (format!("`{setting}`"), "print it through `tpl`, or write the text out")
            }
            None => ("this text".to_owned(), "run it with `tpl`, or put it together with `printf`"),
        };
        let message = format!(
            "{subject} holds `{}`, which nothing runs, so it stays as text",
            &node.text()[action]
        );
        cx.report(&RULE, mark, message).help(help);
    });
}

fn first_action(text: &str) -> Option<Range<usize>> {
    memmem::find_iter(text.as_bytes(), "{{").find_map(|start| {
        let inner = text[start + 2..].trim_start_matches(['-', ' ', '$']);
        HELMS.iter().find(|it| inner.starts_with(*it))?;
        let length = inner.lines().next()?.find("}}")? + 2;
        Some(start..text.len() - inner.len() + length)
    })
}
