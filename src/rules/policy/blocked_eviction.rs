//! Budgets that keep a node from being drained.

use kube::{Object, Release, Selector};
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "blocked-eviction",
    family: Family::Policy,
    severity: Severity::Warning,
    summary: "A PodDisruptionBudget allows no eviction at all",
    page: include_str!("../../../rules/blocked-eviction.md"),
    check: Check::Release(check),
};

const HELP: &str =
    "no node with such a pod can be drained: set `maxUnavailable: 1`, or run more replicas";

fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    for budget in release.of_kind("PodDisruptionBudget") {
        let (most, least) =
            (budget.spec().get("maxUnavailable"), budget.spec().get("minAvailable"));
        let blocks = || format!("PodDisruptionBudget `{}` allows no eviction", budget.name);
        if most.as_int() == Some(0) || most.text() == "0%" {
            cx.report(&RULE, most, blocks()).help(HELP);
        } else if least.text() == "100%" {
            cx.report(&RULE, least, blocks()).help(HELP);
        } else if let Some((pods, evidence)) = selected_pods(budget, release)
            && needed(least, pods).is_some_and(|needed| needed >= pods)
        {
            cx.report(&RULE, least, format!("{}, as it needs all of its pods", blocks()))
                .label(evidence, format!("it selects {pods} in all"))
                .help(HELP);
        }
    }
}

/// A percentage is rounded up.
fn needed(least: Node, pods: u64) -> Option<u64> {
    let percent = || least.text().strip_suffix('%')?.parse::<u64>().ok();
    let count = least.as_int().and_then(|count| count.try_into().ok());
    count.or_else(|| Some(percent()?.saturating_mul(pods).div_ceil(100)))
}

/// How many pods the budget covers when the load is least, and a node that says so.
fn selected_pods<'a>(budget: &Object<'a>, release: &Release<'a>) -> Option<(u64, Node<'a>)> {
    let selector = Selector::new(budget.spec().get("selector")).filter(|_| release.is_complete)?;
    let (mut total, mut evidence) = (0u64, None);
    for pod in release.pods_selected(selector, budget.namespace) {
        if !matches!(pod.owner.kind, "Deployment" | "StatefulSet" | "ReplicaSet") {
            return None;
        }
        let scales =
            |scaler: &&Object| scaler.spec().at("scaleTargetRef.name").text() == pod.owner.name;
        let replicas = match release.of_kind("HorizontalPodAutoscaler").find(scales) {
            Some(scaler) => scaler.spec().get("minReplicas"),
            None if release.of_kind("ScaledObject").any(|scaler| scales(&scaler)) => return None,
            None => pod.owner.spec().get("replicas"),
        };
        let count =
            if super::is_lacking(replicas) { 1 } else { replicas.as_int()?.try_into().ok()? };
        (total, evidence) = (total.saturating_add(count), Some(replicas));
    }
    evidence.filter(|_| total > 0).map(|evidence| (total, evidence))
}
