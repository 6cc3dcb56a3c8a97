//! The values under which two versions of a chart are compared.

use helm::{Key, KeyPath};
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use crate::evaluate::{Evaluation, Knob, Provenance, Scenario};
use crate::explore::Purpose;
use crate::reading::{Keys, Reading};

/// What exploring the new chart has tried.
#[derive(Default)]
pub struct Explored {
    /// The values that the chart insists on.
    pub(super) foundation: Scenario,
    tried: Vec<Scenario>,
}

impl Explored {
    pub fn record(&mut self, scenario: &Scenario, evaluation: &Evaluation, purpose: Purpose) {
        match purpose {
            Purpose::Foundation => self.foundation = scenario.clone(),
            Purpose::Lead if !evaluation.is_refused => self.tried.push(scenario.clone()),
            Purpose::Lead | Purpose::Pair | Purpose::LongName => {}
        }
    }

    /// Each without the values that were guessed or that the old chart does not offer, smallest
    /// first. A guess says nothing of what users have installed.
    pub(super) fn offered_by(&self, old: &Reading) -> Vec<Scenario> {
        let offered = |scenario: &Scenario| {
            let foreign = scenario.iter().filter(|&(knob, value, provenance)| {
                let is_offered = provenance >= Provenance::Offered
                    && match knob {
                        Knob::Value(path) => offers(&old.keys, path, value),
                        Knob::Upgrade => false,
                        Knob::Api(_) | Knob::ReleaseName | Knob::Namespace => true,
                    };
                !is_offered && self.foundation.get(knob) != Some(value)
            });
            scenario.without(&foreign.map(|(knob, ..)| knob.clone()).collect::<Vec<_>>())
        };
        let mut seen = FxHashSet::from_iter([Vec::new(), self.foundation.flags()]);
        let mut scenarios: Vec<_> =
            self.tried.iter().map(offered).filter(|it| seen.insert(it.flags())).collect();
        scenarios.sort_by_key(Scenario::len);
        scenarios
    }
}

/// Whether a chart tells of a key, reads it, and has no default of another type.
fn offers(keys: &Keys, path: &KeyPath, value: &Json) -> bool {
    let key = path.0.iter().try_fold(Keys::TOP, |map, key| match key {
        Key::Name(name) => keys.find(map, name),
        Key::Index(_) => keys.find(map, "*"),
    });
    key.is_some_and(|key| {
        let fits = keys[key].default_value().filter(|it| it.is_set()).is_none_or(|default| {
            (default.is_map(), default.is_list(), default.as_bool().is_some())
                == (value.is_object(), value.is_array(), value.is_boolean())
        });
        keys[key].is_known() && !keys.is_unread(key) && fits
    })
}
