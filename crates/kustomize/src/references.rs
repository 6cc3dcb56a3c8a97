//! Lets the fields that name an object follow it to its new name and namespace.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::fields::{FieldSpec, Purpose};
use crate::kinds::{FIRST, Gvk, LAST};
use crate::layer::Step;
use crate::problem::{ProblemKind, Remark, RemarkKind, Result};
use crate::resource::{NO_NAMESPACE, Resource};
use crate::tree::Node;

/// All objects without their bodies, so that these can change meanwhile.
struct Directory<'d> {
    all: &'d [Resource],
    by_earlier_name: FxHashMap<&'d str, Vec<&'d Resource>>,
}

fn head_of(resource: &Resource) -> Resource {
    let own = |key| Some((key, resource.node.get(key)?.clone()));
    let meta = |key| Some((key, resource.meta(key)?.clone()));
    let span = &resource.node.span;
    let metadata = Node::map(["name", "namespace"].into_iter().filter_map(meta), span);
    let fields = ["apiVersion", "kind"].into_iter().filter_map(own).chain([("metadata", metadata)]);
    let (notes, is_declared_global) = (resource.notes.clone(), resource.is_declared_global);
    Resource { notes, is_declared_global, ..Resource::new(Node::map(fields, span)) }
}

impl Step<'_, '_> {
    pub fn follow_references(&mut self) {
        let all: Vec<_> = self.layer.resources.iter().map(head_of).collect();
        let mut directory = Directory { all: &all, by_earlier_name: FxHashMap::default() };
        for head in &all {
            for name in head.earlier_ids().map(|id| id.name).collect::<FxHashSet<_>>() {
                directory.by_earlier_name.entry(name).or_default().push(head);
            }
        }
        let mut specs: Vec<_> = (self.layer.config.all())
            .filter_map(|(purpose, spec)| match purpose {
                Purpose::Reference(target) => Some((target.borrowed(), spec)),
                _ => None,
            })
            .collect();
        specs.sort_by_cached_key(|(target, _)| target.rank(FIRST, LAST));
        for (resource, head) in self.layer.resources.iter_mut().zip(&all) {
            let (gvk, referrer) = (head.first_id().gvk, Referrer::new(&directory, head, resource));
            if let Some(blank) = subject_namespaces(resource).find(|it| it.is_null()) {
                let message = "the namespace of this ServiceAccount is blank";
                self.builder.refuse(ProblemKind::Object.at(&blank.span, message));
            }
            for (target, spec) in specs.iter().filter(|(_, spec)| spec.admits(gvk)) {
                let follow = &mut |field: &mut Node| referrer.follow(field, *target, spec);
                self.builder.attempt(spec.descend(&mut resource.node, &spec.path, None, follow));
            }
        }
        self.remark_on_stale_references(&all);
    }

    fn remark_on_stale_references(&mut self, all: &[Resource]) {
        let mut hashed: FxHashMap<&str, Vec<&Resource>> = FxHashMap::default();
        for head in all.iter().filter(|head| head.notes.needs_hash) {
            let is_free =
                |name: &&str| !all.iter().any(|it| it.name() == *name && it.kind() == head.kind());
            for name in head.earlier_ids().map(|id| id.name).filter(is_free) {
                hashed.entry(name).or_default().push(head);
            }
        }
        for resource in self.layer.resources.iter().filter(|_| !hashed.is_empty()) {
            let is_near = |target: &Resource| {
                let namespaces = [target.namespace(), resource.namespace()];
                namespaces[0] == namespaces[1] || namespaces.contains(&"")
            };
            let mut check = |name: &Node, context: &str| {
                let names_kind =
                    |it: &Resource| context.to_lowercase().contains(&it.kind().to_lowercase());
                let mut targets = hashed.get(name.text()).into_iter().flatten();
                if let Some(target) = targets.find(|it| is_near(it) && names_kind(it)) {
                    let kind = RemarkKind::StaleReference {
                        name: name.text().to_owned(),
                        generated: target.name().to_owned(),
                        generator: target.name_span().clone(),
                    };
                    self.builder.remark(Remark { kind, span: name.span.clone() });
                }
            };
            let body = resource
                .node
                .entries()
                .iter()
                .filter(|it| !matches!(&*it.key, "metadata" | "data"));
            body.for_each(|entry| scalars(&entry.value, &entry.key, &mut check));
        }
    }
}

/// Visits each scalar with the word that says what it is: its key, or for a `name`, the `kind`
/// beside it or the key above it.
fn scalars(node: &Node, context: &str, each: &mut dyn FnMut(&Node, &str)) {
    if node.as_scalar().is_some() {
        each(node, context);
    }
    node.items().iter().for_each(|item| scalars(item, context, each));
    for entry in node.entries() {
        let is_name = entry.key == "name";
        let context =
            if is_name { node.given("kind").map_or(context, Node::text) } else { &entry.key };
        scalars(&entry.value, context, each);
    }
}

