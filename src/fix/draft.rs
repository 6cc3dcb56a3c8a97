//! Fixed files in memory, each in the encoding in which it was saved.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use source::{FileSystem, SourceFile, real_path};

use super::Edits;

#[derive(Clone, Default)]
pub struct Draft(BTreeMap<PathBuf, Revision>);

#[derive(Clone)]
pub struct Revision {
    /// As findings name the file.
    pub shown: String,
    /// What the disk had.
    pub old: Arc<[u8]>,
    pub new: Arc<[u8]>,
}

impl Draft {
    /// By real path.
    pub fn revisions(&self) -> impl Iterator<Item = (&PathBuf, &Revision)> {
        self.0.iter().filter(|(_, revision)| revision.old != revision.new)
    }

    pub fn over(&self, files: FileSystem) -> FileSystem {
        self.revisions().fold(files, |files, (path, revision)| files.with(path, &*revision.new))
    }

    /// `None` if a file no longer has the text that its edits are for.
    pub fn with(&self, edits: &Edits) -> Option<Self> {
        let mut draft = self.clone();
        for (file, text) in edits.results() {
            let path = real_path(file.path.as_ref());
            let (old, current) = match draft.0.get(&path) {
                Some(revision) => (Arc::clone(&revision.old), Arc::clone(&revision.new)),
                None => {
                    let saved: Arc<[u8]> = source::read_file(&path).ok()?.into();
                    (Arc::clone(&saved), saved)
                }
            };
            if SourceFile::decoded("", current.to_vec()).bytes != file.bytes {
                return None;
            }
            let new = encode_like(&current, text).into();
            draft.0.insert(path, Revision { shown: file.path.clone(), old, new });
        }
        Some(draft)
    }
}

fn encode_like(saved: &[u8], text: Vec<u8>) -> Vec<u8> {
    let unit: fn(u16) -> [u8; 2] = match saved {
        [0xFF, 0xFE, ..] => u16::to_le_bytes,
        [0xFE, 0xFF, ..] => u16::to_be_bytes,
        [0xEF, 0xBB, 0xBF, ..] => return [&saved[..3], &text].concat(),
        _ => return text,
    };
    let text = String::from_utf8_lossy(&text);
    saved[..2].iter().copied().chain(text.encode_utf16().flat_map(unit)).collect()
}
