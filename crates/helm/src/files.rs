//! A chart's files, and the walk through its folder.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use source::{FileSystem, MAX_BYTES, SourceFile, Span, display_path, repository_root};

use super::error::LoadError;
use super::ignore::Ignore;
use crate::Problem;

/// Helm's own limit.
pub(super) const MAX_FILE_BYTES: u64 = 5 << 20;

pub(super) const MAX_FILES: usize = 100_000;
/// Links to folders that hold such links multiply the ways to one file.
pub(super) const MAX_FOLDER_LINKS: usize = 1000;
/// What one chart may hold, with all its archives unpacked.
pub(super) const MAX_UNPACKED_BYTES: u64 = 400 << 20;
/// What is read past that limit is no more than so many files.
const FILES_AT_ONCE: usize = 32;

/// Files by their path in the chart, in the order in which Helm finds them.
pub type Files = Vec<(String, Arc<SourceFile>)>;

pub struct FileLoader {
    pub file_system: FileSystem,
    /// The path that the user gave. Links may not leave it, or the git repository around it.
    pub within: PathBuf,
    pub problems: Vec<Problem>,
    pub(super) unpacked_bytes: u64,
}

/// Stands for a file as a whole, or for one that was not read.
pub fn whole_file(path: String) -> Span {
    Span::new(&SourceFile::new(path, Vec::new()), 0..0)
}

/// The file that is `STEM.yaml` but for its case, or for ending in `.yml`.
pub(super) fn misnamed<'f>(files: &'f Files, stem: &str) -> Option<&'f (String, Arc<SourceFile>)> {
    let names = ["yaml", "yml"].map(|end| format!("{stem}.{end}"));
    files.iter().find(|(name, _)| names.iter().any(|meant| name.eq_ignore_ascii_case(meant)))
}

#[derive(Default)]
struct Walk {
    ignore: Ignore,
    shown_root: String,
    /// Where the links lead that the walk is inside of.
    links: Vec<PathBuf>,
    folder_links: usize,
    /// How many files and folders it has met.
    entries: usize,
    /// The files to read, by their path in the chart.
    found: Vec<(String, PathBuf)>,
}

impl FileLoader {
    pub fn new(file_system: &FileSystem, within: &Path) -> Self {
        let (file_system, within) = (file_system.clone(), within.to_owned());
        Self { file_system, within, problems: Vec::new(), unpacked_bytes: 0 }
    }

    /// An error means that the path cannot be read at all.
    pub fn read(&mut self, path: &Path) -> Result<Files, LoadError> {
        let shown = display_path(path);
        if !path.is_dir() {
            let archive = self.file_system.file(path, shown, MAX_BYTES);
            return Ok(self.unpack(&archive.map_err(|error| unreadable(path, error))?));
        }
        let shown_root = if shown == "." { String::new() } else { format!("{shown}/") };
        let mut walk = Walk { shown_root, ..Walk::default() };
        let rules = path.join(".helmignore");
        if self.file_system.is_file(&rules)
            && (!rules.is_symlink() || self.follow(&rules).is_ok())
            && let Ok(bytes) = self.file_system.read(&rules)
        {
            let file = SourceFile::new(display_path(&rules), bytes);
            walk.ignore = Ignore::parse(&file, &mut self.problems);
        }
        self.walk(path, "", &mut walk)?;
        self.add_unsaved(path, &mut walk);
        self.read_all(walk)
    }

    fn add_unsaved(&self, folder: &Path, walk: &mut Walk) {
        for inner in self.file_system.unsaved_in(folder) {
            let name = inner.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            let mut holders = name.match_indices('/').map(|(end, _)| &name[..end]);
            if !walk.ignore.ignores(&name, false)
                && !holders.any(|it| walk.ignore.ignores(it, true))
            {
                walk.found.push((name, folder.join(inner)));
                walk.found.sort_by(|one, other| one.0.split('/').cmp(other.0.split('/')));
            }
        }
    }

