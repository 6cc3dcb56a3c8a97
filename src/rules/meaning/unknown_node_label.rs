use kube::Pod;
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Remedy, Rule};

pub static RULE: Rule = Rule {
    name: "unknown-node-label",
    family: Family::Values,
    severity: Severity::Warning,
    summary: "A pod asks for a node label that the kubelet sets otherwise",
    page: include_str!("../../../rules/unknown-node-label.md"),
    check: Check::Pod(check),
};

/// Go's names, which the kubelet reports, each with what other tools call it.
const SYSTEMS: &[(&str, &[&str])] = &[("linux", &[]), ("windows", &[])];
const ARCHITECTURES: &[(&str, &[&str])] = &[
    ("amd64", &["x86_64", "x86-64", "x64", "x86"]),
    ("arm64", &["aarch64", "arm64v8"]),
    ("arm", &["armv7", "armv7l", "armhf"]),
    ("386", &["i386"]),
    ("ppc64le", &[]),
    ("s390x", &[]),
    ("riscv64", &[]),
    ("loong64", &[]),
];

/// The labels that the kubelet and the cloud's controller give a node.
const LABELS: [&str; 6] = [
    "kubernetes.io/arch",
    "kubernetes.io/hostname",
    "kubernetes.io/os",
    "node.kubernetes.io/instance-type",
    "topology.kubernetes.io/region",
    "topology.kubernetes.io/zone",
];

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    for (_, value) in pod.spec.get("nodeSelector").entries() {
        check_key(value.key(), cx);
        check_value(value.name(), value, cx);
    }
    for constraint in pod.spec.get("topologySpreadConstraints").items() {
        check_key(constraint.get("topologyKey"), cx);
    }
    check_affinity(pod.spec.get("affinity"), cx);
}

fn check_affinity<'a>(node: Node<'a>, cx: &mut Context<'a>) {
    check_key(node.get("topologyKey"), cx);
    for expression in node.get("matchExpressions").items() {
        let (key, mut values) = (expression.get("key"), expression.get("values").items());
        check_key(key, cx);
        // One value that nodes have is enough.
        if !values
            .clone()
            .any(|it| known_values(key.text()).iter().any(|(own, _)| *own == it.text()))
        {
            values.next().inspect(|&value| check_value(key.text(), value, cx));
        }
    }
    let entries = node.entries().filter(|(name, _)| !name.ends_with("Selector"));
    node.items().chain(entries.map(|(_, it)| it)).for_each(|inner| check_affinity(inner, cx));
}

fn known_values(label: &str) -> &'static [(&'static str, &'static [&'static str])] {
    match label.strip_prefix("beta.").unwrap_or(label) {
        "kubernetes.io/os" => SYSTEMS,
        "kubernetes.io/arch" => ARCHITECTURES,
        _ => &[],
    }
}

fn check_value<'a>(label: &str, value: Node<'a>, cx: &mut Context<'a>) {
    let (known, text) = (known_values(label), value.text());
    if known.is_empty() || text.is_empty() || known.iter().any(|(name, _)| *name == text) {
        return;
    }
    let lower = text.to_lowercase();
    let alias = known.iter().find(|(name, others)| *name == lower || others.contains(&&*lower));
    let near = || known.iter().find(|(name, _)| strsim::osa_distance(name, &lower) == 1);
    if let Some((meant, _)) = alias.or_else(near) {
        cx.report(&RULE, value, format!("no node has the label `{label}: {text}`"))
            .help(format!("did you mean `{meant}`?"))
            .remedy(Remedy::word(text, meant));
    }
}

fn check_key<'a>(key: Node<'a>, cx: &mut Context<'a>) {
    let text = key.text();
    let Some((domain, name)) = text.split_once('/').filter(|_| !LABELS.contains(&text)) else {
        return;
    };
    let is_meant = |label: &&str| {
        // Older nodes have these labels under `beta` too.
        let is_moved = domain.ends_with("kubernetes.io")
            && !domain.contains("beta")
            && !domain.starts_with("node-role");
        let own_name = label.rsplit('/').next().unwrap_or_default();
        let most = 1 + usize::from(own_name.len() > 4);
        (label.len().abs_diff(text.len()) <= most
            && strsim::osa_distance(label, &text.to_lowercase()) <= most)
            || (is_moved && (own_name == name || (name == "host" && own_name == "hostname")))
    };
    if let Some(meant) = LABELS.into_iter().find(is_meant) {
        cx.report(&RULE, key, format!("Kubernetes gives no node the label `{text}`"))
            .help(format!("did you mean `{meant}`?"))
            .remedy(Remedy::word(text, meant));
    }
}
