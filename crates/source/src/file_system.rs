//! The door through which input is read: the disk, with text in memory standing over it.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::{Mutex, MutexGuard};

use crate::read::{read_file_within, too_large};
use crate::{MAX_BYTES, SourceFile, display_path, is_path, normalize, real_path};

/// A file that is younger can change again without a new time of change.
const COARSEST_CLOCK: Duration = Duration::from_secs(2);

/// The default is the disk alone. A clone costs next to nothing, and shares what is remembered.
#[derive(Clone, Default)]
pub struct FileSystem {
    /// By real path.
    buffers: Arc<BTreeMap<PathBuf, Arc<[u8]>>>,
    memory: Option<Arc<Mutex<Memory>>>,
}

#[derive(Default)]
struct Memory {
    /// By the path that is shown, so that a new text takes the place of the old one.
    files: HashMap<String, Remembered>,
    asked: BTreeSet<PathBuf>,
}

struct Remembered {
    file: Arc<SourceFile>,
    /// `None` when only the text can tell whether it changed.
    stamp: Option<Stamp>,
    derived: HashMap<(TypeId, usize), Arc<dyn Any + Send + Sync>>,
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    size: u64,
    changed: SystemTime,
}

impl Stamp {
    fn of(metadata: Metadata) -> Option<Self> {
        let changed = time_of_change(&metadata)?;
        let is_settled = changed.elapsed().is_ok_and(|age| age > COARSEST_CLOCK);
        is_settled.then_some(Self { size: metadata.len(), changed })
    }
}

/// Unlike the time of modification, no copy and no archive can set it back.
#[cfg(unix)]
fn time_of_change(metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let since = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec() as u32);
    SystemTime::UNIX_EPOCH.checked_add(since)
}

#[cfg(not(unix))]
fn time_of_change(metadata: &Metadata) -> Option<SystemTime> {
    metadata.modified().ok()
}

impl FileSystem {
    /// For those who read the same files many times: what did not change is not parsed again.
    pub fn remembering() -> Self {
        Self::default().remembered()
    }

    /// A copy that remembers, and shares what this one does.
    pub fn remembered(&self) -> Self {
        Self { memory: Some(self.memory.clone().unwrap_or_default()), ..self.clone() }
    }

    /// A copy in which `bytes` stand at `path`, whether the disk has a file there or not.
    pub fn with(&self, path: &Path, bytes: impl Into<Vec<u8>>) -> Self {
        let mut copy = self.clone();
        Arc::make_mut(&mut copy.buffers).insert(real_path(path), bytes.into().into());
        copy
    }

    /// A copy in which the disk shows again at `path`.
    pub fn without(&self, path: &Path) -> Self {
        let mut copy = self.clone();
        Arc::make_mut(&mut copy.buffers).remove(&real_path(path));
        copy
    }

    fn buffer(&self, path: &Path) -> Option<&[u8]> {
        // To resolve a path takes a system call for each of its parts.
        let is_namesake = self.buffers.keys().any(|it| it.file_name() == path.file_name());
        let may_be_one = is_namesake || (!self.buffers.is_empty() && path.is_symlink());
        may_be_one.then(|| self.buffers.get(&real_path(path)))?.map(Arc::as_ref)
    }

    pub fn is_file(&self, path: &Path) -> bool {
        path.is_file() || self.buffer(path).is_some()
    }

    /// The files below a folder that the disk does not have, by their paths from that folder.
    pub fn unsaved_in(&self, folder: &Path) -> Vec<PathBuf> {
        let unsaved = self.buffers.keys().filter(|path| !path.exists());
        unsaved.filter_map(|it| Some(it.strip_prefix(real_path(folder)).ok()?.to_owned())).collect()
    }

