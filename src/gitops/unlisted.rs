//! The manifests that lie among a kustomization's files, and that nothing lists.

use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};
use source::{SourceFile, Span};

use super::listing::Listed;
use super::survey::{FLUX_KUSTOMIZATION, Manifest};
use super::{Applied, Survey, finding, may_deploy};
use crate::diagnostic::{Finding, Severity};
use crate::rules::gitops::unlisted_manifest;

pub fn add(survey: &mut Survey, listed: &[Listed], manifests: &[Manifest]) {
    let known: FxHashSet<&Path> = manifests.iter().map(|(path, _)| &**path).collect();
    let mut beside: FxHashMap<&Path, &Listed> = FxHashMap::default();
    for keeper in listed {
        let files = keeper.mentions.iter().filter(|path| known.contains(path.as_path()));
        beside.extend(files.filter_map(|path| Some((path.parent()?, keeper))));
    }
    let own: FxHashMap<&Path, &Listed> = listed.iter().map(|it| (&*it.folder, it)).collect();
    beside.extend(&own);
    for (path, file) in manifests {
        if survey.taken.contains(path) || is_entry(&file.bytes) {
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
            cluster.findings.push(report(path, file, keeper));
            cluster.files.insert(path.clone());
        }
    }
}

/// What deploys a folder often lies in it, and is applied by hand.
fn is_entry(text: &[u8]) -> bool {
    text.contains_str(FLUX_KUSTOMIZATION) || (may_deploy(text) && text.contains_str("kind: App"))
}

/// Whether a larger file in the kustomization's folder has the file's first object too.
fn is_patch(file: &Arc<SourceFile>, keeper: &Listed, manifests: &[Manifest]) -> bool {
    let objects = Applied::all_in(file);
    let Some(own) = objects.iter().find(|it| !it.name().is_empty()) else { return false };
    manifests.iter().any(|(path, other)| {
        other.bytes.len() > file.bytes.len()
            && path.starts_with(&keeper.folder)
            && other.bytes.contains_str(own.name())
            && Applied::all_in(other)
                .iter()
                .any(|it| (it.kind(), it.name()) == (own.kind(), own.name()))
    })
}

fn report(path: &Path, file: &Arc<SourceFile>, keeper: &Listed) -> Finding {
    let span = Span::new(file, file.bytes.find("kind:").unwrap_or(0)..file.bytes.len());
    let message = "no kustomization lists this file, so it is neither applied nor checked";
    let mut finding = finding(&unlisted_manifest::RULE, span, message)
        .with_help(format!("list it in {}, or remove it", keeper.file.path));
    if keeper.file.bytes.contains_str(path.file_name().unwrap_or_default().as_encoded_bytes()) {
        finding.lower(Severity::Note, "a comment in the kustomization names it");
    } else if Applied::all_in(file).iter().all(|it| matches!(it.kind(), "Secret" | "")) {
        finding.lower(Severity::Note, "a Secret is often a form to fill in, and to apply by hand");
    }
    finding
}
