//! Finds the charts and manifests that the user's paths stand for.

mod changes;
mod charts;
mod deployed;
mod manifests;
mod releases;
mod strays;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

pub use changes::Changes;
pub use charts::{document, is_foreign_archive, is_library, owner};
pub use deployed::survey_folder;
use manifests::{FileKind, Manifest};
use rayon::prelude::*;
use source::{FileSystem, MAX_BYTES, SourceFile, display_path, normalize};
pub use strays::is_part as is_chart_part;
pub use walk::list;

use crate::config::{self, Config, Configs, Loader, has_yaml_extension};
use crate::failure::Failure;
use crate::gitops::{Cluster, Destination, Release, is_kustomization};

/// What is linted in one go.
pub struct Subject {
    /// Absolute: the chart, or the manifest whose options hold for them all.
    pub path: PathBuf,
    /// What the summary calls it.
    pub name: String,
    pub config: Arc<Config>,
    pub content: Content,
}

pub enum Content {
    /// `within` is the path that the user gave, or the chart if that path lies inside it.
    Chart { within: PathBuf },
    /// The neighbours are there for references to resolve, and are not reported on.
    Manifests { files: Vec<Arc<SourceFile>>, neighbours: Vec<Arc<SourceFile>> },
    /// What kustomize, Flux or Argo CD builds for one cluster.
    Built(Arc<Cluster>),
    /// The charts that are deployed, and the clusters that get several builds or releases. The
    /// neighbours may share values or a cluster with them.
    Releases {
        releases: Vec<Release>,
        neighbours: Vec<Release>,
        destinations: Vec<Arc<Destination>>,
    },
}

impl Subject {
    /// The files that a build or a release has read, with links resolved.
    pub fn deployed_files(&self) -> Vec<PathBuf> {
        match &self.content {
            Content::Chart { .. } | Content::Manifests { .. } => Vec::new(),
            Content::Built(cluster) => cluster.files.iter().cloned().collect(),
            Content::Releases { releases, .. } => {
                releases.iter().flat_map(Release::files).collect()
            }
        }
    }

    pub fn chart(&self) -> Option<&Path> {
        matches!(self.content, Content::Chart { .. }).then_some(&self.path)
    }
}

#[derive(Default)]
pub struct Found {
    pub subjects: Vec<Subject>,
    pub failures: Vec<Failure>,
    pub skipped: Vec<Skipped>,
    /// The folder in which deployments were looked for.
    pub surveyed: Option<PathBuf>,
}

/// What was left unread although the user named it, or it may be a chart or a manifest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Skipped {
    pub path: PathBuf,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    BrokenLink,
    LinkLeaves,
    Template,
    TooLarge,
    Starter,
    /// It is, or holds, a chart or a manifest that the chart around it does not install.
    InsideChart,
    /// The user named it, as with the next.
    Excluded,
    NoInput,
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = match self.cause {
            Cause::BrokenLink => "is a broken link",
            Cause::LinkLeaves => "is a link that leaves the repository or the given folder",
            Cause::Template => "is a template outside any chart",
            Cause::Starter => "is a starter for `helm create`, with `<CHARTNAME>` for its name",
            Cause::TooLarge => {
                &format!("is over the limit of {MAX_BYTES} bytes, and seems to be data")
            }
            Cause::InsideChart => "is no part of the chart around it: name it, or exclude it",
            Cause::Excluded => "is excluded by the configuration",
            Cause::NoInput => "is no chart and no whole manifest",
        };
        write!(f, "`{}` {cause}", display_path(&self.path))
    }
}

struct Finder<'a> {
    configs: &'a mut Configs,
    file_system: FileSystem,
    /// Each chart, with the path that led to it.
    charts: BTreeMap<PathBuf, PathBuf>,
    /// By path, as plain text compares many times faster than a `Path`.
    manifests: BTreeMap<OsString, Manifest>,
    kustomizations: Vec<PathBuf>,
    helmfiles: Vec<Manifest>,
    /// The charts of which single files were named.
    changed: BTreeSet<PathBuf>,
    /// The charts and manifests that were met inside a chart, each with that chart.
    strays: Vec<(PathBuf, PathBuf)>,
    found: Found,
}

