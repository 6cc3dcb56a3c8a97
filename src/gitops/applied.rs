//! One object on its way to a cluster, and the way back to the text that a person would edit.

use std::ops::Range;
use std::sync::Arc;

use source::{SourceFile, Span};
use yaml::{Document, Node};

use super::hidden::{Variables, conceal};

pub struct Applied {
    pub document: Document,
    origin: Origin,
}

enum Origin {
    Written {
        file: Arc<SourceFile>,
        offset: usize,
    },
    Built(kustomize::Object),
    /// Each place holds from its offset to the next. The first offset is 0.
    Rendered(Vec<(usize, Span)>),
    /// Each edit has its range in this text, and in the earlier one.
    Edited {
        earlier: Arc<Applied>,
        edits: Vec<(Range<usize>, Range<usize>)>,
    },
}

/// A range of a document's source, and what takes its place.
pub type Edit = (Range<usize>, String);

impl Applied {
    pub fn all_in(file: &Arc<SourceFile>) -> Vec<Arc<Self>> {
        let text = conceal(&file.bytes, Variables::Open);
        let documents = yaml::parse_all(&text).filter_map(|(offset, parsed)| {
            let origin = Origin::Written { file: Arc::clone(file), offset };
            Some(Arc::new(Self { document: parsed.ok()?, origin }))
        });
        documents.collect()
    }

    pub fn built(object: kustomize::Object, variables: Variables) -> Option<Arc<Self>> {
        let document = yaml::parse_first(&conceal(object.text().as_bytes(), variables)).ok()?;
        Some(Arc::new(Self { document, origin: Origin::Built(object) }))
    }

    pub fn rendered(document: Document, places: Vec<(usize, Span)>) -> Arc<Self> {
        Arc::new(Self { document, origin: Origin::Rendered(places) })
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
            origin: Origin::Edited { earlier: Arc::clone(self), edits },
        }))
    }

    pub fn locate(&self, range: Range<usize>) -> Span {
        match &self.origin {
            Origin::Written { file, offset } => {
                Span::new(file, offset + range.start..offset + range.end)
            }
            Origin::Built(object) => object.origin_of(range).clone(),
            Origin::Rendered(places) => {
                places[places.partition_point(|(start, _)| *start <= range.start) - 1].1.clone()
            }
            Origin::Edited { earlier, edits } => {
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
            Origin::Edited { earlier, .. } => earlier.is_rendered(),
            origin => matches!(origin, Origin::Rendered(_)),
        }
    }

    /// The names that it had before kustomize gave it a prefix or a suffix.
    pub fn former_names(&self) -> &[String] {
        match &self.origin {
            Origin::Written { .. } | Origin::Rendered(_) => &[],
            Origin::Built(object) => &object.former_names,
            Origin::Edited { earlier, .. } => earlier.former_names(),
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

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind() == kind && self.root().get("apiVersion").text().split('/').next() == Some(group)
    }
}
