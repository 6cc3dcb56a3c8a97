//! Where and when a pod runs: affinities, tolerations, spreading and classes.

use kube::{Minors, Object, formats};
use yaml::Node;

use super::{metadata, selector};
use crate::rules::api::gated_field;
use crate::rules::api::server::{Fields, Server, repeats};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const PREEMPTION_POLICIES: &[&str] = &["PreemptLowerPriority", "Never"];
const HIGHEST_USER_PRIORITY: i64 = 1_000_000_000;

pub fn of_pod<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    metadata::labels(spec.get("nodeSelector"), server);
    server.format(spec.given("nodeName"), "node name", formats::subdomain);
    server.format(spec.given("priorityClassName"), "PriorityClass name", formats::subdomain);
    server.one_of(spec.get("preemptionPolicy"), PREEMPTION_POLICIES);
    affinity(spec.get("affinity"), server);
    spec.get("tolerations").items().for_each(|it| toleration(it, server));
    spread(spec.get("topologySpreadConstraints"), server);
    let gates = spec.get("schedulingGates");
    for gate in gates.items() {
        server.require_format(gate, "name", "scheduling gate", formats::qualified_name);
    }
    server.unique(gates.items().map(|it| it.get("name")), "scheduling gate");
}

fn affinity<'a>(affinity: Node<'a>, server: &mut Server<'a, '_>) {
    let nodes = affinity.get("nodeAffinity");
    node_selector(nodes.get(REQUIRED), server);
    for preference in nodes.get(PREFERRED).items() {
        weight(preference, server);
        node_term(preference.get("preference"), server);
    }
    for pods in [affinity.get("podAffinity"), affinity.get("podAntiAffinity")] {
        pods.get(REQUIRED).items().for_each(|term| pod_term(term, server));
        for preference in pods.get(PREFERRED).items() {
            weight(preference, server);
            server.require(preference, "podAffinityTerm");
            pod_term(preference.get("podAffinityTerm"), server);
        }
    }
}

fn weight<'a>(preference: Node<'a>, server: &mut Server<'a, '_>) {
    if server.require(preference, "weight") {
        server.within(preference.get("weight"), 1..=100);
    }
}

pub fn node_selector<'a>(selector: Node<'a>, server: &mut Server<'a, '_>) {
    server.require(selector, "nodeSelectorTerms");
    for term in selector.get("nodeSelectorTerms").items() {
        node_term(term, server);
        for expression in term.get("matchExpressions").items() {
            server.on(Minors::since(33), |server| selector::label_values(expression, server));
        }
    }
}

fn node_term<'a>(term: Node<'a>, server: &mut Server<'a, '_>) {
    for expression in term.get("matchExpressions").items() {
        let operators = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"];
        selector::requirement(expression, &operators, server);
    }
    for field in term.get("matchFields").items() {
        server.require_one_of(field, "key", &["metadata.name"]);
        server.require_one_of(field, "operator", &["In", "NotIn"]);
        server.require(field, "values");
        server.at_most_items(field.get("values"), 1);
    }
}

fn pod_term<'a>(term: Node<'a>, server: &mut Server<'a, '_>) {
    server.require_format(term, "topologyKey", "topology key", formats::qualified_name);
    selector::selector(term.get("labelSelector"), server);
    selector::selector(term.get("namespaceSelector"), server);
    for namespace in term.get("namespaces").items() {
        server.format(namespace, "namespace", formats::dns_label);
    }
    label_keys(term, "matchLabelKeys", server);
    label_keys(term, "mismatchLabelKeys", server);
    let keys = term.get("matchLabelKeys").items();
    for key in
        keys.filter(|key| term.get("mismatchLabelKeys").items().any(|it| it.text() == key.text()))
    {
        server.invalid(key, format!("`{}` is also in `mismatchLabelKeys`", key.text()));
    }
}