    /// The absolute paths that were read, or tried, since it began to remember.
    pub fn paths_read(&self) -> BTreeSet<PathBuf> {
        self.memory().map(|memory| memory.asked.clone()).unwrap_or_default()
    }

    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Ok(self.read_within(path, MAX_BYTES)?.0)
    }

    fn read_within(&self, path: &Path, limit: u64) -> io::Result<(Vec<u8>, Option<Stamp>)> {
        self.memory().map(|mut memory| memory.asked.insert(normalize(path)));
        match self.buffer(path) {
            Some(bytes) if bytes.len() as u64 > limit => Err(too_large(limit)),
            Some(bytes) => Ok((bytes.to_vec(), None)),
            None => read_file_within(path, limit).map(|(bytes, state)| (bytes, Stamp::of(state))),
        }
    }

    /// A text file, which may be UTF-16.
    pub fn text(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        Ok(self.file(path, display_path(path), MAX_BYTES)?.as_yaml())
    }

    /// A file as it is saved. One of more than `limit` bytes is `ErrorKind::FileTooLarge`.
    pub fn file(&self, path: &Path, shown: String, limit: u64) -> io::Result<Arc<SourceFile>> {
        if let Some(known) =
            self.unchanged(path, &shown).filter(|it| it.bytes.len() as u64 <= limit)
        {
            return Ok(known);
        }
        let (bytes, stamp) = self.read_within(path, limit)?;
        let file = SourceFile::new(shown, bytes);
        let Some(mut memory) = self.memory() else { return Ok(file) };
        match memory.files.get_mut(&file.path).filter(|known| known.file.bytes == file.bytes) {
            Some(known) => {
                known.stamp = stamp;
                Ok(Arc::clone(&known.file))
            }
            None => {
                memory.files.insert(file.path.clone(), Remembered::new(&file, stamp));
                Ok(file)
            }
        }
    }

    fn unchanged(&self, path: &Path, shown: &str) -> Option<Arc<SourceFile>> {
        let (stamp, file) = {
            let memory = self.memory()?;
            let known = memory.files.get(shown)?;
            (known.stamp?, Arc::clone(&known.file))
        };
        (self.buffer(path).is_none() && Stamp::of(path.metadata().ok()?)? == stamp).then_some(file)
    }

    /// A file that was read earlier, or the text that stands over it now.
    pub fn current(&self, file: &Arc<SourceFile>) -> Arc<SourceFile> {
        let path = Path::new(&file.path);
        let is_covered = is_path(&file.path) && self.buffer(path).is_some();
        let newer = is_covered.then(|| self.file(path, file.path.clone(), MAX_BYTES).ok());
        newer.flatten().unwrap_or_else(|| Arc::clone(file))
    }

    /// What `make` makes of a file, which is remembered until the file changes. `variant` tells
    /// apart the ways to make one type.
    pub fn derive<T: Any + Send + Sync>(
        &self,
        file: &Arc<SourceFile>,
        variant: usize,
        make: impl FnOnce() -> T,
    ) -> Arc<T> {
        let key = (TypeId::of::<T>(), variant);
        let is_current = |known: &&Remembered| Arc::ptr_eq(&known.file, file);
        let known = self.memory().and_then(|memory| {
            memory
                .files
                .get(&file.path)
                .filter(is_current)?
                .derived
                .get(&key)?
                .clone()
                .downcast()
                .ok()
        });
        if let Some(known) = known {
            return known;
        }
        let made = Arc::new(make());
        if let Some(mut memory) = self.memory() {
            let fresh = || Remembered::new(file, None);
            let known = memory.files.entry(file.path.clone()).or_insert_with(fresh);
            if !is_current(&&*known) {
                *known = fresh();
            }
            known.derived.insert(key, Arc::clone(&made) as _);
        }
        made
    }

    fn memory(&self) -> Option<MutexGuard<'_, Memory>> {
        self.memory.as_ref().map(|it| it.lock())
    }
}

impl Remembered {
    fn new(file: &Arc<SourceFile>, stamp: Option<Stamp>) -> Self {
        Self { file: Arc::clone(file), stamp, derived: HashMap::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MANIFEST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");

    #[test]
    fn a_buffer_stands_over_the_disk_until_it_is_taken_away() {
        let (disk, path) = (FileSystem::default(), Path::new(MANIFEST));
        let edited = disk.with(path, "edited");
        assert_eq!(edited.read(Path::new("src/../Cargo.toml")).unwrap(), b"edited");
        assert_eq!(edited.current(&disk.text(path).unwrap()).bytes, b"edited");
        assert_eq!(edited.without(path).read(path).unwrap(), std::fs::read(path).unwrap());
        assert_eq!(edited.unsaved_in(Path::new(".")), Vec::<PathBuf>::new());
    }

    #[test]
    fn a_buffer_needs_no_file() {
        let path = Path::new("src/new/file.yaml");
        let files = FileSystem::default().with(path, "a: 1");
        assert!(files.is_file(path));
        assert_eq!(files.unsaved_in(Path::new("src")), [Path::new("new/file.yaml")]);
        let error = files.file(path, String::new(), 3).err().unwrap();
        assert_eq!(error.kind(), io::ErrorKind::FileTooLarge);
    }

    #[test]
    fn what_is_derived_lasts_as_long_as_the_text() {
        let (files, path) = (FileSystem::remembering(), Path::new("new.yaml"));
        let derive = |text: &str, variant, made: u8| {
            let files = files.with(path, text);
            *files.derive(&files.text(path).unwrap(), variant, || made)
        };
        let made = [derive("a", 0, 1), derive("a", 0, 2), derive("a", 1, 3), derive("b", 0, 4)];
        assert_eq!(made, [1, 1, 3, 4]);
    }
}
