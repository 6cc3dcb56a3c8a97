//! All that one kustomization, one folder of manifests or one chart leads to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use source::{Span, UNKNOWN};

use super::applied::Delivery;
use super::hidden::Variables;
use super::survey::Manifest;
use super::{Applied, Cluster, Destination, Release, Repository, argo, flux};
use crate::rules::gitops::not_followed::Gap;

/// Where following starts.
pub struct Seed {
    pub folder: PathBuf,
    pub start: Start,
}

pub enum Start {
    Kustomization,
    Manifests(Vec<Manifest>),
    /// A chart that may render Applications, with the values of one of its environments.
    Chart(Option<PathBuf>),
}

/// A path that is not here. Whether that is a fault depends on whose source it is.
pub struct Unfound {
    pub source: String,
    pub path: String,
    pub span: Span,
    pub cluster: usize,
}

pub struct Followed<'r> {
    pub repository: &'r Repository,
    /// The seed's own comes first. Each Application that builds has a further one.
    pub clusters: Vec<Cluster>,
    /// The objects of the seed's manifests, which are checked as such.
    pub written: Vec<Arc<Applied>>,
    pub releases: Vec<Release>,
    /// Those of its Applications, by name.
    pub destinations: BTreeMap<String, Destination>,
    /// The sources that have shown themselves to be this repository.
    pub own_sources: BTreeSet<String>,
    pub unfound: Vec<Unfound>,
    /// The folders that a source has led to, with their bases.
    pub reached: BTreeSet<PathBuf>,
    /// Flux applies the seed itself, so nothing else brings objects to the cluster.
    pub is_self_managed: bool,
    /// The seed is a chart, which whoever installs it may give further values.
    pub is_presumed: bool,
    pub applications: Vec<argo::Application>,
}

impl<'r> Followed<'r> {
    pub fn from(seed: &Seed, repository: &'r Repository) -> Self {
        let mut followed = Self {
            repository,
            clusters: vec![Cluster::at(&seed.folder)],
            written: Vec::new(),
            releases: Vec::new(),
            destinations: BTreeMap::new(),
            own_sources: BTreeSet::new(),
            unfound: Vec::new(),
            reached: BTreeSet::new(),
            is_self_managed: false,
            is_presumed: matches!(seed.start, Start::Chart(_)),
            applications: Vec::new(),
        };
        let (cluster, delivery) = (&mut followed.clusters[0], Delivery::default());
        match &seed.start {
            Start::Manifests(manifests) => {
                cluster.shaped_by.extend(manifests.iter().map(|it| it.0.clone()));
                followed
                    .written
                    .extend(manifests.iter().flat_map(|it| Applied::all_in(&it.1, &delivery)))
            }
            Start::Kustomization => {
                let objects = cluster.absorb(repository.build(&seed.folder, None, false));
                let delivery = Delivery { files: Arc::new(cluster.files.clone()), ..delivery };
                let objects = objects.into_iter();
                cluster
                    .objects
                    .extend(objects.flat_map(|it| Applied::built(it, Variables::Open, &delivery)));
            }
            Start::Chart(values) => argo::install(&mut followed, &seed.folder, values.as_deref()),
        }
        flux::follow(&mut followed, seed);
        argo::follow(&mut followed);
        if followed.is_presumed {
            followed.releases.iter_mut().for_each(|release| release.is_uncertain = true);
        }
        followed
    }

    /// The objects of the seed's own cluster.
    pub fn objects(&self) -> Vec<Arc<Applied>> {
        self.written.iter().chain(&self.clusters[0].objects).cloned().collect()
    }

    /// The folder that a path of a source means. If it is not here, that is noted.
    pub fn resolve(
        &mut self,
        source: &str,
        path: &str,
        span: Span,
        cluster: usize,
    ) -> Option<PathBuf> {
        // Every repository has a top, so that shows nothing.
        let is_telling = !is_top(path);
        let found = self.repository.find(path).filter(|it| it.is_dir());
        let found = found.filter(|_| is_telling || self.own_sources.contains(source));
        if found.is_some() {
            self.own_sources.insert(source.to_owned());
        } else if path.contains(UNKNOWN) || !is_telling {
            self.clusters[cluster].leave_out(span, Gap::UnknownFolder);
        } else {
            self.clusters[cluster].has_unseen = true;
            self.clusters[cluster].shaped_by.extend(self.repository.places_of(path));
            self.unfound.push(Unfound { source: source.into(), path: path.into(), span, cluster });
        }
        found
    }

    pub fn reaches(&self, seed: &Seed) -> bool {
        match &seed.start {
            Start::Kustomization => self.reached.contains(&seed.folder),
            Start::Manifests(manifests) => manifests.iter().all(|(path, _)| self.has_read(path)),
            Start::Chart(_) => false,
        }
    }

    /// The charts whose Applications it has followed.
    pub fn parents(&self) -> impl Iterator<Item = &Path> {
        let parents = self.releases.iter().filter(|it| it.is_parent && !it.is_presumed);
        parents.filter_map(|release| release.chart.path())
    }

    /// That of the seed, and those of its Applications.
    pub fn take_destinations(&mut self) -> impl Iterator<Item = Destination> + use<> {
        let cluster = &self.clusters[0];
        let own = (!cluster.is_broken && !self.is_presumed).then(|| Destination {
            address: cluster.address.clone(),
            parts: [&self.written, &cluster.objects]
                .into_iter()
                .filter(|it| !it.is_empty())
                .cloned()
                .collect(),
            files: cluster.places().collect(),
            has_unseen: !self.is_self_managed || cluster.findings.iter().any(|it| it.limits_check),
            may_hold_alternatives: false,
        });
        own.into_iter().chain(std::mem::take(&mut self.destinations).into_values())
    }

    fn has_read(&self, path: &Path) -> bool {
        self.clusters.iter().any(|cluster| cluster.files.contains(path))
    }
}

pub fn is_top(path: &str) -> bool {
    path.split('/').all(|part| matches!(part, "" | "."))
}
