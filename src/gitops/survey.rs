//! Finds the roots of a repository, follows each, and settles what only all of them together show.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use kustomize::{Build, Node, ProblemKind};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use source::{FileSystem, SourceFile, Span, normalize, read_file, real_path, top_of};

use super::follow::{Followed, Seed, Unfound};
use super::listing::Listed;
use super::{Cluster, Release, argo, finding, flux, helmfile, hidden, unlisted};
use crate::diagnostic::Finding;
use crate::rules::gitops::{idle_entry, missing_path};

pub(super) const FLUX_KUSTOMIZATION: &str = "kustomize.toolkit.fluxcd.io/";

/// Whether a manifest may hold an object that leads to further ones.
pub fn may_deploy(text: &[u8]) -> bool {
    text.contains_str(".toolkit.fluxcd.io/")
        || (text.contains_str("argoproj.io/v1alpha1")
            && ["Application", "AppProject"].iter().any(|it| text.contains_str(it)))
}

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
            let files = ignore::Walk::new(&self.tops[0]).flatten();
            let files = files.filter(|entry| entry.file_type().is_some_and(|it| it.is_file()));
            files.filter_map(|entry| read_file(entry.path()).ok()).any(|text| {
                text.contains_str(FLUX_KUSTOMIZATION) || text.contains_str("LoadRestrictionsNone")
            })
        })
    }
}

#[derive(Default)]
pub struct Survey {
    pub clusters: Vec<Cluster>,
    pub releases: Vec<Release>,
    /// The manifests that are not to be checked alone, as they may be only parts of objects.
    pub taken: FxHashSet<PathBuf>,
    /// Those of them that nothing lists.
    pub unlisted: FxHashSet<PathBuf>,
}

pub(super) type Manifest = (PathBuf, Arc<SourceFile>);

impl Survey {
    /// All paths have their links resolved.
    pub fn of(
        repository: &Repository,
        kustomizations: &[PathBuf],
        manifests: &[Manifest],
        helmfiles: &[Manifest],
    ) -> Self {
        let listed: Vec<Listed> =
            kustomizations.par_iter().map(|it| Listed::read(&repository.files, it)).collect();
        let mentioned: FxHashSet<&PathBuf> = listed.iter().flat_map(|it| &it.mentions).collect();
        let loose: Vec<_> = manifests.iter().filter(|it| !mentioned.contains(&it.0)).collect();
        let mut all = follow_roots(repository, &listed, &loose);
        settle(&mut all);

        let mut survey = Self::default();
        for followed in all {
            survey.clusters.extend(followed.clusters);
            survey.releases.extend(followed.releases);
        }
        for (log, releases) in helmfile::read_all(repository, helmfiles) {
            survey.clusters.push(log);
            survey.releases.extend(releases);
        }
        let mut known = BTreeSet::new();
        survey.releases.retain(|release| known.insert(release.identity()));
        let read = survey.clusters.iter().flat_map(|cluster| &cluster.files);
        survey.taken = read.chain(mentioned).cloned().collect();
        unlisted::add(&mut survey, &listed, manifests);
        survey.clusters.retain(|cluster| cluster.builds > 0 || !cluster.findings.is_empty());
        survey
    }
}

/// Follows each kustomization and each folder of manifests that nothing else leads to.
fn follow_roots<'r>(
    repository: &'r Repository,
    listed: &[Listed],
    loose: &[&Manifest],
) -> Vec<Followed<'r>> {
    let included: FxHashSet<&PathBuf> = listed.iter().flat_map(|it| &it.includes).collect();
    let folders: BTreeSet<&PathBuf> =
        listed.iter().filter(|it| !it.is_component).map(|it| &it.folder).collect();
    let (bases, roots): (Vec<_>, Vec<_>) =
        folders.into_iter().partition(|it| included.contains(it));
    let of_kustomization = |folder: &PathBuf| Seed { folder: folder.clone(), manifests: None };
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
        |(folder, all): (&Path, _)| Seed { folder: folder.into(), manifests: Some(all) };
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
                let message = format!("the repository has no folder `{path}`");
                cluster.findings.push(finding(&missing_path::RULE, span, message));
            } else {
                cluster
                    .leave_out(span, format!("`{path}` is left out: it is in another repository"));
            }
        }
        let mut findings = flux::check_references(followed, &names);
        findings.extend(followed.applications.iter().flat_map(|it| projects.check(it)));
        followed.clusters[0].findings.extend(findings);
        for cluster in &mut followed.clusters {
            let is_at_work =
                |it: &Finding| it.rule == idle_entry::RULE.id() && effective.contains(&it.span);
            cluster.findings.retain(|finding| !is_at_work(finding));
        }
    }
}
