//! Label selectors, and an index that answers them without trying every object.

use rustc_hash::FxHashMap;
use yaml::Node;

use super::bucket::Bucket;
use super::{Object, Pod};

#[derive(Clone, Copy)]
pub struct Selector<'a> {
    pub node: Node<'a>,
    /// The labels that must be equal.
    pub labels: Node<'a>,
    expressions: Node<'a>,
}

/// Labels that a workload's controller adds to its pods.
const CONTROLLER_LABELS: [&str; 9] = [
    "statefulset.kubernetes.io/pod-name",
    "apps.kubernetes.io/pod-index",
    "controller-revision-hash",
    "pod-template-hash",
    "job-name",
    "controller-uid",
    "batch.kubernetes.io/job-name",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-completion-index",
];

impl<'a> Selector<'a> {
    /// From `matchLabels` and `matchExpressions`. `None` if it is empty or partly unknown.
    pub fn new(node: Node<'a>) -> Option<Self> {
        Self::with_labels(node, node.get("matchLabels"))
    }

    fn with_labels(node: Node<'a>, labels: Node<'a>) -> Option<Self> {
        let expressions = node.get("matchExpressions");
        let is_empty = labels.entries().len() + expressions.items().len() == 0;
        let is_nested = labels.entries().any(|(_, value)| value.is_map() || value.is_list());
        (!is_empty && !is_nested && !has_unknown(node)).then_some(Self {
            node,
            labels,
            expressions,
        })
    }

    pub fn matches(&self, labels: Node) -> bool {
        self.labels.entries().all(|(key, value)| has_label(labels, key, value.text()))
            && self.expressions.items().all(|expression| meets(labels, expression))
    }

    pub fn matches_pod(&self, pod: &Pod) -> bool {
        let is_controllers = |expression: Node| {
            expression.get("operator").text() == "In"
                && CONTROLLER_LABELS.contains(&expression.get("key").text())
        };
        self.labels.entries().all(|(key, value)| pod.has_label(key, value.text()))
            && self
                .expressions
                .items()
                .all(|each| is_controllers(each) || meets(pod.labels(), each))
    }
}

fn has_unknown(node: Node) -> bool {
    node.is_unknown()
        || node.items().any(has_unknown)
        || node.entries().any(|(_, value)| value.key().is_unknown() || has_unknown(value))
}

fn has_label(labels: Node, key: &str, value: &str) -> bool {
    let label = labels.get(key);
    !label.is_absent() && label.text() == value
}

fn meets(labels: Node, expression: Node) -> bool {
    let key = expression.get("key").text();
    let is_listed =
        || expression.get("values").items().any(|value| has_label(labels, key, value.text()));
    match expression.get("operator").text() {
        "In" => is_listed(),
        "NotIn" => !is_listed(),
        "Exists" => !labels.get(key).is_absent(),
        "DoesNotExist" => labels.get(key).is_absent(),
        _ => true,
    }
}

/// The StatefulSet's name and the number in a pod's name, such as `db-0`.
pub fn ordinal(pod_name: &str) -> Option<(&str, u32)> {
    let (set, number) = pod_name.rsplit_once('-')?;
    Some((set, number.parse().ok()?))
}

impl Pod<'_> {
    /// Whether it runs to an end, as a Job's or a hook's does.
    pub fn is_short_lived(&self) -> bool {
        self.owner.kind.ends_with("Job") || self.owner.hooks().next().is_some()
    }

    /// Whether the running pod may have this label, from its template or its controller.
    pub fn has_label(&self, key: &str, value: &str) -> bool {
        has_label(self.labels(), key, value)
            || match (key, self.owner.kind) {
                ("statefulset.kubernetes.io/pod-name", kind) => {
                    kind == "StatefulSet"
                        && ordinal(value).is_some_and(|(set, _)| set == self.owner.name)
                }
                ("job-name" | "batch.kubernetes.io/job-name", kind) => {
                    kind.ends_with("Job") && value.starts_with(self.owner.name)
                }
                _ => CONTROLLER_LABELS.contains(&key),
            }
    }
}

impl<'a> Object<'a> {
    /// How a Service, a budget, a network policy or a pod monitor picks its pods.
    pub fn pod_selector(&self) -> Option<Selector<'a>> {
        let selector = self.spec().get("selector");
        match self.kind {
            "Service" if self.is_service() && !self.is_alias() => {
                Selector::with_labels(selector, selector)
            }
            "NetworkPolicy" if self.is_built_in() => Selector::new(self.spec().get("podSelector")),
            "PodDisruptionBudget" | "PodMonitor" => Selector::new(selector),
            _ => None,
        }
    }

    /// Whether a Prometheus monitor looks for targets in a namespace. `None` if it names none,
    /// and so looks in its own.
    pub fn monitors(&self, namespace: &str) -> Option<bool> {
        let choice = self.spec().get("namespaceSelector");
        let mut names = choice.get("matchNames").items();
        if choice.get("any").is_true() || has_unknown(choice) {
            return Some(true);
        }
        (names.len() > 0).then(|| names.any(|name| name.text() == namespace))
    }
}

#[derive(Default)]
pub(super) struct LabelIndex<'a> {
    every: Bucket,
    by_label: FxHashMap<(&'a str, &'a str), Bucket>,
    pub has_unknown: bool,
}

impl<'a> LabelIndex<'a> {
    pub fn add(&mut self, index: usize, labels: Node<'a>) {
        self.every.all.push(index);
        self.has_unknown |= has_unknown(labels);
        for (key, value) in labels.entries() {
            self.by_label.entry((key, value.text())).or_default().all.push(index);
        }
    }

    fn holders(&self, label: (&'a str, &'a str)) -> &[usize] {
        self.by_label.get(&label).map_or(&[], |bucket| &bucket.all)
    }

    pub fn rarest(&self, labels: Node<'a>) -> Option<(&'a str, &'a str)> {
        let written = labels.entries().filter(|(key, _)| !CONTROLLER_LABELS.contains(key));
        written.map(|(key, value)| (key, value.text())).min_by_key(|&it| self.holders(it).len())
    }

    /// All that may match a selector, and few that do not.
    pub fn candidates(&self, selector: Selector<'a>) -> Option<&Bucket> {
        self.rarest(selector.labels).map_or(Some(&self.every), |label| self.by_label.get(&label))
    }

    /// Up to `limit` holders of each label, or everything if there is no more than that.
    pub fn sharing(&self, labels: Node<'a>, limit: usize) -> impl Iterator<Item = usize> {
        let lists: Vec<&[usize]> = match self.every.all.len() <= limit {
            true => vec![&self.every.all],
            false => {
                labels.entries().map(|(key, value)| self.holders((key, value.text()))).collect()
            }
        };
        lists.into_iter().flat_map(move |list| list.iter().copied().take(limit))
    }
}
