//! Learns of changes to the files that a run depends on.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crossbeam_channel::{Receiver, unbounded};
use notify::event::{CreateKind, EventKind, RemoveKind};
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher as _};
use source::{FileSystem, real_path, repository_root};

use crate::config::{self, has_yaml_extension};
use crate::suppress::baseline;

pub struct Watcher {
    system: RecommendedWatcher,
    pub events: Receiver<Event>,
    /// All paths have their links resolved.
    watched: BTreeSet<PathBuf>,
    read: BTreeSet<PathBuf>,
    /// Where a new file may be input.
    searched: BTreeSet<PathBuf>,
}

impl Watcher {
    pub fn new() -> notify::Result<Self> {
        let (sender, events) = unbounded();
        let system = notify::recommended_watcher(move |event: notify::Result<Event>| {
            // To lint is to open files, which must not start another run.
            event
                .into_iter()
                .filter(|it| !it.kind.is_access())
                .for_each(|it| drop(sender.send(it)));
        })?;
        let (watched, read, searched) = Default::default();
        Ok(Self { system, events, watched, read, searched })
    }

    /// From now on it watches what was read, all below the absolute `paths` that git does not
    /// ignore, and the folders above them for a configuration. Gives the first error, if any.
    pub fn follow<'p>(
        &mut self,
        paths: impl IntoIterator<Item = &'p Path>,
        files: &FileSystem,
    ) -> notify::Result<()> {
        let mut above = BTreeSet::new();
        self.searched.clear();
        for path in paths.into_iter().map(real_path) {
            let top = repository_root(&path);
            let holders = path.ancestors().skip(1);
            above.extend(
                holders
                    .take_while(|it| top.as_ref().is_none_or(|top| it.starts_with(top)))
                    .map(Path::to_owned),
            );
            let folders = ignore::WalkBuilder::new(&path)
                .filter_entry(|entry| {
                    entry.file_type().is_some_and(|it| it.is_dir())
                        && entry.file_name() != "node_modules"
                })
                .build();
            self.searched.extend(
                folders.flatten().map(ignore::DirEntry::into_path).filter(|it| it.is_dir()),
            );
        }
        self.read = files.paths_read().iter().map(|path| real_path(path)).collect();
        self.searched.extend(self.read.iter().filter_map(|path| Some(path.parent()?.to_owned())));

        let wanted: BTreeSet<PathBuf> =
            self.searched.union(&above).filter(|it| it.is_dir()).cloned().collect();
        self.watched.difference(&wanted).for_each(|folder| drop(self.system.unwatch(folder)));
        // A folder that was removed and made again has lost its watch, so all are asked for anew.
        let mut result = Ok(());
        for folder in &wanted {
            let watching = self.system.watch(folder, RecursiveMode::NonRecursive);
            if self.searched.contains(folder) {
                result = result.and(watching);
            }
        }
        self.watched = wanted;
        result
    }

    /// The paths of an event that may change what a run finds.
    pub fn changed(&self, event: Event) -> impl Iterator<Item = PathBuf> {
        let is_of_folder = matches!(
            event.kind,
            EventKind::Create(CreateKind::Folder) | EventKind::Remove(RemoveKind::Folder)
        );
        event.paths.into_iter().filter(move |path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let may_be_input = || {
                let has_ending = ["tpl", "txt", "tgz", "gotmpl"].iter().any(|end| path.extension().is_some_and(|it| it == *end));
                is_of_folder || has_ending || has_yaml_extension(path) || path.is_dir() || self.searched.contains(path)
            };
            let is_searched = path.parent().is_some_and(|folder| self.searched.contains(folder));
            [config::FILE_NAME, baseline::FILE_NAME, ".helmignore"].contains(&&*name)
                // Editors keep their state in hidden files.
                || (!name.starts_with('.') && (self.read.contains(path) || (is_searched && may_be_input())))
        })
    }
}