/// A path that cannot be read leaves the others to be checked. A bad configuration does not.
/// With `deleted`, the paths are the other files of a commit, and anything may deploy them.
pub fn discover(
    paths: &[PathBuf],
    deleted: Option<&[PathBuf]>,
    configs: &mut Configs,
    loader: &mut Loader,
) -> Result<Found, Failure> {
    let mut finder = Finder {
        configs,
        file_system: loader.file_system.clone(),
        charts: BTreeMap::new(),
        manifests: BTreeMap::new(),
        kustomizations: Vec::new(),
        helmfiles: Vec::new(),
        changed: BTreeSet::new(),
        strays: Vec::new(),
        found: Found::default(),
    };
    let mut files = Vec::new();
    for given in paths.iter().collect::<BTreeSet<_>>() {
        let path = normalize(given);
        match fs::metadata(&path) {
            _ if given == Path::new("-") => finder.add_stream(loader.file(given)?)?,
            Err(_) if finder.file_system.is_file(&path) => files.extend(finder.add_file(path)?),
            Err(error) => finder.found.failures.push(Failure::io("read", &path, &error)),
            Ok(entry) if entry.is_dir() => finder.add_folder(&path)?,
            Ok(entry) if entry.is_file() => files.extend(finder.add_file(path)?),
            Ok(_) => finder.add_stream(loader.file(given)?)?,
        }
    }
    finder.add_manifests(files.clone());
    let given = paths
        .iter()
        .map(|path| normalize(path))
        .filter(|path| path.exists() || loader.file_system.is_file(path));
    let deployed = finder.add_deployed(&given.collect::<Vec<_>>(), &files, deleted)?;
    files.retain(|it| !finder.manifests.contains_key(it.as_os_str()) && !deployed.contains(it));
    files.into_iter().for_each(|file| finder.skip(file, Cause::NoInput));
    finder.finish()
}

