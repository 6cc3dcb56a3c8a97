//! Completion. Half-typed text is first made whole, with a probe where the cursor is: what the
//! probe turns out to be a field of is what is completed.

mod action;
mod fields;
mod outline;
mod template;
mod values;

use std::ops::Range;

use lsp_types::{CompletionItem, CompletionItemKind, CompletionTextEdit, Documentation, TextEdit};
use source::{FileSystem, Span};

use super::documents::Cursor;
use super::hover;
use super::index::{Index, Occurrence, Role, Symbol};
use super::requests::Context;
use crate::discover;
pub use action::open_action;

const PROBE: &str = "chartlintProbe";

pub fn at(cx: &Context, cursor: &Cursor) -> Vec<CompletionItem> {
    let text = &cursor.file.bytes;
    let in_chart = discover::owner(&cursor.path).is_some();
    let (word, mut items) =
        if let Some(action) = action::Action::at(text, cursor.offset).filter(|_| in_chart) {
            (action.word.clone(), template::complete(cx, cursor, &action))
        } else if let Some(outline) = outline::Outline::at(text, cursor.offset) {
            let mut items = fields::complete(cx, cursor, &outline);
            if items.is_empty() && !is_template(cursor) {
                items = values::complete(cx, cursor, &outline);
            }
            for item in items.iter_mut().filter(|_| !outline.has_colon) {
                item.insert_text = Some(format!("{}:", item.label));
            }
            (outline.word, items)
        } else {
            return Vec::new();
        };
    let range = cx.documents.range(&Span::new(&cursor.file, word));
    for item in &mut items {
        let text = item.insert_text.take().unwrap_or_else(|| item.label.clone());
        item.text_edit = Some(CompletionTextEdit::Edit(TextEdit::new(range, text)));
    }
    items
}

/// Whether the file lies under the `templates/` of a chart.
pub fn is_template(cursor: &Cursor) -> bool {
    let is_of_chart = |folder: &std::path::Path| {
        folder.ends_with("templates") && folder.with_file_name("Chart.yaml").is_file()
    };
    cursor.path.ancestors().any(is_of_chart)
}

/// The files, with a part of the cursor's replaced.
fn probed(cx: &Context, cursor: &Cursor, range: Range<usize>, text: &str) -> FileSystem {
    let mut bytes = cursor.file.bytes.clone();
    bytes.splice(range, text.bytes());
    cx.documents.files.with(&cursor.path, bytes)
}

fn item(label: &str, kind: CompletionItemKind) -> CompletionItem {
    CompletionItem { label: label.to_owned(), kind: Some(kind), ..CompletionItem::default() }
}

fn described(
    index: &Index,
    label: &str,
    kind: CompletionItemKind,
    occurrence: &Occurrence,
) -> CompletionItem {
    let text = (occurrence.role != Role::Read).then(|| hover::describe(index, occurrence));
    CompletionItem {
        documentation: text.map(|it| Documentation::MarkupContent(hover::markdown(it))),
        ..item(label, kind)
    }
}

/// The paths of the maps in which the probe is a key.
fn holders_of_probe(index: &Index) -> Vec<&[String]> {
    let paths = index.occurrences.iter().filter_map(|it| match &it.symbol {
        Symbol::Value(path) => path.split_last().filter(|(name, _)| *name == PROBE),
        Symbol::Helper(_) => None,
    });
    paths.map(|(_, holder)| holder).collect()
}

fn keys_under(index: &Index, holders: &[&[String]]) -> Vec<CompletionItem> {
    let mut keys: Vec<_> = holders.iter().flat_map(|holder| index.keys_under(holder)).collect();
    keys.sort_by_key(|(name, it)| (*name, it.role != Role::Definition));
    keys.dedup_by_key(|(name, _)| *name);
    keys.retain(|(name, _)| *name != PROBE);
    keys.into_iter()
        .map(|(name, it)| described(index, name, CompletionItemKind::FIELD, it))
        .collect()
}
