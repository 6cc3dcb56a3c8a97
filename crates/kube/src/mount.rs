//! What a container mounts, and which files that gives it.

use source::UNKNOWN;
use yaml::Node;

use super::{Container, Datum, Object, Pod, Release};

/// An item of `volumeMounts`.
#[derive(Clone, Copy)]
pub struct Mount<'a> {
    pub node: Node<'a>,
    pub name: &'a str,
    /// Without a slash at the end.
    pub path: &'a str,
    pub sub_path: &'a str,
}

/// Something that the kubelet turns into read-only files.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// A volume's `secret`, `configMap` or `downwardAPI`, or a part of a projected volume.
    pub node: Node<'a>,
    /// The Secret or ConfigMap, if the release has it.
    pub object: Option<Object<'a>>,
    /// The map that may have a `defaultMode`.
    pub defaults: Node<'a>,
}

#[derive(Clone, Copy)]
pub struct File<'a> {
    /// Within its volume.
    pub path: &'a str,
    pub source: Source<'a>,
    pub datum: Option<Datum<'a>>,
    /// The `mode` or `defaultMode` that applies, which may be absent.
    pub mode: Node<'a>,
}

/// What a container finds at a path.
#[derive(Clone, Copy)]
pub enum Found<'a> {
    File(File<'a>),
    /// Whatever the image has there.
    Unmounted,
    /// Nothing: the mount's files are all known.
    Missing(Mount<'a>),
    /// It depends on the keys of this source, which are not known.
    Depends(Mount<'a>, Source<'a>),
    /// A folder, or a part of a volume whose content is not known.
    Unknown,
}

/// The files of one container.
#[derive(Clone, Copy)]
pub struct Filesystem<'r, 'a> {
    pub release: &'r Release<'a>,
    pub pod: &'r Pod<'a>,
    pub container: Container<'a>,
}

/// The rest of `path` if it lies in `folder`, and `""` if it is that folder.
pub fn within<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
    fn trim(mut path: &str) -> &str {
        while let Some(rest) = path.strip_prefix('/').or_else(|| path.strip_prefix("./")) {
            path = rest;
        }
        if path == "." { "" } else { path }
    }
    // The paths of one container often start alike.
    let shared = path.bytes().zip(folder.bytes()).take_while(|(own, its)| own == its).count();
    let start = path.as_bytes()[..shared].iter().rposition(|&byte| byte == b'/').unwrap_or(0);
    let (path, names) = (&path[start..], folder.as_bytes()[start..].split(|&byte| byte == b'/'));
    names.filter(|name| !matches!(name, [] | [b'.'])).try_fold(trim(path), |rest, name| {
        let (own, rest) = rest.split_at_checked(name.len())?;
        ((rest.is_empty() || rest.starts_with('/')) && own.as_bytes() == name).then(|| trim(rest))
    })
}

impl<'a> Container<'a> {
    pub fn mounts(&self) -> impl Iterator<Item = Mount<'a>> + use<'a> {
        self.node.get("volumeMounts").items().map(Mount::new)
    }

    /// The innermost mount that an absolute path lies in, and the rest of the path.
    pub fn mount_of<'p>(&self, path: &'p str) -> Option<(Mount<'a>, &'p str)> {
        if !path.starts_with('/') {
            return None;
        }
        let around = self.node.get("volumeMounts").items().filter_map(|node| {
            let folder = Some(node.get("mountPath")).filter(|it| it.is_set())?;
            Some((node, within(path, folder.text())?))
        });
        around.min_by_key(|(_, rest)| rest.len()).map(|(node, rest)| (Mount::new(node), rest))
    }

    pub fn has_unknown_mounts(&self) -> bool {
        let is_unknown = |it: Mount| it.name.contains(UNKNOWN) || it.path.contains(UNKNOWN);
        self.node.document().has_unknown()
            && (self.node.get("volumeMounts").is_unknown() || self.mounts().any(is_unknown))
    }
}

