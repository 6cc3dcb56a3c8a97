//! What an excerpt hides although nothing marks it as a secret.

use std::ops::Range;

use source::Span;

use super::{find, scan};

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
