//! A password that each upgrade draws anew.

use kube::{Datum, Object, Pod, Release};
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "random-secret",
    family: Family::Lifecycle,
    severity: Severity::Warning,
    summary: "Each upgrade replaces a random secret, while a volume keeps the first one",
    page: include_str!("../../../rules/random-secret.md"),
    check: Check::Release(check),
};

fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    for secret in release.of_kind("Secret").filter(|it| it.is_applied_at_upgrade()) {
        for datum in secret.data() {
            // Certificates are replaced together with all that trusts them.
            let is_pem = || datum.text().is_some_and(|text| text.contains("-----BEGIN "));
            if cx.is_redrawn(datum.node) && !is_pem() {
                report(secret, datum, release, cx);
            }
        }
    }
}

fn report<'a>(secret: &Object<'a>, datum: Datum<'a>, release: &Release<'a>, cx: &mut Context<'a>) {
    let reads_it = |pod: &&Pod<'a>| {
        pod.references().iter().any(|it| {
            (it.kind, it.name.text(), it.namespace()) == ("Secret", secret.name, secret.namespace)
                && (it.keys().next().is_none() || it.keys().any(|key| key.text() == datum.key))
        })
    };
    let lasting = release.pods.iter().filter(|pod| !pod.is_short_lived());
    let keeper = lasting.filter(reads_it).find_map(|pod| Some((pod.owner, claim_of(pod)?)));
    let fact = format!("each upgrade draws a new `{}` for Secret `{}`", datum.key, secret.name);
    let message = match keeper {
        Some((owner, _)) => format!("{fact}, while {} `{}` keeps its data", owner.kind, owner.name),
        None => fact,
    };
    let report = cx.report(&RULE, datum.node, message);
    report
        .at_action()
        .cause(secret.name)
        .help("read the Secret with `lookup` first, and keep what it has");
    match keeper {
        Some((_, claim)) => report.label(claim, "what is stored here may hold the first one"),
        None => report.severity(Severity::Note),
    };
}

/// What gives a pod a volume that outlives it.
fn claim_of<'a>(pod: &Pod<'a>) -> Option<Node<'a>> {
    let templates = Some(pod.owner.spec().get("volumeClaimTemplates")).filter(|it| !it.is_empty());
    let mut claims = pod.spec.get("volumes").items().map(|it| it.get("persistentVolumeClaim"));
    templates.or_else(|| claims.find(|claim| claim.is_set()))
}