fn label_keys<'a>(term: Node<'a>, key: &str, server: &mut Server<'a, '_>) {
    let keys = term.get(key);
    keys.items().for_each(|key| server.format(key, "label key", formats::qualified_name));
    if !keys.is_empty() && !term.get("labelSelector").is_set() {
        server.forbid(keys, "without a `labelSelector`");
    }
}

fn toleration<'a>(toleration: Node<'a>, server: &mut Server<'a, '_>) {
    let [key, operator, value, effect] =
        ["key", "operator", "value", "effect"].map(|it| toleration.given(it));
    server.format(key, "taint key", formats::qualified_name);
    server.one_of(effect, &["NoSchedule", "PreferNoSchedule", "NoExecute"]);
    match operator.text() {
        "Exists" => server.forbid(value, "when `operator` is `Exists`"),
        "Gt" | "Lt" => {
            let what = "a toleration with `Gt` or `Lt`";
            gated_field::value(operator, what, "TaintTolerationComparisonOperators", server);
        }
        "" | "Equal" => {
            server.format(value, "taint value", formats::label_value);
            server.require_when(toleration, "key", "unless `operator` is `Exists`");
        }
        _ => server.one_of(operator, &["Equal", "Exists"]),
    }
    if effect.text() != "NoExecute" && !effect.is_unknown() {
        server.forbid(toleration.get("tolerationSeconds"), "unless `effect` is `NoExecute`");
    }
}

fn spread<'a>(constraints: Node<'a>, server: &mut Server<'a, '_>) {
    for constraint in constraints.items() {
        server.require_all(constraint, &["maxSkew", "topologyKey"]);
        server.at_least(constraint.given("maxSkew"), 1);
        server.require_one_of(
            constraint,
            "whenUnsatisfiable",
            &["DoNotSchedule", "ScheduleAnyway"],
        );
        server.at_least(constraint.get("minDomains"), 1);
        if constraint.get("whenUnsatisfiable").text() == "ScheduleAnyway" {
            server.forbid(constraint.get("minDomains"), "with `ScheduleAnyway`");
        }
        server.one_of(constraint.get("nodeAffinityPolicy"), &["Honor", "Ignore"]);
        server.one_of(constraint.get("nodeTaintsPolicy"), &["Honor", "Ignore"]);
        let pods = constraint.get("labelSelector");
        server.on(Minors::since(27), |server| selector::selector(pods, server));
        label_keys(constraint, "matchLabelKeys", server);
        for key in constraint.get("matchLabelKeys").items() {
            if pods.get("matchLabels").get(key.text()).is_set() {
                let message =
                    format!("`{}` is in both `matchLabelKeys` and `labelSelector`", key.text());
                server.invalid(key, message).on(Minors::before(34));
            }
        }
    }
    let key =
        |it: Node<'a>| it.get("topologyKey").string().zip(it.get("whenUnsatisfiable").string());
    for (first, again) in repeats(constraints.items(), key) {
        let key = again.get("topologyKey");
        server
            .invalid(key, format!("two constraints spread over `{}` in the same way", key.text()))
            .label(first.get("topologyKey"), "the first one");
    }
}

pub fn priority_class<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    server.one_of(object.node.get("preemptionPolicy"), PREEMPTION_POLICIES);
    if !object.name.starts_with("system-") {
        server.within(object.node.get("value"), i32::MIN.into()..=HIGHEST_USER_PRIORITY);
    } else if !matches!(object.name, "system-node-critical" | "system-cluster-critical") {
        let name = object.metadata().get("name");
        server.invalid(name, "only Kubernetes' own PriorityClasses may start with `system-`");
    }
}

pub fn runtime_class<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    server.require_format(object.node, "handler", "runtime handler", formats::dns_label);
    metadata::labels(object.node.at("scheduling.nodeSelector"), server);
    object.node.at("scheduling.tolerations").items().for_each(|it| toleration(it, server));
}

pub fn lease<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    server.at_least(object.spec().get("leaseDurationSeconds"), 1);
    server.at_least(object.spec().get("leaseTransitions"), 0);
}