impl Finder<'_> {
    fn skip(&mut self, path: PathBuf, cause: Cause) {
        self.found.skipped.push(Skipped { path, cause });
    }

    fn add_stream(&mut self, file: Arc<SourceFile>) -> Result<(), Failure> {
        let (has_objects, fault) = manifests::judge_stream(&file);
        self.found.failures.extend(fault);
        if has_objects {
            let path = normalize(Path::new("."));
            let (name, config) = (file.path.clone(), self.configs.of(&path)?);
            let content = Content::Manifests { files: vec![file], neighbours: Vec::new() };
            self.found.subjects.push(Subject { path, name, config, content });
        }
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path) -> Result<(), Failure> {
        if self.configs.of(folder)?.excludes(folder) {
            self.skip(folder.to_owned(), Cause::Excluded);
        } else if charts::is_chart(folder) {
            self.charts.insert(folder.to_owned(), folder.to_owned());
            self.note_strays(folder);
        } else if let Some(owner) = charts::owner(folder) {
            if strays::is_part(&owner, folder) || !self.search(folder, true)? {
                self.charts.insert(owner.clone(), owner);
            }
        } else if !self.search(folder, true)? && !self.search(folder, false)? {
            let message = format!("`{}` holds no chart and no manifest", display_path(folder));
            let help = "a chart has a Chart.yaml, and a manifest has `apiVersion` and `kind`";
            self.found.failures.push(Failure::new(message).with_help(help));
        }
        Ok(())
    }

    /// Says whether the folder held anything to lint.
    fn search(&mut self, folder: &Path, obey_gitignore: bool) -> Result<bool, Failure> {
        let mut listing = walk::list(folder, obey_gitignore);
        self.found.failures.append(&mut listing.failures);
        self.found.skipped.append(&mut listing.skipped);
        let has_charts = !listing.charts.is_empty();
        self.charts.extend(listing.charts.into_iter().map(|chart| (chart, folder.to_owned())));
        listing.in_charts.into_iter().for_each(|(chart, files)| self.add_strays(&chart, files));
        if let Some(owner) = charts::owner(folder) {
            listing.files = strays::among(&owner, listing.files);
        }
        let mut files = Vec::new();
        let mut has_excluded = false;
        for file in listing.files {
            if self.config_beside(&file)?.excludes(&file) {
                has_excluded = true;
            } else {
                files.push(file);
            }
        }
        Ok(self.add_manifests(files) || has_charts || has_excluded)
    }

    /// Who names one chart asks about that chart, so what else lies in its folder is only named.
    fn note_strays(&mut self, chart: &Path) {
        let mut listing = walk::list_chart(chart);
        let inner = listing.charts.into_iter().filter(|inner| inner != chart);
        self.strays.extend(inner.map(|inner| (chart.to_owned(), inner)));
        self.add_strays(chart, listing.in_charts.remove(chart).unwrap_or_default());
    }

    fn add_strays(&mut self, chart: &Path, files: Vec<PathBuf>) {
        let files = strays::among(chart, files).into_iter();
        self.strays.extend(files.map(|file| (chart.to_owned(), file)));
    }

    /// Gives the file back if it has yet to show that it is a manifest.
    fn add_file(&mut self, file: PathBuf) -> Result<Option<PathBuf>, Failure> {
        let config = self.config_beside(&file)?;
        if config.excludes(&file) {
            self.skip(file, Cause::Excluded);
            return Ok(None);
        }
        let owner = charts::owner(&file);
        let mut is_used = file.ends_with(config::FILE_NAME);
        if is_used {
            self.search(file.parent().unwrap_or(&file), true)?;
        } else if config.layers().any(|layer| layer.files(None).contains(&file)) {
            is_used = true;
            let charts = walk::list(&config.folder, true).charts.into_iter();
            let users = charts.filter(|chart| config.files_of(chart).contains(&file));
            self.charts.extend(users.map(|chart| (chart.clone(), chart)));
        }
        if let Some(owner) = owner {
            is_used |= !has_yaml_extension(&file)
                || strays::is_part(&owner, &file)
                || strays::is_read(&owner, &file)
                || config.files_of(&owner).contains(&file);
            self.changed.insert(owner.clone());
            self.charts.entry(owner.clone()).or_insert(owner);
        } else if charts::has_archive_extension(&file) {
            is_used = true;
            self.charts.insert(file.clone(), file.clone());
        }
        Ok((!is_used).then_some(file))
    }

    /// Says whether any of the files was a manifest or a kustomization.
    fn add_manifests(&mut self, mut files: Vec<PathBuf>) -> bool {
        let known = self.kustomizations.len();
        self.kustomizations.extend(files.extract_if(.., |file| is_kustomization(file)));
        files.par_sort_unstable_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        let read: Vec<_> =
            files.into_par_iter().map(|it| manifests::read(&self.file_system, it)).collect();
        let mut has_any = self.kustomizations.len() > known;
        for verdict in read {
            match verdict {
                Ok(FileKind::Manifest(manifest)) => {
                    has_any = true;
                    self.manifests.insert(manifest.path.clone().into(), manifest);
                }
                Ok(FileKind::Helmfile(helmfile)) => {
                    has_any = true;
                    self.helmfiles.push(helmfile);
                }
                Ok(FileKind::Skipped(skipped)) => self.found.skipped.push(skipped),
                Ok(FileKind::Other) => {}
                Err(failure) => self.found.failures.push(failure),
            }
        }
        has_any
    }

    fn config_beside(&mut self, file: &Path) -> Result<Arc<Config>, Failure> {
        self.configs.of(file.parent().unwrap_or(file))
    }

    /// Alone, a subchart lacks its parent's values and helpers.
    fn is_checked_with_keeper(&mut self, chart: &Path) -> Result<bool, Failure> {
        let Some(keeper) = charts::keeper_of(chart) else { return Ok(false) };
        Ok(self.charts.contains_key(keeper) && !self.configs.of(keeper)?.excludes(keeper))
    }

    fn finish(mut self) -> Result<Found, Failure> {
        for (user, within) in charts::users_of(&self.changed) {
            self.charts.entry(user).or_insert(within);
        }
        for (chart, path) in std::mem::take(&mut self.strays) {
            let is_checked = self.charts.contains_key(&path)
                || self.manifests.contains_key(path.as_os_str())
                || (charts::is_chart(&path) && charts::keeper_of(&path) == Some(&chart));
            if !is_checked && !self.config_beside(&path)?.excludes(&path) {
                let top = path.ancestors().find(|top| top.parent() == Some(&chart));
                self.skip(top.unwrap_or(&path).to_owned(), Cause::InsideChart);
            }
        }
        for (path, within) in self.charts.clone() {
            let config = self.configs.of(&path)?;
            let is_named = path == within && !self.changed.contains(&path);
            if config.excludes(&path) || (!is_named && self.is_checked_with_keeper(&path)?) {
                continue;
            } else if path != within && charts::is_starter(&path) {
                self.skip(path, Cause::Starter);
            } else {
                let (name, content) = (display_path(&path), Content::Chart { within });
                self.found.subjects.push(Subject { path, name, config, content });
            }
        }
        let manifests = self.manifests.into_values().collect();
        self.found.subjects.extend(releases::group(&self.file_system, manifests, self.configs)?);
        self.found.skipped.sort();
        self.found.skipped.dedup_by(|later, earlier| later.path == earlier.path);
        Ok(self.found)
    }
}

/// The deepest path that holds all of these absolute paths.
pub fn common_ancestor<'p>(paths: impl IntoIterator<Item = &'p Path>) -> &'p Path {
    let shared = paths.into_iter().reduce(|shared, path| {
        shared.ancestors().find(|holder| path.starts_with(holder)).unwrap_or(Path::new(""))
    });
    shared.unwrap_or(Path::new(""))
}