impl<'a> Mount<'a> {
    fn new(node: Node<'a>) -> Self {
        Self {
            node,
            name: node.get("name").text(),
            path: node.get("mountPath").text().trim_end_matches('/'),
            sub_path: node.get("subPath").text(),
        }
    }

    pub fn is_read_only(&self) -> bool {
        self.node.get("readOnly").is_true()
    }

    /// The rest of a path in the volume, if this mount shows it.
    pub fn shows(&self, file: &File<'a>) -> Option<&'a str> {
        within(file.path, self.sub_path).filter(|_| !self.node.get("subPathExpr").is_set())
    }

    /// Where the container finds a file that this mount [shows](Self::shows).
    pub fn path_of(&self, file: &File<'a>) -> String {
        match self.shows(file).unwrap_or_default() {
            "" => self.path.to_owned(),
            rest => format!("{}/{rest}", self.path),
        }
    }
}

impl<'a> Source<'a> {
    pub fn is_secret(&self) -> bool {
        self.node.name() == "secret"
    }

    /// Where the Secret or ConfigMap is named.
    pub fn name(&self) -> Node<'a> {
        let name = self.node.get("secretName");
        if name.is_set() { name } else { self.node.get("name") }
    }

    /// The files that are known.
    pub fn files(self) -> impl Iterator<Item = File<'a>> {
        let (items, default_mode) = (self.node.get("items"), self.defaults.get("defaultMode"));
        let listed = items.items().map(move |item| File {
            path: item.get("path").text(),
            source: self,
            datum: self.object.and_then(|object| object.datum(item.get("key").text())),
            mode: Some(item.get("mode")).filter(|mode| mode.is_set()).unwrap_or(default_mode),
        });
        let keys = self.object.filter(|_| items.is_empty()).into_iter().flat_map(|it| it.data());
        listed.chain(keys.map(move |datum| File {
            path: datum.key,
            source: self,
            datum: Some(datum),
            mode: default_mode,
        }))
    }

    pub fn has_unknown_files(&self) -> bool {
        let items = self.node.get("items");
        match items.is_empty() {
            _ if items.is_unknown() => true,
            true => !self.object.is_some_and(|object| object.has_all_keys()),
            false => items.items().any(|item| !item.is_map() || item.get("path").is_unknown()),
        }
    }
}

impl<'a> Pod<'a> {
    /// Whether a container has a volume, or one that cannot be seen may have it.
    pub fn may_mount(&self, volume: &str) -> bool {
        let has_it = |container: Container| {
            let mut devices = container.node.get("volumeDevices").items();
            container.mounts().any(|mount| mount.name == volume)
                || devices.any(|device| device.get("name").text() == volume)
                || container.has_unknown_mounts()
        };
        // An annotation may tell an injected sidecar to mount it.
        let names_it = |(_, value): (&str, Node)| {
            let is_in_name = |it: char| it.is_ascii_alphanumeric() || it == '-';
            value.text().split(|it| !is_in_name(it)).any(|word| word == volume)
        };
        self.containers().any(has_it)
            || self.metadata.get("annotations").entries().any(names_it)
            || ["containers", "initContainers"].iter().any(|list| self.spec.get(list).is_unknown())
    }

    /// The sources of a volume's files, each with the map that has its `defaultMode`.
    pub fn sources(&self, volume: &str) -> impl Iterator<Item = Source<'a>> + use<'a> {
        self.volume(volume).into_iter().flat_map(|volume| {
            let projected = volume.get("projected");
            let own = ["secret", "configMap", "downwardAPI"].map(|field| volume.get(field));
            let parts = projected.get("sources").items().flat_map(Node::entries);
            own.into_iter()
                .map(|node| (node, node))
                .chain(parts.map(move |(_, node)| (node, projected)))
                .filter(|(node, _)| node.is_set())
                .map(|(node, defaults)| Source { node, object: None, defaults })
        })
    }
}

