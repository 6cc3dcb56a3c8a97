//! Evaluates the objects that kustomize has built for one cluster.

use std::ops::Range;
use std::sync::Arc;

use helm::HelmVersion;
use kube::api::Crds;
use kube::{Minors, Object};
use rustc_hash::FxHashSet;
use source::suggest::nearest;
use yaml::{Document, Node};

use super::documents::{Checks, DocumentIndex, Origins};
use super::locate::Trail;
use super::{Observation, manifests};
use crate::diagnostic::{Finding, Severity};
use crate::gitops::{Applied, Cluster};
use crate::rules::upgrade::{Revision, Role, Upgrade};
use crate::rules::{self, Mark, ObjectName, Settings, TextSources, Traceable};

/// The origins of objects that know their own.
pub(super) struct Built<'a> {
    all: Vec<&'a Arc<Applied>>,
    index: DocumentIndex,
}

impl<'a> Built<'a> {
    pub fn of(all: impl IntoIterator<Item = &'a Arc<Applied>>) -> Self {
        Self { all: all.into_iter().collect(), index: DocumentIndex::default() }
    }

    /// The place of a document's object among all, and that object.
    pub fn find(&self, document: &Document) -> Option<(usize, &'a Arc<Applied>)> {
        let id = self.index.find(document, self.all.iter().map(|it| &it.document))?;
        Some((id.index(), self.all[id.index()]))
    }
}

/// Several of Flux's Kustomizations may apply one and the same object.
pub(super) fn distinct(objects: &[Arc<Applied>]) -> impl Iterator<Item = &Arc<Applied>> {
    let mut texts = FxHashSet::default();
    objects.iter().filter(move |it| texts.insert(it.document.source()))
}

/// Each in the namespace that it goes to.
pub(super) fn delivered(applied: &Applied) -> Vec<Object<'_>> {
    Object::all_in(applied.root(), &applied.delivery.namespace, "")
}

impl Origins for Built<'_> {
    fn locate(&self, document: &Document, range: Range<usize>) -> Option<Trail> {
        Some(self.find(document)?.1.locate_exactly(range).first_line().into())
    }
}

impl Traceable for Built<'_> {
    fn sources(&self, _: &Mark) -> TextSources {
        TextSources { literal: true, ..TextSources::default() }
    }
}

pub fn evaluate(
    cluster: &Cluster,
    namespace: &str,
    targets: Minors,
    settings: &Settings,
) -> Vec<Observation> {
    let built = Built::of(distinct(&cluster.objects));
    let documents: Vec<&Document> = built.all.iter().map(|it| &it.document).collect();
    let (mut observations, _) =
        manifests::check(&documents, &built, namespace, !cluster.is_broken, targets, settings);
    observations.iter_mut().for_each(|observation| weigh_lack(observation, cluster));
    observations
}

/// What goes wrong when the objects of `new` are applied over those of `old`.
pub fn upgrade(old: &Cluster, new: &Cluster, targets: Minors, settings: &Settings) -> Vec<Finding> {
    let both = Built::of(old.objects.iter().chain(&new.objects));
    let [before, after] = [old, new].map(|it| distinct(&it.objects).flat_map(|it| delivered(it)));
    let [before, after]: [Vec<_>; 2] =
        [before, after].map(|all| all.map(|it| (it, Role::Managed)).collect());
    let mut crds = Crds::default();
    for (object, _) in &before {
        crds.add(object.node);
    }
    // Helm 4 applies on the server, and Helm 3 patches as `kubectl apply` does.
    let is_server_side = new.objects.iter().any(|it| it.delivery.is_server_side);
    let is_complete = !new.is_broken && !new.findings.iter().any(|it| it.limits_check);
    let upgrade = Upgrade {
        old: Revision::new(before, &crds, true),
        new: Revision::new(after, &crds, is_complete),
        helm: if is_server_side { HelmVersion::V4 } else { HelmVersion::V3 },
        release_name: "",
        namespace: "",
        changes: Vec::new(),
    };
    let applied = |node: Node| both.find(node.document()).map(|it| it.1);
    let is_news = |old: &Object, new: &Object| {
        old.node.document().source() != new.node.document().source()
            && !applied(new.node).is_some_and(|it| it.is_replaced())
    };
    let checks = Checks { origins: &both, targets, settings, crds: &crds, wants_notes: true };
    let found = checks.run(|cx| {
        rules::check_upgrade(&upgrade.compared(&is_news), cx);
        cx.reports.retain_mut(|report| {
            let installed = report.labels.first().map_or(&report.mark, |(mark, _)| mark).node;
            rules::upgrade::without_helm(
                report,
                applied(installed).is_some_and(|it| it.is_pruned()),
            )
        });
    });
    found.into_iter().map(|observation| observation.finding).collect()
}

/// A name that an object had before its prefix, or a slip of that, is meant for it. Any other name that is no
/// slip may be that of an object which is not seen.
fn weigh_lack(Observation { finding, claim, .. }: &mut Observation, cluster: &Cluster) {
    let Some(ObjectName { kind, name }) = claim.lack().and_then(|it| it.object.as_ref()) else {
        return;
    };
    let others = cluster.objects.iter().filter(|object| object.kind() == kind);
    let former = others.clone().flat_map(|it| it.former_names()).map(String::as_str);
    let renamed = others.clone().find(|it| it.name() != name && it.former_names().contains(name));
    let help = match renamed {
        Some(it) if kind == "Service" => {
            Some(format!("kustomize renames it to `{}`, and does not change this text", it.name()))
        }
        Some(_) => None,
        None => nearest(name, former).map(|meant| format!("did you mean `{meant}`?")),
    };
    if help.is_some() {
        (finding.severity, finding.confidence) = (Severity::Warning, Severity::Warning.into());
        finding.help = help;
    } else if cluster.has_unseen && nearest(name, others.map(|it| it.name())).is_none() {
        finding.lower(Severity::Note, "it may come from a chart or a source that is not seen here");
    }
}
