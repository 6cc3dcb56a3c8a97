//! Turns kustomizations, helmfiles and the manifests that lead further into what they deploy.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use source::{FileSystem, SourceFile, display_path, normalize, real_path, top_of};

use super::manifests::{self, Manifest, Verdict};
use super::{Content, Finder, Subject, common_ancestor, walk};
use crate::config::has_yaml_extension;
use crate::failure::Failure;
use crate::gitops::{Cluster, Repository, Survey, has_kustomization, is_kustomization, may_deploy};

/// By their real paths.
#[derive(Default)]
struct Files {
    file_system: FileSystem,
    kustomizations: BTreeSet<PathBuf>,
    manifests: BTreeMap<PathBuf, Arc<SourceFile>>,
    helmfiles: BTreeMap<PathBuf, Arc<SourceFile>>,
}

fn by_real_path(it: &Manifest) -> (PathBuf, Arc<SourceFile>) {
    (real_path(&it.path), Arc::clone(&it.file))
}

impl Files {
    fn add_folder(&mut self, folder: &Path) {
        let mut files = walk::list(folder, true).files;
        let kustomizations = files.extract_if(.., |file| is_kustomization(file));
        self.kustomizations.extend(kustomizations.map(|file| real_path(&file)));
        for verdict in files
            .into_par_iter()
            .flat_map(|it| manifests::read(&self.file_system, it))
            .collect::<Vec<_>>()
        {
            match verdict {
                Verdict::Manifest(it) => self.manifests.extend([by_real_path(&it)]),
                Verdict::Helmfile(it) => self.helmfiles.extend([by_real_path(&it)]),
                Verdict::Skipped(_) | Verdict::Other => {}
            }
        }
    }

    fn survey(self, linted: &Path) -> Survey {
        let [manifests, helmfiles] = [self.manifests, self.helmfiles].map(Vec::from_iter);
        let kustomizations = Vec::from_iter(self.kustomizations);
        Survey::of(
            &Repository::around(linted, self.file_system),
            &kustomizations,
            &manifests,
            &helmfiles,
        )
    }
}

/// The nearest folder above a path that has a kustomization.
fn kustomization_above(path: &Path) -> Option<&Path> {
    let mut folders = path.ancestors().skip(1).filter(|_| !path.join(".git").exists());
    let nearest = folders.find(|it| has_kustomization(it) || it.join(".git").exists());
    nearest.filter(|folder| has_kustomization(folder))
}

impl Finder<'_> {
    /// `named` are the files among the given paths. Gives those of them that something deploys.
    pub(super) fn add_deployed(
        &mut self,
        given: &[PathBuf],
        named: &[PathBuf],
    ) -> Result<BTreeSet<PathBuf>, Failure> {
        let surroundings = self.surroundings(given, named);
        let has_any = !self.kustomizations.is_empty()
            || !self.helmfiles.is_empty()
            || self.manifests.values().any(|it| may_deploy(&it.file.bytes));
        if surroundings.is_none() && !has_any {
            return Ok(BTreeSet::new());
        }
        let mut files = Files {
            file_system: self.file_system.clone(),
            kustomizations: self.kustomizations.iter().map(|it| real_path(it)).collect(),
            manifests: self.manifests.values().map(by_real_path).collect(),
            helmfiles: self.helmfiles.iter().map(by_real_path).collect(),
        };
        surroundings.iter().for_each(|folder| files.add_folder(folder));
        let linted = common_ancestor(given.iter().chain(&surroundings).map(PathBuf::as_path));
        let linted = if linted.is_dir() { linted } else { linted.parent().unwrap_or(linted) };
        let Survey { mut clusters, releases, taken, unlisted } = files.survey(linted);

        self.manifests.retain(|_, it| {
            let real = real_path(&it.path);
            !taken.contains(&real) || (unlisted.contains(&real) && named.contains(&it.path))
        });
        self.found.skipped.retain(|it| !taken.contains(&real_path(&it.path)));
        let given: Vec<PathBuf> = given.iter().map(|path| real_path(path)).collect();
        let is_asked =
            |file: &PathBuf| surroundings.is_none() || given.iter().any(|it| file.starts_with(it));
        clusters.retain(|cluster| cluster.places().any(|place| is_asked(&place)));
        let (releases, neighbours): (Vec<_>, Vec<_>) =
            releases.into_iter().partition(|it| it.files().iter().any(is_asked));
        let mut used: BTreeSet<PathBuf> = clusters.iter().flat_map(Cluster::places).collect();
        used.extend(releases.iter().flat_map(|release| release.files()));
        for cluster in clusters {
            self.add_subject(cluster.path.clone(), Content::Built(Arc::new(cluster)))?;
        }
        if !releases.is_empty() {
            self.add_subject(linted.to_owned(), Content::Releases { releases, neighbours })?;
        }
        Ok(named.iter().filter(|file| used.contains(&real_path(file))).cloned().collect())
    }

    /// Where to look for what uses the given paths, if they may be only parts of what is deployed.
    fn surroundings(&self, given: &[PathBuf], named: &[PathBuf]) -> Option<PathBuf> {
        let may_be_part = |file: &&PathBuf| match self.manifests.get(file.as_os_str()) {
            Some(manifest) => may_deploy(&manifest.file.bytes),
            None => has_yaml_extension(file) || manifests::is_go_template(file),
        };
        let is_bare = |path: &&PathBuf| {
            !self.charts.contains_key(*path)
                && path.is_dir()
                && !self.kustomizations.iter().any(|it| it.starts_with(path))
        };
        let mut inner = named.iter().chain(given.iter().filter(is_bare));
        let part = inner.find_map(|path| kustomization_above(path));
        let part = part.or_else(|| named.iter().find(may_be_part)?.parent())?;
        let here = Some(normalize(Path::new("."))).filter(|here| part.starts_with(here));
        top_of(part).or(here).or(Some(part.to_owned()))
    }

    fn add_subject(&mut self, path: PathBuf, content: Content) -> Result<(), Failure> {
        let config =
            if path.is_dir() { self.configs.of(&path)? } else { self.config_beside(&path)? };
        if !config.excludes(&path) {
            self.found.subjects.push(Subject { name: display_path(&path), path, config, content });
        }
        Ok(())
    }
}
