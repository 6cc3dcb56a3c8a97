use std::cell::OnceCell;

use kube::{Object, Release, Selector};
use rustc_hash::FxHashSet;
use yaml::Node;

use super::missing_name::{Evidence, is_moved_apart};
use super::unknown_port::{monitored_services, selected_pods};
use super::{MOST_MATCHES, likeness, stray_pods, titled};
use crate::diagnostic::Severity;
use crate::rules::{Check, Claim, Context, Family, Harm, Rule};

pub static RULE: Rule = Rule {
    name: "selector-mismatch",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "A selector matches nothing, or a Service's also matches another component's pods",
    page: include_str!("../../../rules/selector-mismatch.md"),
    check: Check::Release(check),
};

/// The kind, namespace and name of an object.
type Identity<'a> = (&'a str, &'a str, &'a str);

fn identity<'a>(object: &Object<'a>) -> Identity<'a> {
    (object.kind, object.namespace, object.name)
}

fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    let evidence = Evidence::new(release, cx);
    for kind in ["Service", "PodDisruptionBudget", "NetworkPolicy", "PodMonitor", "ServiceMonitor"]
    {
        let covered = OnceCell::new();
        for object in release.of_kind(kind) {
            let selector = match kind {
                "ServiceMonitor" => Selector::new(object.spec().get("selector")),
                _ => object.pod_selector(),
            };
            let Some(selector) = selector else { continue };
            if selected(object, release).any(|target| !target.is_test() || object.is_test()) {
                stray_pods::check(object, release, cx);
            } else if !release.may_hide_labels() {
                let covered = covered.get_or_init(|| {
                    release
                        .of_kind(kind)
                        .flat_map(|it| selected(it, release))
                        .map(identity)
                        .collect()
                });
                report_empty(object, selector, covered, &evidence, cx);
            }
        }
    }
}

/// The Services that it selects, or the owners of the pods.
fn selected<'r, 'a>(
    object: &'r Object<'a>,
    release: &'r Release<'a>,
) -> impl Iterator<Item = &'r Object<'a>> {
    let services = (object.kind == "ServiceMonitor").then(|| monitored_services(object, release));
    selected_pods(object, release).map(|pod| &pod.owner).chain(services.into_iter().flatten())
}

/// A workload or a Service that a selector may be meant for.
struct NearMiss<'a> {
    object: Object<'a>,
    labels: Node<'a>,
    /// The values of the selector's labels that it does not have.
    lacking: Vec<Node<'a>>,
    is_namesake: bool,
    /// It keeps running, and no other object of the selecting kind covers it.
    is_uncovered: bool,
}

impl<'a> NearMiss<'a> {
    fn find(
        from: &Object<'a>,
        selector: Selector<'a>,
        covered: &FxHashSet<Identity>,
        release: &Release<'a>,
    ) -> Option<Self> {
        let near_miss = |object: &Object<'a>,
                         labels,
                         is_lasting: bool,
                         has: &dyn Fn(&str, &str) -> bool| Self {
            object: *object,
            labels,
            lacking: selector
                .labels
                .entries()
                .filter(|(key, value)| !has(key, value.text()))
                .map(|(_, value)| value)
                .collect(),
            is_namesake: object.name == from.name,
            is_uncovered: is_lasting && !covered.contains(&identity(object)),
        };
        let all: Vec<Self> = if from.kind == "ServiceMonitor" {
            let alike = release
                .services_like(selector, MOST_MATCHES)
                .chain(release.named("Service", from.name).take(MOST_MATCHES));
            alike
                .map(|it| {
                    near_miss(it, it.labels(), true, &|key, value| {
                        it.labels().get(key).text() == value
                    })
                })
                .collect()
        } else {
            let namesakes =
                kube::ROLLING_KINDS.map(|kind| release.find(kind, from.namespace, from.name));
            let namesakes = namesakes.into_iter().flatten().flat_map(|it| it.pods());
            let alike = release.pods_like(selector, MOST_MATCHES).copied().chain(namesakes);
            alike
                .filter(|pod| !pod.is_embedded && !pod.owner.is_test())
                .map(|pod| {
                    near_miss(&pod.owner, pod.labels(), !pod.is_short_lived(), &|key, value| {
                        pod.has_label(key, value)
                    })
                })
                .collect()
        };
        let is_in_reach = |it: &Self| {
            it.lacking.is_empty()
                || from
                    .monitors(it.object.namespace)
                    .unwrap_or(release.is_same_namespace(from.namespace, it.object.namespace))
        };
        all.into_iter().filter(is_in_reach).min_by_key(|it| {
            let distance = likeness::distance(from.name, it.object.name);
            (!it.lacking.is_empty(), !it.is_namesake, !it.is_uncovered, it.lacking.len(), distance)
        })
    }

    /// Whether the selecting object's name and its selector agree on a component that this is not.
    fn is_other_component(&self, from: &Object, release: &Release) -> bool {
        let [own, other] = [from, &self.object].map(|it| likeness::core(it.name, release, from));
        self.lacking.iter().any(|value| {
            let component = likeness::core(value.text(), release, from);
            likeness::has_run(&own, &component) && !likeness::has_run(&other, &component)
        })
    }

