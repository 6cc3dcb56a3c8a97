//! Decides which manifests are installed together.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kube::Object;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use source::{FileSystem, SourceFile, display_path};

use super::manifests::{self, FileKind, Manifest};
use super::{Content, Subject, common_ancestor};
use crate::config::{Config, Configs, has_yaml_extension};
use crate::failure::Failure;

/// A larger file beside a manifest is data of some other kind, and not worth the wait.
const LARGEST_NEIGHBOUR: u64 = 8 << 20;

/// An object's kind, namespace and name.
type Identity = [String; 3];

fn identities(file: &SourceFile) -> Vec<Identity> {
    let mut identities = Vec::new();
    for document in yaml::parse_all(&file.bytes).filter_map(|(_, parsed)| parsed.ok()) {
        let objects = Object::all_in(document.root(), "", "").into_iter();
        let named = objects.filter(|object| !object.name.is_empty());
        identities.extend(
            named.map(|object| [object.kind, object.namespace, object.name].map(str::to_owned)),
        );
    }
    identities
}

fn folder_of(manifest: &Manifest) -> &Path {
    manifest.path.parent().unwrap_or(&manifest.path)
}

/// All manifests with the same options are one release. But folders that define the same object
/// are alternatives, such as staging and production, and each of them is a release of its own.
pub fn group(
    file_system: &FileSystem,
    manifests: Vec<Manifest>,
    configs: &mut Configs,
) -> Result<Vec<Subject>, Failure> {
    let alternatives = alternative_folders(&manifests);
    let mut releases: Vec<(Arc<Config>, Vec<&Manifest>)> = Vec::new();
    let mut places = FxHashMap::default();
    for manifest in &manifests {
        let config = configs.of(folder_of(manifest))?;
        let layers = config.layers_of(&manifest.path).into_iter().map(std::ptr::from_ref);
        let key = (layers.collect::<Vec<_>>(), alternatives.get(folder_of(manifest)));
        let place = *places.entry(key).or_insert_with(|| {
            releases.push((config, Vec::new()));
            releases.len() - 1
        });
        releases[place].1.push(manifest);
    }
    let subjects = releases.into_par_iter().map(|(config, members)| {
        let name = display_path(common_ancestor(members.iter().map(|member| &*member.path)));
        let files = members.iter().map(|member| Arc::clone(&member.file)).collect();
        let content =
            Content::Manifests { files, neighbours: neighbours(file_system, &members, &config) };
        Subject { path: members[0].path.clone(), name, config, content }
    });
    Ok(subjects.collect())
}

fn alternative_folders(manifests: &[Manifest]) -> FxHashSet<&Path> {
    let mut alternatives = FxHashSet::default();
    if manifests.windows(2).all(|pair| folder_of(&pair[0]) == folder_of(&pair[1])) {
        return alternatives;
    }
    let defined: Vec<_> = manifests.par_iter().map(|manifest| identities(&manifest.file)).collect();
    let mut homes = FxHashMap::default();
    for (folder, identities) in manifests.iter().map(folder_of).zip(defined) {
        for identity in identities {
            let home = *homes.entry(identity).or_insert(folder);
            if home != folder {
                alternatives.extend([home, folder]);
            }
        }
    }
    alternatives
}

/// The other manifests of the members' folders. One that repeats an object of the members is an
/// alternative to them, and so no neighbour. Nor is a CRD of which there are rival versions.
fn neighbours(
    file_system: &FileSystem,
    members: &[&Manifest],
    config: &Config,
) -> Vec<Arc<SourceFile>> {
    let own: FxHashSet<&OsStr> = members.iter().map(|member| member.path.as_os_str()).collect();
    let folders: FxHashSet<&Path> = members.iter().map(|member| folder_of(member)).collect();
    let entries = folders.into_iter().flat_map(Path::read_dir).flatten().flatten();
    let entries = entries.filter(|entry| !own.contains(entry.path().as_os_str()));
    let files = entries.filter(|entry| {
        entry.metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_NEIGHBOUR)
    });
    let paths: Vec<PathBuf> = files
        .map(|entry| entry.path())
        .filter(|path| has_yaml_extension(path) && !config.excludes(path))
        .collect();
    let candidates: Vec<_> = manifests::without_patches(paths)
        .into_par_iter()
        .filter_map(|path| match manifests::read(file_system, path) {
            Ok(FileKind::Manifest(Manifest { file, .. })) => Some((identities(&file), file)),
            _ => None,
        })
        .collect();
    if candidates.is_empty() {
        return Vec::new();
    }
    let taken: FxHashSet<_> = members.iter().flat_map(|member| identities(&member.file)).collect();
    let mut definitions: BTreeMap<&Identity, usize> = BTreeMap::new();
    for identity in candidates.iter().flat_map(|(identities, _)| identities) {
        *definitions.entry(identity).or_default() += 1;
    }
    let is_rival = |identity: &Identity| {
        taken.contains(identity)
            || (identity[0] == "CustomResourceDefinition" && definitions[identity] > 1)
    };
    let fitting = candidates.iter().filter(|(identities, _)| !identities.iter().any(is_rival));
    fitting.map(|(_, file)| Arc::clone(file)).collect()
}
