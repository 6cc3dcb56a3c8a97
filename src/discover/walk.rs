//! Lists the charts and the YAML files under a folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use ignore::{DirEntry, WalkBuilder};
use rustc_hash::{FxHashMap, FxHashSet};
use source::{SourceFile, real_path, repository_root};

use super::manifests::is_go_template;
use super::{Cause, Skipped, charts, strays};
use crate::config::has_yaml_extension;
use crate::failure::Failure;
use crate::git::Repository;

/// How many folders above an archive's own its index is looked for.
const INDEX_REACH: usize = 3;

#[derive(Default)]
pub struct Listing {
    pub charts: Vec<PathBuf>,
    /// Outside the charts.
    pub files: Vec<PathBuf>,
    /// By chart, the files in its folder that Helm does not read by itself.
    pub in_charts: BTreeMap<PathBuf, Vec<PathBuf>>,
    pub failures: Vec<Failure>,
    pub skipped: Vec<Skipped>,
}

#[derive(Default)]
struct Walk {
    obey_gitignore: bool,
    /// The real folder that links must stay in.
    boundary: PathBuf,
    /// The real folders that were entered, so that links lead nowhere twice.
    entered: Vec<PathBuf>,
    /// Each folder that was read.
    folders: Vec<PathBuf>,
    /// How many of their entries no `.gitignore` has hidden.
    met: usize,
    chart_folders: FxHashSet<PathBuf>,
    /// The index of a chart repository that each folder has, if any.
    indexes: FxHashMap<PathBuf, Option<Arc<SourceFile>>>,
    listing: Listing,
}

pub fn list(folder: &Path, obey_gitignore: bool) -> Listing {
    let mut walk = Walk::from(folder, obey_gitignore);
    // To ask git takes as long as to lint a small folder.
    if obey_gitignore && repository_root(folder).is_some() && walk.has_hidden_entries() {
        walk.add_tracked(folder);
    }
    walk.finish()
}

/// To ask git, or to compile a `.gitignore`, can take as long as to lint the chart.
pub fn list_chart(chart: &Path) -> Listing {
    let mut others = paths_in(chart).filter(|path| !strays::is_named_as_part(path));
    let has_more = others.any(|path| has_yaml_extension(&path) || path.is_dir());
    if has_more { Walk::from(chart, true).finish() } else { Listing::default() }
}

fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

/// Whether a walk goes to a path that it has come to.
fn is_walked(path: &Path) -> bool {
    let is_tooling = [".git", "node_modules"].iter().any(|name| path.ends_with(name));
    let is_of_chart = strays::is_named_as_part(path) && path.parent().is_some_and(charts::is_chart);
    !is_tooling && !is_of_chart
}

impl Walk {
    fn from(folder: &Path, obey_gitignore: bool) -> Self {
        let boundary = real_path(repository_root(folder).as_deref().unwrap_or(folder));
        let entered = vec![real_path(folder)];
        let mut walk = Self { obey_gitignore, boundary, entered, ..Self::default() };
        walk.enter(folder);
        walk
    }

    fn enter(&mut self, folder: &Path) {
        let entries = WalkBuilder::new(folder)
            .standard_filters(false)
            .git_ignore(self.obey_gitignore)
            .parents(self.obey_gitignore)
            .filter_entry(|entry| is_walked(entry.path()))
            .build();
        let mut links = Vec::new();
        for entry in entries {
            self.met += usize::from(entry.as_ref().is_ok_and(|entry| entry.depth() > 0));
            match entry {
                Ok(entry) if entry.depth() == 0 || is_folder(&entry) => {
                    self.folders.push(entry.path().to_owned());
                    self.add_folder(entry.path())
                }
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
        links.sort();
        links.into_iter().for_each(|link| self.follow(link));
    }

    fn has_hidden_entries(&self) -> bool {
        let present = self.folders.iter().flat_map(|folder| paths_in(folder));
        present.filter(|path| is_walked(path)).count() != self.met
    }

    /// A `.gitignore` says nothing about what is committed. Without git, nothing is.
    fn add_tracked(&mut self, folder: &Path) {
        let tracked = Repository::around(folder).and_then(|it| it.tracked_but_ignored());
        let real = real_path(folder);
        for inner in tracked.iter().flatten().filter_map(|path| path.strip_prefix(&real).ok()) {
            let path = folder.join(inner);
            for step in path.ancestors().take(inner.iter().count()).collect::<Vec<_>>().iter().rev()
            {
                match step.symlink_metadata().ok().filter(|_| is_walked(step)) {
                    Some(entry) if entry.is_dir() => self.add_folder(step),
                    Some(entry) if entry.is_file() => self.add_file(step.to_path_buf()),
                    Some(_) => self.follow(step.to_path_buf()),
                    None => break,
                }
            }
        }
    }

    fn finish(mut self) -> Listing {
        if !self.chart_folders.is_empty() {
            for file in std::mem::take(&mut self.listing.files) {
                match self.chart_around(&file) {
                    Some(chart) => self.listing.in_charts.entry(chart).or_default().push(file),
                    None => self.listing.files.push(file),
                }
            }
        }
        self.listing
    }

    fn chart_around(&self, path: &Path) -> Option<PathBuf> {
        path.ancestors().find(|holder| self.chart_folders.contains(*holder)).map(Into::into)
    }

    fn add_folder(&mut self, folder: &Path) {
        if charts::is_chart(folder) && self.chart_folders.insert(folder.to_owned()) {
            self.listing.charts.push(folder.to_owned());
        }
    }

    fn add_file(&mut self, file: PathBuf) {
        if has_yaml_extension(&file) || file.ends_with("Kustomization") || is_go_template(&file) {
            self.listing.files.push(file);
        } else if charts::has_archive_extension(&file)
            // `helm package .` leaves one in the chart.
            && self.chart_around(&file).is_none()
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
        let may_matter =
            link.is_dir() || has_yaml_extension(&link) || charts::has_archive_extension(&link);
        // Loading a chart follows its links.
        if !may_matter || self.chart_around(&link).is_some() {
            return;
        }
        let mut skip = |cause| self.listing.skipped.push(Skipped { path: link.clone(), cause });
        match link.canonicalize() {
            Err(_) => skip(Cause::BrokenLink),
            Ok(real) if !real.starts_with(&self.boundary) => skip(Cause::LinkLeaves),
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
