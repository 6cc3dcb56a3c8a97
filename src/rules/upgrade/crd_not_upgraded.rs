use kube::Object;
use yaml::Node;

use super::{Role, Upgrade};
use crate::diagnostic::Severity;
use crate::rules::api::unmet_type;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "crd-not-upgraded",
    family: Family::Upgrade,
    severity: Severity::Warning,
    summary: "An object needs what only the new `crds/` has, and Helm never upgrades that folder",
    page: include_str!("../../../rules/crd-not-upgraded.md"),
    check: Check::Upgrade(check),
};

const HELP: &str = "have users run `helm show crds CHART | kubectl apply --server-side -f -` first";

fn check<'a>(upgrade: &Upgrade<'a>, cx: &mut Context<'a>) {
    upgrade.sent().for_each(|(object, _)| check_resource(&object, upgrade, cx));
}

fn check_resource<'a>(object: &Object<'a>, upgrade: &Upgrade<'a>, cx: &mut Context<'a>) {
    let (group, kind) = (object.group(), object.kind);
    // The user has said which CRD the cluster has, and the API rules check against that.
    if object.is_built_in() || cx.settings.crds.find(group, kind).is_some() {
        return;
    }
    let Some((shipped, Role::Definition)) = upgrade.new.definition(object) else { return };
    let Some((installed, _)) = upgrade.old.definition(object) else {
        let was_used = upgrade.old.objects.iter().any(|(it, _)| super::defines(&shipped, it));
        if upgrade.old.is_complete && !was_used {
            let message = format!("only the new `crds/` defines {kind}, and an upgrade skips it");
            let report = cx.report(&RULE, object.node.get("kind"), message).help(HELP);
            report.label(shipped.metadata().get("name"), "only an install creates this");
        }
        return;
    };
    if installed.node.document().source() == shipped.node.document().source() {
        return;
    }
    let crds = upgrade.old.crds.find(group, kind).zip(upgrade.new.crds.find(group, kind));
    let Some((old, new)) = crds.filter(|(old, _)| !old.is_partial()) else { return };
    let version = object.api_version.rsplit('/').next().unwrap_or_default();
    let mut needs = Vec::new();
    if old.served_versions().any(|it| it == version) {
        let schemas = [old, new].map(|crd| crd.schema(version));
        find_needs(object.node, schemas, old.prunes(), &mut needs);
    } else if new.served_versions().any(|it| it == version) {
        needs.push((object.node.get("apiVersion"), format!("the version `{version}`")));
    }
    for (node, what) in needs {
        let message =
            format!("the installed CRD of {kind} lacks {what}, and Helm never upgrades `crds/`");
        cx.report(&RULE, node, message)
            .topic(what)
            .label(installed.metadata().get("name"), "the cluster keeps this one")
            .help(HELP);
    }
}

/// Collects what the new schema has a place for, and the old one drops or refuses.
fn find_needs<'a>(
    node: Node<'a>,
    schemas @ [old, new]: [Node; 2],
    prunes: bool,
    needs: &mut Vec<(Node<'a>, String)>,
) {
    if !old.is_map() || !new.is_map() {
        return;
    }
    let allows = |schema: Node| {
        let choices = schema.get("enum");
        choices.is_empty() || choices.items().any(|it| it.text() == node.text())
    };
    if node.as_str().is_some() && allows(new) && !allows(old) {
        needs.push((node, format!("the choice `{}`", node.text())));
    }
    let fits = |schema: Node| unmet_type(node, schema).is_none();
    if fits(new) && !fits(old) {
        return needs.push((node, format!("the new type of `{}`", node.name())));
    }
    for item in node.items() {
        find_needs(item, schemas.map(|it| it.get("items")), prunes, needs);
    }
    let is_closed = prunes
        && !old.get("x-kubernetes-preserve-unknown-fields").is_true()
        && !old.get("additionalProperties").is_true();
    for (key, field) in node.entries().filter(|(_, field)| field.is_set()) {
        let inner = schemas.map(|schema| match schema.get("properties").get(key) {
            own if own.is_map() => own,
            _ => schema.get("additionalProperties"),
        });
        if is_closed && !inner[0].is_map() && inner[1].is_map() {
            needs.push((field.key(), format!("the field `{key}`")));
        }
        find_needs(field, inner, prunes, needs);
    }
}
