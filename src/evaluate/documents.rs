//! Runs the rules on a set of documents, whatever kind of input gave them.

use std::ops::Range;
use std::sync::OnceLock;

use kube::api::Crds;
use kube::{Minors, Object, Release};
use rustc_hash::FxHashMap;
use yaml::Document;

use super::locate::{self, Trail};
use super::{Grounds, Observation, Slip, form};
use crate::diagnostic::Severity;
use crate::rules::security::pod_security::strictest_level;
use crate::rules::templates::duplicate_key;
use crate::rules::{
    self, Claim, Context, Mark, PodSecurityLevel, Report, Rule, Settings, Traceable,
};

/// A document's place in the set that holds it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DocumentId(u32);

impl DocumentId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Finds the id of the document that a node is in. It is built when the first is looked for.
#[derive(Default)]
pub struct DocumentIndex(OnceLock<FxHashMap<usize, DocumentId>>);

impl DocumentIndex {
    pub fn find<'d>(
        &self,
        document: &Document,
        all: impl Iterator<Item = &'d Document>,
    ) -> Option<DocumentId> {
        let address = |document: &Document| std::ptr::from_ref(document).addr();
        let index = self.0.get_or_init(|| {
            let mut index = FxHashMap::default();
            for (document, id) in all.zip(0..) {
                index.entry(address(document)).or_insert(DocumentId(id));
            }
            index
        });
        index.get(&address(document)).copied()
    }
}

/// Knows where the text of documents came from.
pub trait Origins: Traceable {
    /// The text that a person would edit to change a range of a document's source.
    fn locate(&self, document: &Document, range: Range<usize>) -> Option<Trail>;

    /// The same, for the action that printed the range and never the value that it printed.
    fn locate_action(&self, document: &Document, range: Range<usize>, _: Slip) -> Option<Trail> {
        self.locate(document, range)
    }

    /// False for a values file.
    fn reaches_cluster(&self) -> bool {
        true
    }

    /// The values that a claim about the marked text rests on.
    fn grounds(&self, _mark: &Mark, _evidence: &[Mark], _claim: &Claim) -> Grounds {
        Grounds::default()
    }
}

/// The rules, with all that they see beside the documents.
pub struct Checks<'a, O> {
    pub origins: &'a O,
    pub targets: Minors,
    pub settings: &'a Settings,
    pub crds: &'a Crds,
    /// Advice is given on the user's own values only, so other scenarios need not locate it.
    pub wants_notes: bool,
}

impl<'a, O: Origins> Checks<'a, O> {
    /// What needs only this document.
    pub fn on_document(&self, document: &'a Document, objects: &[Object<'a>]) -> Vec<Observation> {
        let mut observations = form::check(document, self.origins);
        for Observation { finding, .. } in &mut observations {
            *finding = finding.clone().on(self.targets);
        }
        if !observations.is_empty() && duplicate_key::joins_objects(document) {
            return observations;
        }
        let check = |cx: &mut _| objects.iter().for_each(|it| rules::check_object(it, cx));
        observations.extend(self.run(check));
        observations
    }

    pub fn on_release(&self, release: &Release<'a>, rule: &Rule) -> Vec<Observation> {
        self.run(|cx| rules::check_release(rule, release, cx))
    }

    pub fn run(&self, check: impl FnOnce(&mut Context<'a>)) -> Vec<Observation> {
        let mut cx = Context::new(self.targets, self.settings, self.crds, self.origins);
        check(&mut cx);
        let is_wanted = |report: &Report| {
            let lack = report.claim.as_ref().and_then(Claim::lack);
            self.wants_notes
                || report.severity > Severity::Note
                || lack.is_some_and(|lack| lack.awaits_evidence)
        };
        let wanted = cx.reports.into_iter().filter(is_wanted);
        wanted.filter_map(|report| locate::observation(report, self.origins)).collect()
    }

    /// The strictest level that admits all pods of a release, but for those of its tests.
    pub fn pod_security(&self, release: &Release) -> Option<PodSecurityLevel> {
        let pods = release.pods.iter().filter(|pod| !pod.is_embedded && !pod.owner.is_test());
        let pods = pods.filter(|pod| !pod.owner.chart.is_empty());
        pods.map(|pod| strictest_level(pod, self.targets)).min()
    }
}
