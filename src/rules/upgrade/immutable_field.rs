use helm::{Key, KeyPath};
use serde_json::Value as Json;
use yaml::Node;

use super::change::{Change, Difference};
use super::{CRD, Upgrade, frozen};
use crate::diagnostic::Severity;
use crate::rules::api::custom::validations::{Breach, WITH_RULES, refused_changes};
use crate::rules::{Check, Context, Family, Report, Rule};

pub static RULE: Rule = Rule {
    name: "immutable-field",
    family: Family::Upgrade,
    severity: Severity::Error,
    summary: "An upgrade changes a field that the API server does not let change",
    page: include_str!("../../../rules/immutable-field.md"),
    check: Check::Upgrade(check),
};

const MAX_SHOWN_BYTES: usize = 60;

fn check<'a>(upgrade: &Upgrade<'a>, cx: &mut Context<'a>) {
    upgrade.changes.iter().for_each(|change| check_change(change, upgrade, cx));
}

fn check_change<'a>(change: &Change<'a>, upgrade: &Upgrade<'a>, cx: &mut Context<'a>) {
    if !change.new.is_built_in() {
        return custom_resource(change, upgrade, cx);
    } else if change.new.kind == CRD {
        return definition(change, cx);
    }
    for frozen in frozen::fields_of(change) {
        if (frozen.minors & cx.targets).is_empty() {
            continue;
        }
        let differences = change.differences(frozen.field);
        if let Some(difference) = differences.iter().find(|it| !(frozen.allows)(it)) {
            report(change, frozen.field, difference, cx).on(frozen.minors);
        }
    }
    if change.new.kind == "PersistentVolumeClaim" {
        class_of_claim(change, cx);
    }
}

fn report<'a, 'c>(
    change: &Change<'a>,
    field: &str,
    difference: &Difference,
    cx: &'c mut Context<'a>,
) -> &'c mut Report<'a> {
    let (kind, path) = (change.new.kind, &difference.path.0[..]);
    // A helper often writes labels for many places, so the line to edit is the one that calls it.
    let shown = match path {
        [.., Key::Name(map), _] if map == "matchLabels" || map == "labels" => {
            &path[..path.len() - 1]
        }
        _ => path,
    };
    let [old, new] = change.nodes(shown);
    let is_unsteady = change.nodes(path).iter().any(|it| it.is_set() && cx.sources(*it).uncertain);
    let what = describe(difference, field, field == "data" || is_unsteady);
    let message = format!("`{field}` of {kind} `{}` cannot change, but {what}", change.new.name);
    let report = cx.report(&RULE, new, message).topic(format!("{kind} {field}"));
    report.label(old, "as installed").help(help(kind, field));
    if kind == "Job" && change.old.spec().get("ttlSecondsAfterFinished").is_set() {
        report.message.push_str("; the upgrade fails until the finished Job has expired");
        report.severity(Severity::Warning);
    } else if kind == "Service" && difference.before.is_null() && is_allocated(field, difference) {
        report.message.push_str("; only what the server allocated will do");
        report.severity(Severity::Warning);
    }
    report
}

fn is_allocated(field: &str, difference: &Difference) -> bool {
    field != "spec.loadBalancerClass" && difference.after != "None"
}

fn describe(Difference { path, before, after }: &Difference, field: &str, hides: bool) -> String {
    let inner = KeyPath(path.0[field.split('.').count()..].to_vec());
    let names = inner.0.iter().map(|key| match key {
        Key::Name(name) => format!(".{name}"),
        Key::Index(index) => format!("[{index}]"),
    });
    let subject = match names.collect::<String>().trim_start_matches('.') {
        "" => "it".to_owned(),
        inner => format!("`{inner}`"),
    };
    let shown = |value: &Json| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let is_short = !value.is_object() && !value.is_array() && text.len() <= MAX_SHOWN_BYTES;
        // A variable's value may be a password.
        let is_variable = path.0.contains(&Key::Name("env".to_owned()));
        (is_short && !hides && !is_variable && !text.contains('\n')).then_some(text)
    };
    match (shown(before), shown(after)) {
        _ if before.is_null() => format!("{subject} is added"),
        _ if after.is_null() => format!("{subject} is removed"),
        (Some(before), Some(after)) => format!("{subject} goes from `{before}` to `{after}`"),
        _ => format!("{subject} differs"),
    }
}

fn help(kind: &str, field: &str) -> &'static str {
    match (kind, field) {
        ("Job", _) => "make the Job a hook, or put `.Release.Revision` into its name",
        (_, "spec.selector") => "keep the selector as it was, and put new labels on the pods only",
        ("StatefulSet", _) => {
            "keep it as it was, or have users run `kubectl delete statefulset --cascade=orphan` first"
        }
        ("PersistentVolumeClaim" | "PersistentVolume" | CRD, _) => "keep it as it was",
        _ => "keep it as it was, or rename the object, so that Helm replaces it",
    }
}

/// Admission gave the old claim the cluster's default class, if there is one.
fn class_of_claim<'a>(change: &Change<'a>, cx: &mut Context<'a>) {
    let field = "spec.storageClassName";
    for difference in change.differences(field).iter().filter(|it| it.before.is_null()) {
        let report = report(change, field, difference, cx).severity(Severity::Note);
        report.message.push_str("; that fails where the cluster's default class is another");
    }
}

fn definition<'a>(change: &Change<'a>, cx: &mut Context<'a>) {
    let (old, new) = (change.old.spec(), change.new.spec());
    for field in ["spec.scope", "spec.names.kind"] {
        let path = KeyPath::of_names(field.split('.'));
        let [before, after] = &change.nodes(&path.0).map(Node::to_json);
        if before != after && !change.old.node.at(field).is_unknown() {
            report(change, field, &Difference { path, before, after }, cx);
        }
    }
    let versions = new.get("versions");
    let stored = old.get("versions").items().find(|it| it.get("storage").is_true());
    if let Some(stored) = stored.map(|it| it.get("name"))
        && versions.is_list()
        && !versions
            .items()
            .any(|it| it.get("name").is_unknown() || it.get("name").text() == stored.text())
    {
        let (name, version) = (change.new.name, stored.text());
        let message =
            format!("the CRD `{name}` drops `{version}`, in which its objects are stored");
        cx.report(&RULE, versions, message)
            .topic("stored version")
            .label(stored, "the storage version as installed")
            .help("keep the version, with `served: false` and `storage: false`");
    }
}

/// A CRD limits changes by its rules on `oldSelf`.
fn custom_resource<'a>(change: &Change<'a>, upgrade: &Upgrade<'a>, cx: &mut Context<'a>) {
    let (group, kind) = (change.new.group(), change.new.kind);
    let crd = cx.settings.crds.find(group, kind).or_else(|| upgrade.old.crds.find(group, kind));
    let Some(crd) = crd else { return };
    for Breach { node, message, rule, .. } in refused_changes(&change.old, &change.new, crd, cx) {
        let message = format!("{kind} `{}` cannot change in this way: {message}", change.new.name);
        cx.report(&RULE, node, message).topic(rule).help(help(kind, "")).on(WITH_RULES);
    }
}