    fn is_convincing(&self, selector: Selector) -> bool {
        let is_alike = |value: &Node| {
            likeness::closest(value.text(), [self.labels.get(value.name()).text()]).is_some()
        };
        let is_close =
            self.lacking.len() * 2 < selector.labels.len() || self.lacking.iter().all(is_alike);
        !selector.labels.is_empty() && (self.is_namesake || (self.is_uncovered && is_close))
    }
}

fn report_empty<'a>(
    from: &Object<'a>,
    selector: Selector<'a>,
    covered: &FxHashSet<Identity>,
    evidence: &Evidence<'_, 'a>,
    cx: &mut Context<'a>,
) {
    let Evidence { release, suppliers, .. } = evidence;
    let (kind, plural) =
        if from.kind == "ServiceMonitor" { ("Service", "Services") } else { ("Pod", "pods") };
    let near = NearMiss::find(from, selector, covered, release)
        .filter(|near| !near.is_other_component(from, release));
    let values = || selector.labels.entries().map(|(_, value)| value);
    let suspects = near.as_ref().map_or_else(|| values().collect(), |near| near.lacking.clone());
    let is_users = |node: Node<'a>| {
        let sources = cx.sources(node);
        sources.uncertain || sources.is_chosen()
    };
    let expressions = selector.node.get("matchExpressions").items().map(|it| it.get("key"));
    // A value that places the monitor itself does not say where to look.
    let is_users_place = |node: Node<'a>| {
        is_users(node)
            && cx.sources(node).settings != cx.sources(from.metadata().get("namespace")).settings
    };
    let choice = from.spec().get("namespaceSelector");
    let mut namespaces = choice.get("matchNames").items();
    if !choice.text().is_empty()
        || suspects.iter().copied().chain(expressions).any(is_users)
        || namespaces.any(is_users_place)
        || cx.settings.operators.is_external(kind, from.namespace, from.name)
    {
        return;
    }
    let is_namesake = near.as_ref().is_some_and(|near| near.is_namesake);
    let is_for_operator = !is_namesake && suppliers.may_add(kind);
    let is_labelled_later = |near: &NearMiss| {
        kind == "Pod"
            && !near.lacking.is_empty()
            && suppliers.may_label_pods()
            && near.lacking.iter().all(|it| near.labels.get(it.name()).is_absent())
    };
    let is_excused = is_for_operator
        || near.as_ref().is_some_and(|near| {
            is_labelled_later(near)
                || (near.lacking.is_empty()
                    && !from.kind.ends_with("Monitor")
                    && is_moved_apart(from, &near.object, cx))
        });
    // A budget or a policy without pods does no harm, unless it leaves other pods uncovered.
    let is_needed = !matches!(from.kind, "PodDisruptionBudget" | "NetworkPolicy");
    // With no workload left over, the chart may be waiting for a value before it creates one.
    let is_left_over = |near: &NearMiss| near.is_uncovered && near.object.chart == from.chart;
    let is_own = is_needed
        && near.as_ref().is_some_and(is_left_over)
        && values().any(|value| cx.sources(value).release_name);
    let is_warning =
        !is_excused && (is_own || near.as_ref().is_some_and(|it| it.is_convincing(selector)));
    let near = near.filter(|near| is_warning || near.is_convincing(selector));
    if is_for_operator && near.is_none() {
        return;
    }
    let mark =
        near.as_ref().and_then(|near| near.lacking.first().copied()).unwrap_or(selector.node);
    let report = cx.report(&RULE, mark, format!("{} selects no {plural}", titled(from)));
    report.severity(if is_warning { Severity::Warning } else { Severity::Note });
    // Whatever else other values add, the workload of its own name is the one that it is for.
    if kind != "Pod" || !is_namesake {
        report
            .lacks(if kind == "Pod" { "containers:" } else { "kind: Service" }, Harm::LeadsNowhere);
    }
    if let Some(NearMiss { object, labels, lacking, .. }) = near {
        let Some(wanted) = lacking.first() else {
            let advice = if from.kind.ends_with("Monitor") {
                "name that in `namespaceSelector`"
            } else {
                "put both in one"
            };
            report.claim(Claim::Apart).cause(format!("{} {}", from.namespace, object.namespace));
            report
                .label(object.metadata().get("name"), "this has the labels, in another namespace");
            report.label(
                from.metadata().get("namespace"),
                format!("this is in `{}`", from.namespace),
            );
            report.help(format!(
                "{} is in namespace `{}`: {advice}",
                titled(&object),
                object.namespace
            ));
            return;
        };
        let (key, found) = (wanted.name(), labels.get(wanted.name()));
        // No value of that label would help.
        if !found.is_set() {
            report.at_action();
        }
        let fact = match found.is_set() {
            true => format!("has `{key}: {}`", found.text()),
            false => format!("has no label `{key}`"),
        };
        report.message += &format!(" with `{key}: {}`", wanted.text());
        report.label(found, format!("{} {fact}", titled(&object)));
        report
            .help(format!("{} is closest, but {fact}; give both the same labels", titled(&object)));
    } else {
        report.help(format!(
            "if its {plural} come from elsewhere, add `{kind}/{}` to `external`",
            from.name
        ));
    }
}
