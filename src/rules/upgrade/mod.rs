//! What goes wrong on the way from one version of a chart to another.

mod change;
mod crd_not_upgraded;
mod frozen;
mod immutable_field;
mod lost_data;
mod patch;
pub mod removed_value;
pub mod upgrade_refused;

use change::Change;
use helm::HelmVersion;
use kube::Object;
use kube::api::{ApiKind, Crds};
use rustc_hash::FxHashMap;
use source::UNKNOWN;

use super::{Report, Rule};

pub const RULES: &[&Rule] = &[
    &immutable_field::RULE,
    &upgrade_refused::RULE,
    &lost_data::RULE,
    &crd_not_upgraded::RULE,
    &removed_value::RULE,
];

const CRD: &str = "CustomResourceDefinition";

/// How Helm treats an object.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The release owns it, and an upgrade patches or deletes it.
    Managed,
    Hook,
    /// It comes from `crds/`, which only an install reads.
    Definition,
}

/// What Helm pairs objects by: group, kind, namespace and name.
type Identity<'a> = [&'a str; 4];

/// What one version of the chart renders.
pub struct Revision<'a> {
    objects: Vec<(Object<'a>, Role)>,
    index: FxHashMap<Identity<'a>, usize>,
    crds: &'a Crds,
    /// False when something that failed may hide objects.
    is_complete: bool,
}

pub struct Upgrade<'a> {
    pub old: Revision<'a>,
    pub new: Revision<'a>,
    pub helm: HelmVersion,
    pub release_name: &'a str,
    pub namespace: &'a str,
    /// The objects that the upgrade patches. [`Upgrade::compared`] lists them.
    pub changes: Vec<Change<'a>>,
}

impl<'a> Upgrade<'a> {
    /// `is_news` says whether two texts are yet to be compared.
    pub fn compared(self, is_news: &dyn Fn(&Object, &Object) -> bool) -> Self {
        let patched = self.meetings().filter(|&[old, new]| {
            upgrade_refused::obstacle(old, new, &self).is_none() && is_news(&old.0, &new.0)
        });
        let changes = patched.map(|[old, new]| Change::new(old.0, new.0, self.helm)).collect();
        Self { changes, ..self }
    }

    /// The objects that it sends to the server.
    fn sent(&self) -> impl Iterator<Item = (Object<'a>, Role)> {
        self.new.objects.iter().copied().filter(|(object, role)| is_sent(object, *role))
    }

    /// Each object in the cluster, with the one that is sent in its place.
    fn meetings(&self) -> impl Iterator<Item = [(Object<'a>, Role); 2]> {
        self.sent().filter_map(|(new, role)| {
            let old =
                self.old.counterpart(&new).filter(|(it, role)| outlasts_install(it, *role))?;
            let is_deleted_first =
                role == Role::Hook && has_delete_policy(&new, "before-hook-creation");
            (!is_deleted_first).then_some([old, (new, role)])
        })
    }
}

impl<'a> Revision<'a> {
    /// Of two objects with one identity, the first counts.
    pub fn new(objects: Vec<(Object<'a>, Role)>, crds: &'a Crds, is_complete: bool) -> Self {
        let mut index = FxHashMap::default();
        for (place, (object, _)) in objects.iter().enumerate() {
            if !object.name.is_empty() {
                index.entry(identity(object)).or_insert(place);
            }
        }
        let has_names = objects.iter().all(|(it, _)| !identity(it).concat().contains(UNKNOWN));
        Self { objects, index, crds, is_complete: is_complete && has_names }
    }

    fn counterpart(&self, object: &Object<'a>) -> Option<(Object<'a>, Role)> {
        let identity = identity(object);
        let place = self.index.get(&identity).filter(|_| !identity.concat().contains(UNKNOWN))?;
        Some(self.objects[*place])
    }

    fn in_role(&self, role: Role) -> impl Iterator<Item = &Object<'a>> {
        self.objects.iter().filter(move |(_, own)| *own == role).map(|(object, _)| object)
    }

    /// The CRD of a custom resource.
    fn definition(&self, resource: &Object) -> Option<(Object<'a>, Role)> {
        self.objects.iter().copied().find(|(crd, _)| defines(crd, resource))
    }
}

fn defines(crd: &Object, resource: &Object) -> bool {
    crd.kind == CRD
        && crd.spec().get("group").text() == resource.group()
        && crd.spec().at("names.kind").text() == resource.kind
}

fn identity<'a>(object: &Object<'a>) -> Identity<'a> {
    let kind = ApiKind::find(object.api_version, object.kind);
    let namespace = if kind.is_none_or(|it| it.is_namespaced) { object.namespace } else { "" };
    [object.group(), object.kind, namespace, object.name]
}

fn has_delete_policy(hook: &Object, policy: &str) -> bool {
    let policies = hook.annotation("helm.sh/hook-delete-policy");
    match policies.as_str() {
        Some(text) => text.split(',').any(|it| it.trim().eq_ignore_ascii_case(policy)),
        None => policy == "before-hook-creation",
    }
}

/// Whether the cluster holds an object after the install.
pub fn outlasts_install(object: &Object, role: Role) -> bool {
    role != Role::Hook
        || (object.hooks().any(|event| event.ends_with("-install"))
            && !has_delete_policy(object, "hook-succeeded"))
}

/// Whether the upgrade sends an object to the server.
fn is_sent(object: &Object, role: Role) -> bool {
    role == Role::Managed || object.hooks().any(|event| event.ends_with("-upgrade"))
}

/// Fits a report to objects that Flux, Argo CD or kubectl applies. False if it does not hold there.
pub fn without_helm(report: &mut Report, is_pruned: bool) -> bool {
    if report.rule.id() == lost_data::RULE.id() {
        report.help("keep its name, or first turn pruning off for it");
        return is_pruned;
    }
    report.help("keep it as it was, or give the object another name, so that it is made anew");
    true
}
