//! A release among other objects: the manifests that are applied with it, and the releases that
//! share its cluster.

use std::sync::Arc;

use kube::Object;
use kube::api::{ApiKind, Crds};
use source::{SourceFile, Span, UNKNOWN};
use value::{Cause, Origin, Value};

use super::FileId;
use super::documents::Origins;
use super::parsed::Parsed;
use super::rendered::{Holder, Placed, Rendered};
use crate::gitops::hidden::{Variables, conceal};

/// The manifests that are given with a chart. Their own faults are found when they are linted.
pub struct Beside<'b>(Vec<(&'b Arc<SourceFile>, usize, Arc<Parsed>)>);

impl<'b> Beside<'b> {
    pub fn new(files: &'b [Arc<SourceFile>]) -> Self {
        let mut documents = Vec::new();
        for file in files {
            for (offset, parsed) in yaml::parse_all(&conceal(&file.bytes, Variables::Open)) {
                // Helm leaves alone a CRD that is there already.
                let is_wanted = |it: &yaml::Document| {
                    it.root().get("kind").text() != "CustomResourceDefinition"
                };
                let Some(document) = parsed.ok().filter(is_wanted) else { continue };
                documents.push((file, offset, Parsed::new(document)));
            }
        }
        Self(documents)
    }

    /// Their objects belong to no chart.
    pub fn add_to<'a>(&'a self, rendered: &mut Rendered<'a, '_>) {
        for (file, offset, parsed) in &self.0 {
            let origin = Origin::new(rendered.render.helm.arena, Cause::File(file));
            rendered.documents.push(Placed {
                parsed: Arc::clone(parsed),
                holder: Holder::Verbatim(Value::from(&file.bytes[..]).with_origin(Some(origin))),
                offset: *offset,
                chart: "",
                template: FileId::of(file),
            });
        }
    }
}

/// An object that a release owns in its cluster.
#[derive(Clone)]
pub struct Owned {
    pub group: String,
    pub kind: String,
    /// Empty for a kind of the whole cluster.
    pub namespace: String,
    pub name: String,
    /// Where its name is written.
    pub span: Span,
}

impl Owned {
    /// Helm owns neither its hooks nor the files of `crds/`.
    pub(super) fn all<'o>(
        objects: impl Iterator<Item = &'o Object<'o>>,
        rendered: &Rendered,
        crds: &Crds,
    ) -> Vec<Self> {
        let owned = |object: &Object| {
            let name = object.metadata().get("name");
            let span = rendered.locate(name.document(), name.range())?.span;
            let is_namespaced = ApiKind::find(object.api_version, object.kind)
                .map(|kind| kind.is_namespaced)
                .or_else(|| Some(crds.find(object.group(), object.kind)?.is_namespaced()));
            let is_template = span.file.path.split('/').rev().nth(1) != Some("crds");
            is_template.then(|| Self {
                group: object.group().to_owned(),
                kind: object.kind.to_owned(),
                namespace: if is_namespaced == Some(false) { "" } else { object.namespace }
                    .to_owned(),
                name: object.name.to_owned(),
                span,
            })
        };
        let is_lasting = |it: &&Object| {
            !it.name.is_empty() && !it.name.contains(UNKNOWN) && it.hooks().next().is_none()
        };
        objects.filter(is_lasting).filter_map(owned).collect()
    }
}
