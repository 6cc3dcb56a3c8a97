//! Checks the references between all that goes to one cluster: builds, manifests and releases.

use std::sync::Arc;

use kube::api::ApiKind;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Options;
use super::rendering::{is_same_slip, objects_of, place};
use crate::diagnostic::{Finding, Severity};
use crate::evaluate::Observation;
use crate::evaluate::company::{Comparer, Kept, Part};
use crate::gitops::{Applied, Destination, Release};

#[derive(Default)]
pub struct Checked {
    /// What shows only once the parts are together.
    pub findings: Vec<Finding>,
    /// What an object lacks in its own part, and another part supplies.
    pub answered: Vec<(Arc<Applied>, Finding)>,
    unanswered: Vec<Kept>,
    has_unseen: bool,
}

impl Checked {
    fn answers(&self, finding: &Finding) -> bool {
        self.answered.iter().any(|(_, it)| is_same_slip(finding, it))
    }

    fn still_has(&self, finding: &Finding) -> impl Iterator<Item = &Kept> {
        let object = finding.resource.as_ref().map(|it| (&it.kind, &it.name));
        let is_alike =
            move |it: &&Kept| (it.rule, Some((&it.kind, &it.name))) == (finding.rule, object);
        self.unanswered.iter().filter(is_alike)
    }
}

/// What is left of a finding on a release, given `all` the destinations that it goes to.
pub fn weigh(mut finding: Finding, release: &Release, all: &[&Checked]) -> Option<Finding> {
    let (answering, others): (Vec<&Checked>, Vec<_>) =
        all.iter().partition(|it| it.answers(&finding));
    let left = others.iter().flat_map(|it| it.still_has(&finding));
    let are_evident: Vec<bool> = left.map(|it| it.is_evident).collect();
    if !answering.is_empty() && are_evident.is_empty() {
        return None;
    }
    let is_doubtful = !are_evident.is_empty() && !are_evident.contains(&true);
    // A chart knows the names that it builds, but one that the user writes may mean any object.
    if is_doubtful
        && finding.severity == Severity::Warning
        && others.iter().all(|it| it.has_unseen)
        && release.gives(&finding.span)
    {
        finding.lower(Severity::Note, "it may come from a chart or a source that is not seen here");
    }
    Some(finding)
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
    if parts.len() < 2 && releases.iter().all(Option::is_none) {
        return Checked::default();
    }
    let comparer = Comparer { targets: super::targets_of(options), settings: &options.settings };
    let difference = comparer.together(&parts, has_unseen);
    let findings = difference.new.into_iter().filter_map(|(part, seen)| match releases[part] {
        Some(release) => place_lack(seen, release),
        None => Some(seen.finding),
    });
    Checked {
        findings: findings.collect(),
        answered: difference.gone,
        unanswered: difference.kept,
        has_unseen,
    }
}

/// A library chart may pass values through so much that their trail is lost.
fn place_lack(
    Observation { mut finding, claim, .. }: Observation,
    release: &Release,
) -> Option<Finding> {
    let lacking = claim.lack().and_then(|lack| lack.object.as_ref());
    let is_lost = !release.gives(&finding.span) && !release.patches_with(&finding.span);
    if let Some(written) = lacking.filter(|_| is_lost).and_then(|it| release.place_of(&it.name)) {
        finding.move_to(written, "it shows here");
    }
    place(finding, release)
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
