//! Values on top of the user's command line, each with where it came from.

use std::collections::BTreeMap;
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

/// Each lead starts as a copy of one, so its parts are shared.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scenario(BTreeMap<Arc<Knob>, (Arc<Json>, Provenance)>);

impl Scenario {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&Knob, &Json, Provenance)> {
        self.0.iter().map(|(knob, (value, provenance))| (&**knob, &**value, *provenance))
    }

    /// The values that it sets, by their paths.
    pub fn settings(&self) -> impl Iterator<Item = (&[Key], &Json)> {
        self.iter().filter_map(|(knob, value, _)| {
            if let Knob::Value(path) = knob { Some((&path.0[..], value)) } else { None }
        })
    }

    pub fn get(&self, knob: &Knob) -> Option<&Json> {
        self.0.get(knob).map(|(value, _)| &**value)
    }

    pub fn knobs(&self) -> Vec<Knob> {
        self.iter().map(|(knob, ..)| knob.clone()).collect()
    }

    /// The invented value that is or holds the setting at `path`, with its own path.
    pub fn holder(&self, path: &KeyPath) -> Option<(&KeyPath, &Json, Provenance)> {
        self.iter().find_map(|(knob, value, provenance)| match knob {
            Knob::Value(own) if path.0.starts_with(&own.0) => Some((own, value, provenance)),
            _ => None,
        })
    }

    /// The invented value of the setting at `path`, which may lie inside another.
    pub fn value_at(&self, path: &KeyPath) -> Option<&Json> {
        self.holder(path).and_then(|(own, value, _)| at(value, &path.0[own.0.len()..]))
    }

    /// Sets a knob. A setting inside an invented value changes that value.
    pub fn set(&mut self, knob: Knob, value: Json, provenance: Provenance) {
        if let Knob::Value(path) = &knob {
            let outer = self.holder(path).map(|(own, ..)| own.clone()).filter(|own| own != path);
            if let Some((outer, entry)) =
                outer.and_then(|outer| Some((outer.0.len(), self.0.get_mut(&Knob::Value(outer))?)))
            {
                put(Arc::make_mut(&mut entry.0), &path.0[outer..], value);
                entry.1 = entry.1.min(provenance);
                return;
            }
            self.0.retain(
                |other, _| !matches!(&**other, Knob::Value(inner) if inner.0.starts_with(&path.0)),
            );
        }
        self.0.insert(knob.into(), (value.into(), provenance));
    }

    pub fn with(mut self, knob: Knob, value: impl Into<Json>) -> Self {
        self.set(knob, value.into(), Provenance::Offered);
        self
    }

    pub fn without(&self, knobs: &[Knob]) -> Self {
        Self(
            self.0
                .iter()
                .filter(|(knob, _)| !knobs.contains(knob))
                .map(|(knob, entry)| (knob.clone(), entry.clone()))
                .collect(),
        )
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
        let changed = self.0.iter().filter(|(knob, (value, _))| {
            while old.next_if(|(other, _)| !Arc::ptr_eq(other, knob) && other < knob).is_some() {}
            old.next_if(|(other, _)| other == knob).is_none_or(|(_, (theirs, _))| theirs != value)
        });
        changed.map(|(knob, (value, _))| (Knob::clone(knob), Arc::clone(value))).collect()
    }

    pub fn absorb(&mut self, other: &Self) {
        for (knob, entry) in &other.0 {
            if self.0.get(knob) != Some(entry) {
                self.set(Knob::clone(knob), Json::clone(&entry.0), entry.1);
            }
        }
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
        self.0
            .keys()
            .filter_map(|knob| if let Knob::Api(name) = &**knob { Some(name) } else { None })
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
