//! Finds the roots of a repository, follows each, and settles what only all of them together show.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use source::{SourceFile, Span};

use super::follow::{Followed, Seed, Start, Unfound};
use super::listing::{Listed, may_deploy};
use super::{Cluster, Destination, Release, Repository, argo, flux, helmfile, inflated, unlisted};
use crate::diagnostic::Finding;
use crate::rules::gitops::idle_entry;
use crate::rules::gitops::missing_path::{self, Sought};
use crate::rules::gitops::not_followed::Gap;

pub(super) type Manifest = (PathBuf, Arc<SourceFile>);

/// What a survey starts from, by real path.
#[derive(Default)]
pub struct Inventory {
    pub kustomizations: BTreeSet<PathBuf>,
    pub manifests: BTreeMap<PathBuf, Arc<SourceFile>>,
    pub helmfiles: BTreeMap<PathBuf, Arc<SourceFile>>,
    /// The charts that may render Applications.
    pub parents: BTreeSet<PathBuf>,
}

#[derive(Default)]
pub struct Survey {
    pub clusters: Vec<Cluster>,
    pub releases: Vec<Release>,
    /// Those to which several builds or releases go.
    pub destinations: Vec<Destination>,
    /// The manifests that are not to be checked alone, as they may be only parts of objects.
    pub taken: FxHashSet<PathBuf>,
    /// Those of them that nothing lists.
    pub unlisted: FxHashSet<PathBuf>,
}

impl Survey {
    pub fn of(repository: &Repository, inventory: Inventory) -> Self {
        let Inventory { kustomizations, manifests, helmfiles, parents } = inventory;
        let [manifests, helmfiles] = [manifests, helmfiles].map(Vec::from_iter);
        let listed: Vec<Listed> =
            kustomizations.par_iter().map(|it| Listed::read(&repository.files, it)).collect();
        let mentioned: FxHashSet<&PathBuf> = listed.iter().flat_map(|it| &it.mentions).collect();
        let entries = unlisted::entries(&manifests, &mentioned);
        let loose = manifests.iter().filter(|it| !mentioned.contains(&it.0));
        let loose: Vec<_> =
            loose.filter(|it| entries.contains(&it.0) || !unlisted::may_be_entry(&it.1)).collect();
        let mut all = follow_roots(repository, &listed, &loose, &parents);
        settle(&mut all);

        let mut survey = Self::default();
        for mut followed in all {
            survey.destinations.extend(followed.take_destinations());
            survey.clusters.extend(followed.clusters);
            survey.releases.extend(followed.releases);
        }
        for (log, releases) in helmfile::read_all(repository, &helmfiles) {
            let addresses: BTreeSet<_> =
                releases.iter().flat_map(|it| it.addresses.clone()).collect();
            let destinations = addresses.into_iter();
            survey.destinations.extend(destinations.map(|address| Destination {
                address,
                has_unseen: true,
                ..Destination::default()
            }));
            survey.clusters.push(log);
            survey.releases.extend(releases);
        }
        survey.releases.extend(listed.iter().flat_map(|it| inflated::releases(repository, it)));
        survey.merge_releases();
        let read = survey.clusters.iter().flat_map(|cluster| &cluster.files);
        survey.taken = read.chain(mentioned).cloned().collect();
        unlisted::add(&mut survey, repository, &listed, &manifests, &entries);
        survey.clusters.retain(|cluster| cluster.builds > 0 || !cluster.findings.is_empty());
        survey
    }

    /// Makes one of the releases that are alike, and drops the destinations with only one part.
    fn merge_releases(&mut self) {
        let (mut places, mut counts) = (BTreeMap::new(), BTreeMap::new());
        for mut release in std::mem::take(&mut self.releases) {
            release.addresses.iter().for_each(|it| *counts.entry(it.clone()).or_insert(0) += 1);
            let place = *places.entry(release.identity()).or_insert(self.releases.len());
            match self.releases.get_mut(place) {
                Some(first) => {
                    first.addresses.append(&mut release.addresses);
                    first.shape_by(release.files());
                }
                None => self.releases.push(release),
            }
        }
        self.destinations.retain(|it| it.parts.len() + counts.get(&it.address).unwrap_or(&0) > 1);
    }
}

