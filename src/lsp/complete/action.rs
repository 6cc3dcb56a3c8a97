//! The action that the cursor is in, which need not parse or end.

use std::ops::Range;

use bstr::ByteSlice;
use source::line_around;

use super::PROBE;

pub struct Action {
    /// From after its `{{` up to the word.
    pub before: Range<usize>,
    /// What is typed of the name that is to be completed.
    pub word: Range<usize>,
    /// The quote of the string that the word starts.
    pub quote: Option<u8>,
    parentheses: usize,
    /// After its `}}`, or where it should have one.
    end: usize,
}

/// How far a scan through an action has come.
#[derive(Default)]
struct Scan {
    /// The offset of the quote that is open.
    string: Option<usize>,
    parentheses: usize,
}

/// The start of the action, or comment, that has not ended at `offset`.
pub fn open_action(text: &[u8], offset: usize) -> Option<usize> {
    scan_to(text, offset).map(|(start, _)| start)
}

fn scan_to(text: &[u8], offset: usize) -> Option<(usize, Scan)> {
    let text = &text[..offset];
    let mut start = text.find("{{")?;
    let (mut at, mut scan) = (start + 2, Scan::default());
    while at < offset {
        match (&text[at..], scan.string.map(|open| text[open])) {
            ([b'\\', ..], Some(b'"' | b'\'')) => at += 1,
            ([b'\n', ..], Some(b'"' | b'\'')) => scan.string = None,
            ([byte, ..], Some(quote)) if *byte == quote => scan.string = None,
            (_, Some(_)) => {}
            ([b'"' | b'`' | b'\'', ..], _) => scan.string = Some(at),
            ([b'/', b'*', rest @ ..], _) => {
                at = rest.find("*/").map_or(offset, |length| at + length + 3)
            }
            ([b'(', ..], _) => scan.parentheses += 1,
            ([b')', ..], _) => scan.parentheses = scan.parentheses.saturating_sub(1),
            // An action that was left open ends where the next one starts.
            ([b'}', b'}', ..] | [b'{', b'{', ..], _) => {
                start = at + text[at..].find("{{")?;
                (at, scan) = (start + 1, Scan::default());
            }
            _ => {}
        }
        at += 1;
    }
    Some((start, scan))
}

impl Action {
    pub fn at(text: &[u8], offset: usize) -> Option<Self> {
        let (start, Scan { string, parentheses }) = scan_to(text, offset)?;
        let is_word =
            |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_' || !byte.is_ascii();
        let word_start = string.map_or_else(
            || offset - text[..offset].iter().rev().take_while(is_word).count(),
            |at| at + 1,
        );
        let next = text[offset..].find("{{").map_or(text.len(), |at| offset + at);
        let end = text[offset..next]
            .find("}}")
            .map_or(next.min(line_around(text, offset).end), |at| offset + at + 2);
        let (before, quote) = (start + 2..word_start, string.map(|at| text[at]));
        Some(Self { before, word: word_start..offset, quote, parentheses, end })
    }

    pub fn is_comment(&self, text: &[u8]) -> bool {
        text[self.before.clone()].trim_start_with(|it| it == '-' || it == ' ').starts_with(b"/*")
    }

    /// The range from the word on, and what makes a whole action with the probe in its place.
    pub fn with_probe(&self) -> (Range<usize>, String) {
        let quote: String = self.quote.map(char::from).into_iter().collect();
        (self.word.start..self.end, format!("{PROBE}{quote}{} }}}}", ")".repeat(self.parentheses)))
    }
}

#[test]
fn a_half_typed_action_is_made_whole() {
    let probed = |marked: &str| {
        let (offset, mut text) = (marked.find('^').unwrap(), marked.replace('^', ""));
        let (range, whole) = Action::at(text.as_bytes(), offset)?.with_probe();
        text.replace_range(range, &whole.replace(PROBE, "P"));
        Some(text)
    };
    assert_eq!(probed("a: {{ .b.c^\nd: {{ .e }}").unwrap(), "a: {{ .b.P }}\nd: {{ .e }}");
    assert_eq!(
        probed("{{ f \"}}(\" (g (h) .^x) | i -}} j").unwrap(),
        "{{ f \"}}(\" (g (h) .P) }} j"
    );
    assert_eq!(
        probed("{{/* it's }} */}}{{ include \"a.b^\" . }}").unwrap(),
        "{{/* it's }} */}}{{ include \"P\" }}"
    );
    assert_eq!(probed("{{ .a }} b^"), None);
}
