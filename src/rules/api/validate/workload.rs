//! The controllers that keep pods running, and the budgets that protect them.

use kube::{Minors, Object, formats};
use yaml::Node;

use super::{metadata, pod, selector, storage};
use crate::rules::api::gated_field;
use crate::rules::api::server::{Fields, Server};
use crate::rules::api::wording::{quoted, subject};

pub const PODS_ARE_REFUSED: &str = "the object is accepted, but its pods are refused";

const DEFAULT_PROGRESS_SECONDS: i64 = 600;

/// What the controllers share, but for the pod's own fields.
fn controller<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let spec = object.spec();
    // Older API versions take the selector from the template.
    if matches!(object.api_version, "apps/v1" | "apps/v1beta2") {
        server.require(spec, "selector");
    }
    selector::of_workload(spec, server);
    lasting_pods(spec, server);
}

fn lasting_pods<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    server.not_negative(spec, &["replicas", "minReadySeconds"]);
    let pod = spec.at("template.spec");
    let policy = pod.get("restartPolicy");
    if policy.string().is_some_and(|policy| !matches!(policy, "" | "Always")) {
        server
            .invalid(policy, "the `restartPolicy` of this workload's pods must be `Always`")
            .help("for pods that end, use a Job");
    }
    server.forbid(pod.get("activeDeadlineSeconds"), "on the pods of this workload");
}

pub fn replica_set<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    controller(object, server);
    pod::template_in(object.spec(), server);
}

pub fn replication_controller<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let (spec, template) = (object.spec(), object.spec().get("template"));
    if template.is_map() && template.at("metadata.labels").is_empty() {
        server.require(spec, "selector");
    }
    selector::must_have_labels(spec.get("selector"), template, server);
    lasting_pods(spec, server);
    pod::template_in(spec, server);
}

pub fn deployment<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    replica_set(object, server);
    let spec = object.spec();
    server.not_negative(spec, &["revisionHistoryLimit"]);
    let (deadline, ready) = (spec.get("progressDeadlineSeconds"), spec.get("minReadySeconds"));
    if deadline.as_int().unwrap_or(DEFAULT_PROGRESS_SECONDS) <= ready.as_int().unwrap_or(0)
        && (deadline.is_set() || object.group() == "apps")
        && !deadline.is_unknown()
    {
        let message = "`progressDeadlineSeconds`, 600 by default, must be above `minReadySeconds`";
        server.invalid(if deadline.is_set() { deadline } else { ready }, message);
    }
    let (strategy, rolling) = (spec.get("strategy"), spec.at("strategy.rollingUpdate"));
    server.one_of(strategy.given("type"), &["RollingUpdate", "Recreate"]);
    if strategy.get("type").text() == "Recreate" {
        return forbid_rolling_update(strategy, server);
    }
    let (unavailable, surge) = (rolling.get("maxUnavailable"), rolling.get("maxSurge"));
    if (share(unavailable, server), amount(surge, server)) == (Some(0), Some(0)) {
        server.invalid(unavailable, "`maxUnavailable` and `maxSurge` may not both be 0");
    }
}

fn forbid_rolling_update<'a>(strategy: Node<'a>, server: &mut Server<'a, '_>) {
    let (kind, rolling) = (strategy.get("type"), strategy.get("rollingUpdate"));
    if rolling.is_map() {
        server
            .invalid(
                rolling,
                format!("`rollingUpdate` may not be set when `type` is `{}`", kind.text()),
            )
            .label(kind, "the type")
            .help("leave it out; in Helm's values, `rollingUpdate: null` removes a default");
    }
}

