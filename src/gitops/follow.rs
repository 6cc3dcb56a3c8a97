//! All that one kustomization, or one folder of manifests, leads to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use source::{Span, UNKNOWN};

use super::hidden::Variables;
use super::{Applied, Cluster, Release, Repository, argo, flux};

/// Where following starts.
pub struct Seed {
    pub folder: PathBuf,
    /// The manifests of the folder. `None` for its kustomization.
    pub manifests: Option<Vec<(PathBuf, Arc<source::SourceFile>)>>,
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
    /// The sources that have shown themselves to be this repository.
    pub own_sources: BTreeSet<String>,
    pub unfound: Vec<Unfound>,
    /// The folders that a source has led to, with their bases.
    pub reached: BTreeSet<PathBuf>,
    /// Flux applies the seed itself, so nothing else brings objects to the cluster.
    pub is_self_managed: bool,
    pub applications: Vec<argo::Application>,
}

impl<'r> Followed<'r> {
    pub fn from(seed: &Seed, repository: &'r Repository) -> Self {
        let (mut cluster, mut written) = (Cluster::at(&seed.folder), Vec::new());
        match &seed.manifests {
            Some(manifests) => {
                written.extend(manifests.iter().flat_map(|it| Applied::all_in(&it.1)))
            }
            None => {
                let objects = cluster.absorb(repository.build(&seed.folder, None, false));
                cluster
                    .objects
                    .extend(objects.into_iter().flat_map(|it| Applied::built(it, Variables::Open)));
            }
        }
        let mut followed = Self {
            repository,
            clusters: vec![cluster],
            written,
            releases: Vec::new(),
            own_sources: BTreeSet::new(),
            unfound: Vec::new(),
            reached: BTreeSet::new(),
            is_self_managed: false,
            applications: Vec::new(),
        };
        flux::follow(&mut followed, seed);
        argo::follow(&mut followed);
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
            let message = "this source is not followed: its folder is not known to be here";
            self.clusters[cluster].leave_out(span, message.into());
        } else {
            self.clusters[cluster].has_unseen = true;
            self.unfound.push(Unfound { source: source.into(), path: path.into(), span, cluster });
        }
        found
    }

    pub fn reaches(&self, seed: &Seed) -> bool {
        match &seed.manifests {
            None => self.reached.contains(&seed.folder),
            Some(manifests) => manifests.iter().all(|(path, _)| self.has_read(path)),
        }
    }

    fn has_read(&self, path: &Path) -> bool {
        self.clusters.iter().any(|cluster| cluster.files.contains(path))
    }
}

pub fn is_top(path: &str) -> bool {
    path.split('/').all(|part| matches!(part, "" | "."))
}
