//! What Flux's objects name, and which sources are this repository.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use yaml::Node;

use crate::gitops::follow::Followed;
use crate::gitops::{Applied, cluster};
use crate::rules::gitops::not_followed::Gap;

pub struct Ref<'a> {
    pub node: Node<'a>,
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

impl<'a> Ref<'a> {
    /// Its kind and namespace are those of its holder, unless it names others.
    pub fn of(holder: &'a Applied, node: Node<'a>) -> Self {
        let text = |key, usual| node.get(key).as_str().unwrap_or(usual);
        let (kind, namespace) =
            (text("kind", holder.kind()), text("namespace", holder.namespace()));
        Self { node, kind, namespace, name: node.get("name").text() }
    }

    pub fn find<'o>(&self, objects: &'o [Arc<Applied>]) -> Option<&'o Arc<Applied>> {
        cluster::find(objects, self.kind, self.namespace, self.name)
    }

    /// Installing Flux makes a source and a Kustomization of this name.
    pub fn is_of_bootstrap(&self) -> bool {
        self.name == "flux-system"
    }
}

/// Sources with one identity hold the same files.
pub fn identity(source: &Ref, objects: &[Arc<Applied>]) -> String {
    match source.find(objects).map(|it| it.spec()) {
        Some(spec) => format!("{} {}", spec.get("url").text(), spec.get("ref").to_json()),
        None => format!("{} {}", source.kind, source.name),
    }
}

/// The entry of an ArtifactGenerator that makes an ExternalArtifact.
pub fn artifact<'o>(source: &Ref, objects: &'o [Arc<Applied>]) -> Option<Node<'o>> {
    let generators = objects.iter().filter(|it| it.kind() == "ArtifactGenerator");
    let mut artifacts = generators.flat_map(|it| it.spec().get("artifacts").items());
    artifacts.find(|artifact| artifact.get("name").text() == source.name)
}

/// The folder whose layout an artifact has, if all that it copies keeps its place in one.
fn artifact_top(artifact: Node) -> Option<String> {
    let mut tops = artifact.get("copy").items().map(|copy| {
        let inner = |key| copy.get(key).text().split_once('/').map(|(_, path)| path);
        let from = Path::new(inner("from")?.strip_suffix("**")?);
        let to = Path::new(inner("to")?);
        from.ancestors().nth(to.iter().count()).filter(|_| from.ends_with(to))
    });
    let first = tops.next()??;
    tops.all(|top| top == Some(first)).then(|| first.to_string_lossy().into_owned())
}

/// The folder that `path` means in the source that stands at `field` of the spec.
pub fn folder(
    followed: &mut Followed,
    holder: &Applied,
    field: &str,
    path: Node,
    objects: &[Arc<Applied>],
) -> Option<PathBuf> {
    let source = Ref::of(holder, holder.spec().at(field));
    let (span, mut path) =
        (holder.span(if path.is_set() { path } else { source.node }), path.text().to_owned());
    let is_rearranged = source.find(objects).is_some_and(|it| !it.spec().get("include").is_empty());
    let top = artifact(&source, objects).and_then(artifact_top);
    match (source.kind, top) {
        ("ExternalArtifact", Some(top)) => {
            path = format!("{top}/{}", path.trim_start_matches("./"))
        }
        ("GitRepository", _) if !is_rearranged => {}
        ("OCIRepository" | "Bucket", _) if followed.repository.find(&path).is_some() => {}
        _ => {
            followed.clusters[0].leave_out(span, Gap::UnknownFiles { name: source.name.into() });
            return None;
        }
    }
    followed.resolve(&identity(&source, objects), &path, span, 0)
}