impl<'a> Release<'a> {
    pub fn filesystems(&self) -> impl Iterator<Item = Filesystem<'_, 'a>> {
        self.pods.iter().flat_map(|pod| self.filesystems_of(pod))
    }

    pub fn filesystems_of<'r>(
        &'r self,
        pod: &'r Pod<'a>,
    ) -> impl Iterator<Item = Filesystem<'r, 'a>> {
        pod.containers().map(move |container| Filesystem { release: self, pod, container })
    }
}

impl<'r, 'a> Filesystem<'r, 'a> {
    /// The sources behind a mount, with their objects. A volume that can be written has none.
    pub fn sources(self, mount: Mount<'a>) -> impl Iterator<Item = Source<'a>> + use<'r, 'a> {
        self.pod.sources(mount.name).map(move |source| {
            let kind = if source.is_secret() { "Secret" } else { "ConfigMap" };
            let object = self.release.find(kind, self.pod.owner.namespace, source.name().text());
            Source { object, ..source }
        })
    }

    /// Every known file that a mount shows.
    pub fn files(self) -> impl Iterator<Item = (Mount<'a>, File<'a>)> + use<'r, 'a> {
        self.container.mounts().flat_map(move |mount| {
            let files = self.sources(mount).flat_map(Source::files);
            files.filter(move |file| mount.shows(file).is_some()).map(move |file| (mount, file))
        })
    }

    pub fn find(self, path: &str) -> Found<'a> {
        if self.container.has_unknown_mounts() || path.contains(UNKNOWN) {
            return Found::Unknown;
        }
        let is_above_mount = || self.container.mounts().any(|it| within(it.path, path).is_some());
        let is_shared = |mount: Mount| {
            self.container.mounts().any(|it| it.path == mount.path && it.node != mount.node)
        };
        match self.container.mount_of(path) {
            // The server refuses two mounts at one path, and either may be the one that stays.
            Some((mount, _)) if is_shared(mount) => Found::Unknown,
            None if is_above_mount() => Found::Unknown,
            None => Found::Unmounted,
            Some((mount, rest)) => match self.find_in(mount, rest) {
                Found::Missing(_) | Found::Depends(..) if !rest.is_empty() && is_above_mount() => {
                    Found::Unknown
                }
                found => found,
            },
        }
    }

    /// What is at a path that is relative to a mount.
    pub fn find_in(self, mount: Mount<'a>, path: &str) -> Found<'a> {
        let sources = self.pod.volume(mount.name).map(|volume| volume.at("projected.sources"));
        if sources.is_none_or(Node::is_unknown)
            || mount.node.get("subPathExpr").is_set()
            || mount.sub_path.contains(UNKNOWN)
            || (path.is_empty() && within(mount.sub_path, "") == Some(""))
            || path.contains("..")
            || mount.sub_path.contains("..")
        {
            return Found::Unknown;
        }
        let mut found = Found::Unknown;
        for source in self.sources(mount) {
            for file in source.files() {
                match mount.shows(&file).and_then(|shown| within(shown, path)) {
                    Some("") => return Found::File(file),
                    Some(_) => return Found::Unknown,
                    None => {}
                }
            }
            found = match found {
                Found::Depends(_, first) if first.is_secret() => found,
                _ if source.has_unknown_files() => Found::Depends(mount, source),
                Found::Unknown => Found::Missing(mount),
                _ => found,
            };
        }
        found
    }
}

#[test]
fn paths_are_compared_by_whole_names() {
    assert_eq!(within("/data//db/./x", "/data/db/"), Some("x"));
    assert_eq!(within("/data/.", "data"), Some(""));
    assert_eq!(within("/database", "/data"), None);
    assert_eq!(within("/srv/./app//logs", "/srv/app"), Some("logs"));
    assert_eq!(within("/srv/app", "/srv/app/logs"), None);
}
