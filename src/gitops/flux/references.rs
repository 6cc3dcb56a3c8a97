//! What Flux would wait for without end: a source, a dependency or values that never come.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use source::UNKNOWN;

use super::releases::values_key;
use super::sources::Ref;
use super::{is_kustomization, is_release};
use crate::diagnostic::Finding;
use crate::gitops::Applied;
use crate::gitops::cluster::may_be_same;
use crate::gitops::follow::Followed;
use crate::rules::gitops::unresolved_ref::Awaited;
use crate::rules::gitops::{dependency_cycle, unresolved_ref};

/// The objects of a cluster or of a whole repository, by kind.
pub struct Names<'a>(FxHashMap<&'a str, Vec<&'a Applied>>);

impl<'a> Names<'a> {
    pub fn of(objects: &'a [Arc<Applied>]) -> Self {
        let mut kinds: FxHashMap<_, Vec<_>> = FxHashMap::default();
        objects.iter().for_each(|it| kinds.entry(it.kind()).or_default().push(&**it));
        Self(kinds)
    }

    fn of_kind(&self, kind: &str) -> impl Iterator<Item = &'a Applied> + Clone + use<'_, 'a> {
        self.0.get(kind).into_iter().flatten().copied()
    }

    fn find(&self, wanted: &Ref) -> Option<&'a Applied> {
        let mut named = self.of_kind(wanted.kind).filter(|it| it.name() == wanted.name);
        let exact = named.clone().find(|it| it.namespace() == wanted.namespace);
        exact.or_else(|| named.find(|it| may_be_same(it.namespace(), wanted.namespace)))
    }
}

struct Checker<'a> {
    own: Names<'a>,
    everywhere: &'a Names<'a>,
    /// Flux's Kustomizations brought the objects, and all of them were followed.
    is_whole: bool,
    is_self_managed: bool,
}

pub fn check_references(followed: &Followed, everywhere: &Names) -> Vec<Finding> {
    let (objects, cluster) = (followed.objects(), &followed.clusters[0]);
    if cluster.is_broken {
        return Vec::new();
    }
    let own = Names::of(&objects);
    // A ResourceSet makes Flux's objects from templates.
    let is_whole = !followed.reached.is_empty()
        && !cluster.findings.iter().any(|it| it.limits_check)
        && own.of_kind("ResourceSet").next().is_none();
    let checker = Checker { own, everywhere, is_whole, is_self_managed: followed.is_self_managed };
    let mut findings = Vec::new();
    for object in objects.iter().filter(|it| is_kustomization(it) || is_release(it)) {
        let spec = object.spec();
        let sources = ["sourceRef", "chartRef", "chart.spec.sourceRef"].map(|field| spec.at(field));
        let holders = ["valuesFrom", "postBuild.substituteFrom"].into_iter();
        let holders = holders.flat_map(|field| spec.at(field).items());
        let holders = holders.filter(|entry| !entry.get("optional").is_true());
        let all = sources.into_iter().chain(spec.get("dependsOn").items()).chain(holders);
        let all = all.filter(|it| it.is_set()).map(|node| Ref::of(object, node));
        findings.extend(all.filter_map(|wanted| checker.missing(object, &wanted)));
        findings.extend(
            spec.get("valuesFrom").items().filter_map(|it| checker.missing_key(object, it)),
        );
        findings.extend(checker.cycle(object));
    }
    findings
}

impl Checker<'_> {
    fn missing(&self, holder: &Applied, wanted: &Ref) -> Option<Finding> {
        let &Ref { node, kind, namespace, name } = wanted;
        let others = self.own.of_kind(kind);
        let is_data = matches!(kind, "Secret" | "ConfigMap");
        if name.is_empty()
            || others.clone().map(Applied::name).chain([name]).any(|it| it.contains(UNKNOWN))
            || wanted.is_of_bootstrap()
            || matches!(kind, "ExternalArtifact" | "Secret")
            || self.own.find(wanted).is_some()
            || (!self.is_self_managed && self.everywhere.find(wanted).is_some())
        {
            return None;
        }
        let namesake = others.clone().find(|it| it.name() == name && !is_data);
        let beside = others.clone().filter(|it| may_be_same(it.namespace(), namespace));
        Some(unresolved_ref::of_object(Awaited {
            holder: [holder.kind(), holder.name()],
            kind,
            namespace,
            name,
            span: holder.span(node.get("name")),
            namesake: namesake.map(|it| (it.namespace(), it.span(it.root().at("metadata.name")))),
            beside: beside.map(Applied::name).collect(),
            are_all_known: self.is_whole && !is_data && others.clone().next().is_some(),
        }))
    }

    fn missing_key(&self, release: &Applied, entry: yaml::Node) -> Option<Finding> {
        let (holder, key) = (self.own.find(&Ref::of(release, entry))?, values_key(entry));
        let tables = ["data", "stringData", "binaryData"].map(|table| holder.root().get(table));
        let keys: Vec<&str> = tables.iter().flat_map(|it| it.entries()).map(|it| it.0).collect();
        let is_unknown = keys.iter().chain([&key]).any(|it| it.contains(UNKNOWN));
        // An empty one is there for something else to fill.
        if keys.is_empty() || keys.contains(&key) || is_unknown {
            return None;
        }
        let place =
            Some(entry.get("valuesKey")).filter(|it| it.is_set()).unwrap_or(entry.get("name"));
        let named = [holder.kind(), holder.name()];
        Some(unresolved_ref::of_key(key, release.span(place), named, &keys))
    }

    /// A cycle is reported once, at its member with the least name.
    fn cycle(&self, start: &Applied) -> Option<Finding> {
        let id = |it: &Applied| (it.name().to_owned(), it.namespace().to_owned());
        let mut seen = FxHashSet::default();
        for first in start.spec().get("dependsOn").items() {
            let mut pending = vec![(Ref::of(start, first), vec![start.name()])];
            while let Some((wanted, mut way)) = pending.pop() {
                let Some(next) = self.own.find(&wanted).filter(|it| id(it) >= id(start)) else {
                    continue;
                };
                way.push(next.name());
                if id(next) == id(start) && !start.name().contains(UNKNOWN) {
                    return Some(dependency_cycle::report(start.span(first.get("name")), &way));
                } else if seen.insert(id(next)) {
                    let further = next.spec().get("dependsOn").items();
                    pending.extend(further.map(|entry| (Ref::of(next, entry), way.clone())));
                }
            }
        }
        None
    }
}
