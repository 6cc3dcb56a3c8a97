//! All objects that are installed together, found by kind, name and label.

use rustc_hash::{FxHashMap, FxHashSet};
use source::UNKNOWN;

use super::bucket::Bucket;
use super::selector::LabelIndex;
use super::{Object, Pod, Reference, Selector, reference};

/// The kinds that give a pod its files, its variables and its Pod Security level.
pub const AROUND_PODS: [&str; 3] = ["ConfigMap", "Secret", "Namespace"];

/// A chart with its subcharts and hooks, or all manifests of one input.
pub struct Release<'a> {
    /// `None` for plain manifests.
    pub name: Option<&'a str>,
    pub namespace: &'a str,
    pub objects: Vec<Object<'a>>,
    pub pods: Vec<Pod<'a>>,
    /// What objects name outside their pod templates.
    pub object_references: Vec<Reference<'a>>,
    /// False when a missing dependency or a failed template may hide further objects.
    pub is_complete: bool,
    by_kind: FxHashMap<&'a str, Vec<usize>>,
    by_name: FxHashMap<(&'a str, &'a str), Bucket>,
    namespaces: FxHashSet<&'a str>,
    /// The kinds of which an object has a name that could not be rendered.
    unnamed_kinds: FxHashSet<&'a str>,
    pods_by_label: LabelIndex<'a>,
    services_by_label: LabelIndex<'a>,
    /// Each Service, under the rarest label that it selects by.
    services_by_selector: FxHashMap<(&'a str, &'a str), Bucket>,
}

impl<'a> Release<'a> {
    pub fn new(
        name: Option<&'a str>,
        namespace: &'a str,
        objects: Vec<Object<'a>>,
        is_complete: bool,
    ) -> Self {
        let mut by_kind: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut by_name: FxHashMap<_, Bucket> = FxHashMap::default();
        by_name.reserve(objects.len());
        let (mut namespaces, mut unnamed_kinds) = (FxHashSet::default(), FxHashSet::default());
        let (mut pods_by_label, mut services_by_label) = <(LabelIndex, LabelIndex)>::default();
        for (index, object) in objects.iter().enumerate() {
            by_kind.entry(object.kind).or_default().push(index);
            // Two names that could not be rendered read alike, and need not be the same.
            if !object.name.is_empty() && !object.name.contains(UNKNOWN) {
                by_name.entry((object.kind, object.name)).or_default().all.push(index);
            }
            namespaces.insert(object.namespace);
            if object.metadata().get("name").is_unknown() || object.namespace.contains(UNKNOWN) {
                unnamed_kinds.insert(object.kind);
            }
            if object.is_service() {
                services_by_label.add(index, object.labels());
            }
        }
        let is_complete = is_complete && objects.iter().all(|it| it.oversized_pod().is_none());
        let pods: Vec<Pod> = objects.iter().flat_map(Object::pods).collect();
        for (index, pod) in pods.iter().enumerate() {
            pods_by_label.add(index, pod.labels());
        }
        let mut services_by_selector: FxHashMap<_, Bucket> = FxHashMap::default();
        for &index in by_kind.get("Service").into_iter().flatten() {
            if let Some(label) = pods_by_label.rarest(objects[index].spec().get("selector")) {
                services_by_selector.entry(label).or_default().all.push(index);
            }
        }
        Self {
            name,
            namespace,
            object_references: reference::outside_pods(&objects),
            objects,
            pods,
            is_complete,
            by_kind,
            by_name,
            namespaces,
            unnamed_kinds,
            pods_by_label,
            services_by_label,
            services_by_selector,
        }
    }

