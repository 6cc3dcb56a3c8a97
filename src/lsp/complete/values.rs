//! Completion of a chart's keys, in a values file or among the values of a release.

use lsp_types::CompletionItem;

use super::outline::Outline;
use super::{PROBE, holders_of_probe, keys_under, probed};
use crate::lsp::charts::ChartUse;
use crate::lsp::documents::Cursor;
use crate::lsp::index::{Index, is_same_file};
use crate::lsp::requests::Context;

pub fn complete(cx: &Context, cursor: &Cursor, outline: &Outline) -> Vec<CompletionItem> {
    let rest = &cursor.file.bytes[cursor.offset..cursor.file.line_around(cursor.offset).end];
    let (end, text) = match rest.iter().position(|&byte| byte == b':').filter(|_| outline.has_colon)
    {
        Some(colon) => (cursor.offset + colon, PROBE.to_owned()),
        None => (cursor.offset + rest.len(), format!("{PROBE}: 1")),
    };
    let files = probed(cx, cursor, outline.word.start..end, &text);
    let Ok(file) = files.text(&cursor.path) else { return Vec::new() };
    let of_chart = |chart: ChartUse| {
        // Of a file's many releases, one has the probe.
        let has_probe = |text: &[u8]| memchr::memmem::find(text, PROBE.as_bytes()).is_some();
        if chart
            .release
            .as_ref()
            .is_some_and(|it| !it.values.iter().any(|it| has_probe(&it.file.bytes)))
        {
            return None;
        }
        let index = Index::of(&chart)?;
        let by_outline = [index.scope_of(&file), outline.path.clone()].concat();
        let mut holders = holders_of_probe(&index);
        // The file has another fault.
        if holders.is_empty() && index.values_files().any(|it| is_same_file(&it.file, &file)) {
            holders.push(&by_outline);
        }
        Some(keys_under(&index, &holders)).filter(|keys| !keys.is_empty())
    };
    ChartUse::near(&cursor.path, &files, cx.arguments)
        .into_iter()
        .find_map(of_chart)
        .unwrap_or_default()
}
