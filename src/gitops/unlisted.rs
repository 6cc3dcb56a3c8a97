//! The manifests that lie among a kustomization's files, and that nothing lists.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};
use source::SourceFile;

use super::applied::Delivery;
use super::listing::{FLUX_KUSTOMIZATION, Listed, may_deploy};
use super::survey::Manifest;
use super::{Applied, Repository, Survey};
use crate::rules::gitops::unlisted_manifest::{self, Excuse};

/// A larger file is data, and no script or document.
const LARGEST_SCRIPT: u64 = 256 << 10;

pub fn may_be_entry(file: &SourceFile) -> bool {
    let text = &file.bytes;
    text.contains_str(FLUX_KUSTOMIZATION) || (may_deploy(text) && text.contains_str("kind: App"))
}

/// What deploys a folder often lies in it, and is applied by hand. But where a kustomization lists
/// others of its sort beside it, it has been left out.
pub fn entries<'m>(
    manifests: &'m [Manifest],
    mentioned: &FxHashSet<&PathBuf>,
) -> FxHashSet<&'m PathBuf> {
    let all = manifests.iter().filter(|it| may_be_entry(&it.1)).map(|it| &it.0);
    let (listed, mut others): (FxHashSet<_>, _) = all.partition(|path| mentioned.contains(path));
    let folders: FxHashSet<_> = listed.iter().map(|path| path.parent()).collect();
    others.retain(|path| !folders.contains(&path.parent()));
    others
}

pub fn add(
    survey: &mut Survey,
    repository: &Repository,
    listed: &[Listed],
    manifests: &[Manifest],
    entries: &FxHashSet<&PathBuf>,
) {
    let scripts = LazyCell::new(|| scripts_above(manifests, repository));
    let known: FxHashSet<&Path> = manifests.iter().map(|(path, _)| &**path).collect();
    let mut beside: FxHashMap<&Path, &Listed> = FxHashMap::default();
    for keeper in listed {
        let files = keeper.mentions.iter().filter(|path| known.contains(path.as_path()));
        beside.extend(files.filter_map(|path| Some((path.parent()?, keeper))));
    }
    let own: FxHashMap<&Path, &Listed> = listed.iter().map(|it| (&*it.folder, it)).collect();
    beside.extend(&own);
    for (path, file) in manifests {
        if survey.taken.contains(path) || entries.contains(path) {
            continue;
        }
        let above = || path.ancestors().find_map(|folder| own.get(folder));
        let above = || above().filter(|keeper| is_patch(file, keeper, manifests));
        let Some(keeper) = path.parent().and_then(|it| beside.get(it)).or_else(above) else {
            continue;
        };
        survey.taken.insert(path.clone());
        survey.unlisted.insert(path.clone());
        let user = survey.clusters.iter_mut().find(|it| it.folders.contains(&keeper.folder));
        if let Some(cluster) = user.filter(|_| keeper.is_understood) {
            let excuse = excuse(path, file, listed).or_else(|| mention(path, &scripts));
            cluster.findings.push(unlisted_manifest::report(file, &keeper.file, excuse));
            cluster.files.insert(path.clone());
        }
    }
}

/// Whether a larger file in the kustomization's folder has the file's first object too.
fn is_patch(file: &Arc<SourceFile>, keeper: &Listed, manifests: &[Manifest]) -> bool {
    let objects = Applied::all_in(file, &Delivery::default());
    let Some(own) = objects.iter().find(|it| !it.name().is_empty()) else { return false };
    manifests.iter().any(|(path, other)| {
        other.bytes.len() > file.bytes.len()
            && path.starts_with(&keeper.folder)
            && other.bytes.contains_str(own.name())
            && Applied::all_in(other, &Delivery::default())
                .iter()
                .any(|it| (it.kind(), it.name()) == (own.kind(), own.name()))
    })
}

fn excuse(path: &PathBuf, file: &Arc<SourceFile>, listed: &[Listed]) -> Option<Excuse> {
    if listed.iter().any(|it| it.commented.contains(path)) {
        return Some(Excuse::Comment);
    }
    let objects = Applied::all_in(file, &Delivery::default());
    objects.iter().all(|it| matches!(it.kind(), "Secret" | "")).then_some(Excuse::Secret)
}

/// The files that hold no objects, and may name one of the manifests below them.
fn scripts_above(manifests: &[Manifest], repository: &Repository) -> Vec<Manifest> {
    let above = manifests.iter().flat_map(|(path, _)| path.ancestors().skip(1));
    let above: FxHashSet<PathBuf> = above.map(Path::to_path_buf).collect();
    let files = repository.files_through(move |folder| above.contains(folder));
    let others = files.filter(|path| path.extension().is_none_or(|it| it != "yaml" && it != "yml"));
    let small = others.filter(|path| path.metadata().is_ok_and(|it| it.len() <= LARGEST_SCRIPT));
    let texts = small.filter_map(|path| Some((repository.text(&path)?, path)));
    let naming =
        texts.filter(|(file, _)| [".yaml", ".yml"].iter().any(|it| file.bytes.contains_str(it)));
    naming.map(|(file, path)| (path, file)).collect()
}

/// A script names a file by its path from the script's own folder.
fn mention(path: &Path, scripts: &[Manifest]) -> Option<Excuse> {
    let (_, script) = scripts.iter().find(|(own, script)| {
        let inner = own.parent().and_then(|folder| path.strip_prefix(folder).ok());
        inner.is_some_and(|it| script.bytes.contains_str(it.as_os_str().as_encoded_bytes()))
    })?;
    Some(Excuse::Mention(script.path.clone()))
}
