//! Misspelt and misplaced keys where reading cannot tell, as the templates take a map whole.

use std::cell::OnceCell;

use helm::{Key, KeyPath};
use rustc_hash::FxHashSet;

use super::Subject;
use super::leaves::{Leaf, name_of};
use crate::diagnostic::Finding;
use crate::reading::{KeyId, Keys};
use crate::rules::values::Given;
use crate::rules::values::twin::{Likeness, is_spelt_alike};
use crate::rules::values::unknown_value::{self, Stray};

/// Shorter names are often a keystroke away from other real ones.
const MIN_LETTERS: usize = 5;

pub struct Unlisted<'u, 'a> {
    subject: &'u Subject<'u, 'a>,
    /// All words of all templates.
    words: OnceCell<FxHashSet<&'u [u8]>>,
}

/// A step of a value's path that the chart has no key for.
pub struct Step {
    pub depth: usize,
    parents: Vec<KeyId>,
    /// A template takes whole a map above it, other than all values of a chart.
    is_passed_on: bool,
}

impl<'u, 'a> Unlisted<'u, 'a> {
    pub fn new(subject: &'u Subject<'u, 'a>) -> Self {
        Self { subject, words: OnceCell::new() }
    }

    /// Whether reading alone shows that no template can read it.
    pub fn is_unread(&self, leaf: &Leaf) -> bool {
        let (keys, mut readers) = (&self.subject.reading.keys, vec![Keys::TOP]);
        for key in &leaf.path.0 {
            if readers.iter().any(|&key| keys[key].is_read_whole) {
                return false;
            }
            readers = keys.readers(&readers, name_of(key).unwrap_or("*"));
            if readers.is_empty() {
                return matches!(key, Key::Name(_));
            }
        }
        false
    }

    fn steps(&self, leaf: &Leaf) -> Vec<Step> {
        let keys = &self.subject.reading.keys;
        let (mut parents, mut steps, mut is_passed_on) = (vec![Keys::TOP], Vec::new(), false);
        for (depth, key) in leaf.path.0.iter().enumerate() {
            let name = name_of(key).unwrap_or("*");
            let named = parents.iter().filter_map(|&parent| keys.find(parent, name));
            // An umbrella's own key is written, so it takes a reader or the subchart to know it.
            let is_listed = |&key: &KeyId| {
                let givers = keys[key].written.len()
                    - usize::from(leaf.is_passed_down).min(keys[key].written.len());
                keys[key].is_read || givers > 0 || (keys[key].is_documented && !leaf.is_passed_down)
            };
            let mut inner: Vec<KeyId> = named.filter(is_listed).collect();
            if parents.iter().any(|&parent| keys[parent].is_open && !keys[parent].is_scope) {
                break;
            } else if inner.is_empty() && name_of(key).is_some() {
                steps.push(Step { depth, parents: parents.clone(), is_passed_on });
            }
            is_passed_on |= inner.iter().any(|&it| keys[it].is_read_whole && !keys[it].is_scope);
            inner.extend(keys.readers(&parents, "*"));
            if inner.is_empty() {
                break;
            }
            parents = inner;
        }
        steps
    }

    fn stray<'s>(&self, leaf: &'s Leaf, step: &'s Step) -> Stray<'s> {
        Stray {
            parents: &step.parents,
            path: KeyPath(leaf.path.0[..=step.depth].to_vec()),
            below: leaf.path.0[step.depth + 1..].iter().map_while(name_of).collect(),
            span: leaf.keys[step.depth].clone(),
        }
    }

    /// The steps that look like slips. It takes an experiment to say that one is.
    pub fn doubts(&self, leaf: &Leaf) -> Vec<Step> {
        let keys = &self.subject.reading.keys;
        let is_doubtful = |step: &Step| {
            let stray = self.stray(leaf, step);
            let is_closed = |&key: &KeyId| keys[key].is_scope || keys.lists_entries(key);
            let is_closed = step.parents.iter().any(is_closed);
            match stray.meant(keys).map(|(likeness, _)| likeness) {
                Some(Likeness::Case | Likeness::Spelling) => true,
                Some(Likeness::Level) => is_closed,
                Some(_) => is_closed && !step.is_passed_on,
                None => is_closed && !step.is_passed_on && !self.is_in_templates(stray.name()),
            }
        };
        self.steps(leaf).into_iter().filter(|step| !leaf.is_anchored && is_doubtful(step)).collect()
    }

    fn is_in_templates(&self, name: &str) -> bool {
        let words = self.words.get_or_init(|| {
            let charts = self.subject.reading.root.chart.all().into_iter();
            let texts = charts.flat_map(|chart| &chart.templates).map(|it| &it.file.bytes);
            let is_gap = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"_-".contains(byte);
            texts.flat_map(|text| text.split(is_gap)).collect()
        });
        words.contains(name.as_bytes())
    }

    /// For a key below which no value changes anything.
    pub fn report(&self, leaf: &Leaf, step: &Step) -> Option<Finding> {
        self.stray(leaf, step).report(self.subject.reading, "it changes nothing")
    }

    /// A key that goes into the output beside the chart's own, which is one keystroke away and
    /// which it was meant to replace.
    pub fn beside_default(&self, leaf: &Leaf) -> Option<Finding> {
        let (reading, step) = (self.subject.reading, self.steps(leaf).into_iter().next()?);
        let stray = self.stray(leaf, &step);
        let name = stray.name();
        let siblings = step.parents.iter().flat_map(|&parent| reading.keys[parent].written);
        let mut siblings =
            siblings.flat_map(|map| map.parts()).filter(|it| it.node.key() != it.node);
        let twin = siblings.find(|it| is_slip(name, it.node.name()))?;
        let meant =
            KeyPath([&leaf.path.0[..step.depth], &[Key::Name(twin.node.name().into())]].concat());
        if leaf.list.is_some()
            || self.subject.leaves.iter().any(|it| it.path.0.starts_with(&meant.0))
        {
            return None;
        }
        let span = stray.span.clone().unwrap_or_else(|| self.subject.given(leaf).span);
        let fault = format!("is passed on beside `{meant}`, which keeps its default");
        let finding = Given { path: &stray.path, span }.finding(&unknown_value::RULE, &fault);
        Some(
            finding
                .with_help(format!("did you mean `{meant}`?"))
                .with_label(twin.key_span(), "this key is close"),
        )
    }
}

/// Plurals and numbered names are keys of their own.
fn is_slip(name: &str, other: &str) -> bool {
    let stem = |name: &str| name.trim_end_matches('s').replace(|it: char| it.is_ascii_digit(), "");
    // One letter for another makes many real names of five, such as `write` and `white`.
    let is_replaced = strsim::hamming(name, other) == Ok(1);
    let is_near = name.len().max(other.len()) >= MIN_LETTERS + usize::from(is_replaced)
        && name.bytes().next() == other.bytes().next()
        && strsim::osa_distance(name, other) == 1;
    stem(name) != stem(other) && (is_near || is_spelt_alike(name, other))
}
