use kube::Object;
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Remedy, Rule};

pub static RULE: Rule = Rule {
    name: "unmatched-tls-host",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "An Ingress has a certificate for a host that none of its rules has",
    page: include_str!("../../../rules/unmatched-tls-host.md"),
    check: Check::Object(check),
};

fn check<'a>(object: &Object<'a>, cx: &mut Context<'a>) {
    if object.kind != "Ingress" || !object.is_built_in() || object.node.document().has_unknown() {
        return;
    }
    let routed: Vec<Node> = object.spec().get("rules").items().map(|it| it.get("host")).collect();
    // A rule without a host takes every one.
    if routed.is_empty() || routed.iter().any(|host| host.text().is_empty()) {
        return;
    }
    let secured: Vec<Node> =
        object.spec().get("tls").items().flat_map(|it| it.get("hosts").items()).collect();
    let is_among =
        |host: &Node, others: &[Node]| others.iter().any(|it| meet(host.text(), it.text()));
    for &host in secured.iter().filter(|it| !it.text().is_empty() && !is_among(it, &routed)) {
        let bare = routed.iter().filter(|it| !is_among(it, &secured));
        let meant = bare.min_by_key(|it| strsim::osa_distance(it.text(), host.text()));
        let message =
            format!("Ingress `{}` has TLS for `{}`, but no rule for it", object.name, host.text());
        let report = cx.report(&RULE, host, message).by_choice();
        match meant {
            Some(&meant) => report
                .label(meant, "this host gets no certificate")
                .help(format!("did you mean `{}`?", meant.text()))
                .remedy(Remedy::guess(host.text(), meant.text())),
            None => report
                .severity(Severity::Note)
                .help("add a rule for it, unless it is only a further name of the certificate"),
        };
    }
}

/// A wildcard stands for one label.
fn meet(one: &str, other: &str) -> bool {
    let covers = |pattern: &str, host: &str| {
        pattern
            .strip_prefix("*.")
            .is_some_and(|it| host.split_once('.').is_some_and(|(_, rest)| rest == it))
    };
    one.eq_ignore_ascii_case(other) || covers(one, other) || covers(other, one)
}
