//! CustomResourceDefinitions. They are large and seldom needed, so each is kept as text until a
//! resource of its kind turns up.

use std::sync::{Arc, OnceLock};

use yaml::{Document, Node};

/// CustomResourceDefinitions, by the kind that they define.
#[derive(Clone, Default)]
pub struct Crds(Arc<Vec<Arc<Entry>>>);

struct Entry {
    group: String,
    kind: String,
    text: String,
    document: OnceLock<Option<Document>>,
}

impl Crds {
    /// Takes in an object if it is a CustomResourceDefinition, and says whether it was.
    pub fn add(&mut self, object: Node) -> bool {
        let is_crd = object.get("kind").text() == "CustomResourceDefinition"
            && object.get("apiVersion").text().starts_with("apiextensions.k8s.io/");
        if is_crd {
            let document = object.document();
            let text = if object == document.root() {
                document.source().to_owned()
            } else {
                object.to_json().to_string()
            };
            Arc::make_mut(&mut self.0).push(Arc::new(Entry {
                group: object.at("spec.group").text().to_owned(),
                kind: object.at("spec.names.kind").text().to_owned(),
                text,
                document: OnceLock::new(),
            }));
        }
        is_crd
    }

    /// The one that was added last.
    pub fn find(&self, group: &str, kind: &str) -> Option<Crd<'_>> {
        let entry = self.0.iter().rev().find(|it| it.kind == kind && it.group == group)?;
        let parse = || yaml::parse_first(entry.text.as_bytes()).ok();
        Some(Crd(entry.document.get_or_init(parse).as_ref()?.root()))
    }

    pub fn kinds_in<'a>(&'a self, group: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |it| it.group == group).map(|it| &*it.kind)
    }
}

/// A definition in `v1` or in `v1beta1`, which may have one schema for all its versions.
#[derive(Clone, Copy)]
pub struct Crd<'a>(Node<'a>);

impl<'a> Crd<'a> {
    fn spec(self) -> Node<'a> {
        self.0.get("spec")
    }

    /// The entry of `spec.versions`.
    pub fn version(self, name: &str) -> Option<Node<'a>> {
        self.spec().get("versions").items().find(|it| it.get("name").text() == name)
    }

    pub fn served_versions(self) -> impl Iterator<Item = &'a str> {
        let versions = self.spec().get("versions");
        let listed = versions.items().filter(|it| it.get("served").is_true());
        let only = self.spec().get("version").as_str().filter(|_| versions.is_empty());
        listed.map(|it| it.get("name").text()).chain(only)
    }

    /// Absent if it has none.
    pub fn schema(self, version: &str) -> Node<'a> {
        let own = self.version(version).map(|it| it.at("schema.openAPIV3Schema"));
        own.filter(|it| it.is_map()).unwrap_or_else(|| self.spec().at("validation.openAPIV3Schema"))
    }

    /// Whether the server drops the fields that the schema does not have.
    pub fn prunes(self) -> bool {
        let is_beta = self.0.get("apiVersion").text().ends_with("/v1beta1");
        !self.spec().get("preserveUnknownFields").as_bool().unwrap_or(is_beta)
    }

    /// The name of its resource, such as `queues`.
    pub fn plural(self) -> &'a str {
        self.spec().at("names.plural").text()
    }

    /// Whether it may have rules in CEL.
    pub fn has_rules(self) -> bool {
        let text = self.0.document().source().as_bytes();
        memchr::memmem::find(text, b"x-kubernetes-validations").is_some()
    }

    pub fn is_namespaced(self) -> bool {
        self.spec().get("scope").text() != "Cluster"
    }

    /// Whether a part of it could not be rendered.
    pub fn is_partial(self) -> bool {
        self.0.document().has_unknown()
    }
}
