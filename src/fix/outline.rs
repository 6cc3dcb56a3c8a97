//! One YAML document line by line, as it is written. It need not parse, and may hold actions.

use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;
use source::{SourceFile, Span};

use super::Edit;
use super::script::{Script, overlap};

/// Stands for each byte of an action.
const ACTION: u8 = 1;

pub struct Outline {
    pub file: Arc<SourceFile>,
    pub lines: Vec<Line>,
}

pub struct Line {
    /// Without its line break.
    pub range: Range<usize>,
    pub indent: usize,
    /// Where its key or its value starts, after any `- `.
    pub column: usize,
    pub key: Option<Range<usize>>,
    /// Without a comment.
    pub value: Range<usize>,
    /// Whether it starts with text of the document: with no comment, and with no action but a key.
    pub is_text: bool,
    /// The width, and its place, by which an action on it indents.
    pub width: Option<(usize, Range<usize>)>,
}

impl Line {
    /// How far in what it prints starts.
    fn depth(&self) -> Option<usize> {
        if self.is_text { Some(self.indent) } else { self.width.as_ref().map(|it| it.0) }
    }

    pub fn is_item(&self) -> bool {
        self.column > self.indent
    }

    /// Whether it is a key whose value is on the lines below.
    pub fn opens_block(&self) -> bool {
        self.key.is_some() && self.value.is_empty()
    }
}

impl Outline {
    /// The document that holds `span`, and the index of its line.
    pub fn around(span: &Span, script: Option<&Script>) -> (Self, usize) {
        let (bytes, at) = (&span.file.bytes, span.range.start);
        let start = bytes[..at].rfind("\n---").map_or(0, |it| it + 1);
        let end = bytes[at..].find("\n---").map_or(bytes.len(), |it| at + it + 1);
        let mut text = bytes[start..end].to_vec();
        if script.is_some() {
            blank_actions(&mut text);
        }
        let (mut lines, mut offset) = (Vec::new(), start);
        for written in text.lines_with_terminator() {
            let mut line = read_line(written.trim_end_with(|it| matches!(it, '\r' | '\n')), offset);
            let actions = script.iter().flat_map(|script| script.actions_in(&line.range));
            let widths = actions.filter_map(|action| action.indentation());
            let width = widths.filter(|it| overlap(&it.width_range, &line.range)).last();
            line.width = width.map(|it| (it.width, it.width_range));
            lines.push(line);
            offset += written.len();
        }
        if lines.is_empty() {
            lines.push(read_line(b"", offset));
        }
        let index = lines.partition_point(|line| line.range.start <= at).saturating_sub(1);
        (Self { file: Arc::clone(&span.file), lines }, index)
    }

    pub fn text(&self, range: &Range<usize>) -> &str {
        std::str::from_utf8(&self.file.bytes[range.clone()]).unwrap_or_default()
    }

    pub fn key(&self, index: usize) -> &str {
        self.lines[index].key.as_ref().map_or("", |key| self.text(key))
    }

    pub fn value(&self, index: usize) -> &str {
        self.text(&self.lines[index].value)
    }

    /// The line of the key that would hold a key at this column of this line.
    pub fn holder(&self, index: usize, column: usize) -> Option<usize> {
        self.lines[..index].iter().rposition(|line| line.key.is_some() && line.column < column)
    }

    pub fn parent(&self, index: usize) -> Option<usize> {
        self.holder(index, self.lines[index].column)
    }

    /// The line of a key in the map that `parent` opens, or at the top.
    pub fn child(&self, parent: Option<usize>, key: &str) -> Option<usize> {
        let mut inside = parent.map_or(0..self.lines.len(), |parent| self.block(parent));
        inside.find(|&index| self.key(index) == key && self.parent(index) == parent)
    }

    /// The lines from this one that print something at `is_inside` depths, and those between them.
    fn run(&self, index: usize, is_inside: impl Fn(&Line, usize) -> bool) -> Range<usize> {
        let later = self.lines.iter().enumerate().skip(index + 1);
        let printing = later.filter_map(|(index, line)| Some((index, line, line.depth()?)));
        let last = printing.take_while(|(_, line, depth)| is_inside(line, *depth)).last();
        index..last.map_or(index, |(last, ..)| last) + 1
    }

    /// A line with all that stands under it.
    pub fn block(&self, index: usize) -> Range<usize> {
        let own = &self.lines[index];
        self.run(index, |line, depth| {
            let may_be_item = line.is_item() || !line.is_text;
            depth > own.indent || (own.opens_block() && depth == own.column && may_be_item)
        })
    }

    /// A line with all that follows it in the same map or list.
    pub fn rest(&self, index: usize) -> Range<usize> {
        self.run(index, |_, depth| depth >= self.lines[index].indent)
    }