pub fn daemon_set<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    replica_set(object, server);
    server.not_negative(object.spec(), &["revisionHistoryLimit"]);
    let strategy = object.spec().get("updateStrategy");
    server.one_of(strategy.given("type"), &["RollingUpdate", "OnDelete"]);
    if strategy.get("type").text() == "OnDelete" {
        return;
    }
    let rolling = strategy.get("rollingUpdate");
    let (unavailable, surge) = (rolling.get("maxUnavailable"), rolling.get("maxSurge"));
    let may_stop = share(unavailable, server).unwrap_or(1) != 0;
    let may_surge = share(surge, server).is_some_and(|surge| surge != 0);
    if may_surge {
        gated_field::reset(surge, "`maxSurge` on a DaemonSet", "DaemonSetUpdateSurge", server);
    }
    let surging = if may_surge { server.kept(surge) } else { Minors::NONE };
    if unavailable.is_unknown() || surge.is_unknown() {
        return;
    }
    if may_stop && may_surge {
        server.invalid(surge, "with `maxSurge`, a DaemonSet needs `maxUnavailable: 0`");
    } else if !may_stop {
        server
            .invalid(unavailable, "`maxUnavailable` may not be 0 without `maxSurge`")
            .on(!surging);
    }
}

pub fn stateful_set<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    controller(object, server);
    let spec = object.spec();
    server.one_of(spec.given("podManagementPolicy"), &["OrderedReady", "Parallel"]);
    server.at_least(spec.at("ordinals.start"), 0);
    for key in ["whenDeleted", "whenScaled"] {
        server.one_of(
            spec.get("persistentVolumeClaimRetentionPolicy").given(key),
            &["Retain", "Delete"],
        );
    }
    stateful_strategy(spec.get("updateStrategy"), server);
    server.deferred(Minors::before(33), PODS_ARE_REFUSED, |server| {
        server.format(spec.given("serviceName"), "Service name", formats::dns_label);
    });
    server.require(spec, "template");
    pod::template_metadata(spec.get("template"), server);
    server.deferred(Minors::before(34), PODS_ARE_REFUSED, |server| {
        pod::spec_in(spec.get("template"), server);
        for claim in spec.get("volumeClaimTemplates").items() {
            server.require(claim, "metadata");
            server.require_format(claim.get("metadata"), "name", "volume name", formats::dns_label);
            server.require(claim, "spec");
            storage::claim_spec(claim.get("spec"), server);
        }
    });
    server.deferred(Minors::ALL, "the object is accepted, but its claims are refused", |server| {
        for claim in spec.get("volumeClaimTemplates").items() {
            metadata::labels_and_annotations(claim.get("metadata"), server);
        }
    });
}

fn stateful_strategy<'a>(strategy: Node<'a>, server: &mut Server<'a, '_>) {
    let (kind, rolling) = (strategy.given("type"), strategy.get("rollingUpdate"));
    match kind.text() {
        "OnDelete" => return forbid_rolling_update(strategy, server),
        "Recreate" => {
            let what = "the strategy `Recreate` on a StatefulSet";
            return gated_field::value(kind, what, "StatefulSetRecreateStrategy", server);
        }
        _ => server.one_of(kind, &["RollingUpdate", "OnDelete"]),
    }
    server.at_least(rolling.get("partition"), 0);
    if share(rolling.get("maxUnavailable"), server) == Some(0) {
        server.invalid(rolling.get("maxUnavailable"), "`maxUnavailable` may not be 0");
    }
}

pub fn disruption_budget<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let spec = object.spec();
    server.at_most_one(spec, &["minAvailable", "maxUnavailable"]);
    share(spec.get("minAvailable"), server);
    share(spec.get("maxUnavailable"), server);
    selector::selector(spec.get("selector"), server);
    server.one_of(spec.get("unhealthyPodEvictionPolicy"), &["IfHealthyBudget", "AlwaysAllow"]);
}

/// Checks a count of pods or a percentage, and gives its number.
fn amount<'a>(node: Node<'a>, server: &mut Server<'a, '_>) -> Option<i64> {
    server.at_least(node, 0);
    let Some(text) = node.string() else { return node.as_int() };
    let percent = formats::percentage(text);
    if percent.is_none() {
        let message =
            format!("{} must be an integer or a percentage, not {}", subject(node), quoted(text));
        let is_quoted = text.parse::<u32>().is_ok();
        server.invalid(node, message).help = is_quoted.then(|| "take away the quotes".to_owned());
    }
    percent
}

/// An amount that is no more than all.
fn share<'a>(node: Node<'a>, server: &mut Server<'a, '_>) -> Option<i64> {
    if formats::percentage(node.text()).is_some_and(|percent| percent > 100) {
        server.invalid(node, format!("{} may not be above 100%", subject(node)));
    }
    amount(node, server)
}
