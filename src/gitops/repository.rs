//! The files that sources and kustomizations may name.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use globset::Glob;
use kustomize::{Build, Node, ProblemKind};
use source::{FileSystem, SourceFile, normalize, real_path, top_of};

use super::hidden;
use super::listing::FLUX_KUSTOMIZATION;

/// Where paths start, and how far they may lead. Links are resolved in all of its paths.
pub struct Repository {
    pub(super) files: FileSystem,
    tops: Vec<PathBuf>,
    boundary: PathBuf,
    lifts_restriction: OnceLock<bool>,
}

impl Repository {
    pub fn around(linted: &Path, files: FileSystem) -> Self {
        let linted = real_path(linted);
        let top = top_of(&linted);
        // Bases lie beside their overlays, so without a repository no smaller folder will do.
        let boundary = top.as_deref().or(linted.ancestors().last()).unwrap_or(&linted).to_owned();
        Self {
            files,
            tops: top.into_iter().chain([linted]).collect(),
            boundary,
            lifts_restriction: OnceLock::new(),
        }
    }

    /// What a source's path leads to.
    pub(super) fn find(&self, path: &str) -> Option<PathBuf> {
        self.tops.iter().find_map(|top| self.find_from(top, path.trim_start_matches('/')))
    }

    pub(super) fn find_from(&self, folder: &Path, path: &str) -> Option<PathBuf> {
        let real = normalize(&folder.join(path)).canonicalize().ok()?;
        let is_inside = |top: &PathBuf| real.starts_with(top);
        self.tops.iter().any(is_inside).then_some(real)
    }

    /// Where a source's path would lead if it were there.
    pub(super) fn places_of(&self, path: &str) -> impl Iterator<Item = PathBuf> {
        self.tops.iter().map(move |top| normalize(&top.join(path.trim_start_matches('/'))))
    }

    /// The files that a pattern matches, in order. As in Go, no wildcard crosses a `/`.
    pub(super) fn glob(&self, folder: &Path, pattern: &str) -> Vec<PathBuf> {
        let mut found = vec![folder.to_owned()];
        for part in pattern.split('/') {
            let glob = Glob::new(part).ok().filter(|_| is_pattern(part));
            let glob = glob.map(|glob| glob.compile_matcher());
            let names = |folder: &Path| match &glob {
                Some(glob) => {
                    let entries = folder.read_dir().into_iter().flatten().flatten();
                    let names = entries.filter_map(|it| it.file_name().into_string().ok());
                    names.filter(|name| glob.is_match(name)).collect()
                }
                None => vec![part.to_owned()],
            };
            let inner = found.iter().flat_map(|folder| {
                names(folder).into_iter().filter_map(|name| self.find_from(folder, &name))
            });
            found = inner.collect();
            found.sort();
            found.dedup();
        }
        found.retain(|path| path.is_file());
        found
    }

    pub(super) fn text(&self, path: &Path) -> Option<Arc<SourceFile>> {
        self.files.is_file(path).then(|| self.files.text(path).ok())?
    }

    fn all_files(&self) -> impl Iterator<Item = PathBuf> {
        self.files_through(|_| true)
    }

    /// The files of the folders that it is told to enter, but for those that are hidden or ignored.
    pub(super) fn files_through(
        &self,
        enters: impl Fn(&Path) -> bool + Send + Sync + 'static,
    ) -> impl Iterator<Item = PathBuf> {
        let is_file = |it: &ignore::DirEntry| it.file_type().is_some_and(|it| it.is_file());
        let entries = ignore::WalkBuilder::new(&self.tops[0])
            .sort_by_file_name(Ord::cmp)
            .filter_entry(move |it| is_file(it) || enters(it.path()))
            .build();
        entries.flatten().filter(is_file).map(ignore::DirEntry::into_path)
    }

    /// Whether a path leads to where nothing is looked for.
    pub(super) fn is_beyond(&self, folder: &Path, path: &str) -> bool {
        let path = real_path(&folder.join(path));
        !self.tops.iter().any(|top| path.starts_with(top))
    }

    pub(super) fn build(&self, folder: &Path, additions: Option<Node>, is_flux: bool) -> Build {
        let options = kustomize::Options {
            additions,
            is_unrestricted: is_flux || self.lifts_restriction.get() == Some(&true),
            is_opaque: &hidden::is_opaque,
            ..kustomize::Options::new(&self.files, &self.boundary)
        };
        let build = kustomize::build(folder, options.clone());
        let is_held_back = build.problems.iter().any(|it| it.kind == ProblemKind::Outside);
        if is_held_back && !options.is_unrestricted && self.lifts_restriction() {
            return kustomize::build(
                folder,
                kustomize::Options { is_unrestricted: true, ..options },
            );
        }
        build
    }

    /// Whether Flux builds here, or a tool that is told to use files outside a kustomization's folder.
    fn lifts_restriction(&self) -> bool {
        *self.lifts_restriction.get_or_init(|| {
            self.all_files().filter_map(|path| self.files.read(&path).ok()).any(|text| {
                text.contains_str(FLUX_KUSTOMIZATION) || text.contains_str("LoadRestrictionsNone")
            })
        })
    }
}

pub(super) fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '['])
}
