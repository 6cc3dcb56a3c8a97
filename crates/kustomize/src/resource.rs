//! An object while it is being built, with the names that it has had.

use std::fmt;

use source::Span;

use crate::kinds::Gvk;
use crate::problem::{Problem, ProblemKind, Result};
use crate::tree::{Data, Entry, Node};

/// The namespace of an object that can have none. Targets can match on this very text.
pub(crate) const NO_NAMESPACE: &str = "_non_namespaceable_";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Id<'a> {
    pub gvk: Gvk<&'a str>,
    pub name: &'a str,
    /// Never empty: one that is left out is `default`.
    pub namespace: &'a str,
}

impl fmt::Display for Id<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} `{}`", self.gvk.kind, self.name)?;
        match self.namespace {
            "default" | NO_NAMESPACE => Ok(()),
            namespace => write!(f, " in namespace `{namespace}`"),
        }
    }
}

pub(crate) fn or_default(namespace: &str) -> &str {
    if namespace.is_empty() { "default" } else { namespace }
}

#[derive(Clone)]
pub(crate) struct Resource {
    pub node: Node,
    pub notes: Notes,
    /// For `buildMetadata: [originAnnotations]`.
    pub origin: String,
    /// The `vars` that read from it.
    pub vars: Vec<String>,
    /// A custom schema says that it has no namespace.
    pub is_declared_global: bool,
}

/// What kustomize keeps in annotations of its own, which a patch can see and can wipe.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Notes {
    earlier: Vec<Earlier>,
    pub prefixes: Vec<String>,
    pub suffixes: Vec<String>,
    pub is_generated: bool,
    pub needs_hash: bool,
    pub is_from_chart: bool,
}

#[derive(Clone, PartialEq)]
struct Earlier {
    kind: String,
    name: String,
    namespace: String,
}

impl Resource {
    pub fn new(node: Node) -> Self {
        let (notes, origin, vars) = Default::default();
        Self { node, notes, origin, vars, is_declared_global: false }
    }

    /// The objects of a document, which may be a `List` of them.
    pub fn unpack(mut node: Node, into: &mut Vec<Self>) -> Result<()> {
        let refuse = |span: &Span, message: String| Err(ProblemKind::Object.at(span, message));
        if node.is_empty() {
            return Ok(());
        } else if !node.is_map() {
            return refuse(&node.span, format!("an object is a map, and this is {}", node.shape()));
        }
        let is_list = node.text_at("kind").ends_with("List");
        if is_list && let Some(Entry { value: items, .. }) = node.remove("items") {
            return match items.data {
                Data::List(items) => items.into_iter().try_for_each(|it| Self::unpack(it, into)),
                _ if items.is_null() => Ok(()),
                _ => refuse(&items.span, format!("`items` is {}, not a list", items.shape())),
            };
        }
        let resource = Self::new(node);
        if resource.kind().is_empty() {
            return refuse(&resource.node.span, "this document has no `kind`".into());
        } else if resource.name().is_empty() && !is_list {
            let message = format!("this {} has no `metadata.name`", resource.kind());
            return refuse(resource.node.span_at("kind"), message);
        }
        into.push(resource);
        Ok(())
    }

    pub fn kind(&self) -> &str {
        self.node.text_at("kind")
    }

    pub fn gvk(&self) -> Gvk<&str> {
        Gvk::of_object(&self.node)
    }

    pub fn meta(&self, key: &str) -> Option<&Node> {
        self.node.get("metadata")?.get(key)
    }

    pub fn meta_mut(&mut self, key: &str) -> Option<&mut Node> {
        self.node.get_mut("metadata")?.get_mut(key)
    }

    /// Sets a field of `metadata`, or with `None` removes it.
    pub fn set_meta(&mut self, key: &str, value: Option<Node>) {
        let span = self.node.span.clone();
        let Some(metadata) = self.node.ensure("metadata", || Node::map([], &span)) else { return };
        match value {
            Some(value) => metadata.set(key, &value.span.clone(), value),
            None => drop(metadata.remove(key)),
        }
    }

    /// `labels` or `annotations`, made if need be.
    pub fn table_mut(&mut self, key: &str, cause: &Span) -> Option<&mut Node> {
        self.node.get_mut("metadata")?.ensure(key, || Node::map([], cause))
    }

    /// Makes strings of all `labels` or `annotations`, and removes the field if there are none.
    pub fn stringify(&mut self, key: &str) {
        let Some(table) = self.meta_mut(key) else { return };
        let mut strings = Node::map([], &table.span);
        for Entry { key, span, value, .. } in table.entries() {
            strings.set_plain(key, span, Node::string(value.text(), &value.span));
        }
        self.set_meta(key, Some(strings).filter(|strings| !strings.is_empty()));
    }

    pub fn name(&self) -> &str {
        self.node.get("metadata").map_or("", |metadata| metadata.text_at("name"))
    }

    pub fn name_span(&self) -> &Span {
        &self.meta("name").unwrap_or(&self.node).span
    }

    /// As it is written.
    pub fn namespace(&self) -> &str {
        self.node.get("metadata").map_or("", |metadata| metadata.text_at("namespace"))
    }

    pub fn id(&self) -> Id<'_> {
        let gvk = self.gvk();
        let is_global = self.is_declared_global || gvk.is_cluster_scoped();
        let namespace = if is_global { NO_NAMESPACE } else { or_default(self.namespace()) };
        Id { gvk, name: self.name(), namespace }
    }

    /// The first comes first.
    pub fn earlier_ids(&self) -> impl Iterator<Item = Id<'_>> {
        self.notes.earlier.iter().map(|Earlier { kind, name, namespace }| Id {
            gvk: Gvk { kind, ..self.gvk() },
            name,
            namespace,
        })
    }

    pub fn ids(&self) -> impl Iterator<Item = Id<'_>> {
        self.earlier_ids().chain([self.id()])
    }

    pub fn first_id(&self) -> Id<'_> {
        self.earlier_ids().next().unwrap_or_else(|| self.id())
    }

    /// Notes the present name, by which patches and references will still find it.
    pub fn remember_id(&mut self) {
        let Id { gvk, name, namespace } = self.id();
        let id = Earlier { kind: gvk.kind.into(), name: name.into(), namespace: namespace.into() };
        if !self.notes.earlier.contains(&id) {
            self.notes.earlier.push(id);
        }
    }

    pub fn has_notes(&self) -> bool {
        self.notes != Notes::default()
    }

    pub fn clash(&self, first: &Self) -> Problem {
        ProblemKind::Duplicate
            .at(self.name_span(), format!("{} is in the build twice", self.id()))
            .with_label(first.name_span(), "it is here too")
    }
}
