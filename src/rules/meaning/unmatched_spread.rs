use kube::{Pod, Release, Selector};
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::values::twin::is_slip;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "unmatched-spread",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "A spread constraint or an anti-affinity selects no pod, so it keeps none apart",
    page: include_str!("../../../rules/unmatched-spread.md"),
    check: Check::Release(check),
};

fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    // An operator adds labels of its own to the pods of a custom resource.
    for pod in release.pods.iter().filter(|it| !it.is_embedded && !release.may_hide_labels()) {
        if pod.is_short_lived() {
            continue;
        }
        for constraint in pod.spec.get("topologySpreadConstraints").items() {
            let selector = constraint.get("labelSelector");
            if constraint.is_map() && selector.is_absent() && !constraint.document().has_unknown() {
                cx.report(
                    &RULE,
                    constraint,
                    "a spread constraint without `labelSelector` counts no pod",
                )
                .help("give it a `labelSelector` with the pod's own labels")
                .by_choice();
            } else if let Some(selector) = unmatched(release, selector) {
                report("spread constraint", pod, selector, cx);
            }
        }
        let terms =
            pod.spec.at("affinity.podAntiAffinity").entries().flat_map(|(_, it)| it.items());
        for term in terms.flat_map(|it| [it, it.get("podAffinityTerm")]) {
            // It may well be meant to avoid another release's pods, so it takes a slip.
            let selector = unmatched(release, term.get("labelSelector"));
            if let Some(selector) =
                selector.filter(|it| wrong_label(pod, *it).is_some_and(|it| it.2))
            {
                report("anti-affinity", pod, selector, cx);
            }
        }
    }
}

fn unmatched<'a>(release: &Release<'a>, selector: Node<'a>) -> Option<Selector<'a>> {
    Selector::new(selector).filter(|it| release.pods_in(None, *it).next().is_none())
}

/// The first label that the pod lacks, the pod's own that is most like it, and whether they are a
/// slip apart.
fn wrong_label<'a>(
    pod: &Pod<'a>,
    selector: Selector<'a>,
) -> Option<(Node<'a>, Option<Node<'a>>, bool)> {
    let listed = selector
        .node
        .get("matchExpressions")
        .items()
        .filter(|it| it.get("operator").text() == "In");
    let listed =
        listed.filter_map(|it| Some((it.get("key").text(), it.get("values").items().next()?)));
    let (key, value) =
        selector.labels.entries().chain(listed).find(|(key, it)| !pod.has_label(key, it.text()))?;
    let own = || pod.labels().entries().map(|(_, label)| label);
    let slip = own().find(|it| match it.name() == key {
        true => is_slip(it.text(), value.text()),
        false => it.text() == value.text() && is_slip(it.name(), key),
    });
    let like =
        || own().find(|it| it.name() == key).or_else(|| own().find(|it| it.text() == value.text()));
    Some((value, slip.or_else(like), slip.is_some()))
}

fn report<'a>(what: &str, pod: &Pod<'a>, selector: Selector<'a>, cx: &mut Context<'a>) {
    let (wrong, like) = wrong_label(pod, selector).map_or((selector.node, None), |it| (it.0, it.1));
    let like_sources = like.map(|it| cx.sources(it)).unwrap_or_default();
    // Where nobody has named the release, the user's values know its name better.
    let is_for_other_name = like_sources.release_name
        && like.is_some_and(|it| it.text().contains(helm::Install::default().release_name()));
    if is_for_other_name && !cx.sources(wrong).release_name {
        return;
    }
    let message = format!("the {what} of {} `{}` selects no pod", pod.owner.kind, pod.owner.name);
    let report = cx.report(&RULE, wrong, message).by_choice();
    match like {
        Some(label) => report
            .help(format!("its pods have `{}: {}`", label.name(), label.text()))
            .label(label, "the pod's label is here"),
        None => report.help("select the pod's own labels"),
    };
}
