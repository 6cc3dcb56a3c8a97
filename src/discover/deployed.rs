//! Turns kustomizations, helmfiles and the manifests that lead further into what they deploy.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use source::{FileSystem, SourceFile, display_path, normalize, real_path, top_of};

use super::manifests::{self, FileKind, Manifest};
use super::{Content, Finder, Subject, common_ancestor, walk};
use crate::config::has_yaml_extension;
use crate::failure::Failure;
use crate::gitops::{
    ChartSource, Cluster, Inventory, Release, Repository, Survey, has_kustomization,
    is_kustomization, may_deploy, may_render_applications,
};

fn by_real_path(it: &Manifest) -> (PathBuf, Arc<SourceFile>) {
    (real_path(&it.path), Arc::clone(&it.file))
}

fn parents_among(charts: Vec<&PathBuf>, file_system: &FileSystem) -> BTreeSet<PathBuf> {
    let parents = charts.into_par_iter().filter(|it| may_render_applications(file_system, it));
    parents.map(|chart| real_path(chart)).collect()
}

fn add_folder(inventory: &mut Inventory, folder: &Path, file_system: &FileSystem) {
    let mut listing = walk::list(folder, true);
    inventory.parents.extend(parents_among(listing.charts.iter().collect(), file_system));
    let kustomizations = listing.files.extract_if(.., |file| is_kustomization(file));
    inventory.kustomizations.extend(kustomizations.map(|file| real_path(&file)));
    let verdicts = listing.files.into_par_iter().flat_map(|it| manifests::read(file_system, it));
    for verdict in verdicts.collect::<Vec<_>>() {
        match verdict {
            FileKind::Manifest(it) => inventory.manifests.extend([by_real_path(&it)]),
            FileKind::Helmfile(it) => inventory.helmfiles.extend([by_real_path(&it)]),
            FileKind::Skipped(_) | FileKind::Other => {}
        }
    }
}

/// What a folder deploys, whatever the configuration says.
pub fn survey_folder(folder: &Path) -> Survey {
    let (mut inventory, disk) = (Inventory::default(), FileSystem::default());
    add_folder(&mut inventory, folder, &disk);
    Survey::of(&Repository::around(folder, disk), inventory)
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
        deleted: Option<&[PathBuf]>,
    ) -> Result<BTreeSet<PathBuf>, Failure> {
        let of_commit = deleted.and_then(|deleted| top_of(given.iter().chain(deleted).next()?));
        let surroundings = of_commit.or_else(|| self.surroundings(given, named));
        let has_any = !self.kustomizations.is_empty()
            || !self.helmfiles.is_empty()
            || self.manifests.par_iter().any(|(_, it)| may_deploy(&it.file.bytes));
        // Who names a chart asks about that chart, and not about all that it deploys.
        let met = self.charts.iter().filter(|(chart, within)| chart != within).map(|it| it.0);
        let parents = parents_among(met.collect(), &self.file_system);
        if surroundings.is_none() && !has_any && parents.is_empty() {
            return Ok(BTreeSet::new());
        }
        let mut inventory = Inventory {
            kustomizations: self.kustomizations.iter().map(|it| real_path(it)).collect(),
            manifests: self.manifests.values().map(by_real_path).collect(),
            helmfiles: self.helmfiles.iter().map(by_real_path).collect(),
            parents,
        };
        surroundings
            .iter()
            .for_each(|folder| add_folder(&mut inventory, folder, &self.file_system));
        let linted = common_ancestor(given.iter().chain(&surroundings).map(PathBuf::as_path));
        let linted = if linted.is_dir() { linted } else { linted.parent().unwrap_or(linted) };
        self.found.surveyed = Some(real_path(linted));
        let Survey { mut clusters, releases, mut destinations, taken, unlisted } =
            Survey::of(&Repository::around(linted, self.file_system.clone()), inventory);

        self.manifests.retain(|_, it| {
            let real = real_path(&it.path);
            !taken.contains(&real) || (unlisted.contains(&real) && named.contains(&it.path))
        });
        self.found.skipped.retain(|it| !taken.contains(&real_path(&it.path)));
        let deleted = deleted.unwrap_or_default();
        let given: Vec<PathBuf> = given.iter().chain(deleted).map(|path| real_path(path)).collect();
        let is_asked =
            |file: &PathBuf| surroundings.is_none() || given.iter().any(|it| file.starts_with(it));
        let has_lost = |folder: &PathBuf| deleted.iter().any(|it| it.starts_with(folder));
        clusters
            .retain(|it| it.places().any(|it| is_asked(&it)) || it.folders.iter().any(has_lost));
        let changed: BTreeSet<_> =
            self.changed.iter().map(|it| ChartSource::Own(real_path(it))).collect();
        let (releases, neighbours): (Vec<Release>, Vec<_>) = releases
            .into_iter()
            .partition(|it| changed.contains(&it.chart) || it.files().iter().any(is_asked));
        destinations.retain(|it| it.concerns(&releases, is_asked));
        let mut used: BTreeSet<PathBuf> = clusters.iter().flat_map(Cluster::places).collect();
        used.extend(releases.iter().flat_map(|release| release.files()));
        for cluster in clusters {
            self.add_subject(cluster.path.clone(), Content::Built(Arc::new(cluster)))?;
        }
        if !releases.is_empty() || !destinations.is_empty() {
            let destinations = destinations.into_iter().map(Arc::new).collect();
            self.add_subject(
                linted.to_owned(),
                Content::Releases { releases, neighbours, destinations },
            )?;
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
