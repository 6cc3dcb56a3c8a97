//! A label that changes with each release, in a field that may never change.

use kube::{Object, ROLLING_KINDS};
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "version-in-selector",
    family: Family::Lifecycle,
    severity: Severity::Warning,
    summary: "A selector or a claim template holds a version, so the next upgrade is refused",
    page: include_str!("../../../rules/version-in-selector.md"),
    check: Check::Object(check),
};

fn check<'a>(workload: &Object<'a>, cx: &mut Context<'a>) {
    let is_frozen = ROLLING_KINDS.contains(&workload.kind)
        && workload.api_version == "apps/v1"
        && workload.hooks().next().is_none();
    if !is_frozen || workload.chart.is_empty() {
        return;
    }
    let spec = workload.spec();
    let claims = spec.get("volumeClaimTemplates").items().map(|it| it.at("metadata.labels"));
    let places = claims.map(|labels| (labels, "claim template"));
    for (labels, place) in places.chain([(spec.at("selector.matchLabels"), "selector")]) {
        let mut values = labels.entries().map(|(_, value)| value);
        let Some(label) = values.find(|it| is_version(*it, workload, cx)) else { continue };
        let message = format!(
            "the {place} of {} `{}` holds a version in `{}`, so the next upgrade is refused",
            workload.kind,
            workload.name,
            label.name()
        );
        cx.report(&RULE, label, message)
            .at_action()
            .label(labels, "this can never change")
            .help("keep to labels that stay the same; installed releases must then recreate the workload once");
    }
}

/// Whether it is the chart's version or an image's tag, and the workload's name does not change with it.
fn is_version<'a>(label: Node<'a>, workload: &Object<'a>, cx: &Context<'a>) -> bool {
    let text = label.text();
    if !text.contains('.') || !text.contains(|it: char| it.is_ascii_digit()) {
        return false;
    }
    let sources = cx.sources(label);
    let images = workload.pods().into_iter().flat_map(|pod| pod.containers());
    let mut images = images.map(|it| it.node.get("image"));
    let is_tag = |image: Node<'a>| {
        image.text().strip_suffix(text).is_some_and(|name| name.ends_with(':'))
            && sources.settings.iter().any(|it| cx.sources(image).settings.contains(it))
    };
    let is_in_name =
        [text.to_owned(), text.replace('.', "-")].iter().any(|it| workload.name.contains(it));
    !is_in_name && (sources.chart_version || images.any(is_tag))
}
