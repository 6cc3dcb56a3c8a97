//! Limit ranges and resource quotas.

use kube::{Object, Quantity, formats};
use yaml::Node;

use super::resources;
use crate::rules::api::server::Server;

/// The amounts of a limit range, from the least to the greatest.
const BOUNDS: [&str; 4] = ["min", "defaultRequest", "default", "max"];

const COMPUTE: &[&str] = &["cpu", "memory", "ephemeral-storage"];
const COUNTS: &[&str] = &[
    "configmaps",
    "persistentvolumeclaims",
    "pods",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "services",
    "services.loadbalancers",
    "services.nodeports",
];
const SCOPES: &[&str] = &[
    "Terminating",
    "NotTerminating",
    "BestEffort",
    "NotBestEffort",
    "PriorityClass",
    "CrossNamespacePodAffinity",
    "VolumeAttributesClass",
];

pub fn limit_range<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let limits = object.spec().get("limits");
    server.unique(limits.items().map(|it| it.get("type")), "type");
    for limit in limits.items() {
        if !limit.get("type").text().contains('/') {
            server.require_one_of(limit, "type", &["Container", "Pod", "PersistentVolumeClaim"]);
        }
        match limit.get("type").text() {
            "Pod" => {
                let defaults = ["default", "defaultRequest"].map(|key| limit.get(key));
                defaults
                    .into_iter()
                    .filter(|it| !it.is_empty())
                    .for_each(|it| server.forbid(it, "for a Pod"));
            }
            "PersistentVolumeClaim"
                if !limit.at("min.storage").is_set() && !limit.at("max.storage").is_set() =>
            {
                server.missing(limit, "", "a limit on claims needs `min.storage` or `max.storage`");
            }
            _ => {}
        }
        if matches!(limit.get("type").text(), "Container" | "Pod") {
            let amounts = BOUNDS.iter().flat_map(|key| limit.get(key).entries());
            amounts.for_each(|(name, amount)| resources::name(name, amount.key(), server));
        }
        for (_, ratio) in limit.get("maxLimitRequestRatio").entries() {
            if Quantity::of(ratio).is_some_and(|ratio| ratio < Quantity::ONE) {
                server.invalid(ratio, "the ratio of limit to request must be at least 1");
            }
        }
        for (index, lower) in BOUNDS.iter().enumerate() {
            limit
                .get(lower)
                .entries()
                .for_each(|(_, it)| ordered(it, &BOUNDS[index + 1..], limit, server));
        }
    }
}

fn ordered<'a>(amount: Node<'a>, above: &[&str], limit: Node<'a>, server: &mut Server<'a, '_>) {
    let name = amount.name();
    let is_exceeded = |key: &&&str| {
        Quantity::of(amount)
            .zip(Quantity::of(limit.get(key).get(name)))
            .is_some_and(|it| it.0 > it.1)
    };
    if let Some(key) = above.iter().find(is_exceeded) {
        server
            .invalid(amount, format!("this amount of `{name}` is above that in `{key}`"))
            .label(limit.get(key).get(name), "it may be no more than this");
    }
}

pub fn resource_quota<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let spec = object.spec();
    for (name, amount) in spec.get("hard").entries() {
        let bare = name.strip_prefix("requests.").or(name.strip_prefix("limits.")).unwrap_or(name);
        let is_standard = COMPUTE.contains(&bare)
            || COUNTS.contains(&name)
            || name == "requests.storage"
            || bare.starts_with("hugepages-");
        if name.contains('/') {
            server.format_text(amount.key(), name, "resource name", formats::qualified_name);
        } else if !is_standard {
            server
                .invalid(amount.key(), format!("a quota has no resource `{name}`"))
                .help("objects are counted by a name such as `count/deployments.apps`");
        }
        resources::not_negative(amount, server);
        if COUNTS.contains(&name) && Quantity::of(amount).is_some_and(|it| !it.is_whole()) {
            server.invalid(amount, format!("`{name}` must be a whole number"));
        }
    }
    scopes(spec, server);
    for expression in spec.at("scopeSelector.matchExpressions").items() {
        server.require_one_of(expression, "scopeName", SCOPES);
        server.require_one_of(expression, "operator", &["In", "NotIn", "Exists", "DoesNotExist"]);
        if matches!(expression.get("operator").text(), "In" | "NotIn") {
            server.require(expression, "values");
        }
    }
}

fn scopes<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    let scopes = spec.get("scopes").items();
    for scope in scopes.clone() {
        server.one_of(scope, SCOPES);
        let opposite = scope.text().strip_prefix("Not");
        if let Some(other) = scopes.clone().find(|it| Some(it.text()) == opposite) {
            server.invalid(scope, format!("`{}` rules out `{}`", other.text(), scope.text()));
        }
        let is_counted = |name: &str| {
            let is_compute = name.ends_with("cpu") || name.ends_with("memory");
            name == "pods" || name.contains('/') || (is_compute && scope.text() != "BestEffort")
        };
        let is_about_pods =
            scope.text() != "VolumeAttributesClass" && SCOPES.contains(&scope.text());
        if let Some((name, _)) =
            spec.get("hard").entries().find(|(name, _)| is_about_pods && !is_counted(name))
        {
            server
                .invalid(scope, format!("the scope `{}` does not apply to `{name}`", scope.text()));
        }
    }
}
