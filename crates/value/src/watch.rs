//! Notices when the maps that all templates share are changed.

use std::cell::Cell;

use super::{Arena, Data, Map, Value};

/// How many values are followed. Lists can hold each other, so the ways through them multiply.
const MAX_VISITS: usize = 200_000;

#[derive(Default)]
pub struct Watch {
    changes: Cell<usize>,
    visits: Cell<usize>,
    /// How often a map of [`Watch::put_passing`] was read.
    glances: Cell<usize>,
}

impl Watch {
    /// Watches every map that can be reached from a value.
    pub fn add<'a>(&'a self, value: Value<'a>) {
        self.visits.set(self.visits.get() + 1);
        match value.data {
            _ if self.visits.get() > MAX_VISITS => {}
            Data::Map(map) if map.start_watching(self) && !map.is_deferred() => {
                map.iter().for_each(|(_, entry)| self.add(entry));
            }
            Data::List(items, _) => items.iter().for_each(|&item| self.add(item)),
            Data::Struct(object) => object.fields.iter().for_each(|field| self.add(field.value)),
            _ => {}
        }
    }

    /// It stays the same until a watched map changes. `None` once there were too many to watch.
    pub fn state(&self) -> Option<usize> {
        (self.visits.get() <= MAX_VISITS).then(|| self.changes.get())
    }

    pub fn glances(&self) -> usize {
        self.glances.get()
    }

    pub fn note_change(&self) {
        self.changes.set(self.changes.get() + 1);
    }

    pub(super) fn note_glance(&self) {
        self.glances.set(self.glances.get() + 1);
    }

    /// Sets an entry that is often replaced and seldom read, as `.Template` is. Its reads are
    /// counted in place of its changes.
    pub fn put_passing<'a>(
        &'a self,
        arena: &'a Arena,
        holder: &Map<'a>,
        key: &'a [u8],
        map: &'a Map<'a>,
    ) {
        let was_passing = |old: Value| old.as_map().is_some_and(Map::is_passing);
        let changes = self.changes.get() + usize::from(!holder.get(key).is_some_and(was_passing));
        holder.insert(key, map.as_passing(arena, self).into());
        self.changes.set(changes);
    }
}
