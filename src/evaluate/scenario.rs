//! Values on top of the user's command line, each with where it came from.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use helm::{Assignment, Key, KeyPath};
use rustc_hash::FxHasher;
use serde_json::Value as Json;

/// How each made-up word starts.
pub const INVENTED: &str = "my-";

pub fn is_invented_name(name: &str) -> bool {
    name.contains(INVENTED)
}

/// What one flag sets.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Knob {
    Value(KeyPath),
    Api(String),
    Upgrade,
    ReleaseName,
    Namespace,
}

/// Where a value came from, from the least evidence that a user would give it to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Provenance {
    /// It only serves to reach a branch, as a string that differs from all that a chart knows.
    Doubtful,
    /// Its shape and its content are guesses.
    Guessed,
    /// The chart shows its type, and its content is made up.
    Shaped,
    /// Its content is made up to be hard to print, and is valid all the same.
    Awkward,
    /// The chart offers it: a boolean flipped, a schema's enum, a guard's literal, an example.
    Offered,
    /// The chart's authors give it in a file of `ci/`.
    Given,
}

/// Sorted by knob. No setting lies inside another.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scenario(Vec<Entry>);

/// Each lead starts as a copy of a scenario, so its parts are shared.
#[derive(Clone, Debug, PartialEq)]
struct Entry {
    knob: Arc<Knob>,
    value: Arc<Json>,
    provenance: Provenance,
}

impl Entry {
    fn path(&self) -> Option<&KeyPath> {
        if let Knob::Value(path) = &*self.knob { Some(path) } else { None }
    }
}

impl Scenario {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&Knob, &Json, Provenance)> {
        self.0.iter().map(|it| (&*it.knob, &*it.value, it.provenance))
    }

    /// The values that it sets, by their paths.
    pub fn settings(&self) -> impl Iterator<Item = (&[Key], &Json)> {
        self.iter().filter_map(|(knob, value, _)| {
            if let Knob::Value(path) = knob { Some((&path.0[..], value)) } else { None }
        })
    }

    pub fn get(&self, knob: &Knob) -> Option<&Json> {
        self.entry(knob).map(|it| &*it.value)
    }

    fn entry(&self, knob: &Knob) -> Option<&Entry> {
        Some(&self.0[self.0.binary_search_by(|it| (*it.knob).cmp(knob)).ok()?])
    }

    /// The index of the entry that is or holds the setting at `path`.
    fn holding(&self, path: &KeyPath) -> Option<usize> {
        let end = self.0.partition_point(|it| it.path().is_some_and(|own| own <= path));
        let last = end.checked_sub(1)?;
        path.0.starts_with(&self.0[last].path()?.0).then_some(last)
    }

    pub fn knobs(&self) -> Vec<Knob> {
        self.iter().map(|(knob, ..)| knob.clone()).collect()
    }

    /// The invented value that is or holds the setting at `path`, with its own path.
    pub fn holder(&self, path: &KeyPath) -> Option<(&KeyPath, &Json, Provenance)> {
        let entry = &self.0[self.holding(path)?];
        Some((entry.path()?, &entry.value, entry.provenance))
    }

    /// The invented value of the setting at `path`, which may lie inside another.
    pub fn value_at(&self, path: &KeyPath) -> Option<&Json> {
        self.holder(path).and_then(|(own, value, _)| at(value, &path.0[own.0.len()..]))
    }

    /// Sets a knob. A setting inside an invented value changes that value.
    pub fn set(&mut self, knob: Knob, value: Json, provenance: Provenance) {
        self.add(Entry { knob: knob.into(), value: value.into(), provenance });
    }

    fn add(&mut self, new: Entry) {
        if let Some(path) = new.path()
            && let Some(outer) = self.holding(path).map(|at| &mut self.0[at])
            && let Some(depth) = outer.path().filter(|own| *own != path).map(|own| own.0.len())
        {
            put(Arc::make_mut(&mut outer.value), &path.0[depth..], Json::clone(&new.value));
            outer.provenance = outer.provenance.min(new.provenance);
            return;
        }
        let start = self.0.partition_point(|it| it.knob < new.knob);
        let is_replaced = |old: &&Entry| match old.path().zip(new.path()) {
            Some((inner, path)) => inner.0.starts_with(&path.0),
            None => old.knob == new.knob,
        };
        let end = start + self.0[start..].iter().take_while(is_replaced).count();
        self.0.splice(start..end, [new]);
    }

    pub fn with(mut self, knob: Knob, value: impl Into<Json>) -> Self {
        self.set(knob, value.into(), Provenance::Offered);
        self
    }

    pub fn without(&self, knobs: &[Knob]) -> Self {
        Self(self.0.iter().filter(|it| !knobs.contains(&it.knob)).cloned().collect())
    }

    /// Whether the two can be given together, each keeping its meaning.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let clashes = |ours: &Self, theirs: &Self| {
            theirs.iter().any(|(knob, value, _)| match knob {
                Knob::Value(path) => {
                    ours.holder(path).is_some_and(|(own, given, _)| own != path || given != value)
                }
                _ => ours.get(knob).is_some_and(|given| given != value),
            })
        };
        !clashes(self, other) && !clashes(other, self)
    }

    /// The knobs that `parent` has otherwise, or not at all.
    pub fn changes_from(&self, parent: &Self) -> Vec<(Knob, Arc<Json>)> {
        let mut old = parent.0.iter().peekable();
        let changed = self.0.iter().filter(|Entry { knob, value, .. }| {
            while old.next_if(|it| !Arc::ptr_eq(&it.knob, knob) && it.knob < *knob).is_some() {}
            old.next_if(|it| it.knob == *knob).is_none_or(|it| it.value != *value)
        });
        changed.map(|it| (Knob::clone(&it.knob), Arc::clone(&it.value))).collect()
    }

    pub fn absorb(&mut self, other: &Self) {
        other.0.iter().cloned().for_each(|entry| self.add(entry));
    }

    pub fn is_awkward(&self, path: &KeyPath) -> bool {
        self.holder(path).is_some_and(|(.., provenance)| provenance == Provenance::Awkward)
    }

    pub fn is_doubtful(&self) -> bool {
        self.iter().any(|(.., provenance)| provenance == Provenance::Doubtful)
    }

    /// The same for two scenarios with the same flags.
    pub fn digest(&self) -> u64 {
        let mut hasher = FxHasher::default();
        self.iter().for_each(|(knob, value, _)| (knob, value).hash(&mut hasher));
        hasher.finish()
    }

    pub fn assignments(&self) -> Vec<Assignment> {
        let assignment = |(knob, value, _): (&Knob, &Json, _)| match knob {
            Knob::Value(path) => Some(Assignment::plain(path.clone(), value.clone())),
            _ => None,
        };
        self.iter().filter_map(assignment).collect()
    }

    pub fn api_versions(&self) -> impl Iterator<Item = &String> {
        self.iter()
            .filter_map(|(knob, ..)| if let Knob::Api(name) = knob { Some(name) } else { None })
    }

    /// As Helm and chartlint take them.
    pub fn flags(&self) -> Vec<String> {
        let flags = self.iter().flat_map(|(knob, value, _)| {
            let text = || value.as_str().unwrap_or_default().to_owned();
            match knob {
                Knob::Value(path) => {
                    Assignment::plain(path.clone(), value.clone()).to_flag().to_vec()
                }
                Knob::Api(name) => vec!["--api-versions".into(), name.clone()],
                Knob::Upgrade => vec!["--is-upgrade".into()],
                Knob::ReleaseName => vec!["--name-template".into(), text()],
                Knob::Namespace => vec!["--namespace".into(), text()],
            }
        });
        flags.collect()
    }
}

