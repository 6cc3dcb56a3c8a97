//! Finds the edit that mends a finding, and proves it by linting again in memory.
//!
//! `kinds` proposes, and may be wrong. `proof` decides. docs/fixes.md has the terms.

mod changes;
mod draft;
mod edit;
mod fault;
mod kinds;
mod outline;
mod proof;
mod script;
mod search;
mod stage;

use std::sync::Arc;

use bstr::ByteSlice;
pub use draft::{Draft, Revision};
pub use edit::{Edit, Edits};
pub use kinds::may_have_fix;
use kube::Targets;
pub use proof::Known;
use source::SourceFile;
use stage::Subject;

use crate::diagnostic::Finding;
use crate::lint::groundwork::Groundwork;
use crate::lint::{Input, Options, Outcome};
use crate::rules::Family;

const FEW_BYTES: usize = 256 << 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    /// What it does, as an order.
    pub title: String,
    /// False if it guesses at intent.
    pub is_safe: bool,
    /// They do not overlap.
    pub edits: Vec<Edit>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// Stops before the proofs take long beside the lint itself.
    Bounded,
    Full,
}

/// Finds the fixes for one input that was linted.
pub struct Fixer {
    /// `None` for an input that has no fixes.
    subject: Option<Subject>,
    options: Options,
    known: Known,
    groundwork: Option<Arc<Groundwork>>,
    /// What the lint itself cost.
    renders: usize,
}

/// One answer for each finding that was asked about.
pub struct Answers {
    pub fixes: Vec<Option<Fix>>,
    /// Some were left untried.
    pub is_cut_short: bool,
}

impl Fixer {
    pub fn new(input: &Input, options: &Options, outcome: &Outcome) -> Self {
        let subject = match input {
            Input::Chart { path, within } => {
                let own = outcome.files.clone();
                Some(Subject::Chart { path: path.clone(), within: within.clone(), own })
            }
            Input::Manifests(files) => {
                Some(Subject::Manifests { files: bearing_on(outcome, files), are_built_on: false })
            }
            Input::Built(_) => {
                Some(Subject::Manifests { files: files_at_fault(outcome), are_built_on: true })
            }
            Input::Releases { .. } => None,
        };
        // The default targets follow `kubeVersion`, which a fix may change.
        let targets = options.targets.clone().unwrap_or_else(|| Targets::from(outcome.targets));
        Self {
            subject,
            options: Options {
                targets: Some(targets),
                budget: None,
                keeps_groundwork: false,
                ..options.clone()
            },
            known: Known::of(outcome.findings.iter().chain(&outcome.dismissed)),
            groundwork: outcome.groundwork.clone(),
            renders: outcome.renders,
        }
    }

    pub fn fixes(&self, findings: &[&Finding], effort: Effort) -> Vec<Option<Fix>> {
        self.answer(findings, effort, &|_| true).fixes
    }

    /// A fault that another one hid is mended with it, if it `is_wanted`.
    pub fn answer(
        &self,
        findings: &[&Finding],
        effort: Effort,
        is_wanted: &dyn Fn(&Finding) -> bool,
    ) -> Answers {
        let none = || Answers { fixes: vec![None; findings.len()], is_cut_short: false };
        search::run(self, findings, effort, is_wanted).unwrap_or_else(none)
    }
}

/// Of many manifests, a proof takes those that the faults are in, and the CRDs.
fn bearing_on(outcome: &Outcome, all: &[Arc<SourceFile>]) -> Vec<Arc<SourceFile>> {
    let is_small = all.iter().map(|file| file.bytes.len()).sum::<usize>() <= FEW_BYTES;
    let mut fixable = outcome.findings.iter().filter(|finding| may_have_fix(finding));
    if is_small || fixable.any(|finding| finding.rule.family == Family::Wiring) {
        return all.to_vec();
    }
    let at_fault = files_at_fault(outcome);
    let bears = |file: &&Arc<SourceFile>| {
        at_fault.binary_search_by(|it| it.path.cmp(&file.path)).is_ok()
            || file.bytes.contains_str("CustomResourceDefinition")
    };
    all.iter().filter(bears).cloned().collect()
}

fn files_at_fault(outcome: &Outcome) -> Vec<Arc<SourceFile>> {
    let fixable = outcome.findings.iter().filter(|finding| may_have_fix(finding));
    let mut files: Vec<_> = fixable.map(|finding| Arc::clone(&finding.span.file)).collect();
    files.sort_by(|one, other| one.path.cmp(&other.path));
    files.dedup_by(|one, other| one.path == other.path);
    files
}
