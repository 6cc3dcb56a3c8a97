//! Runs a helper once for each dot. Most of a render is the same few names and labels.
//!
//! A repeat records the same decisions and counts the same work as a run would.

use bumpalo::collections::Vec;
use rustc_hash::FxHashMap;
use value::{Cause, Data, Place, Value};

use super::{Code, Decision, Evaluator, Result};

/// A dot that takes more words to describe is seldom seen twice.
const MAX_KEY_WORDS: usize = 96;

pub(super) type Memo<'a> = FxHashMap<&'a [u64], Run<'a>>;

#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    output: Value<'a>,
    before: Progress,
    after: Progress,
}

/// How far a render has come.
#[derive(Clone, Copy)]
struct Progress {
    decisions: usize,
    choices: usize,
    reads: usize,
    steps: usize,
    text_bytes: usize,
    shared_maps: Option<usize>,
    /// Counts whatever a repeat would not do again.
    effects: usize,
}

impl<'a> Evaluator<'a> {
    fn progress(&self) -> Progress {
        Progress {
            decisions: self.decisions.len(),
            choices: self.choices.len(),
            reads: self.reads.position(),
            steps: self.steps,
            text_bytes: self.text_bytes,
            shared_maps: self.watch.state(),
            effects: self.faults.len() + self.unanswered.len() + self.draws + self.watch.glances(),
        }
    }

    pub(super) fn enter_or_repeat(
        &mut self,
        name: &'a [u8],
        code: Code<'a>,
        dot: Value<'a>,
        place: Place<'a>,
    ) -> Result<Value<'a>> {
        let before = self.progress();
        let Some(key) = before.shared_maps.and_then(|_| self.key(code, dot)) else {
            return self.enter(name, code, dot, place, false);
        };
        if let Some(&run) = self.memo.get(key)
            && run.after.shared_maps == before.shared_maps
        {
            self.repeat(&run);
            return self.check_limits(place).map(|()| run.output);
        }
        let output = self.enter(name, code, dot, place, false)?;
        let after = self.progress();
        if (after.shared_maps, after.effects) == (before.shared_maps, before.effects)
            && self.key(code, dot) == Some(key)
        {
            self.memo.insert(key, Run { output, before, after });
        }
        Ok(output)
    }

    fn repeat(&mut self, Run { before, after, .. }: &Run) {
        let (first, outer) = (self.decisions.len(), self.within);
        self.decisions.extend_from_within(before.decisions..after.decisions);
        for Decision { within, .. } in &mut self.decisions[first..] {
            let inner = within.and_then(|index| index.checked_sub(before.decisions as u32));
            *within = inner.map(|index| first as u32 + index).or(outer);
        }
        self.choices.extend_from_within(before.choices..after.choices);
        self.reads.repeat(before.reads..after.reads);
        self.steps += after.steps - before.steps;
        self.text_bytes += after.text_bytes - before.text_bytes;
    }

    fn key(&self, code: Code<'a>, dot: Value<'a>) -> Option<&'a [u64]> {
        let mut key = Vec::with_capacity_in(8, self.arena);
        key.extend([address(code.body), address(code.unit)]);
        describe(dot, &mut key).map(|()| key.into_bump_slice())
    }
}

/// An arena frees nothing during a render, so an address stands for one thing.
fn address<T: ?Sized>(thing: &T) -> u64 {
    std::ptr::from_ref(thing).addr() as u64
}

/// Values with one description give the same output, which traces back to the same places.
fn describe(value: Value, key: &mut Vec<u64>) -> Option<()> {
    if key.len() > MAX_KEY_WORDS {
        return None;
    }
    let origin = match value.origin.map(|origin| &origin.cause) {
        Some(Cause::Literal(place)) => [address(place.unit), 1 + u64::from(place.start)],
        Some(Cause::Call { name: "dict" | "list", .. }) => [1, value.marks().bits().into()],
        _ => [value.origin.map_or(0, address), 0],
    };
    let data = match value.data {
        Data::Missing => [0, 0],
        Data::Nil => [1, 0],
        Data::Bool(flag) => [2, flag.into()],
        Data::Int(number, int_type) => [3 | (int_type as u64) << 8, number as u64],
        Data::Float(number) => [4, number.to_bits()],
        Data::Str(text) => [5 | (text.len() as u64) << 8, address(text)],
        Data::Struct(object) => [6, address(object)],
        Data::List(items, list_type) => [7 | (list_type as u64) << 8, items.len() as u64],
        Data::Map(map) if map.is_watched() => [8, address(map)],
        Data::Map(map) => {
            [9 | (map.len() as u64) << 8, address(map.map_type.name()) + u64::from(value.is_null())]
        }
    };
    key.extend_from_slice_copy(&[origin[0], origin[1], data[0], data[1]]);
    match value.data {
        Data::List(items, _) => items.iter().try_for_each(|&item| describe(item, key)),
        Data::Map(map) if !map.is_watched() => {
            key.push(map.origin.map_or(0, address));
            map.iter().try_for_each(|(name, entry)| {
                // Each call writes its keys anew, so they count by their text.
                let mut word = [0; 16];
                word.get_mut(..name.len())?.copy_from_slice(name);
                let word = u128::from_le_bytes(word);
                key.extend_from_slice_copy(&[name.len() as u64, word as u64, (word >> 64) as u64]);
                describe(entry, key)
            })
        }
        _ => Some(()),
    }
}
