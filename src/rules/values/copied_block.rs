//! A block that was copied from another component, and still reads that one's value.

use std::collections::BTreeMap;

use source::{Extent, Span, line_around};

use super::crossed_label;
use crate::diagnostic::{Finding, Severity};
use crate::knowledge::words::{VOCABULARY, Words};
use crate::reading::{KeyId, Keys, Reading, Script, Written, has_anchor};
use crate::rules::sites::{read_finding, with_other_places};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "copied-block",
    family: Family::Values,
    severity: Severity::Warning,
    summary: "One component's template reads another's value, and its own has no effect",
    page: include_str!("../../../rules/copied-block.md"),
    check: Check::Chart(check),
};

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    let (keys, mut unread) = (&reading.keys, Vec::new());
    collect_unread(keys, Keys::TOP, &mut unread);
    // The keys of one map within a component, such as a probe's, were copied together.
    let mut blocks = BTreeMap::<KeyId, Vec<Pasted>>::new();
    for copy in unread.into_iter().filter_map(|key| Pasted::of(reading, key)) {
        let block = keys[copy.own].parent.filter(|&map| map != copy.fork.ours);
        blocks.entry(block.unwrap_or(copy.own)).or_default().push(copy);
    }
    for copies in blocks.values() {
        let Pasted { own, other, places, .. } = &copies[0];
        // Where the other key does not exist, an earlier rule has said so.
        if findings.iter().any(|it| it.severity > Severity::Note && it.span == places[0]) {
            continue;
        }
        let [own_path, other_path] = [own, other].map(|&key| keys.own_path(key));
        let message = format!("this reads `{other_path}`, so `{own_path}` has no effect");
        let finding = read_finding(&RULE, RULE.severity, places[0].clone(), message)
            .with_label(keys[*own].written[0].key_span(), "nothing reads this key")
            .with_help(format!("did you mean `{own_path}`?"));
        findings.push(with_other_places(finding, copies.iter().flat_map(|it| it.places.clone())));
    }
    reading.scripts.iter().for_each(|script| crossed_label::check(keys, script, findings));
}

/// The keys of the user's values.yaml files that nothing reads, in maps that something does.
fn collect_unread(keys: &Keys, map: KeyId, unread: &mut Vec<KeyId>) {
    for &key in keys[map].children.iter().filter(|&&key| !keys[key].is_item) {
        let is_offered = |it: &Written| it.is_own && !has_anchor(it.node);
        if keys[key].is_read && !keys[key].is_read_whole {
            collect_unread(keys, key, unread);
        } else if keys[key].written.first().is_some_and(is_offered) && keys.is_unread(key) {
            unread.push(key);
        }
    }
}

/// An unread key, and the namesake that its component's templates read in its place.
pub struct Pasted {
    own: KeyId,
    other: KeyId,
    fork: Fork,
    places: Vec<Span>,
}

/// The components in which alone the paths of two keys differ.
#[derive(Clone, Copy)]
struct Fork {
    ours: KeyId,
    /// The main workload's values often stand in none.
    theirs: Option<KeyId>,
}

impl Pasted {
    pub fn of(reading: &Reading, own: KeyId) -> Option<Self> {
        let keys = &reading.keys;
        // One component often asks whether another is on.
        if Words::of(keys[own].name).is(&VOCABULARY.switch) {
            return None;
        }
        let mut namesakes = keys.named(keys[own].name).iter().filter(|&&key| keys[key].is_read);
        namesakes.find_map(|&other| {
            let fork = Fork::of(keys, own, other).filter(|_| !differ_in_shape(keys, own, other))?;
            let mut scripts = reading.scripts.iter();
            scripts.find(|it| it.reads_below(keys, other) && it.reads_below(keys, fork.ours))?;
            let (copies, originals): (Vec<Body>, Vec<Body>) =
                Body::reading(reading, other).partition(|body| body.is_about(keys, fork.ours));
            let is_scalar = keys[own].default_value().is_some_and(|it| !it.text().is_empty());
            let lines: Vec<&[u8]> = originals.iter().flat_map(|it| it.lines(keys, other)).collect();
            let copies = copies.iter().filter(|body| {
                body.lines(keys, other).any(|line| lines.contains(&line))
                    && (!is_scalar || body.has_no_business_with(keys, fork))
            });
            let places =
                copies.flat_map(|body| body.below(keys, other).map(|(at, _)| body.script.span(at)));
            let places: Vec<Span> = places.collect();
            (!places.is_empty()).then_some(Self { own, other, fork, places })
        })
    }
}

