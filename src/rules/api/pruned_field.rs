use kube::Minors;
use source::suggest;
use yaml::Node;

use super::server::Server;
use super::sidecar_version;
use super::wording::{place, quoted};
use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Remedy, Rule};

pub static RULE: Rule = Rule {
    name: "pruned-field",
    family: Family::Api,
    severity: Severity::Warning,
    summary: "A custom resource has a field that its CRD does not, so the server drops it",
    page: include_str!("../../../rules/pruned-field.md"),
    check: Check::InOtherPass,
};

/// `properties` are those of the map that holds the field, and `outer` of the map around that.
pub fn report<'a>(
    field: Node<'a>,
    properties: Node<'a>,
    outer: Option<(Node<'a>, Node<'a>)>,
    server: &mut Server<'a, '_>,
) {
    let (name, Some(map)) = (field.name(), field.parent()) else { return };
    let message = format!("the CRD has no field {} here, so the server drops it", quoted(name));
    if sidecar_version::is_sidecar_policy(field) {
        let message = format!("{message}, and {}", sidecar_version::fate_without_policy(map));
        let report = server.cx.report(&RULE, field, message).severity(Severity::Error);
        report.help("install a CRD that was built for Kubernetes 1.28 or later");
        for field in sidecar_version::sidecar_fields(map) {
            report.label(field, "only a sidecar may have this");
        }
        return;
    }
    let near = suggest::nearest(name, properties.entries().map(|(name, _)| name));
    let has_field = |properties: Node| properties.get(name).is_set();
    let below =
        properties.entries().find(|(key, it)| *key != "status" && has_field(it.get("properties")));
    let outer = outer.filter(|(_, properties)| has_field(*properties));
    let help = match (near, outer, below) {
        (Some(near), ..) => format!("did you mean `{near}`?"),
        (_, Some((outer, _)), _) if outer.parent().is_some() => {
            format!("it belongs in `{}`", place(outer))
        }
        (.., Some((key, _))) => format!("it belongs under `{key}`"),
        _ => "the operator never sees it, and a strict client refuses it: remove it, or update the CRD"
            .to_owned(),
    };
    let report = server.cx.report(&RULE, field.key(), message).help(help);
    // Fields that fit nowhere are for another version of the CRD.
    if near.is_none() && outer.is_none() && below.is_none() {
        report.cause(field.document().root().get("kind").text());
    }
    report.remedy(Remedy::slip(name, properties.entries().map(|(name, _)| name)));
    if !field.is_set() {
        report.severity(Severity::Note);
    }
    server.note_dropped(field, Minors::ALL);
}
