//! A third party's fault counts only where it breaks this release, and then stands on the line of
//! the user's values that leads there.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use source::{SourceFile, Span};

use super::leads::{self, is_quoted};
use super::leaves::Leaf;
use super::{Values, pod_security};
use crate::diagnostic::{Finding, Label, Severity};
use crate::evaluate::{Observation, Use};
use crate::explore::Explorer;
use crate::rules::templates::duplicate_key;
use crate::rules::{Claim, Family, Harm, Refusal, meaning};
use crate::triage::Kept;

pub const NOT_MINE: &str = "it is in a third party's chart, and does not break the release";

/// How many findings have the values behind them looked for by experiment.
const MAX_SEARCHES: usize = 12;
const MAX_LABELS: usize = 3;

/// Whoever installs a chart, with all that they can edit.
pub struct Installer<'i> {
    pub explorer: Explorer<'i>,
    pub values: &'i Values,
    /// The manifests that are applied with the release.
    pub manifests: &'i [Arc<SourceFile>],
}

impl Installer<'_> {
    pub fn review(&self, kept: &mut Vec<Kept>) {
        let chart = &self.explorer.evaluator.renderer.chart;
        // The manifests are linted by themselves too.
        let is_in_manifest =
            |span: &Span| self.manifests.iter().any(|it| it.path == span.file.path);
        kept.retain(|Kept { finding, .. }| {
            !is_in_manifest(&finding.span)
                || finding.labels.iter().any(|it| !is_in_manifest(&it.span))
        });
        let mut searched = FxHashSet::default();
        for Kept { finding, cause, .. } in kept.iter_mut().filter(|_| !chart.is_own) {
            let mut all = self.explorer.given.observations.iter().map(Arc::as_ref);
            let own = all.find(|it| {
                it.finding.is_same_fault(finding) && it.finding.message == finding.message
            });
            if own.is_some_and(|it| self.only_repeats(it)) {
                finding.lower(Severity::Note, "the chart sets it just so, and Helm takes that");
            } else if finding.severity > Severity::Note && !self.can_edit(&finding.span) {
                // The experiments on one fault serve all objects that have it.
                searched.extend((searched.len() < MAX_SEARCHES).then(|| finding.identity()));
                let may_search = searched.contains(&finding.identity());
                self.weigh(finding, own, may_search);
                if self.can_edit(&finding.span) {
                    *cause = Some(finding.span.to_string());
                }
            }
        }
        pod_security::mend(self, kept);
    }

    pub(super) fn can_edit(&self, span: &Span) -> bool {
        let renderer = self.explorer.evaluator.renderer;
        let mut files = renderer.given.files.iter().map(|it| &it.file).chain(self.manifests);
        files.any(|file| file.path == span.file.path)
            || (renderer.chart.is_own && renderer.chart.owns(span))
    }

    fn weigh(&self, finding: &mut Finding, observation: Option<&Observation>, may_search: bool) {
        // It is for text that the user cannot edit.
        finding.remedy = None;
        let claim = observation.map(|it| &it.claim);
        if claim == Some(&Claim::Refusal(Refusal::OfCluster)) {
            finding.limits_check = true;
            return finding
                .lower(Severity::Note, "the chart asks the cluster, which may well have it");
        }
        let is_fatal = finding.severity == Severity::Error;
        let breaks =
            is_fatal || claim.and_then(Claim::lack).is_some_and(|it| it.harm != Harm::LeadsNowhere);
        let holds_my_value = observation.is_some_and(|it| self.holds_given_value(it));
        let is_about_a_value =
            matches!(finding.rule.family, Family::Api | Family::Wiring | Family::Values);
        let leads = match may_search && (breaks || holds_my_value || is_about_a_value) {
            true => leads::find(self.explorer, &self.values.0, finding),
            false => Vec::new(),
        };
        let named = finding.labels.iter().map(|label| &label.span).find(|span| {
            let is_lead = |leaf: &Leaf| leads.iter().any(|it| it.setting() == leaf.setting());
            match leads.is_empty() {
                true => is_fatal && (holds_my_value || !may_search) && self.can_edit(span),
                false => {
                    holds_my_value && self.values.0.iter().any(|it| it.is_at(span) && is_lead(it))
                }
            }
        });
        // Text that a chart parses and prints again leaves no trail to the very value.
        let is_of_meaning = meaning::RULES.iter().any(|it| finding.rule == it.id());
        let quoted = leads.first().filter(|it| !it.value.is_boolean() && is_quoted(it, finding));
        let first = leads.first().filter(|it| breaks || (is_of_meaning && !it.value.is_boolean()));
        let named =
            named.filter(|span| quoted.is_none_or(|it| it.list.is_some() && !it.is_at(span)));
        let lead = quoted.or(first);
        if let Some(line) = named.cloned().or_else(|| lead?.span.clone()) {
            finding.move_to(line, "it leads here");
            for line in leads.iter().skip(1).filter_map(|it| it.span.clone()).take(MAX_LABELS) {
                Label::add(&mut finding.labels, &finding.span, line, "together with this".into());
            }
        } else if let Some(flag) = lead {
            finding.help.get_or_insert(format!("it comes with your value of `{}`", flag.path));
        } else if !is_fatal {
            finding.lower(Severity::Note, NOT_MINE);
        }
    }

    /// Whether the faulty text is a value of the user's, and not only a name built from one.
    fn holds_given_value(&self, Observation { finding, claim, grounds, .. }: &Observation) -> bool {
        let is_given =
            |used: &Use| self.values.0.iter().any(|it| it.path.0.starts_with(&used.path.0));
        let is_advice =
            finding.rule.family == Family::Security && finding.severity < Severity::Error;
        !is_advice
            && *claim != Claim::Choice
            && !grounds.is_built
            && grounds.marked.iter().chain(&grounds.evidence).any(is_given)
    }

    /// Whether the user gives a key the very value that the chart writes there too.
    fn only_repeats(&self, Observation { finding, claim, grounds, .. }: &Observation) -> bool {
        let is_given = |used: &Use| self.values.0.iter().any(|it| it.path == used.path);
        finding.rule == duplicate_key::RULE.id()
            && *claim == Claim::Clash { are_rivals: false }
            && grounds.marked.iter().chain(&grounds.evidence).any(is_given)
    }
}