    pub fn of_kind<'s>(&'s self, kind: &str) -> impl Iterator<Item = &'s Object<'a>> + use<'s, 'a> {
        self.by_kind.get(kind).into_iter().flatten().map(|&index| &self.objects[index])
    }

    /// The objects of this kind and name, in any namespace.
    pub fn named<'s>(
        &'s self,
        kind: &'s str,
        name: &'s str,
    ) -> impl Iterator<Item = &'s Object<'a>> {
        self.objects_near(self.namesakes(kind, name), None)
    }

    fn namesakes<'s>(&'s self, kind: &'s str, name: &'s str) -> Option<&'s Bucket> {
        let by_name: &'s FxHashMap<(&'s str, &'s str), Bucket> = &self.by_name;
        by_name.get(&(kind, name))
    }

    /// The namespaces that count as the same as this one. `None` if all do.
    fn same_as<'n>(&'n self, namespace: Option<&'n str>) -> Option<[&'n str; 2]> {
        let own = namespace?;
        match self.name {
            Some(_) => Some([own, own]),
            None => (own != self.namespace).then_some([own, self.namespace]),
        }
    }

    /// Those of a bucket, less most that are in other namespaces.
    fn objects_near<'s>(
        &'s self,
        bucket: Option<&'s Bucket>,
        namespace: Option<&str>,
    ) -> impl Iterator<Item = &'s Object<'a>> + use<'s, 'a> {
        let near =
            bucket.map(|it| it.near(self.same_as(namespace), &|at| self.objects[at].namespace));
        near.into_iter().flatten().map(|index| &self.objects[index])
    }

    pub fn find(&self, kind: &str, namespace: &str, name: &str) -> Option<Object<'a>> {
        let mut near = self.objects_near(self.namesakes(kind, name), Some(namespace));
        let exact = near.find(|object| object.namespace == namespace);
        exact.or_else(|| self.all(kind, namespace, name).next()).copied()
    }

    /// The objects that a name may mean. Manifests can hold several variants of one.
    pub fn all<'s>(
        &'s self,
        kind: &'s str,
        namespace: &'s str,
        name: &'s str,
    ) -> impl Iterator<Item = &'s Object<'a>> {
        let is_global = matches!(kind, "ClusterRole" | "ClusterIssuer");
        self.objects_near(self.namesakes(kind, name), Some(namespace).filter(|_| !is_global))
            .filter(move |object| is_global || self.is_same_namespace(object.namespace, namespace))
    }

    /// A manifest that names no namespace may be applied to any.
    pub fn is_same_namespace(&self, one: &str, other: &str) -> bool {
        one == other || (self.name.is_none() && [one, other].contains(&self.namespace))
    }

    pub fn has_namespace(&self, namespace: &str) -> bool {
        namespace == self.namespace || self.namespaces.contains(namespace)
    }

    /// Whether an object of this kind could be here although [`Release::find`] does not see it.
    pub fn may_hide(&self, kind: &str) -> bool {
        !self.is_complete || self.unnamed_kinds.contains(kind)
    }

    /// The pods that a selector matches, in a namespace or else in any.
    pub fn pods_in(
        &self,
        namespace: Option<&str>,
        selector: Selector<'a>,
    ) -> impl Iterator<Item = &Pod<'a>> {
        let near =
            |it| Bucket::near(it, self.same_as(namespace), &|at| self.pods[at].owner.namespace);
        let near = self.pods_by_label.candidates(selector).map(near).into_iter().flatten();
        near.map(|index| &self.pods[index]).filter(move |pod| {
            namespace.is_none_or(|it| self.is_same_namespace(pod.owner.namespace, it))
                && selector.matches_pod(pod)
        })
    }

    pub fn pods_selected(
        &self,
        selector: Selector<'a>,
        namespace: &str,
    ) -> impl Iterator<Item = &Pod<'a>> {
        self.pods_in(Some(namespace), selector)
    }

    /// The pods that a Service sends traffic to.
    pub fn pods_behind(&self, service: &Object<'a>) -> impl Iterator<Item = &Pod<'a>> {
        let namespace = service.namespace;
        let selector = service.pod_selector();
        selector.into_iter().flat_map(move |selector| self.pods_selected(selector, namespace))
    }

    /// The Services that a selector matches, in any namespace.
    pub fn services_matching(&self, selector: Selector<'a>) -> impl Iterator<Item = &Object<'a>> {
        self.objects_near(self.services_by_label.candidates(selector), None)
            .filter(move |service| selector.matches(service.labels()))
    }

    /// Some pods that have at least one of a selector's labels: up to `limit` for each label.
    pub fn pods_like(
        &self,
        selector: Selector<'a>,
        limit: usize,
    ) -> impl Iterator<Item = &Pod<'a>> {
        self.pods_by_label.sharing(selector.labels, limit).map(|index| &self.pods[index])
    }

    pub fn services_like(
        &self,
        selector: Selector<'a>,
        limit: usize,
    ) -> impl Iterator<Item = &Object<'a>> {
        self.services_by_label.sharing(selector.labels, limit).map(|index| &self.objects[index])
    }

    /// The Services that select a pod.
    pub fn services_of(&self, pod: &Pod<'a>) -> impl Iterator<Item = &Object<'a>> {
        let labels = pod.labels().entries();
        let buckets =
            labels.map(|(key, value)| self.services_by_selector.get(&(key, value.text())));
        buckets.flat_map(|bucket| self.objects_near(bucket, Some(pod.owner.namespace))).filter(
            |service| {
                self.is_same_namespace(service.namespace, pod.owner.namespace)
                    && service.pod_selector().is_some_and(|selector| selector.matches_pod(pod))
            },
        )
    }

    /// Whether a selector could match more pods or Services than can be seen.
    pub fn may_hide_labels(&self) -> bool {
        !self.is_complete || self.pods_by_label.has_unknown || self.services_by_label.has_unknown
    }
}
