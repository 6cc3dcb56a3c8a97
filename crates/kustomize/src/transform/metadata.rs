//! Names, namespaces, labels, annotations and replicas.

use crate::fields::{FieldSpec, Purpose};
use crate::kinds::Gvk;
use crate::layer::Step;
use crate::problem::{ProblemKind, Result};
use crate::resource::{NO_NAMESPACE, Resource};
use crate::tree::{Entry, Node, Tag};

const NAME: &[&str] = &["metadata", "name"];

#[derive(Clone, Copy)]
pub(crate) enum Affix {
    Prefix,
    Suffix,
}

#[derive(Clone, Copy)]
pub(crate) struct NamespaceRule {
    pub unset_only: bool,
    /// The subjects of bindings that move too: those with this text in this field.
    pub subjects: Option<(&'static str, &'static str)>,
}

impl Default for NamespaceRule {
    fn default() -> Self {
        Self { unset_only: false, subjects: Some(("name", "default")) }
    }
}

pub(super) fn need_scalar(field: &Node) -> Result<()> {
    let message = || format!("kustomize needs a single value here, not {}", field.shape());
    field.as_scalar().map(drop).ok_or_else(|| ProblemKind::Object.at(&field.span, message()))
}

impl Step<'_, '_> {
    pub fn set_namespace(&mut self, namespace: &Node, specs: &[FieldSpec], rule: NamespaceRule) {
        let own = FieldSpec::new(Gvk::default(), "metadata/namespace", true);
        let blank = Node::string("", &namespace.span);
        let set = &mut |field: &mut Node| {
            need_scalar(field)?;
            if !rule.unset_only || field.is_null() || field.text().is_empty() {
                field.assign(namespace.clone());
            }
            Ok(())
        };
        self.each(namespace, |resource| {
            // A chart was given the namespace, and has put it where it belongs.
            if resource.notes.is_from_chart {
                return Ok(());
            }
            resource.remember_id();
            if resource.id().namespace != NO_NAMESPACE {
                own.visit(&mut resource.node, Some(&blank), set)?;
            }
            let is_binding = |kind: &str| matches!(kind, "RoleBinding" | "ClusterRoleBinding");
            if let Some((key, text)) = rule.subjects.filter(|_| is_binding(resource.kind())) {
                let subjects = resource.node.get_mut("subjects").map(Node::items_mut);
                for subject in subjects.into_iter().flatten().filter(|it| it.text_at(key) == text) {
                    subject.ensure("namespace", || blank.clone()).map_or(Ok(()), &mut *set)?;
                }
            }
            let is_core = resource.node.text_at("apiVersion") == "v1";
            let is_done = |spec: &FieldSpec| {
                spec.path == own.path
                    || (spec.has_path(NAME) && !is_core)
                    || (spec.has_path(&["subjects", "namespace"]) && is_binding(&spec.gvk.kind))
            };
            let mut specs = specs.iter().filter(|spec| !is_done(spec));
            specs.try_for_each(|spec| spec.visit(&mut resource.node, Some(&blank), set))
        });
        self.drop_duplicates();
    }

    pub fn affix(&mut self, side: Affix, affix: &Node, specs: &[FieldSpec]) {
        let (text, blank) = (affix.text(), Node::string("", &affix.span));
        self.each(affix, |resource| {
            let gvk = resource.first_id().gvk;
            let has_fixed_name = matches!(gvk.kind, "CustomResourceDefinition" | "Namespace")
                || (gvk.kind, gvk.group) == ("APIService", "apiregistration.k8s.io");
            let specs: Vec<_> =
                specs.iter().filter(|it| !has_fixed_name && it.admits(gvk)).collect();
            for spec in specs {
                if spec.has_path(NAME) {
                    resource.remember_id();
                    match side {
                        Affix::Prefix => resource.notes.prefixes.push(text.to_owned()),
                        Affix::Suffix => resource.notes.suffixes.push(text.to_owned()),
                    }
                }
                spec.visit(&mut resource.node, Some(&blank), &mut |field| {
                    need_scalar(field)?;
                    field.rewrite(match side {
                        Affix::Prefix => [text, field.text()].concat(),
                        Affix::Suffix => [field.text(), text].concat(),
                    });
                    Ok(())
                })?;
            }
            Ok(())
        });
    }

    /// An entry of `labels`.
    pub fn label(&mut self, entry: &Node) -> Result<()> {
        let mut further = self.specs(&Purpose::Labels);
        if entry.flag("includeSelectors") {
            further.extend(self.specs(&Purpose::CommonLabels));
        } else {
            if entry.flag("includeTemplates") {
                further.extend(self.specs(&Purpose::TemplateLabels));
            }
            further.push(FieldSpec::new(Gvk::default(), "metadata/labels", true));
        }
        let mut specs = FieldSpec::read_all(entry.items_at("fields"));
        for spec in further {
            if spec.is_new(specs.iter())? {
                specs.push(spec);
            }
        }
        entry.get("pairs").into_iter().for_each(|pairs| self.mark(pairs, &specs));
        Ok(())
    }

    /// Adds labels or annotations.
    pub fn mark(&mut self, pairs: &Node, specs: &[FieldSpec]) {
        let blank = Node::map([], &pairs.span);
        let add = &mut |table: &mut Node| {
            if !table.is_map() && !table.is_null() {
                let message = format!("kustomize needs a map here, not {}", table.shape());
                return Err(ProblemKind::Object.at(&table.span, message));
            }
            for Entry { key, span, value, .. } in pairs.entries() {
                table.set_plain(key, span, value.clone());
            }
            Ok(())
        };
        if !pairs.is_empty() {
            self.each(pairs, |resource| {
                specs.iter().try_for_each(|spec| spec.visit(&mut resource.node, Some(&blank), add))
            });
        }
    }

    /// An entry of `replicas`.
    pub fn scale(&mut self, entry: &Node, specs: &[FieldSpec]) {
        let name = entry.text_at("name");
        let zero = Node::scalar("0", Tag::Int, &entry.span);
        let count = entry.get("count").unwrap_or(&zero);
        let mut is_found = false;
        self.each(count, |resource: &mut Resource| {
            for spec in specs {
                if resource.ids().any(|id| id.name == name && spec.admits(id.gvk)) {
                    is_found = true;
                    spec.visit(&mut resource.node, Some(count), &mut |field| {
                        need_scalar(field).map(|()| field.assign(count.clone()))
                    })?;
                }
            }
            Ok(())
        });
        if !is_found {
            let message = format!("no object with replicas is named `{name}`");
            self.refuse_missing(name, ProblemKind::NoTarget.at(entry.span_at("name"), message));
        }
    }
}
