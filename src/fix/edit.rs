//! Changes to text, and the way from changed text back to the old.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use source::{SourceFile, Span};

/// Puts `text` in the place of `span`, which may be empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    /// A line break in `text` becomes the one that the file has there.
    pub fn replace(file: &Arc<SourceFile>, range: Range<usize>, text: impl AsRef<str>) -> Self {
        let line = file.line_around(range.start);
        let is_crlf = match &file.bytes[line.end..] {
            [] => file.bytes[..line.start].ends_with(b"\r\n"),
            rest => rest.starts_with(b"\r\n"),
        };
        let text = text.as_ref().replace('\n', if is_crlf { "\r\n" } else { "\n" });
        Self { span: Span::new(file, range), text }
    }

    pub fn insert(file: &Arc<SourceFile>, at: usize, text: impl AsRef<str>) -> Self {
        Self::replace(file, at..at, text)
    }

    pub fn delete(file: &Arc<SourceFile>, range: Range<usize>) -> Self {
        Self::replace(file, range, "")
    }

    /// Of two edits that start at one place, nothing says which comes first.
    fn clashes_with(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.span.range, &other.span.range);
        self != other
            && (ours.start == theirs.start || (ours.start < theirs.end && theirs.start < ours.end))
    }
}

/// Edits that can all be made together, by the path of their file and in the order of its text.
#[derive(Clone, Default)]
pub struct Edits(BTreeMap<String, Vec<Edit>>);

impl Edits {
    /// Takes all of them, or none if one clashes. One that it has already is no clash.
    pub fn add(&mut self, edits: &[Edit]) -> bool {
        let clashes = |edit: &Edit| {
            let own = self.in_file(&edit.span.file.path);
            let place = own.partition_point(|it| it < edit);
            own[place.saturating_sub(1)..].iter().take(2).any(|it| it.clashes_with(edit))
        };
        if edits.iter().any(clashes) {
            return false;
        }
        for edit in edits {
            let own = self.0.entry(edit.span.file.path.clone()).or_default();
            if let Err(place) = own.binary_search(edit) {
                own.insert(place, edit.clone());
            }
        }
        true
    }

    /// `None` if they clash with each other.
    pub fn of<'e>(edits: impl IntoIterator<Item = &'e Edit>) -> Option<Self> {
        let mut all = Self::default();
        edits.into_iter().all(|edit| all.add(std::slice::from_ref(edit))).then_some(all)
    }

    pub fn into_sorted(self) -> Vec<Edit> {
        self.0.into_values().flatten().collect()
    }

    fn in_file(&self, path: &str) -> &[Edit] {
        self.0.get(path).map_or(&[], Vec::as_slice)
    }

    /// Each file that is edited, with its new text.
    pub fn results(&self) -> impl Iterator<Item = (&Arc<SourceFile>, Vec<u8>)> {
        self.0.values().map(|edits| {
            let (file, mut text, mut done) = (&edits[0].span.file, Vec::new(), 0);
            for Edit { span, text: new } in edits {
                text.extend(file.bytes[done..span.range.start].iter().chain(new.as_bytes()));
                done = span.range.end;
            }
            text.extend(&file.bytes[done..]);
            (file, text)
        })
    }

    /// Where a span of the edited text was before. New text was where its edit starts.
    pub fn undo(&self, span: &Span) -> Span {
        let edits = self.in_file(&span.file.path);
        let Some(first) = edits.first() else { return span.clone() };
        let back = |offset: usize| {
            let (mut old, mut new) = (0, 0);
            for Edit { span, text } in edits {
                let start = new + span.range.start - old;
                if offset < start {
                    break;
                } else if offset < start + text.len() {
                    return span.range.start;
                }
                (old, new) = (span.range.end, start + text.len());
            }
            old + offset - new
        };
        Span::new(&first.span.file, back(span.range.start)..back(span.range.end))
    }
}

#[test]
fn edits_keep_line_ends_and_lead_back() {
    let file = SourceFile::new("a", b"a: 1\r\nb: 2".to_vec());
    let made = [Edit::replace(&file, 0..1, "key"), Edit::insert(&file, 10, "\nc: 3")];
    let mut edits = Edits::of(&made).unwrap();
    assert!(edits.add(&made[..1]) && !edits.add(&[Edit::delete(&file, 0..4)]));
    let new = SourceFile::new("a", edits.results().next().unwrap().1);
    assert_eq!(new.bytes, b"key: 1\r\nb: 2\r\nc: 3");
    assert_eq!(edits.undo(&Span::new(&new, 8..12)).text(), b"b: 2");
}
