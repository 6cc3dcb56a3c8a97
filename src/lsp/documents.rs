//! The editor's open documents, and the way between its places and chartlint's.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use lsp_types::{
    Location, Position, Range, TextDocumentContentChangeEvent, TextEdit, Uri, WorkspaceEdit,
};
use source::{FileSystem, SourceFile, Span, is_path, normalize, real_path};
use tempfile::TempDir;
use url::Url;

use super::positions::{offset_of, position_of};

/// chartlint reads past it, but an editor that sends it counts it as a column.
const BYTE_ORDER_MARK: char = '\u{FEFF}';

pub struct Document {
    pub uri: Uri,
    /// As the editor names it, which may be through a link.
    pub path: PathBuf,
    pub version: i32,
    text: String,
}

pub struct Documents {
    /// By real path.
    open: BTreeMap<PathBuf, Document>,
    pub files: FileSystem,
    /// Copies of the files in archives that the user has jumped to.
    unpacked: OnceLock<Option<TempDir>>,
}

/// Where the user points.
pub struct Cursor {
    pub path: PathBuf,
    pub file: Arc<SourceFile>,
    pub offset: usize,
}

/// `None` for a document that is no file, such as an old revision.
pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    let url = Url::parse(uri.as_str()).ok().filter(|url| url.scheme() == "file")?;
    Some(normalize(&url.to_file_path().ok()?))
}

fn uri_of(path: &Path) -> Option<Uri> {
    // RFC 3986 has no place for these in a path, though a URL leaves them as they are.
    let escapes = [("[", "%5B"), ("]", "%5D"), ("|", "%7C"), ("^", "%5E")];
    let url = String::from(Url::from_file_path(path).ok()?);
    escapes.iter().fold(url, |url, (plain, escaped)| url.replace(plain, escaped)).parse().ok()
}

/// What tells one file from another, by whatever path it is reached.
pub fn identity(file: &SourceFile) -> PathBuf {
    real_path(file.path.as_ref())
}

impl Documents {
    pub fn new() -> Self {
        Self { open: BTreeMap::new(), files: FileSystem::remembering(), unpacked: OnceLock::new() }
    }

    pub fn all(&self) -> impl Iterator<Item = &Document> {
        self.open.values()
    }

    pub fn get(&self, real: &Path) -> Option<&Document> {
        self.open.get(real)
    }

    /// This and the next two give the document's path.
    pub fn open(&mut self, uri: Uri, version: i32, text: String) -> Option<PathBuf> {
        let path = path_of(&uri)?;
        self.files = self.files.with(&path, text.as_bytes());
        self.open.insert(real_path(&path), Document { uri, path: path.clone(), version, text });
        Some(path)
    }

    pub fn change(
        &mut self,
        uri: &Uri,
        version: i32,
        changes: Vec<TextDocumentContentChangeEvent>,
    ) -> Option<PathBuf> {
        let document = self.open.get_mut(&real_path(&path_of(uri)?))?;
        for change in changes {
            let offsets = change
                .range
                .map(|it| [it.start, it.end].map(|it| offset_of(document.text.as_bytes(), it)));
            let [start, end] = offsets.unwrap_or([0, document.text.len()]);
            document.text.replace_range(start.min(end)..start.max(end), &change.text);
        }
        document.version = version;
        self.files = self.files.with(&document.path, document.text.as_bytes());
        Some(document.path.clone())
    }

    pub fn close(&mut self, uri: &Uri) -> Option<PathBuf> {
        let document = self.open.remove(&real_path(&path_of(uri)?))?;
        self.files = self.files.without(&document.path);
        Some(document.path)
    }

    /// Lets go of all that was parsed.
    pub fn forget_parsed(&mut self) {
        let cover = |files: FileSystem, it: &Document| files.with(&it.path, it.text.as_bytes());
        self.files = self.open.values().fold(FileSystem::remembering(), cover);
    }

    fn first_column(&self, real: &Path) -> u32 {
        u32::from(self.get(real).is_some_and(|it| it.text.starts_with(BYTE_ORDER_MARK)))
    }

    pub fn cursor(&self, uri: &Uri, mut position: Position) -> Option<Cursor> {
        let path = path_of(uri).filter(|path| self.files.is_file(path))?;
        let file = self.files.text(&path).ok()?;
        if position.line == 0 {
            position.character =
                position.character.saturating_sub(self.first_column(&real_path(&path)));
        }
        Some(Cursor { path, offset: offset_of(&file.bytes, position), file })
    }

    pub fn range(&self, span: &Span) -> Range {
        let [start, end] = [span.range.start, span.range.end].map(|offset| {
            let mut position = position_of(&span.file, offset);
            if position.line == 0 {
                position.character += self.first_column(&identity(&span.file));
            }
            position
        });
        Range { start, end }
    }

    /// `None` for text that is in no file of its own, such as a flag or a part of an archive.
    pub fn location(&self, span: &Span) -> Option<Location> {
        let path = Some(normalize(span.file.path.as_ref()))
            .filter(|it| is_path(&span.file.path) && self.files.is_file(it))?;
        let uri =
            self.get(&real_path(&path)).map_or_else(|| uri_of(&path), |it| Some(it.uri.clone()))?;
        Some(Location { uri, range: self.range(span) })
    }

    /// The same, but for a file in an archive it gives a copy that cannot be written to.
    pub fn location_to_read(&self, span: &Span) -> Option<Location> {
        self.location(span).or_else(|| {
            let folder =
                self.unpacked.get_or_init(|| TempDir::with_prefix("chartlint-").ok()).as_ref()?;
            let whole = normalize(span.file.path.as_ref());
            let inner: PathBuf = whole
                .components()
                .filter(|it| matches!(it, std::path::Component::Normal(_)))
                .collect();
            let copy = folder.path().join(inner);
            if !fs::read(&copy).is_ok_and(|bytes| bytes == span.file.bytes) {
                drop(fs::remove_file(&copy));
                fs::create_dir_all(copy.parent()?)
                    .and_then(|()| fs::write(&copy, &span.file.bytes))
                    .ok()?;
                let mut permissions = copy.metadata().ok()?.permissions();
                permissions.set_readonly(true);
                fs::set_permissions(&copy, permissions).ok()?;
            }
            Some(Location { uri: uri_of(&copy)?, range: self.range(span) })
        })
    }

    pub fn is_copy(&self, path: &Path) -> bool {
        self.unpacked.get().into_iter().flatten().any(|folder| path.starts_with(folder))
    }

    /// `None` if one of the spans is in no file.
    #[expect(clippy::mutable_key_type, reason = "the protocol's own type, hashed by its text")]
    pub fn edit<'e>(
        &self,
        edits: impl IntoIterator<Item = (&'e Span, &'e str)>,
    ) -> Option<WorkspaceEdit> {
        let mut changes: HashMap<Uri, Vec<TextEdit>> = HashMap::new();
        for (span, text) in edits {
            let Location { uri, range } = self.location(span)?;
            changes.entry(uri).or_default().push(TextEdit::new(range, text.to_owned()));
        }
        Some(WorkspaceEdit::new(changes))
    }
}

impl Cursor {
    pub fn span(&self) -> Span {
        Span::new(&self.file, self.offset..self.offset)
    }
}
