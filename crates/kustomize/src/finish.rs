//! What is done once, to the layer of the root.

use crate::builder::Builder;
use crate::kinds::{FIRST, LAST};
use crate::layer::Step;
use crate::object::Object;
use crate::problem::{ProblemKind, Result};
use crate::resource::Resource;
use crate::tree::{Data, KeyFlaw, Node, Tag};

const LOCAL: &str = "config.kubernetes.io/local-config";
const ORIGIN: &str = "config.kubernetes.io/origin";

/// The annotations that kustomize takes for its own, and does not print.
const INTERNAL: &[&str] = &[
    ORIGIN,
    "alpha.config.kubernetes.io/transformations",
    "config.k8s.io/id",
    "config.kubernetes.io/index",
    "config.kubernetes.io/path",
    "internal.config.kubernetes.io/id",
    "internal.config.kubernetes.io/index",
    "internal.config.kubernetes.io/path",
    "internal.config.kubernetes.io/seqindent",
];

impl Step<'_, '_> {
    pub fn finish(&mut self) {
        if self.builder.is_spent() {
            self.layer.is_partial = true;
            return;
        }
        self.add_hashes();
        self.follow_references();
        self.expand_vars();
        self.layer.resources.retain(|resource| {
            let local = resource.meta("annotations").and_then(|it| it.get(LOCAL));
            local.is_none_or(|local| local.text() == "false")
        });
        let sorted = self.sort();
        self.builder.attempt(sorted);
        for mut resource in std::mem::take(&mut self.layer.resources) {
            self.add_build_metadata(&mut resource);
            resource.node.quote_in_flow(false);
            settle(&mut resource.node, self.builder);
            let former_names = resource.earlier_ids().map(|id| id.name.to_owned()).collect();
            let object = check_head(&resource).and_then(|()| Object::new(resource.node));
            let object = self.or_partial(object).map(|it| it.formerly(former_names));
            self.builder.build.objects.extend(object);
        }
    }

    fn sort(&mut self) -> Result<()> {
        let options = self.folder.kustomization.get("sortOptions");
        let lists = options.and_then(|options| options.get("legacySortOptions"));
        match options.map(|options| (options.text_at("order"), options)) {
            None | Some(("legacy", _)) => {}
            Some(("fifo", _)) if lists.is_none() => return Ok(()),
            Some((_, options)) => {
                let message = "`order` must be `legacy`, or `fifo` without `legacySortOptions`";
                return Err(ProblemKind::Field.at(options.span_at("order"), message));
            }
        }
        let kinds = |key, default: &[&'static str]| match lists {
            Some(lists) => lists.items_at(key).iter().map(Node::text).collect(),
            None => default.to_vec(),
        };
        let (first, last) = (kinds("orderFirst", FIRST), kinds("orderLast", LAST));
        self.drop_duplicates();
        self.layer.resources.sort_by_cached_key(|it| {
            let (gvk, namespace) = (it.gvk(), it.namespace());
            let (place, mut group) = gvk.rank(&first, &last);
            if (gvk.group, gvk.kind) == ("", "Namespace") {
                group.clear();
            }
            let namespace = if namespace.is_empty() { "~X" } else { namespace };
            (place, group, format!("{namespace}|{}", it.name()))
        });
        Ok(())
    }

    fn add_build_metadata(&self, resource: &mut Resource) {
        if let Some(annotations) = resource.meta_mut("annotations") {
            INTERNAL.iter().for_each(|key| drop(annotations.remove(key)));
        }
        for option in self.folder.kustomization.items_at("buildMetadata") {
            let (table, key, text) = match option.text() {
                "originAnnotations" => ("annotations", ORIGIN, resource.origin.clone()),
                "managedByLabel" => {
                    ("labels", "app.kubernetes.io/managed-by", "kustomize-v5.8.1".into())
                }
                _ => continue,
            };
            if let Some(table) = resource.table_mut(table, &option.span) {
                table.set(key, &option.span, Node::string(text, &option.span));
            }
        }
        resource.stringify("annotations");
    }
}

/// A patch may have taken the kind or the name away.
fn check_head(resource: &Resource) -> Result<()> {
    let kind = resource.kind();
    if kind.is_empty() || (resource.name().is_empty() && !kind.ends_with("List")) {
        let message = "after its patches, this object lacks `kind` or `metadata.name`";
        return Err(ProblemKind::Object.at(&resource.node.span, message));
    }
    Ok(())
}

/// Reports what cannot become JSON, and mends it so that the object can still be checked.
fn settle(node: &mut Node, builder: &mut Builder) {
    match &mut node.data {
        Data::Scalar(scalar) if scalar.fits_tag() => {}
        Data::Scalar(scalar) => {
            let message = format!("a replacement puts this where {} stands", scalar.tag.name());
            let problem = ProblemKind::Replacement.at(&node.span, message);
            builder.refuse(
                problem.with_help("a field keeps its type: quote the value that is replaced"),
            );
            scalar.tag = Tag::Open;
        }
        Data::List(items) => items.iter_mut().for_each(|item| settle(item, builder)),
        Data::Map(entries) => {
            let mut repeated = Vec::new();
            for (index, entry) in entries.iter_mut().enumerate() {
                settle(&mut entry.value, builder);
                let fault = match entry.flaw {
                    None => continue,
                    Some(KeyFlaw::NotText) => "does not read as a string, as kustomize needs",
                    Some(KeyFlaw::Repeated) => {
                        repeated.push(index);
                        "is in this map twice"
                    }
                };
                let message = format!("the key `{}` {fault}", entry.key);
                builder.refuse(ProblemKind::Yaml.at(&entry.span, message));
            }
            for index in repeated.into_iter().rev() {
                if index > 0 && entries[index - 1].key == entries[index].key {
                    entries.remove(index - 1);
                }
            }
        }
    }
}
