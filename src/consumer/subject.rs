//! The user's values, with what the chart says of their keys.

use helm::{Instance, Key, KeyPath};
use rustc_hash::FxHashSet;
use source::Span;

use super::leaves::{Leaf, name_of};
use crate::explore::Inventor;
use crate::reading::{KeyId, Keys, Reading, Written};
use crate::rules::values::Given;

pub struct Subject<'s, 'a> {
    pub reading: &'s Reading<'a>,
    pub inventor: &'s Inventor<'s>,
    pub leaves: &'s [Leaf],
    /// The values by which Helm turns dependencies on and off.
    conditions: FxHashSet<KeyPath>,
    /// The maps that dependencies get which are not at hand.
    absent: Vec<KeyPath>,
}

impl<'s, 'a> Subject<'s, 'a> {
    pub fn new(reading: &'s Reading<'a>, inventor: &'s Inventor<'s>, leaves: &'s [Leaf]) -> Self {
        let within = |instance: &Instance, path: &str| {
            KeyPath::of_names(instance.scope.iter().copied().chain(path.trim().split('.')))
        };
        let (mut conditions, mut absent) = (FxHashSet::default(), Vec::new());
        for instance in reading.root.all() {
            for dependency in instance.enabled {
                conditions.extend(dependency.condition.split(',').map(|it| within(instance, it)));
                conditions.extend(dependency.tags.iter().map(|it| KeyPath::of_names(["tags", it])));
            }
            for dependency in instance.missing() {
                absent.extend([within(instance, dependency.key()), KeyPath::of_names(["global"])]);
            }
        }
        Self { reading, inventor, leaves, conditions, absent }
    }

    pub fn is_for_absent_chart(&self, leaf: &Leaf) -> bool {
        self.absent.iter().any(|map| leaf.path.0.starts_with(&map.0))
    }

    pub fn is_condition(&self, path: &KeyPath) -> bool {
        self.conditions.contains(path)
    }

    fn key_of(&self, path: &[Key]) -> Option<KeyId> {
        let mut names = path.iter().map(|key| name_of(key).unwrap_or("*"));
        names.try_fold(Keys::TOP, |key, name| self.reading.keys.find(key, name))
    }

    /// The key in the values.yaml of the innermost chart that has it.
    pub fn default_span(&self, path: &KeyPath) -> Option<Span> {
        self.reading.keys[self.key_of(&path.0)?].written.last().map(|written| written.key_span())
    }

    pub fn is_offered_by_umbrella(&self, path: &KeyPath) -> bool {
        let names: Vec<&str> = path.0.iter().filter_map(name_of).collect();
        let mut umbrellas = self
            .reading
            .root
            .all()
            .into_iter()
            .filter(|it| it.chart.is_own && !it.children.is_empty());
        self.is_condition(path)
            || umbrellas.any(|umbrella| {
                let own = names.strip_prefix(umbrella.scope);
                let mut documents = Written::documents(umbrella.chart);
                own.is_some_and(|own| {
                    documents.any(|top| {
                        !own.iter().fold(top.node, |node, name| node.get(name)).is_absent()
                    })
                })
            })
    }

    /// The names of the maps that the chart has beside a key.
    pub fn blocks_beside(&self, path: &KeyPath) -> Vec<&str> {
        let holder = path.0.split_last().and_then(|(_, holder)| self.key_of(holder));
        let entries = holder
            .into_iter()
            .flat_map(|key| self.reading.keys[key].written)
            .flat_map(|it| it.node.entries());
        entries.filter(|(_, value)| value.is_map()).map(|(name, _)| name).collect()
    }

    /// A flag has no place of its own, so its finding stands at the chart.
    pub fn given<'l>(&self, leaf: &'l Leaf) -> Given<'l> {
        let span = leaf.span.clone().or_else(|| self.default_span(&leaf.path));
        let span = span.unwrap_or_else(|| self.reading.root.chart.metadata.span.clone());
        Given { path: &leaf.path, span }
    }
}
