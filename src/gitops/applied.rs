//! One object on its way to a cluster, and the way back to the text that a person would edit.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use source::{SourceFile, Span};
use yaml::{Document, Node};

use super::hidden::{Variables, conceal};

pub struct Applied {
    pub document: Document,
    pub delivery: Delivery,
    origin: Location,
}

/// How a tool applies an object.
#[derive(Clone, Default)]
pub struct Delivery {
    /// Where it goes if it names no namespace. Empty if that is not known.
    pub namespace: String,
    /// It is deleted once the repository no longer has it.
    pub prunes: bool,
    /// It is made anew where the server refuses a change.
    pub replaces: bool,
    pub is_server_side: bool,
    /// The files that decide how it comes out, whether any of its text is theirs or not.
    pub files: Arc<BTreeSet<PathBuf>>,
}

/// Finds the place of a range of a document's source, when that is asked for.
pub type Locator = Box<dyn Fn(Range<usize>) -> Span + Send + Sync>;

enum Location {
    Written {
        file: Arc<SourceFile>,
        offset: usize,
    },
    Built(kustomize::Object),
    Rendered(Locator),
    /// Each edit has its range in this text, and in the earlier one.
    Edited {
        earlier: Arc<Applied>,
        edits: Vec<(Range<usize>, Range<usize>)>,
    },
}

/// A range of a document's source, and what takes its place.
pub type Edit = (Range<usize>, String);

impl Applied {
    pub fn all_in(file: &Arc<SourceFile>, delivery: &Delivery) -> Vec<Arc<Self>> {
        let text = conceal(&file.bytes, Variables::Open);
        let documents = yaml::parse_all(&text).filter_map(|(offset, parsed)| {
            let origin = Location::Written { file: Arc::clone(file), offset };
            Some(Arc::new(Self { document: parsed.ok()?, delivery: delivery.clone(), origin }))
        });
        documents.collect()
    }

    pub fn built(
        object: kustomize::Object,
        variables: Variables,
        delivery: &Delivery,
    ) -> Option<Arc<Self>> {
        let document = yaml::parse_first(&conceal(object.text().as_bytes(), variables)).ok()?;
        Some(Arc::new(Self {
            document,
            delivery: delivery.clone(),
            origin: Location::Built(object),
        }))
    }

    pub fn rendered(document: Document, delivery: &Delivery, locator: Locator) -> Arc<Self> {
        Arc::new(Self { document, delivery: delivery.clone(), origin: Location::Rendered(locator) })
    }

    /// The edits are in order. `None` if the result is no YAML.
    pub fn edited(self: &Arc<Self>, changes: Vec<Edit>) -> Option<Arc<Self>> {
        let (source, mut text, mut edits) = (self.document.source(), String::new(), Vec::new());
        let mut done = 0;
        for (range, new) in changes {
            text += &source[done..range.start];
            done = range.end;
            edits.push((text.len()..text.len() + new.len(), range));
            text += &new;
        }
        let document = yaml::parse_first((text + &source[done..]).as_bytes()).ok()?;
        Some(Arc::new(Self {
            document,
            delivery: self.delivery.clone(),
            origin: Location::Edited { earlier: Arc::clone(self), edits },
        }))
    }

    pub fn locate(&self, range: Range<usize>) -> Span {
        match &self.origin {
            Location::Written { file, offset } => {
                Span::new(file, offset + range.start..offset + range.end)
            }
            Location::Built(object) => object.origin_of(range).clone(),
            Location::Rendered(locate) => locate(range),
            Location::Edited { earlier, edits } => {
                let back = |at: usize| match edits
                    [..edits.partition_point(|(new, _)| new.start < at)]
                    .last()
                {
                    Some((new, old)) => old.end + at.saturating_sub(new.end),
                    None => at,
                };
                earlier.locate(back(range.start)..back(range.end))
            }
        }
    }

    /// The place of a part of the source, which in a long string is not the string's first line.
    pub fn locate_exactly(&self, range: Range<usize>) -> Span {
        let span = self.locate(range.clone());
        let part = self.document.source().as_bytes().get(range).filter(|part| !part.is_empty());
        let found = part.and_then(|it| Some((memchr::memmem::find(span.text(), it)?, it.len())));
        match found {
            Some((at, length)) => {
                Span::new(&span.file, span.range.start + at..span.range.start + at + length)
            }
            None => span.first_line(),
        }
    }

    pub fn span(&self, node: Node) -> Span {
        self.locate(node.range())
    }

    /// The files that decide how it comes out.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let own = source::normalize(self.span(self.root()).file.path.as_ref());
        self.delivery.files.iter().cloned().chain([own])
    }

    /// A copy of a part of it that keeps its places.
    pub fn copy(&self, node: Node) -> kustomize::Node {
        kustomize::Node::from_yaml(node, &|range| self.locate(range))
    }

    /// A copy of the map that one of its strings holds as YAML.
    pub fn copy_embedded(&self, string: Node) -> Option<kustomize::Node> {
        if !self.is_rendered() {
            return self.copy(string).embedded_map();
        }
        // The lines of a rendered string come from many places.
        let own = SourceFile::new("", self.document.source().into());
        let mut map =
            kustomize::Node::from_yaml(string, &|range| Span::new(&own, range)).embedded_map()?;
        map.relocate(&|span| self.locate(span.range.clone()));
        Some(map)
    }

    fn is_rendered(&self) -> bool {
        match &self.origin {
            Location::Edited { earlier, .. } => earlier.is_rendered(),
            origin => matches!(origin, Location::Rendered(_)),
        }
    }

    /// The names that it had before kustomize gave it a prefix or a suffix.
    pub fn former_names(&self) -> &[String] {
        match &self.origin {
            Location::Written { .. } | Location::Rendered(_) => &[],
            Location::Built(object) => &object.former_names,
            Location::Edited { earlier, .. } => earlier.former_names(),
        }
    }

    pub fn root(&self) -> Node<'_> {
        self.document.root()
    }

    pub fn spec(&self) -> Node<'_> {
        self.root().get("spec")
    }

    pub fn kind(&self) -> &str {
        self.root().get("kind").text()
    }

    pub fn name(&self) -> &str {
        self.root().at("metadata.name").text()
    }

    /// Empty if it names none.
    pub fn namespace(&self) -> &str {
        self.root().at("metadata.namespace").text()
    }

    /// Whether it is deleted once the repository no longer has it.
    pub fn is_pruned(&self) -> bool {
        self.delivery.prunes && !self.has_option("prune", "disabled", "Prune=false")
    }

    /// Whether it is made anew where the server refuses a change.
    pub fn is_replaced(&self) -> bool {
        let annotations = self.root().at("metadata.annotations");
        self.delivery.replaces
            || self.has_option("force", "enabled", "Force=true")
            || ["argocd.argoproj.io/hook", "helm.sh/hook"]
                .iter()
                .any(|it| annotations.get(it).is_set())
    }

    /// Whether it has one of Flux's switches at `value`, or one of Argo CD's sync options.
    fn has_option(&self, switch: &str, value: &str, sync_option: &str) -> bool {
        let tables = ["annotations", "labels"].map(|it| self.root().get("metadata").get(it));
        let switch = format!("kustomize.toolkit.fluxcd.io/{switch}");
        let mut options = tables[0].get("argocd.argoproj.io/sync-options").text().split(',');
        tables.iter().any(|table| table.get(&switch).text().eq_ignore_ascii_case(value))
            || options.any(|option| option.trim() == sync_option)
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind() == kind && self.root().get("apiVersion").text().split('/').next() == Some(group)
    }
}
