//! The values that make a third party's pods meet their Pod Security level, proven by a render.

use std::collections::BTreeSet;
use std::sync::Arc;

use helm::{Given, Key, KeyPath, Renderer};
use serde_json::{Value as Json, json};
use value::Arena;
use value::encode::{YamlStyle, yaml};

use super::Installer;
use crate::diagnostic::{Finding, Severity};
use crate::evaluate::{Evaluation, Knob, Observation, Question, Scenario};
use crate::reading::{KeyId, Keys, Parsed, read_with_uses};
use crate::rules::security::pod_security::RULE;
use crate::triage::{Kept, shrink};

const MAX_TRIES: usize = 160;
/// The fields that `restricted` asks for. A pod's context takes the first two.
const FIELDS: [&str; 4] =
    ["runAsNonRoot", "seccompProfile.type", "allowPrivilegeEscalation", "capabilities.drop"];

/// The maps of a chart's values that may become a security context, each with whether it has a
/// switch of its own.
fn contexts(renderer: &Renderer) -> Vec<(KeyPath, bool)> {
    let (arena, parsed) = (Arena::new(), Parsed::default());
    let reading = read_with_uses(&arena, &parsed, renderer);
    let keys = &reading.keys;
    let is_context = |key: KeyId| keys[key].name.to_lowercase().contains("securitycontext");
    let has_field = |key: KeyId| {
        FIELDS.iter().filter_map(|it| it.split('.').next()).any(|it| keys.find(key, it).is_some())
    };
    let (mut found, mut pending) = (Vec::new(), vec![Keys::TOP]);
    while let Some(key) = pending.pop() {
        let is_part = keys[key].parent.is_some_and(is_context)
            && keys[key].is_read_whole
            && keys[key].default_value().is_none_or(|it| it.is_map() || !it.is_set());
        if key != Keys::TOP && (is_context(key) || is_part || has_field(key)) {
            let has_switch = keys.find(key, "enabled").is_some_and(|it| keys[it].is_read);
            found.push((KeyPath::of_names(keys.names(Keys::TOP, key)), has_switch));
        }
        let is_followed = |&child: &KeyId| !keys[child].is_any() && !keys.is_unread(child);
        pending.extend(keys[key].children.iter().copied().filter(is_followed));
    }
    found.sort_by_key(|(path, _)| (path.0.len(), path.clone()));
    found
}

/// A pod, and what it is refused for.
type Breach = (String, String);

fn breach_of(finding: &Finding) -> Breach {
    let pod = finding.resource.as_ref().map(|it| format!("{}/{}", it.kind, it.name));
    (pod.unwrap_or_default(), finding.message.clone())
}

fn observed(evaluation: &Evaluation) -> impl Iterator<Item = &Observation> {
    let all = evaluation.observations.iter().map(Arc::as_ref);
    all.filter(|it| it.finding.rule == RULE.id() && it.finding.severity > Severity::Note)
}

fn breaches(evaluation: &Evaluation) -> BTreeSet<Breach> {
    observed(evaluation).map(|it| breach_of(&it.finding)).collect()
}

/// Makes one finding, with the values, of all that values mend.
pub fn mend(installer: &Installer, kept: &mut Vec<Kept>) {
    let is_third_party = !installer.explorer.evaluator.renderer.chart.is_own;
    let is_open = |finding: &Finding| {
        finding.rule == RULE.id()
            && finding.severity == Severity::Error
            && finding.reproduce.as_ref().is_some_and(Vec::is_empty)
            && (is_third_party || !installer.can_edit(&finding.span))
    };
    if !kept.iter().any(|it| is_open(&it.finding)) {
        return;
    }
    let mut search = Search {
        installer,
        values: Scenario::default(),
        left: breaches(installer.explorer.given),
        tries: 0,
    };
    search.run();
    let Some(paste) = as_yaml(&search.values) else { return };
    let is_mended = |finding: &Finding| !search.left.contains(&breach_of(finding));
    let (mut mended, rest): (Vec<Kept>, _) =
        kept.drain(..).partition(|it| is_open(&it.finding) && is_mended(&it.finding));
    *kept = rest;
    for Kept { finding, .. } in kept.iter_mut().filter(|it| is_open(&it.finding)) {
        let is_own_text = installer.explorer.given.of(finding).next().is_some()
            && installer.can_edit(&finding.span);
        if !is_own_text && search.tries < MAX_TRIES {
            let help = "no value of the chart reaches this field: patch it with a post-renderer, \
                        or give the namespace a lower level";
            finding.help = Some(help.into());
        }
    }
    let help =
        format!("add these values, with which the chart renders as the level asks:\n{paste}");
    for it in &mut mended {
        (it.finding.help, it.cause) = (Some(help.trim_end().to_owned()), Some(paste.clone()));
    }
    kept.append(&mut mended);
}

struct Search<'s> {
    installer: &'s Installer<'s>,
    values: Scenario,
    left: BTreeSet<Breach>,
    tries: usize,
}

