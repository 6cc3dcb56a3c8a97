//! Files in memory, and places in them.

mod encoding;
mod extent;
mod file_system;
mod path;
mod read;
mod remark;
pub mod suggest;

use std::fmt;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

pub use encoding::{decode_utf16, encoding_fault};
pub use extent::Extent;
pub use file_system::FileSystem;
pub use path::{checkout_of, display_path, is_path, normalize, real_path, repository_root, top_of};
pub use read::{MAX_BYTES, read_file, read_stream};
pub use remark::{Label, Severity};

/// Stands in rendered text for whatever could not be worked out, such as a failed action.
/// It is a Unicode noncharacter that YAML still accepts, so real text does not hold it.
pub const UNKNOWN: &str = "\u{FDD0}";

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

pub struct SourceFile {
    /// As shown to the user: relative to the working directory, with forward slashes.
    pub path: String,
    /// Without a leading byte order mark.
    pub bytes: Vec<u8>,
    line_starts: OnceLock<Vec<usize>>,
}

/// A line and a column, counted from 1, the column in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl SourceFile {
    pub fn new(path: impl Into<String>, mut bytes: Vec<u8>) -> Arc<Self> {
        if bytes.starts_with(BYTE_ORDER_MARK) {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        Arc::new(Self { path: path.into(), bytes, line_starts: OnceLock::new() })
    }

    /// Reads a text file, which may be UTF-16.
    pub fn read(path: &Path) -> io::Result<Arc<Self>> {
        Ok(Self::decoded(display_path(path), read_file(path)?))
    }

    pub fn decoded(path: impl Into<String>, bytes: Vec<u8>) -> Arc<Self> {
        Self::new(path, decode_utf16(&bytes).unwrap_or(bytes))
    }

    /// The file as go-yaml reads it, which takes UTF-16 too.
    pub fn as_yaml(self: &Arc<Self>) -> Arc<Self> {
        decode_utf16(&self.bytes).map_or(Arc::clone(self), |bytes| Self::new(&self.path, bytes))
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let breaks = memchr::memchr2_iter(b'\n', b'\r', &self.bytes);
            let ends = breaks.filter(|&at| !self.bytes[at..].starts_with(b"\r\n"));
            std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
        })
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = offset.min(self.bytes.len());
        let line = self.line_starts().partition_point(|&start| start <= offset);
        let before = &self.bytes[self.line_starts()[line - 1]..offset];
        let characters = if before.is_ascii() {
            before.len()
        } else {
            String::from_utf8_lossy(before).chars().count()
        };
        Position { line, column: characters + 1 }
    }

    /// The bytes of the line that holds `offset`, without its line break.
    pub fn line_around(&self, offset: usize) -> Range<usize> {
        line_around(&self.bytes, offset)
    }
}

/// The bytes of the line that holds `offset`, without its line break.
pub fn line_around(text: &[u8], offset: usize) -> Range<usize> {
    let offset = offset.min(text.len());
    let start = memchr::memrchr2(b'\n', b'\r', &text[..offset]).map_or(0, |at| at + 1);
    let end = memchr::memchr2(b'\n', b'\r', &text[offset..]).map_or(text.len(), |at| offset + at);
    start..end
}

/// The line before the one that holds `offset`, whichever way lines end. The first has only itself.
pub fn line_above(text: &[u8], offset: usize) -> Range<usize> {
    let before = &text[..line_around(text, offset).start];
    let before = before.strip_suffix(b"\n").unwrap_or(before);
    line_around(text, before.strip_suffix(b"\r").unwrap_or(before).len())
}

/// A range of bytes in a file.
#[derive(Clone)]
pub struct Span {
    pub file: Arc<SourceFile>,
    pub range: Range<usize>,
}

impl Span {
    pub fn new(file: &Arc<SourceFile>, range: Range<usize>) -> Self {
        let end = range.end.min(file.bytes.len());
        Self { file: Arc::clone(file), range: range.start.min(end)..end }
    }

    pub fn start(&self) -> Position {
        self.file.position(self.range.start)
    }

    /// One past the last character.
    pub fn end(&self) -> Position {
        self.file.position(self.range.end)
    }

    pub fn text(&self) -> &[u8] {
        &self.file.bytes[self.range.clone()]
    }

    /// The first line that is not blank, without the space around it.
    pub fn first_line(&self) -> Self {
        let blank = self.text().len() - self.text().trim_ascii_start().len();
        if blank == self.range.len() {
            return Self::new(&self.file, self.range.start..self.range.start);
        }
        let start = self.range.start + blank;
        let end = start + line_around(&self.text()[blank..], 0).end;
        Self::new(&self.file, start..start + self.file.bytes[start..end].trim_ascii_end().len())
    }

    fn sort_key(&self) -> (&str, usize, usize) {
        (&self.file.path, self.range.start, self.range.end)
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.range == other.range && self.file.path == other.file.path
    }
}

impl Eq for Span {}

impl std::hash::Hash for Span {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.sort_key().hash(state);
    }
}

impl Ord for Span {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.sort_key().cmp(&other.sort_key())
    }
}

impl PartialOrd for Span {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Position { line, column } = self.start();
        write!(f, "{}:{line}:{column}", self.file.path)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_after_any_line_break() {
        let file = SourceFile::new("a", "\u{FEFF}a\r\nb\rcé: d\n".into());
        assert_eq!(file.position(0), Position { line: 1, column: 1 });
        assert_eq!(file.position(3), Position { line: 2, column: 1 });
        assert_eq!(file.position(10), Position { line: 3, column: 5 });
    }

    #[test]
    fn first_line_skips_blank_lines() {
        let file = SourceFile::new("a", b"\n  name: a \n  b".to_vec());
        assert_eq!(Span::new(&file, 0..15).first_line().text(), b"name: a");
    }
}

#[test]
fn the_line_above_is_the_same_with_any_line_ending() {
    for text in ["a\nbc\nd", "a\r\nbc\r\nd", "a\rbc\rd"] {
        assert_eq!(&text[line_above(text.as_bytes(), text.len())], "bc");
    }
}
