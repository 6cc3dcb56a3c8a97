//! Flux's post-renderers: kustomize changes the objects of a release before Helm applies them.

use std::collections::BTreeSet;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use kustomize::{Files, Found, Node, Object};
use rustc_hash::{FxHashMap, FxHashSet};
use source::{SourceFile, Span};

use super::{Applied, Release, hidden};
use crate::diagnostic::Finding;
use crate::rules::check_remark;
use crate::rules::gitops::kustomize_error;

/// The fields that are kustomize's own.
const FIELDS: [&str; 2] = ["patches", "images"];

pub struct PostRenderer {
    kustomization: Node,
    pub(super) printed: Object,
}

#[derive(Default)]
pub struct PostRendered {
    pub objects: Vec<Arc<Applied>>,
    /// What kustomize refuses, and what it passes in silence.
    pub findings: Vec<Finding>,
}

/// An empty folder, as the build gets all that it needs in memory.
struct NoFiles;

impl Files for NoFiles {
    fn find(&self, path: &Path) -> io::Result<Found> {
        let is_top = path.parent().is_none();
        let found = is_top.then(|| Found { path: path.to_owned(), is_folder: true });
        found.ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn read(&self, _: &Path) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::NotFound.into())
    }
}

/// The objects that a build starts from, by the names of the files that stand for their text.
struct Inputs(FxHashMap<String, Arc<Applied>>);

impl Inputs {
    fn locate(&self, span: &Span) -> Span {
        self.0.get(&span.file.path).map_or_else(|| span.clone(), |it| it.locate(span.range.clone()))
    }
}

impl PostRenderer {
    /// From an item of `postRenderers`. `None` if it has a field that is not known here.
    pub(super) fn of(holder: &Applied, entry: yaml::Node) -> Option<Self> {
        let fields = entry.get("kustomize").entries().filter(|(_, value)| !value.is_empty());
        let fields = fields.map(|(key, it)| FIELDS.contains(&key).then(|| (key, holder.copy(it))));
        let kustomization = Node::map(fields.collect::<Option<Vec<_>>>()?, &holder.span(entry));
        Some(Self { printed: Object::new(kustomization.clone()).ok()?, kustomization })
    }

    fn run(&self, done: &mut PostRendered) {
        let (mut inputs, mut objects) = (Inputs(FxHashMap::default()), Vec::new());
        let delivery = done.objects.first().map(|it| it.delivery.clone()).unwrap_or_default();
        // A hook may have a namesake, which kustomize would refuse.
        let mut names = FxHashSet::default();
        let is_first =
            |it: &&Arc<Applied>| names.insert([it.kind(), it.namespace(), it.name()].join("/"));
        for (number, object) in done.objects.iter().filter(is_first).enumerate() {
            let file =
                SourceFile::new(format!("<object {number}>"), object.document.source().into());
            objects.push(Node::from_yaml(object.root(), &|range| Span::new(&file, range)));
            inputs.0.insert(file.path.clone(), Arc::clone(object));
        }
        let top = Path::new("/");
        let options = kustomize::Options {
            additions: Some(self.kustomization.clone()),
            objects,
            is_opaque: &hidden::is_opaque,
            ..kustomize::Options::new(&NoFiles, top)
        };
        let (build, inputs) = (kustomize::build(top, options), Arc::new(inputs));
        let problems = build.problems.into_iter().map(kustomize_error::report);
        for mut finding in problems.chain(build.remarks.iter().flat_map(check_remark)) {
            finding.spans_mut().for_each(|span| *span = inputs.locate(span));
            done.findings.push(finding);
        }
        let changed = build.objects.into_iter().filter_map(|object| {
            let (document, inputs) =
                (yaml::parse_first(object.text().as_bytes()).ok()?, Arc::clone(&inputs));
            let locate = move |range: Range<usize>| inputs.locate(object.origin_of(range));
            Some(Applied::rendered(document, &delivery, Box::new(locate)))
        });
        done.objects = changed.collect();
    }
}

impl Release {
    pub fn post_render(&self, objects: Vec<Arc<Applied>>) -> PostRendered {
        let mut done = PostRendered { objects, ..PostRendered::default() };
        self.post_renderers.iter().for_each(|renderer| renderer.run(&mut done));
        done
    }

    pub(super) fn post_renderer_files(&self) -> BTreeSet<&str> {
        let origins = self.post_renderers.iter().flat_map(|it| it.printed.origins());
        origins.map(|(_, span)| &*span.file.path).collect()
    }

    /// Whether a place lies in one of its post-renderers.
    pub fn patches_with(&self, place: &Span) -> bool {
        let mut origins = self.post_renderers.iter().flat_map(|it| it.printed.origins());
        origins
            .any(|(_, it)| it.file.path == place.file.path && it.range.contains(&place.range.start))
    }
}
