//! Checks the references between all that goes to one cluster: builds, manifests and releases.

use std::sync::Arc;

use kube::api::ApiKind;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Options;
use super::rendering::{is_same_slip, objects_of, place};
use crate::diagnostic::Finding;
use crate::evaluate::company::{Judge, Part};
use crate::gitops::{Applied, Destination, Release};
use crate::rules::RuleId;

#[derive(Default)]
pub struct Checked {
    /// What shows only once the parts are together.
    pub findings: Vec<Finding>,
    /// What an object lacks in its own part, and another part supplies.
    pub answered: Vec<(Arc<Applied>, Finding)>,
    /// The rules that still report on an object, with its kind and name.
    unanswered: Vec<(RuleId, String, String)>,
}

impl Checked {
    /// Whether a finding on a release is answered wherever the release goes.
    pub fn answers(all: &[&Self], finding: &Finding) -> bool {
        let answers = |own: &Self| own.answered.iter().any(|(_, it)| is_same_slip(finding, it));
        let still_has = |own: &Self| {
            let object = finding.resource.as_ref().map(|it| (&it.kind, &it.name));
            own.unanswered
                .iter()
                .any(|(rule, kind, name)| (*rule, Some((kind, name))) == (finding.rule, object))
        };
        all.iter().any(|it| answers(it)) && all.iter().all(|it| answers(it) || !still_has(it))
    }
}

/// `releases` are those of all destinations.
pub fn check(destination: &Destination, releases: &[&Release], options: &Options) -> Checked {
    let own = releases.iter().filter(|it| it.addresses.contains(&destination.address));
    let rendered: Vec<_> = own
        .collect::<Vec<_>>()
        .into_par_iter()
        .map(|&release| {
            let patched = release.post_render(objects_of(release, options)?);
            Some((
                Some(release),
                Part { objects: patched.objects, is_uncertain: release.is_uncertain },
            ))
        })
        .collect();
    // Other Applications may go to the same cluster.
    let has_unseen = destination.has_unseen
        || destination.may_hold_alternatives
        || rendered.iter().any(|it| it.as_ref().is_none_or(|(_, part)| part.is_uncertain));
    let built = destination
        .parts
        .iter()
        .map(|it| (None, Part { objects: it.clone(), is_uncertain: false }));
    let mut members: Vec<_> = built.chain(rendered.into_iter().flatten()).collect();
    if destination.may_hold_alternatives {
        drop_alternatives(&mut members);
    }
    let (releases, parts): (Vec<_>, Vec<_>) = members.into_iter().unzip();
    if parts.len() < 2 {
        return Checked::default();
    }
    let judge = Judge { targets: super::targets_of(options), settings: &options.settings };
    let difference = judge.together(&parts, has_unseen);
    let findings = difference.new.into_iter().filter_map(|(part, seen)| match releases[part] {
        Some(release) => place(seen.finding, release),
        None => Some(seen.finding),
    });
    Checked { findings: findings.collect(), answered: difference.gone, unanswered: difference.kept }
}

/// Leaves out the parts that have an object of a namespace in common.
fn drop_alternatives<T>(members: &mut Vec<(T, Part)>) {
    let (mut owners, mut are_kept) = (FxHashMap::default(), vec![true; members.len()]);
    for (number, (_, part)) in members.iter_mut().enumerate() {
        // Several Applications of one cluster often bring its Namespace or a CRD.
        part.objects.retain(|it| {
            let kind = ApiKind::find(it.root().get("apiVersion").text(), it.kind());
            let is_global = kind.is_some_and(|kind| !kind.is_namespaced);
            let namespace =
                if it.namespace().is_empty() { &it.delivery.namespace } else { it.namespace() };
            let identity = [it.kind(), if is_global { "" } else { namespace }, it.name()].join("/");
            let first = *owners.entry(identity).or_insert(number);
            if first != number && !is_global {
                (are_kept[first], are_kept[number]) = (false, false);
            }
            first == number || !is_global
        });
    }
    let mut are_kept = are_kept.into_iter();
    members.retain(|_| are_kept.next() == Some(true));
}
