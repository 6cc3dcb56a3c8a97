//! Finds the values that do nothing, and tells why: a switch is off, or the key is a slip.

use helm::{Key, KeyPath};
use rustc_hash::FxHashSet;

use super::experiments::{Experiments, Sight};
use super::leaves::{Leaf, name_of};
use super::switches::Switches;
use super::unlisted::{Step, Unlisted};
use super::{Subject, closed};
use crate::diagnostic::{Finding, Severity};
use crate::rules::values::ineffective_value::report_unexplained;
use crate::rules::values::unknown_value;

/// How many values are put to an experiment. Further ones count as sound.
const MAX_SUSPECTS: usize = 400;

pub struct Effects<'e, 'a> {
    pub subject: &'e Subject<'e, 'a>,
    pub experiments: &'e Experiments<'e>,
    pub given: &'e Sight,
    /// The release gets no further values, which could open a switch.
    pub is_whole: bool,
}

impl Effects<'_, '_> {
    /// `findings` has what is known of the values so far.
    pub fn check(&self, findings: &mut Vec<Finding>) {
        let &Self { subject, experiments, given, is_whole } = self;
        let unlisted = Unlisted::new(subject);
        let suspects = self.suspects(&unlisted);
        let inert = experiments.inert(&suspects, given);
        let inert_paths: FxHashSet<&KeyPath> = inert.iter().map(|leaf| &leaf.path).collect();
        let is_passed_on = |leaf: &&Leaf| {
            given.flow.uses(&leaf.path)
                || (given.flow.carries(&leaf.path) && !inert_paths.contains(&leaf.path))
        };
        let passed_on = subject.leaves.iter().filter(is_passed_on).take(10 * MAX_SUSPECTS);
        findings.extend(passed_on.filter_map(|leaf| unlisted.beside_default(leaf)));

        let opened = Switches::new(experiments, subject, &inert).find_all();
        let (mut shut, mut lost) = (Vec::new(), Vec::new());
        for (&leaf, opened) in inert.iter().zip(opened) {
            match opened {
                Some(opened) if leaf.is_a_wish() && (is_whole || leaf.is_passed_down) => {
                    shut.push((leaf, opened))
                }
                Some(_) => {}
                None => lost.push(leaf),
            }
        }
        findings.extend(self.of_lost(&lost, &unlisted));
        // A slip in a switch is one fault, whatever lies behind it.
        let slips = findings
            .iter()
            .filter(|it| it.severity > Severity::Note && super::is_of_given_value(it));
        let meant = |it: &Finding| match it.rule == unknown_value::RULE.id() {
            true => it.help.clone(),
            false => Some(format!("`{}`", it.topic)),
        };
        let misspelt: Vec<String> = slips.filter_map(meant).collect();
        findings.extend(closed::report(subject, &shut, &misspelt));
    }

    /// The values that the render is not seen to use, and that would be a fault if it does not.
    fn suspects(&self, unlisted: &Unlisted) -> Vec<&Leaf> {
        let &Self { subject, given, .. } = self;
        let off: Vec<_> =
            subject.leaves.iter().filter_map(|it| Some((it, turned_off(it)?))).collect();
        let is_excused = |leaf: &Leaf| {
            leaf.is_anchored
                || subject.is_for_absent_chart(leaf)
                || subject.is_condition(&leaf.path)
                || off.iter().any(|(switch, block)| {
                    leaf.path.0.starts_with(block) && switch.speaks_for(leaf)
                })
        };
        let is_suspect = |leaf: &&Leaf| {
            let is_wanted = leaf.is_a_wish() && !given.flow.carries(&leaf.path);
            !given.flow.uses(&leaf.path)
                && !unlisted.is_unread(leaf)
                && !is_excused(leaf)
                && !given.has_gaps
                && (is_wanted || !unlisted.doubts(leaf).is_empty())
        };
        subject.leaves.iter().filter(is_suspect).take(MAX_SUSPECTS).collect()
    }

    /// For the values that do nothing, and that no switch was found for.
    fn of_lost(&self, lost: &[&Leaf], unlisted: &Unlisted) -> Vec<Finding> {
        let paths: FxHashSet<&KeyPath> = lost.iter().map(|leaf| &leaf.path).collect();
        let explain = |leaf: &&Leaf| {
            let is_all_lost = |step: &Step| {
                let mut all = self.subject.leaves.iter().map(|it| &it.path);
                all.all(|it| !it.0.starts_with(&leaf.path.0[..=step.depth]) || paths.contains(it))
            };
            let is_worth_a_note =
                leaf.is_a_wish() && self.is_whole && !leaf.is_passed_down && !self.given.has_faults;
            match unlisted.doubts(leaf).into_iter().find(is_all_lost) {
                Some(step) => unlisted.report(leaf, &step),
                None => is_worth_a_note.then(|| report_unexplained(&self.subject.given(leaf))),
            }
        };
        lost.iter().filter_map(explain).collect()
    }
}

/// The block that the user turns off with this value.
fn turned_off(leaf: &Leaf) -> Option<&[Key]> {
    let (last, block) = leaf.path.0.split_last()?;
    (leaf.value == false && name_of(last) == Some("enabled") && !block.is_empty()).then_some(block)
}