impl Search<'_> {
    fn run(&mut self) {
        for (path, has_switch) in &contexts(self.installer.explorer.evaluator.renderer) {
            let _ = [FIELDS.len(), 2].into_iter().any(|count| {
                let settings = [json!(true), json!("RuntimeDefault"), json!(false), json!(["ALL"])];
                let switch = has_switch.then(|| ("enabled", json!(true)));
                let fields = FIELDS.into_iter().zip(settings).take(count).chain(switch);
                !self.is_turned_off(path)
                    && self.keep_if_better(fields.fold(
                        self.values.clone(),
                        |values, (field, value)| {
                            let inner = KeyPath::of_names(field.split('.'));
                            values
                                .with(Knob::Value(KeyPath([&path.0[..], &inner.0].concat())), value)
                        },
                    ))
            });
        }
        let now = self.evaluate(&self.values);
        for observation in observed(&now) {
            // What lacks a field has it as its topic, and is not to be taken away for that.
            let Observation { finding, .. } = observation;
            if finding.topic.is_empty() && self.left.contains(&breach_of(finding)) {
                let _ = self.removals(observation).into_iter().any(|it| self.keep_if_better(it));
            }
        }
        let mut is_enough =
            |smaller: &Scenario| self.outcome(smaller).is_some_and(|it| it == self.left);
        self.values = shrink(self.values.clone(), &self.values.knobs(), &mut is_enough);
    }

    /// Whether it belongs to a component that is off, which spares its renders.
    fn is_turned_off(&self, context: &KeyPath) -> bool {
        (1..context.0.len()).any(|length| {
            let switch = [&context.0[..length], &[Key::Name("enabled".into())]].concat();
            let default = || self.installer.explorer.inventor.hints.default_at(&switch)?.as_bool();
            let own = self.installer.values.0.iter().find(|leaf| leaf.path.0 == switch);
            own.map_or_else(default, |leaf| leaf.value.as_bool()) == Some(false)
        })
    }

    /// The values that take a forbidden field away: those that it is printed from, and then the
    /// switches around it.
    fn removals(&self, Observation { grounds, .. }: &Observation) -> Vec<Scenario> {
        let explorer = self.installer.explorer;
        let printed = grounds.marked.iter().flat_map(|used| {
            let list = used.path.0.iter().position(|key| matches!(key, Key::Index(_)));
            let path = KeyPath(used.path.0[..list.unwrap_or(used.path.0.len())].to_vec());
            let is_mine = self.installer.values.0.iter().any(|it| it.path.0.starts_with(&path.0));
            let values = match (list, used.default_switch) {
                _ if is_mine => None,
                (Some(_), _) => Some(json!([])),
                (None, Some(is_on)) => Some(json!(!is_on)),
                (None, None) => Some(Json::Null),
            };
            values.map(|value| self.values.clone().with(Knob::Value(path), value))
        });
        let question = Question::new(&self.values, explorer.evaluator.targets.minors);
        let mut closings = explorer.evaluator.inspect(question, |render| {
            explorer.inventor.closings(render, &self.values, &grounds.way)
        });
        closings.reverse();
        printed.chain(closings).collect()
    }

    fn evaluate(&self, values: &Scenario) -> Arc<Evaluation> {
        let evaluator = self.installer.explorer.evaluator;
        evaluator.evaluate(Question::new(values, evaluator.targets.minors))
    }

    /// What is left under some values. `None` if they break something, or take a workload away.
    fn outcome(&self, values: &Scenario) -> Option<BTreeSet<Breach>> {
        let (given, now) = (self.installer.explorer.given, self.evaluate(values));
        let is_known = |new: &Finding| {
            given.observations.iter().any(|it| breach_of(&it.finding) == breach_of(new))
        };
        let breaks = |it: &Observation| {
            it.finding.severity > Severity::Note
                && it.finding.rule != RULE.id()
                && !is_known(&it.finding)
        };
        let is_sound = !now.beyond(given).any(breaks)
            && !given.objects_beyond(&now).any(|it| it.is_workload());
        is_sound.then(|| breaches(&now))
    }

    fn keep_if_better(&mut self, values: Scenario) -> bool {
        if self.left.is_empty() || self.tries >= MAX_TRIES {
            return false;
        }
        self.tries += 1;
        let left = self
            .outcome(&values)
            .filter(|it| it.len() < self.left.len() && it.is_subset(&self.left));
        left.map(|left| (self.values, self.left) = (values, left)).is_some()
    }
}

fn as_yaml(values: &Scenario) -> Option<String> {
    let (arena, given) =
        (Arena::new(), Given { files: Vec::new(), assignments: values.assignments() });
    let map = given.import(&arena, &[]).ok()?;
    String::from_utf8(yaml(map.into(), YamlStyle::Pretty, &mut |_, _, _| {}).ok()?).ok()
}
