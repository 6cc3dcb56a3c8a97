//! Where in a YAML document a key is being typed. Only indentation tells, since the text may be a
//! template, and does not parse while a key lacks its colon.

use std::ops::Range;

use bstr::ByteSlice;
use source::line_around;

use crate::lsp::index::ANY;

pub struct Outline {
    /// The keys that lead to the map.
    pub path: Vec<String>,
    /// What is typed of the key.
    pub word: Range<usize>,
    pub has_colon: bool,
    /// Of its document, as they are written.
    pub api_version: String,
    pub kind: String,
}

struct Line<'t> {
    /// The columns of its `- `.
    items: Vec<usize>,
    column: usize,
    rest: &'t [u8],
}

impl<'t> Line<'t> {
    fn new(text: &'t [u8]) -> Self {
        let (mut items, mut column) = (Vec::new(), 0);
        loop {
            match text[column..] {
                [b' ', ..] => {}
                [b'-'] | [b'-', b' ', ..] => items.push(column),
                _ => return Self { items, column, rest: &text[column..] },
            }
            column += 1;
        }
    }

    fn entry(&self) -> Option<(String, &'t [u8])> {
        let colon = self
            .rest
            .find_iter(":")
            .find(|&at| self.rest.get(at + 1).is_none_or(|it| *it == b' '))?;
        let (key, value) = (&self.rest[..colon], self.rest[colon + 1..].trim_ascii());
        let is_code = key.starts_with(b"#") || (key.starts_with(b"{{") && !key.ends_with(b"}}"));
        (!is_code).then(|| (unquoted(key), value))
    }
}

fn unquoted(text: &[u8]) -> String {
    text.trim_with(|it| "\"' ".contains(it)).to_str_lossy().into_owned()
}

impl Outline {
    pub fn at(text: &[u8], offset: usize) -> Option<Self> {
        let whole = line_around(text, offset);
        let own = Line::new(&text[whole.start..offset]);
        let is_of_key =
            |byte: &u8| byte.is_ascii_alphanumeric() || b"_-./".contains(byte) || !byte.is_ascii();
        if !own.rest.iter().all(is_of_key) {
            return None;
        }
        let is_in_document = |line: &&[u8]| !line.starts_with(b"---");
        let above = text[..whole.start].lines().rev().take_while(is_in_document).map(Line::new);
        let below = text[whole.end..].lines().take_while(is_in_document).map(Line::new);
        let tops = above
            .clone()
            .chain(below)
            .filter(|line| line.column == 0)
            .filter_map(|line| line.entry());
        let [api_version, kind] = ["apiVersion", "kind"].map(|wanted| {
            let value = tops.clone().find(|(key, _)| key == wanted).map(|(_, value)| value);
            unquoted(value.and_then(|it| it.split_str(" #").next()).unwrap_or_default())
        });
        let has_colon = text[offset..whole.end].iter().find(|byte| !is_of_key(byte)) == Some(&b':');
        let (word, column) = (whole.start + own.column..offset, own.column);
        let path = path(column, std::iter::once(Line { rest: b"", ..own }).chain(above));
        Some(Self { path, word, has_colon, api_version, kind })
    }
}

/// What holds a key at `column`, given its line and those above it.
fn path<'t>(mut column: usize, lines: impl Iterator<Item = Line<'t>>) -> Vec<String> {
    let mut path: Vec<String> = Vec::new();
    for line in lines {
        // A list need not be indented under its key.
        let holds = line.column < column
            || (line.column == column && path.last().is_some_and(|it| it == ANY));
        if let Some((key, _)) = line.entry().filter(|_| holds) {
            column = line.column;
            path.push(key);
        }
        for item in line.items.into_iter().rev().filter(move |&item| item < column) {
            column = item;
            path.push(ANY.into());
        }
    }
    path.reverse();
    path
}

#[test]
fn indentation_tells_the_path() {
    let path = |text: &str| Some(Outline::at(text.as_bytes(), text.len())?.path.join("."));
    assert_eq!(path("a:\n  b: 1\n  c:\n{{- if x }}\n# d:\n\n    e").unwrap(), "a.c");
    assert_eq!(path("a:\r\n- b: 1\r\n- c: 1\r\n  d:\r\n    - ").unwrap(), "a.*.d.*");
    assert_eq!(path("a:\n  - b:\n      c: 1\n    d").unwrap(), "a.*");
    assert_eq!(path("a:\n---\n  b").unwrap(), "");
    assert_eq!(path("a: b"), None);
}
