use std::collections::hash_map::Entry;

use kube::api::ApiKind;
use kube::{Object, Release};
use rustc_hash::FxHashMap;

use super::custom;
use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "duplicate-resource",
    family: Family::Api,
    severity: Severity::Error,
    summary: "Two objects of one release have the same kind, namespace and name",
    page: include_str!("../../../rules/duplicate-resource.md"),
    check: Check::Release(check),
};

fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    let mut seen = FxHashMap::default();
    // Helm deletes a hook's namesake before it creates the hook.
    let is_lasting = |it: &&Object| !it.name.is_empty() && it.hooks().next().is_none();
    let has_namesake = |it: &&Object| release.named(it.kind, it.name).nth(1).is_some();
    for object in release.objects.iter().filter(has_namesake).filter(is_lasting) {
        let namespace = if is_namespaced(object, cx) { object.namespace } else { "" };
        match seen.entry((object.group(), object.kind, namespace, object.name)) {
            Entry::Vacant(place) => drop(place.insert(object)),
            Entry::Occupied(first) => report(first.get(), object, release, cx),
        }
    }
}

fn is_namespaced(object: &Object, cx: &Context) -> bool {
    match ApiKind::find(object.api_version, object.kind) {
        Some(kind) => kind.is_namespaced,
        None => {
            object.metadata().get("namespace").is_absent()
                || custom::crd_of(object, cx).is_none_or(|crd| crd.is_namespaced())
        }
    }
}

fn report<'a>(first: &Object<'a>, again: &Object<'a>, release: &Release, cx: &mut Context<'a>) {
    let name = again.metadata().get("name");
    let is_uncertain = |node| cx.sources(node).uncertain;
    if again.metadata().get("namespace").is_unknown() || is_uncertain(name) {
        return;
    }
    let (severity, help) = if release.name.is_none() {
        (Severity::Warning, "applied together, the later one replaces the earlier; rename one")
    } else if first.node.to_json() == again.node.to_json() {
        (Severity::Warning, "Helm 3 fails to install it, as it already exists; leave one out")
    } else {
        (Severity::Error, "the install fails, or one overwrites the other; rename one")
    };
    // Two subcharts of one name collide in all their objects.
    let cause = match first.chart == again.chart {
        true => format!("{}/{}", again.kind, again.name),
        false => format!("{} {}", first.chart, again.chart),
    };
    cx.report(&RULE, name, format!("{} `{}` is defined twice", again.kind, again.name))
        .severity(severity)
        .cause(cause)
        .label(first.metadata().get("name"), "first defined here")
        .help(help);
}