/// Sets a place inside a value, which becomes a map or a list where the path needs one.
fn put(target: &mut Json, path: &[Key], value: Json) {
    match (path.split_first(), &mut *target) {
        (None, _) => *target = value,
        (Some((Key::Name(name), rest)), Json::Object(entries)) => {
            put(entries.entry(name).or_insert(Json::Null), rest, value)
        }
        (Some((&Key::Index(index), rest)), Json::Array(items)) => {
            items.resize(items.len().max(index + 1), Json::Null);
            put(&mut items[index], rest, value);
        }
        (Some((key, _)), _) => {
            *target = if matches!(key, Key::Name(_)) {
                Json::Object(serde_json::Map::new())
            } else {
                Json::Array(Vec::new())
            };
            put(target, path, value);
        }
    }
}

/// The value at a place inside another.
pub fn at<'j>(value: &'j Json, path: &[Key]) -> Option<&'j Json> {
    path.iter().try_fold(value, |value, key| match key {
        Key::Name(name) => value.get(name),
        Key::Index(index) => value.get(index),
    })
}

#[test]
fn a_setting_replaces_those_inside_it_and_changes_the_one_around_it() {
    use serde_json::json;

    let path = |text: &str| KeyPath(text.split('.').map(|it| Key::Name(it.into())).collect());
    let with = |scenario: Scenario, (text, value)| scenario.with(Knob::Value(path(text)), value);
    let steps = [("db.b", json!(1)), ("e", json!(2)), ("db.a", json!(3)), ("db", json!({}))];
    let scenario = steps.into_iter().fold(Scenario::default().with(Knob::Upgrade, true), with);
    let scenario = with(scenario, ("db.c", json!(4)));
    assert!(scenario.settings().map(|it| it.1).eq(&[json!({"c": 4}), json!(2)]));
    assert_eq!(scenario.value_at(&path("db.c")), Some(&json!(4)));
    assert!(scenario.holder(&path("dc")).is_none() && scenario.get(&Knob::Upgrade).is_some());
}
