//! The protocol counts lines from 0, and columns in UTF-16 units.

use bstr::ByteSlice;
use lsp_types::Position;
use source::{SourceFile, line_around};

pub fn position_of(file: &SourceFile, offset: usize) -> Position {
    let offset = offset.min(file.bytes.len());
    let before = &file.bytes[file.line_around(offset).start..offset];
    let character = before.chars().map(char::len_utf16).sum::<usize>();
    Position::new(file.position(offset).line as u32 - 1, character as u32)
}

/// A position past the end of its line, or of the text, stands for that end.
pub fn offset_of(text: &[u8], position: Position) -> usize {
    let breaks =
        memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n"));
    let mut starts = std::iter::once(0).chain(breaks.map(|at| at + 1));
    let Some(start) = starts.nth(position.line as usize) else { return text.len() };
    let (line, mut units) = (start..line_around(text, start).end, 0);
    let found = text[line.clone()].char_indices().find(|(_, _, character)| {
        units += character.len_utf16();
        units > position.character as usize
    });
    found.map_or(line.end, |(at, _, _)| start + at)
}

#[test]
fn positions_count_utf16_units_after_any_line_break() {
    let file = SourceFile::new("a", "a\r\n🚀é: b\rc\n".into());
    for (offset, line, character) in
        [(0, 0, 0), (1, 0, 1), (3, 1, 0), (7, 1, 2), (11, 1, 5), (13, 2, 0), (15, 3, 0)]
    {
        assert_eq!(position_of(&file, offset), Position::new(line, character));
        assert_eq!(offset_of(&file.bytes, Position::new(line, character)), offset);
    }
    let offset = |line, character| offset_of(&file.bytes, Position::new(line, character));
    assert_eq!([offset(0, 9), offset(1, 1), offset(9, 0)], [1, 3, 15]);
}