    fn read_all(&mut self, Walk { found, shown_root, .. }: Walk) -> Result<Files, LoadError> {
        let mut files = Files::with_capacity(found.len());
        for part in found.chunks(FILES_AT_ONCE) {
            let read = |(name, path): &(String, PathBuf)| {
                self.file_system.file(path, format!("{shown_root}{name}"), MAX_FILE_BYTES)
            };
            let results: Vec<_> = part.par_iter().with_min_len(4).map(read).collect();
            for ((name, path), result) in part.iter().zip(results) {
                match result {
                    Ok(file) => files.push((name.clone(), self.admit(file)?)),
                    Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                        let shown = format!("{shown_root}{name}");
                        self.refuse(shown, "this file is over Helm's limit of 5 MiB");
                    }
                    Err(error) => return Err(unreadable(path, error)),
                }
            }
        }
        Ok(files)
    }

    fn admit(&mut self, file: Arc<SourceFile>) -> Result<Arc<SourceFile>, LoadError> {
        self.unpacked_bytes += file.bytes.len() as u64;
        if self.unpacked_bytes > MAX_UNPACKED_BYTES {
            return Err(LoadError::TooLarge(file.path.clone()));
        }
        Ok(file)
    }

    /// Where a link leads, if it may be read.
    fn follow(&self, link: &Path) -> Result<PathBuf, &'static str> {
        let target = fs::canonicalize(link).map_err(|_| "this link leads nowhere")?;
        let repository = repository_root(&self.within);
        match fs::canonicalize(repository.as_ref().unwrap_or(&self.within)) {
            Ok(boundary) if target.starts_with(&boundary) => Ok(target),
            _ if repository.is_some() => Err("this link leaves the repository, so it is not read"),
            _ => Err("this link leaves the given path, so it is not read"),
        }
    }

    pub(super) fn refuse(&mut self, path: String, message: impl Into<String>) {
        self.problems.push(Problem::metadata(whole_file(path), message));
    }

    fn walk(&mut self, folder: &Path, prefix: &str, walk: &mut Walk) -> Result<(), LoadError> {
        let mut entries = fs::read_dir(folder)
            .and_then(Iterator::collect::<Result<Vec<_>, _>>)
            .map_err(|error| unreadable(folder, error))?;
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        for entry in entries {
            let (path, name) =
                (entry.path(), format!("{prefix}{}", entry.file_name().to_string_lossy()));
            let shown = format!("{}{name}", walk.shown_root);
            let mut file_type = entry.file_type().map_err(|error| unreadable(&path, error))?;
            // No template needs git's store, which can be huge.
            if name == ".git"
                || walk
                    .ignore
                    .ignores(&name, file_type.is_dir() || (file_type.is_symlink() && path.is_dir()))
            {
                continue;
            }
            walk.entries += 1;
            if walk.entries > MAX_FILES {
                return Err(LoadError::TooManyFiles(shown));
            }
            let links = walk.links.len();
            if file_type.is_symlink() {
                let looping = |target| {
                    if walk.links.contains(&target) {
                        Err("this link leads back to itself")
                    } else {
                        Ok(target)
                    }
                };
                match self.follow(&path).and_then(looping) {
                    Ok(target) => walk.links.push(target),
                    Err(message) => {
                        self.refuse(shown, message);
                        continue;
                    }
                }
                file_type =
                    fs::metadata(&path).map_err(|error| unreadable(&path, error))?.file_type();
                walk.folder_links += usize::from(file_type.is_dir());
                if walk.folder_links > MAX_FOLDER_LINKS {
                    return Err(LoadError::TooManyLinks(shown));
                }
            }
            if file_type.is_dir() {
                self.walk(&path, &format!("{name}/"), walk)?;
            } else if !file_type.is_file() {
                self.refuse(shown, "Helm refuses what is neither a file nor a folder");
            } else {
                walk.found.push((name, path));
            }
            walk.links.truncate(links);
        }
        Ok(())
    }
}

fn unreadable(path: &Path, error: std::io::Error) -> LoadError {
    LoadError::Unreadable(display_path(path), error)
}