    /// The lines of the map that this line's key is in.
    pub fn siblings(&self, index: usize) -> Vec<usize> {
        let column = self.lines[index].column;
        let starts_it = |line: &Line| line.is_text && line.indent < column;
        let first = self.lines[..=index].iter().rposition(starts_it).unwrap_or(0);
        let map = self.run(first, |line, depth| !line.is_text || depth >= column);
        map.filter(|&it| self.lines[it].key.is_some() && self.lines[it].column == column).collect()
    }

    /// The columns at which a line would continue something above it, the innermost first.
    pub fn slots(&self, index: usize) -> Vec<usize> {
        let (mut slots, mut limit) = (Vec::new(), usize::MAX);
        for line in self.lines[..index].iter().rev() {
            let Some(depth) = line.depth().filter(|depth| *depth < limit) else { continue };
            if slots.is_empty() && line.opens_block() {
                slots.push(line.column + 2);
            }
            slots.extend(line.width.as_ref().map(|it| it.0).filter(|width| *width < limit));
            slots.extend(
                [line.column, line.indent].into_iter().filter(|it| line.is_text && *it < limit),
            );
            limit = depth;
        }
        slots.dedup();
        slots
    }

    /// Moves lines so that the first one's text starts at `column`.
    pub fn shift(&self, lines: Range<usize>, column: usize) -> Option<Vec<Edit>> {
        let from = self.lines[lines.start].indent;
        let moved = |depth: usize| (depth + column).checked_sub(from);
        let mut edits = Vec::new();
        for line in &self.lines[lines] {
            if let Some((width, range)) = &line.width {
                edits.push(Edit::replace(&self.file, range.clone(), moved(*width)?.to_string()));
            }
            let (start, text) = (line.range.start, self.text(&line.range).trim_start());
            // The space before an action that does not trim it is printed, besides its `indent`.
            let is_margin = !line.is_text && line.width.is_some() && !text.starts_with("{{-");
            if line.is_text || (line.indent >= from && !text.is_empty() && !is_margin) {
                edits.push(match moved(line.indent)?.checked_sub(line.indent) {
                    Some(more) => Edit::insert(&self.file, start, " ".repeat(more)),
                    None => Edit::delete(&self.file, start..start + from - column),
                });
            }
        }
        Some(edits).filter(|_| column != from)
    }

    /// The text of whole lines, with their line breaks.
    pub fn extent(&self, lines: &Range<usize>) -> Range<usize> {
        let last = self.lines[lines.end - 1].range.end;
        let end = self.file.bytes[last..].find_byte(b'\n').map_or(last, |it| last + it + 1);
        self.lines[lines.start].range.start..end
    }
}

fn blank_actions(text: &mut [u8]) {
    let mut at = 0;
    while let Some(start) = text[at..].find("{{").map(|it| at + it) {
        at = text[start..].find("}}").map_or(text.len(), |it| start + it + 2);
        let bytes = text[start..at].iter_mut().filter(|byte| !b"\r\n".contains(byte));
        bytes.for_each(|byte| *byte = ACTION);
    }
}

fn read_line(text: &[u8], offset: usize) -> Line {
    let spaces = |from: usize| from + text[from..].iter().take_while(|it| **it == b' ').count();
    let is_break = |at: usize| text.get(at).is_none_or(u8::is_ascii_whitespace);
    let indent = spaces(0);
    let mut column = indent;
    while text.get(column) == Some(&b'-') && is_break(column + 1) {
        column = spaces(column + 1);
    }
    let is_comment = |at: &usize| text[*at] == b'#' && (*at == 0 || is_break(at - 1));
    let end = (column..text.len()).find(is_comment).unwrap_or(text.len());
    let end = text[..end].trim_ascii_end().len().max(column);
    let colon = (column..end).find(|&at| text[at] == b':' && is_break(at + 1));
    let value = colon.map_or(column, |colon| spaces(colon + 1).min(end));
    let starts_with_text = column < end && text[column] != ACTION && !text.starts_with(b"---");
    Line {
        range: offset..offset + text.len(),
        indent,
        column,
        key: colon.map(|colon| offset + column..offset + colon),
        value: offset + value..offset + end,
        is_text: colon.is_some() || column > indent || starts_with_text,
        width: None,
    }
}

#[test]
fn lines_know_their_blocks_and_where_the_next_may_stand() {
    let text =
        "a: 0\n---\nspec:\n  ports:\n  - name: x # y: z\n    port: 1\n  # note\n  type:\nb: 1\n";
    let file = SourceFile::new("a", text.into());
    let at = text.find("ports").unwrap();
    let (outline, ports) = Outline::around(&Span::new(&file, at..at), None);
    assert_eq!((outline.key(ports), outline.value(ports + 1)), ("ports", "x"));
    assert_eq!((outline.block(ports).len(), outline.rest(ports).len()), (3, 5));
    assert_eq!(outline.siblings(ports + 2), [ports + 1, ports + 2]);
    assert_eq!(outline.child(outline.child(None, "spec"), "type"), Some(ports + 4));
    assert_eq!(outline.slots(ports + 3), [4, 2, 0]);
}