/// The namespaces in which a RoleBinding has ServiceAccounts.
fn subject_namespaces(binding: &Resource) -> impl Iterator<Item = &Node> {
    (binding.node.items_at("subjects").iter())
        .filter(|it| binding.kind() == "RoleBinding" && it.text_at("kind") == "ServiceAccount")
        .filter_map(|subject| subject.get("namespace"))
}

/// An object that may name others.
struct Referrer<'d> {
    directory: &'d Directory<'d>,
    head: &'d Resource,
    /// What its `roleRef` names.
    role: Option<Gvk<String>>,
    subject_namespaces: Vec<String>,
}

impl<'d> Referrer<'d> {
    fn new(directory: &'d Directory<'d>, head: &'d Resource, whole: &Resource) -> Self {
        let role = whole.node.get("roleRef").and_then(|role| {
            let (group, kind) = (role.get("apiGroup")?.text(), role.get("kind")?.text());
            Some(Gvk { group, version: "", kind }.owned())
        });
        let subject_namespaces = subject_namespaces(whole).map(|it| it.text().into()).collect();
        Self { directory, head, role, subject_namespaces }
    }

    fn shares_namespace(&self, other: &Resource) -> bool {
        let namespaces = [self.head.id().namespace, other.id().namespace];
        namespaces[0] == namespaces[1] || namespaces.contains(&NO_NAMESPACE)
    }

    fn can_see(&self, other: &Resource) -> bool {
        self.shares_namespace(other)
            || self.subject_namespaces.iter().any(|it| it == other.namespace())
    }

    /// A field holds a name, a map with `name` and perhaps `namespace`, or a list of those.
    fn follow(&self, field: &mut Node, target: Gvk<&str>, spec: &FieldSpec) -> Result<()> {
        if field.is_list() {
            return field.items_mut().iter_mut().try_for_each(|it| self.follow(it, target, spec));
        } else if field.is_null() {
            return Ok(());
        }
        let Some(name) = field.field_or_self(if field.is_map() { "name" } else { "" }) else {
            return Err(ProblemKind::Object.at(&field.span, "this reference has no `name`"));
        };
        let Some(found) = self.choose(field, name, target, spec)? else { return Ok(()) };
        match field.get_mut("name") {
            Some(name) => name.rewrite(found.name().to_owned()),
            None => field.rewrite(found.name().to_owned()),
        }
        if let Some(namespace) = found.meta("namespace").filter(|_| !found.namespace().is_empty())
            && field.text_at("namespace") != namespace.text()
        {
            field.set("namespace", &namespace.span, namespace.clone());
        }
        Ok(())
    }

    fn choose(
        &self,
        field: &Node,
        name: &Node,
        target: Gvk<&str>,
        spec: &FieldSpec,
    ) -> Result<Option<&'d Resource>> {
        let Some(named) = self.directory.by_earlier_name.get(name.text()) else { return Ok(None) };
        let is_role =
            matches!(&spec.path[..], [.., holder, key] if holder == "roleRef" && key == "name");
        let role = self.role.as_ref().filter(|_| is_role).map(Gvk::borrowed);
        let was = |it: &Resource, kind: Gvk<&str>| it.earlier_ids().any(|id| kind.admits(id.gvk));
        let mut found = named.clone();
        found.retain(|it| {
            was(it, target)
                && role.is_none_or(|role| was(it, role))
                && self.can_see(it)
                && (self.shares_namespace(it) || it.kind() == "ServiceAccount")
        });
        if let Some(namespace) = field.get("namespace").map(Node::text) {
            // It means the namespace that objects first had, if any had it.
            let began_there = |it: &Resource| it.first_id().namespace == namespace;
            let is_first = self.directory.all.iter().any(|it| began_there(it) && self.can_see(it));
            found.retain(
                |it| if is_first { began_there(it) } else { it.id().namespace == namespace },
            );
        }
        for is_lenient in [true, false] {
            if found.len() > 1 {
                found.retain(|it| self.went_same_way(it, is_lenient));
            }
        }
        let Some(first) = found.first() else { return Ok(None) };
        let differs = |it: &&&Resource| {
            it.name() != first.name() || (field.is_map() && it.namespace() != first.namespace())
        };
        match found.iter().find(differs) {
            None => Ok(Some(first)),
            Some(other) => Err(ProblemKind::Ambiguous
                .at(&name.span, format!("this may mean {} or {}", first.id(), other.id()))),
        }
    }

    /// Whether both got the same last prefixes and suffixes, and so came through the same overlays.
    fn went_same_way(&self, other: &Resource, is_lenient: bool) -> bool {
        let agree = |ours: &[String], theirs: &[String]| match (ours, theirs) {
            ([], []) => true,
            ([], _) | (_, []) => is_lenient,
            _ => ours.ends_with(theirs) || theirs.ends_with(ours),
        };
        let (ours, theirs) = (&self.head.notes, &other.notes);
        agree(&ours.prefixes, &theirs.prefixes) && agree(&ours.suffixes, &theirs.suffixes)
    }
}