/// A map is no stand-in for a number or a word.
fn differ_in_shape(keys: &Keys, own: KeyId, other: KeyId) -> bool {
    let is_map = |key: KeyId| {
        let default = keys[key].default_value()?;
        (default.is_map() || !default.text().is_empty()).then(|| default.is_map())
    };
    is_map(own).zip(is_map(other)).is_some_and(|(ours, theirs)| ours != theirs)
}

impl Fork {
    fn of(keys: &Keys, own: KeyId, other: KeyId) -> Option<Self> {
        let mut pairs = keys.ancestry(own).zip(keys.ancestry(other));
        let (ours, theirs) = pairs.find(|&(ours, theirs)| keys[ours].name != keys[theirs].name)?;
        if keys[ours].is_scope || keys[theirs].is_item {
            None
        } else if keys[ours].parent == keys[theirs].parent {
            (!keys[theirs].is_scope && theirs != Keys::GLOBAL)
                .then_some(Self { ours, theirs: Some(theirs) })
        } else {
            (keys[ours].parent == Some(theirs)).then_some(Self { ours, theirs: None })
        }
    }
}

/// A file or a helper, with what it reads.
struct Body<'r, 'a> {
    script: &'r Script<'a>,
    reads: Vec<(Extent, KeyId)>,
}

impl<'r, 'a> Body<'r, 'a> {
    /// Those that read a key.
    fn reading(reading: &'r Reading<'a>, key: KeyId) -> impl Iterator<Item = Self> {
        let keys = &reading.keys;
        let scripts = reading
            .scripts
            .iter()
            .filter(move |it| it.reads_below(keys, key) && !it.file.is_notes());
        let bodies = scripts.flat_map(|script| {
            script.bodies().map(move |nodes| Self { script, reads: script.reads_of(nodes) })
        });
        bodies.filter(move |body| body.below(keys, key).next().is_some())
    }

    /// Its reads of a key, or of something below it.
    fn below(&self, keys: &Keys, key: KeyId) -> impl Iterator<Item = (Extent, KeyId)> {
        self.reads.iter().copied().filter(move |it| keys.ancestry(it.1).any(|above| above == key))
    }

    fn lines(&self, keys: &Keys, key: KeyId) -> impl Iterator<Item = &'a [u8]> {
        let source = self.script.source();
        self.below(keys, key)
            .map(|(at, _)| source[line_around(source, at.start as usize)].trim_ascii())
    }

    /// Whether it reads no sibling of a component more often than the component itself.
    fn is_about(&self, keys: &Keys, component: KeyId) -> bool {
        let mut counts = BTreeMap::<KeyId, usize>::new();
        for &(_, key) in &self.reads {
            let is_sibling = |&above: &KeyId| keys[above].parent == keys[component].parent;
            if let Some(sibling) = keys.ancestry(key).find(is_sibling) {
                *counts.entry(sibling).or_default() += 1;
            }
        }
        counts.get(&component).is_some_and(|own| counts.values().all(|count| count <= own))
    }

    /// Whether each key that it reads of the other component has a counterpart in its own. One that
    /// talks to the other reads its port or its name with reason.
    fn has_no_business_with(&self, keys: &Keys, fork: Fork) -> bool {
        fork.theirs.is_some_and(|theirs| {
            // A helper may be given the other's name, to read its values by that.
            !self.script.mentions(&format!("\"{}\"", keys[theirs].name))
                && self.below(keys, theirs).all(|(_, key)| {
                    let mut names = keys.names(theirs, key).into_iter();
                    names.try_fold(fork.ours, |map, name| keys.find(map, name)).is_some()
                })
        })
    }
}