/// Follows each kustomization, each folder of manifests and each chart that nothing else leads to.
fn follow_roots<'r>(
    repository: &'r Repository,
    listed: &[Listed],
    loose: &[&Manifest],
    parents: &BTreeSet<PathBuf>,
) -> Vec<Followed<'r>> {
    let included: FxHashSet<&PathBuf> = listed.iter().flat_map(|it| &it.includes).collect();
    let folders: BTreeSet<&PathBuf> =
        listed.iter().filter(|it| !it.is_component).map(|it| &it.folder).collect();
    let (bases, roots): (Vec<_>, Vec<_>) =
        folders.into_iter().partition(|it| included.contains(it));
    let of_kustomization =
        |folder: &PathBuf| Seed { folder: folder.clone(), start: Start::Kustomization };
    let mut seeds: Vec<Seed> = roots.into_iter().map(of_kustomization).collect();
    let mut by_folder: BTreeMap<&Path, Vec<Manifest>> = BTreeMap::new();
    for &manifest in loose {
        by_folder
            .entry(manifest.0.parent().unwrap_or(&manifest.0))
            .or_default()
            .push(manifest.clone());
    }
    by_folder.retain(|_, manifests| manifests.iter().any(|(_, file)| may_deploy(&file.bytes)));
    let of_manifests =
        |(folder, all): (&Path, _)| Seed { folder: folder.into(), start: Start::Manifests(all) };
    seeds.extend(by_folder.into_iter().map(of_manifests));

    let mut all: Vec<_> = seeds.par_iter().map(|seed| Followed::from(seed, repository)).collect();
    // A base in a cycle, or one that only an idle component uses, has no root.
    for base in bases {
        if !all.iter().flat_map(|it| &it.clusters).any(|cluster| cluster.folders.contains(base)) {
            let seed = of_kustomization(base);
            all.push(Followed::from(&seed, repository));
            seeds.push(seed);
        }
    }
    for (seed, followed) in follow_parents(repository, parents, &all) {
        seeds.push(seed);
        all.push(followed);
    }
    let leaders: Vec<usize> = (0..all.len()).filter(|&it| !all[it].reached.is_empty()).collect();
    let is_root = |own: usize| {
        !leaders.iter().any(|&other| {
            let yields = || other < own || !all[own].reaches(&seeds[other]);
            other != own && all[other].reaches(&seeds[own]) && yields()
        })
    };
    let are_roots: Vec<bool> = (0..all.len()).map(is_root).collect();
    all.into_iter().zip(are_roots).filter_map(|(it, is_root)| is_root.then_some(it)).collect()
}

/// An app of apps is often installed by hand, or by Terraform. A chart counts as one if nothing here
/// deploys it, and its Applications lead to this repository.
fn follow_parents<'r>(
    repository: &'r Repository,
    parents: &BTreeSet<PathBuf>,
    others: &[Followed],
) -> Vec<(Seed, Followed<'r>)> {
    let deployed: BTreeSet<&Path> = others.iter().flat_map(Followed::parents).collect();
    let seeds = parents.iter().filter(|it| !deployed.contains(it.as_path())).flat_map(|folder| {
        let environments = argo::environments(repository, folder);
        let defaults = environments.is_empty().then_some(None);
        let all = environments.into_iter().map(Some).chain(defaults);
        all.map(|values| Seed { folder: folder.clone(), start: Start::Chart(values) })
    });
    let all = seeds.collect::<Vec<_>>().into_par_iter().map(|seed| {
        let followed = Followed::from(&seed, repository);
        (seed, followed)
    });
    let mut all: Vec<_> = all.filter(|(_, it)| !it.own_sources.is_empty()).collect();
    let inner = all.iter().flat_map(|(seed, it)| it.parents().filter(|it| *it != seed.folder));
    let inner: BTreeSet<PathBuf> = inner.map(Path::to_path_buf).collect();
    all.retain(|(seed, _)| {
        !matches!(seed.start, Start::Chart(None)) || !inner.contains(&seed.folder)
    });
    all
}

fn settle(all: &mut [Followed]) {
    let own_sources: BTreeSet<String> = all.iter().flat_map(|it| it.own_sources.clone()).collect();
    let clusters = || all.iter().flat_map(|it| &it.clusters);
    let effective: BTreeSet<Span> = clusters().flat_map(|it| it.effective.clone()).collect();
    let everywhere: Vec<_> = all.iter().flat_map(Followed::objects).collect();
    let names = flux::Names::of(&everywhere);
    let projects = argo::Projects::among(clusters().flat_map(|it| &it.objects).chain(&everywhere));
    for followed in all {
        for Unfound { source, path, span, cluster } in std::mem::take(&mut followed.unfound) {
            let cluster = &mut followed.clusters[cluster];
            if own_sources.contains(&source) {
                let missing =
                    missing_path::report(Sought::Folder, &path, span, followed.is_presumed);
                cluster.findings.push(missing);
            } else {
                cluster.leave_out(span, Gap::OtherRepository { path });
            }
        }
        let mut findings = flux::check_references(followed, &names);
        findings.extend(
            followed.applications.iter().flat_map(|it| projects.check(it, &followed.clusters)),
        );
        followed.clusters[0].findings.extend(findings);
        for cluster in &mut followed.clusters {
            let is_at_work =
                |it: &Finding| it.rule == idle_entry::RULE.id() && effective.contains(&it.span);
            cluster.findings.retain(|finding| !is_at_work(finding));
        }
    }
}
