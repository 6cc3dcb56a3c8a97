//! Evaluates the objects that kustomize has built for one cluster.

use std::ops::Range;
use std::sync::Arc;

use kube::Minors;
use rustc_hash::FxHashSet;
use source::suggest::nearest;
use yaml::Document;

use super::documents::{DocumentIndex, Origins};
use super::locate::Trail;
use super::{Observation, manifests};
use crate::diagnostic::Severity;
use crate::gitops::{Applied, Cluster};
use crate::rules::{Ingredients, Makeup, Mark, ObjectName, Settings};

struct Built<'a> {
    all: Vec<&'a Arc<Applied>>,
    index: DocumentIndex,
}

impl Origins for Built<'_> {
    fn locate(&self, document: &Document, range: Range<usize>) -> Option<Trail> {
        let id = self.index.find(document, self.all.iter().map(|it| &it.document))?;
        Some(self.all[id.index()].locate_exactly(range).first_line().into())
    }
}

impl Ingredients for Built<'_> {
    fn makeup(&self, _: &Mark) -> Makeup {
        Makeup { literal: true, ..Makeup::default() }
    }
}

pub fn evaluate(
    cluster: &Cluster,
    namespace: &str,
    targets: Minors,
    settings: &Settings,
) -> Vec<Observation> {
    // Several of Flux's Kustomizations may apply one and the same object.
    let mut texts = FxHashSet::default();
    let all = cluster.objects.iter().filter(|it| texts.insert(it.document.source())).collect();
    let built = Built { all, index: DocumentIndex::default() };
    let documents: Vec<&Document> = built.all.iter().map(|it| &it.document).collect();
    let (mut observations, _) =
        manifests::check(&documents, &built, namespace, !cluster.is_broken, targets, settings);
    observations.iter_mut().for_each(|observation| weigh_lack(observation, cluster));
    observations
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
