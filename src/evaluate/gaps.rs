//! Whether the unknown text of a document may be why it does not parse.

use bstr::ByteSlice;
use source::{UNKNOWN, line_around};

/// It may if it is on the line of the error or of what that continues, or where it could open a
/// block for that line. Unknown text that is only the value of a key opens none.
pub fn may_explain(document: &[u8], error: &yaml::Error) -> bool {
    let last = line_around(document, error.offset.min(document.len().saturating_sub(1)));
    let first = line_around(document, error.offset.min(error.context.unwrap_or(usize::MAX)));
    let line = &document[last.clone()];
    let mut above = document[..last.start].lines().rev().filter(|it| !it.trim_ascii().is_empty());
    let Some(previous) = above.clone().next() else { return has_unknown(line) };
    // Quotes and brackets span lines, and may close in any unknown text.
    let is_open =
        document[first].iter().any(|byte| b"\"'[{".contains(byte)) && error.context.is_some();
    if has_unknown(line)
        || (has_unknown(previous) && indent(line) > indent(previous))
        || (is_open && has_unknown(document))
    {
        return true;
    }
    above.find(|it| is_gap(it) || indent(it) < indent(line)).is_some_and(is_gap)
}

fn has_unknown(text: &[u8]) -> bool {
    text.contains_str(UNKNOWN)
}

fn indent(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}

fn is_gap(line: &[u8]) -> bool {
    line.find(UNKNOWN)
        .is_some_and(|at| !line[..at].ends_with(b": ") && !line[..at].ends_with(b"\""))
}

#[test]
fn only_unknown_text_near_the_error_explains_it() {
    let explains = |text: &str| {
        let text = text.replace('?', UNKNOWN);
        may_explain(text.as_bytes(), &yaml::parse_first(text.as_bytes()).err().unwrap())
    };
    assert!(!explains("a:\n  ?\nb:\n    c: 1\n  d: 2"));
    assert!(!explains("b:\n    c: ?\n  d: 2"));
    assert!(explains("b:\n  ?\n    c: 1\n  d: 2"));
    assert!(explains("b: x?\n  c: 1"));
    assert!(explains("a: [b,\n  c\n  d: ?\ne: 1"));
}
