//! Mends a scenario that the chart refused, or whose invented values have the wrong shape.

use helm::{Key, KeyPath, Render, blame};
use serde_json::{Value as Json, json};
use template::function::Param;
use template::{Fault, FaultKind};
use value::{Data, Setting, Step, Value};

use super::invent::{Inventor, default_of, same_type};
use super::pattern;
use super::solve::{Solver, Want, Ways, Wish};
use crate::evaluate::{Knob, Provenance, Scenario, at, is_root_field, mistakes_root};
use crate::knowledge::words::{VOCABULARY, Words};

/// How many of the guards around a `fail` are tried.
const MAX_LEVELS: usize = 3;

impl Inventor<'_> {
    /// The scenario with more or better values, if that could help.
    pub fn repair(&self, render: &Render, scenario: &Scenario) -> Option<Scenario> {
        let mut mended = scenario.clone();
        for fault in render.faults.iter().take(20) {
            if blame::is_refusal(fault) {
                self.satisfy(render, fault, scenario, &mut mended);
            } else if !scenario.is_empty() && !mistakes_root(fault) {
                self.reshape(fault, &mut mended);
            }
        }
        for (instance, schema, values, violation) in &render.violations {
            let key =
                |key: &str| key.parse().map_or_else(|_| Key::Name(key.to_owned()), Key::Index);
            let path: Vec<Key> = instance
                .scope
                .iter()
                .copied()
                .chain(violation.path.iter().map(String::as_str))
                .map(key)
                .collect();
            let held = scenario.holder(&KeyPath(path.clone())).map(|(.., provenance)| provenance);
            let is_made_up = matches!(held, Some(Provenance::Guessed | Provenance::Shaped));
            if is_made_up && let Some(text) = schema.pattern_of(violation).and_then(pattern::sample)
            {
                mended.set(Knob::Value(KeyPath(path)), text.into(), Provenance::Guessed);
                continue;
            }
            let is_blank = blame::asks_for_value(*values, violation);
            let lacking =
                violation.missing.iter().map(|name| KeyPath([&path[..], &[key(name)]].concat()));
            let misfit = Some(KeyPath(path.clone())).filter(|path| {
                violation.missing.is_empty()
                    && !path.0.is_empty()
                    && (is_blank || held == Some(Provenance::Guessed))
            });
            lacking.chain(misfit).for_each(|path| self.fill(path, &Json::Null, &mut mended));
        }
        let is_field = |setting: &&&Setting| matches!(setting.parent, Some((_, Step::Key(key))) if !is_root_field(key));
        for setting in render.unanswered.iter().filter(is_field).take(40) {
            let path = KeyPath::from(setting.steps());
            if mended.holder(&path).is_some() && mended.value_at(&path).is_none() {
                self.fill(path, &Json::Null, &mut mended);
            }
        }
        (mended != *scenario).then_some(mended)
    }

    /// Gives a setting a value. Inside an invented list, each item gets one.
    pub fn fill(&self, path: KeyPath, like: &Json, scenario: &mut Scenario) {
        // What overrules the cluster's own version is never needed.
        if Words::of(&path.to_string()).has(&VOCABULARY.overruling) {
            return;
        }
        let list = path.0.iter().position(|key| matches!(key, Key::Index(_)));
        // A flag replaces a list whole, so the rest of a default one must be given too.
        if let Some(list) = list.filter(|_| scenario.holder(&path).is_none())
            && let Some(items) = self.hints.default_at(&path.0[..list])
        {
            let knob = Knob::Value(KeyPath(path.0[..list].to_vec()));
            scenario.set(knob, items.to_json(), Provenance::Offered);
        }
        let length = list.map(|list| {
            scenario.holder(&path).and_then(|(own, value, _)| {
                Some(at(value, path.0.get(own.0.len()..list)?)?.as_array()?.len())
            })
        });
        for index in 0..length.map_or(1, Option::unwrap_or_default) {
            let mut path = path.clone();
            list.into_iter().for_each(|list| path.0[list] = Key::Index(index));
            let (value, provenance) = self.truthy(&path, None, like);
            scenario.set(Knob::Value(path), value, provenance);
        }
    }

    fn reshape(&self, fault: &Fault, scenario: &mut Scenario) {
        let Some((value, setting)) =
            fault.values.iter().rev().find_map(|&value| Some((value, blame::setting_of(value)?)))
        else {
            return;
        };
        let mut path = KeyPath::from(setting.steps());
        let held = scenario.holder(&path).map(|(.., provenance)| provenance);
        // A map that values.yaml lacks is the chart's fault, and must show.
        let is_blank = !value.is_true()
            && !matches!(value.data, Data::Bool(_))
            && (setting.written.is_some() || fault.kind != FaultKind::Field);
        if held == Some(Provenance::Doubtful) || (held.is_none() && !is_blank) {
            return;
        }
        let like = match fault.kind {
            FaultKind::Field => {
                path.0.extend(fault.values[1].as_str().map(|name| Key::Name(name.to_owned())));
                Json::Null
            }
            FaultKind::Type(Param::Str) => json!(""),
            FaultKind::Type(Param::Map) => json!({}),
            FaultKind::Type(Param::Bool) => json!(false),
            FaultKind::Type(Param::List) => json!([]),
            FaultKind::Call(_) if !value.is_true() => default_of(setting),
            FaultKind::Call(
                "index" | "first" | "last" | "concat" | "append" | "has" | "without" | "uniq",
            ) if value.as_bytes().is_some() => json!([]),
            _ => return,
        };
        self.fill(path.clone(), &like, scenario);
        // A sample may be a number where only a string will do.
        if let Some(Json::Number(number)) = scenario
            .get(&Knob::Value(path.clone()))
            .filter(|value| like.is_string() && !same_type(value, &like))
        {
            scenario.set(Knob::Value(path), number.to_string().into(), Provenance::Guessed);
        }
    }

    /// Gives what a `required` asks for, or turns a guard around a `fail`.
    fn satisfy<'a>(
        &self,
        render: &Render<'a>,
        fault: &Fault<'a>,
        original: &Scenario,
        mended: &mut Scenario,
    ) {
        let required =
            fault.values.get(1).map(|&value: &Value| Solver::ways(render, value, &Want::Truthy));
        let around =
            std::iter::successors(fault.within, |&index| render.decisions[index as usize].within)
                .map(|index| &render.decisions[index as usize]);
        let turns = around
            .take(MAX_LEVELS)
            .map(|decision| Solver::ways(render, decision.value, &Want::truth(!decision.taken)));
        let mut ways: Ways = required.into_iter().chain(turns).flatten().collect();
        // To supply a value is better than to turn a feature off.
        ways.sort_by_key(|way| {
            way.iter().any(|wish| {
                matches!(wish, Wish::Setting { want: Want::Falsy | Want::Unequal(_), .. })
            })
        });
        for way in ways {
            let mut candidate = mended.clone();
            let granted = way.iter().all(|wish| self.grant(wish, &mut candidate));
            let keeps = original.iter().all(|(knob, value, _)| {
                super::invent::is_collection(value) || candidate.get(knob) == Some(value)
            });
            if granted && keeps && (original.is_doubtful() || !candidate.is_doubtful()) {
                *mended = candidate;
                return;
            }
            // Another refusal of this render asked for the same.
            if !granted && candidate == *mended && mended != original {
                return;
            }
        }
    }
}
