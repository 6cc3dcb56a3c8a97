//! What an excerpt hides although nothing marks it as a secret.

use std::ops::Range;

use source::Span;

use super::{find, scan};

/// More bytes than an excerpt has room for on either side of its mark.
const MARGIN: usize = 600;

/// A finding is about the text that it marks. Of the rest of a line, only the keys are shown, and
/// the values that cannot be secrets.
pub fn in_doubt(marked: &Span, line: Range<usize>) -> Vec<Range<usize>> {
    let Span { file, range } = marked;
    let mut hidden = Vec::new();
    for word in scan::words(&file.bytes, line) {
        let is_marked =
            word.range.start < range.end.max(range.start + 1) && range.start <= word.range.end;
        if is_marked || word.is_action() || find::is_harmless(&word) {
            let text = std::str::from_utf8(word.text).unwrap_or_default();
            let start = word.range.start;
            hidden.extend(find::assigned(text).map(|part| start + part.start..start + part.end));
        } else {
            hidden.push(word.range);
        }
    }
    hidden
}

/// Of a long line of JSON, the part around an offset. It starts where an object does, so that its
/// keys are told from its values as in the whole line.
pub fn around_mark(text: &[u8], line: Range<usize>, at: usize) -> Range<usize> {
    if !text[line.clone()].trim_ascii_start().starts_with(b"{\"") {
        return line;
    }
    let before = &text[line.start..at.saturating_sub(MARGIN).max(line.start)];
    let is_object = |three: &[u8]| three.starts_with(b"{\"") && three[2].is_ascii_alphabetic();
    line.start + before.windows(3).rposition(is_object).unwrap_or(0)..line.end.min(at + MARGIN)
}

#[test]
fn only_json_is_cut_and_only_where_an_object_starts() {
    let text = format!("{{\"a\": [{}]}}", r#"{"token": "b{"}, "#.repeat(200));
    let part = around_mark(text.as_bytes(), 0..text.len(), 1500);
    assert!(text[part.clone()].starts_with("{\"token") && part.len() < 3 * MARGIN);
    assert_eq!(around_mark(text.as_bytes(), 1..text.len(), 1500), 1..text.len());
}
