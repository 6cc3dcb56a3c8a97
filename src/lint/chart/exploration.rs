//! Runs the explorer, and gives each fault that it meets with the fewest flags that show it.

use helm::Render;
use kube::Minors;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::cases::Cases;
use super::checker::{Checker, View};
use super::reproduce;
use super::sense::Judge;
use super::verdict::{Suspect, Verdict};
use crate::diagnostic::{Finding, Label, Severity};
use crate::explore::{self, Bench, Coverage, Knob, Scenario, Trial};

/// How many faults have their flags cut down.
const MAX_SHRUNK: usize = 200;

/// From here on, a guess at the flags that matter saves more renders than it costs.
const MANY_FLAGS: usize = 12;

struct Lab<'l> {
    checker: &'l Checker<'l>,
    base: &'l Verdict,
}

impl Bench for Lab<'_> {
    type Findings = Vec<Suspect>;

    fn run(
        &self,
        scenario: &Scenario,
        inspect: &mut dyn FnMut(&Render) -> bool,
    ) -> Trial<Vec<Suspect>> {
        let targets = self.checker.targets.minors;
        let verdict = self.checker.check(scenario, targets, Minors::NONE, View::Served, inspect);
        let Verdict { suspects, is_refused, misfits, objects, work, .. } = verdict;
        let (is_broken, has_faults) =
            (verdict.broken > self.base.broken, verdict.faults > self.base.faults);
        Trial { findings: suspects, is_refused, is_broken, has_faults, misfits, objects, work }
    }
}

/// The findings of all scenarios, the given values' among them.
pub fn explore(
    checker: &Checker,
    base: &Verdict,
    budget: usize,
) -> (Vec<Finding>, Coverage, usize) {
    checker.skip_documents_of(base);
    let mut cases = Cases::default();
    let (coverage, untried) = explore::explore(
        &checker.renderer.chart,
        &Lab { checker, base },
        budget,
        &mut |scenario, trial, origin| cases.record(scenario, trial, origin),
    );
    // What a refused render showed counts only if it still shows with the values that were asked for.
    let is_superseded = |finding: &Finding| {
        base.is_refused
            && cases.has_foundation
            && finding.severity > Severity::Note
            && cases.witnesses.contains_key(&finding.identity())
    };
    let given = base.suspects.iter().map(|suspect| cases.raise(suspect));
    let given = given.filter(|finding| !is_superseded(finding)).collect();
    let mut findings =
        reproduce::finish(checker, &Scenario::default(), given, base.depends_on_apis);
    let mut known = FxHashMap::default();
    for finding in &findings {
        let level = known.entry(finding.identity()).or_insert(finding.severity);
        *level = finding.severity.max(*level);
    }
    let new = cases.witnesses.iter().filter(|(identity, witnesses)| {
        cases.raise(&witnesses[0].1).severity > *known.get(identity).unwrap_or(&Severity::Note)
    });
    let new: Vec<_> = new.map(|(_, witnesses)| witnesses).collect();
    let explored =
        new.into_par_iter().with_max_len(1).enumerate().filter_map(|(index, witnesses)| {
            witnesses.iter().find_map(|(scenario, suspect)| {
                confirm(checker, &cases, scenario, suspect, index < MAX_SHRUNK)
            })
        });
    findings.extend(join_namespace_faults(explored.flatten_iter().collect()));
    (findings, coverage, untried)
}

/// The finding as its smallest scenario shows it, once for each class of targets.
fn confirm(
    checker: &Checker,
    cases: &Cases,
    scenario: &Scenario,
    suspect: &Suspect,
    shrinks: bool,
) -> Option<Vec<Finding>> {
    let minor = Minors::only(suspect.finding.k8s.newest()?);
    let knobs = |scenario: &Scenario| -> Vec<Knob> {
        scenario.iter().map(|(knob, ..)| knob.clone()).filter(|_| shrinks).collect()
    };
    let mut is_enough = |smaller: &Scenario| {
        !smaller.is_empty() && {
            let verdict = checker.recall(smaller, minor, View::Served);
            !verdict.is_refused && verdict.shows(&suspect.finding)
        }
    };
    let guess = (scenario.len() > MANY_FLAGS)
        .then(|| cases.without_other_features(scenario, &suspect.finding));
    let scenario = &guess.flatten().filter(&mut is_enough).unwrap_or_else(|| scenario.clone());
    let mut smallest = reproduce::shrink(scenario.clone(), &knobs(scenario), &mut is_enough);
    // A flag may have been needed only by one that went after it.
    if (2..scenario.len()).contains(&smallest.len()) {
        smallest = reproduce::shrink(smallest.clone(), &knobs(&smallest), &mut is_enough);
    }
    let verdict = checker.recall(&smallest, checker.targets.minors, View::Served);
    let same =
        || verdict.suspects.iter().filter(|other| other.finding.is_same_fault(&suspect.finding));
    if !(Judge { checker, cases, minor }).is_sensible(&smallest, same().next()?) {
        return None;
    }
    let findings = same().map(|same| cases.raise(same));
    let findings = findings.filter(|finding| finding.severity > Severity::Note).collect();
    Some(reproduce::finish(checker, &smallest, findings, verdict.depends_on_apis))
}

/// One object in the wrong namespace parts it from many. They are one fault.
fn join_namespace_faults(findings: Vec<Finding>) -> Vec<Finding> {
    let moves = |finding: &Finding| {
        finding.severity == Severity::Warning
            && finding.reproduce.iter().flatten().any(|flag| flag.contains("namespaceOverride="))
    };
    let mut joined: Vec<Finding> = Vec::new();
    for finding in findings {
        let is_same = |first: &&mut Finding| {
            first.severity == finding.severity
                && first.rule == finding.rule
                && first.reproduce == finding.reproduce
                && first.span != finding.span
        };
        match moves(&finding).then(|| joined.iter_mut().find(is_same)).flatten() {
            Some(first) => {
                first.labels.push(Label { message: finding.message, span: finding.span })
            }
            None => joined.push(finding),
        }
    }
    joined
}
