//! What shows that a path is meant to hold a Secret's file.

use kube::{Datum, Filesystem, Found, Mount, Object, Release, Source};
use rustc_hash::FxHashMap;

pub struct Secrets<'r, 'a> {
    by_key: FxHashMap<&'a str, Vec<(Object<'a>, Datum<'a>)>>,
    /// The mounts that show a Secret.
    by_mount_path: FxHashMap<&'a str, Vec<(Filesystem<'r, 'a>, Mount<'a>)>>,
}

/// Another container that has a Secret's file at the path.
#[derive(Clone, Copy)]
pub struct Sibling<'r, 'a> {
    pub files: Filesystem<'r, 'a>,
    pub mount: Mount<'a>,
    pub source: Source<'a>,
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or_default()
}

impl<'r, 'a> Secrets<'r, 'a> {
    pub fn new(release: &'r Release<'a>) -> Self {
        let mut index = Self { by_key: FxHashMap::default(), by_mount_path: FxHashMap::default() };
        for secret in release.of_kind("Secret") {
            for datum in secret.data() {
                index.by_key.entry(datum.key).or_default().push((*secret, datum));
            }
        }
        for pod in &release.pods {
            let volumes = pod.spec.get("volumes").items().map(|it| it.get("name").text());
            let secret: Vec<_> =
                volumes.filter(|it| pod.sources(it).any(|it| it.is_secret())).collect();
            for files in release.filesystems_of(pod).filter(|_| !secret.is_empty()) {
                for mount in files.container.mounts().filter(|it| secret.contains(&it.name)) {
                    index.by_mount_path.entry(mount.path).or_default().push((files, mount));
                }
            }
        }
        index
    }

    /// A cheap test of whether there can be a holder or a sibling.
    pub fn may_concern(&self, path: &str) -> bool {
        let (folder, name) = split(path);
        self.by_key.contains_key(name)
            || [folder, path].iter().any(|it| self.by_mount_path.contains_key(it))
    }

    /// A Secret that the container could mount, and that has this key.
    pub fn holder(&self, files: Filesystem, key: &str) -> Option<(Object<'a>, Datum<'a>)> {
        let owner = files.pod.owner;
        let holders = self.by_key.get(key)?.iter();
        // A Secret for an upgrade or a test is not there when other pods start.
        let is_there = |secret: &Object| {
            secret.hooks().next().is_none()
                || secret
                    .hooks()
                    .any(|hook| hook.ends_with("install") || owner.hooks().any(|own| own == hook))
        };
        let near =
            holders.filter(|(secret, _)| secret.namespace == owner.namespace && is_there(secret));
        near.min_by_key(|(secret, _)| secret.chart != owner.chart).copied()
    }

    pub fn sibling(&self, files: Filesystem<'_, 'a>, path: &str) -> Option<Sibling<'r, 'a>> {
        let mounts = [path, split(path).0].into_iter().filter_map(|it| self.by_mount_path.get(it));
        mounts.flatten().find_map(|&(other, mount)| {
            let source = match other.find(path) {
                Found::File(file) => file.source,
                Found::Depends(_, source) => source,
                _ => return None,
            };
            let is_sibling = other.container.node != files.container.node
                && other.pod.owner.chart == files.pod.owner.chart;
            (is_sibling && source.is_secret()).then_some(Sibling { files: other, mount, source })
        })
    }
}
