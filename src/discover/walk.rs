//! Lists the charts and the YAML files under a folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use ignore::{DirEntry, WalkBuilder};
use rustc_hash::FxHashMap;
use source::{SourceFile, display_path, repository_root};

use super::charts;
use crate::config::has_yaml_extension;
use crate::failure::Failure;

/// How many folders above an archive's own its index is looked for.
const INDEX_REACH: usize = 3;

#[derive(Default)]
pub struct Listing {
    pub charts: Vec<PathBuf>,
    /// Outside the charts.
    pub files: Vec<PathBuf>,
    pub failures: Vec<Failure>,
    pub skipped: Vec<String>,
}

#[derive(Default)]
struct Walk {
    obey_gitignore: bool,
    /// The real folder that links must stay in.
    boundary: PathBuf,
    /// The real folders that were entered, so that links lead nowhere twice.
    entered: Vec<PathBuf>,
    /// The index of a chart repository that each folder has, if any.
    indexes: FxHashMap<PathBuf, Option<Arc<SourceFile>>>,
    listing: Listing,
}

pub fn list(folder: &Path, obey_gitignore: bool) -> Listing {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let boundary = real(repository_root(folder).as_deref().unwrap_or(folder));
    let entered = vec![real(folder)];
    let mut walk = Walk { obey_gitignore, boundary, entered, ..Walk::default() };
    walk.enter(folder);
    walk.listing
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

impl Walk {
    fn enter(&mut self, folder: &Path) {
        if charts::is_chart(folder) {
            return self.listing.charts.push(folder.to_owned());
        }
        // Charts are taken as the walk turns back from them.
        let (sender, charts) = std::sync::mpsc::channel();
        let entries = WalkBuilder::new(folder)
            .standard_filters(false)
            .git_ignore(self.obey_gitignore)
            .parents(self.obey_gitignore)
            .filter_entry(move |entry| {
                let is_tooling =
                    [".git", "node_modules"].map(Some).contains(&entry.file_name().to_str());
                if !is_tooling && is_folder(entry) && charts::is_chart(entry.path()) {
                    return sender.send(entry.path().to_owned()).is_err();
                }
                !is_tooling
            })
            .build();
        let mut links = Vec::new();
        for entry in entries {
            match entry {
                Ok(entry) if entry.depth() == 0 || is_folder(&entry) => {}
                Ok(entry) if entry.path_is_symlink() => links.push(entry.into_path()),
                Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                    self.add_file(entry.into_path());
                }
                Ok(_) => {}
                Err(error) if error.is_io() => {
                    self.listing.failures.push(Failure::new(format!("cannot read {error}")));
                }
                // Git passes over a line of .gitignore that it cannot read, too.
                Err(_) => {}
            }
        }
        self.listing.charts.extend(charts.try_iter());
        links.sort();
        links.into_iter().for_each(|link| self.follow(link));
    }

    fn add_file(&mut self, file: PathBuf) {
        if has_yaml_extension(&file) {
            self.listing.files.push(file);
        } else if charts::has_archive_extension(&file)
            && !self.is_published(&file)
            && charts::may_be_packaged_chart(&file)
        {
            self.listing.charts.push(file);
        }
    }

    /// A chart repository's index may list the archives of the folders below it too.
    fn is_published(&mut self, archive: &Path) -> bool {
        let mut folders = archive.ancestors().skip(1);
        let name = archive.file_name().unwrap_or_default().as_encoded_bytes();
        let is_beside_index = folders.next().is_some_and(|folder| self.index_of(folder).is_some());
        is_beside_index
            || folders.take(INDEX_REACH).any(|folder| {
                self.index_of(folder).is_some_and(|index| index.bytes.contains_str(name))
            })
    }

    fn index_of(&mut self, folder: &Path) -> Option<&SourceFile> {
        let read = || Some(folder.join("index.yaml")).filter(|path| path.is_file());
        let read = || SourceFile::read(&read()?).ok().filter(|it| it.bytes.contains_str("entries"));
        self.indexes.entry(folder.to_owned()).or_insert_with(read).as_deref()
    }

    fn follow(&mut self, link: PathBuf) {
        if !(link.is_dir() || has_yaml_extension(&link) || charts::has_archive_extension(&link)) {
            return;
        }
        let mut skip = |why| self.listing.skipped.push(format!("`{}` {why}", display_path(&link)));
        match link.canonicalize() {
            Err(_) => skip("is a broken link"),
            Ok(real) if !real.starts_with(&self.boundary) => {
                skip("is a link that leaves the repository or the given folder");
            }
            Ok(real) if real.is_file() => self.add_file(link),
            Ok(real) => {
                let overlaps = |seen: &PathBuf| real.starts_with(seen) || seen.starts_with(&real);
                if !self.entered.iter().any(overlaps) {
                    self.entered.push(real);
                    self.enter(&link);
                }
            }
        }
    }
}
