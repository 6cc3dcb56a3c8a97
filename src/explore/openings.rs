//! The small changes of values that would turn particular guards of a render.

use std::cmp::Reverse;

use bstr::ByteSlice;
use helm::{Key, KeyPath, Render, blame};
use serde_json::Value as Json;
use source::{SourceFile, Span};
use template::{Decision, ast};
use value::{Cause, Data, Unit, Value};

use super::attempt::Explorer;
use super::invent::Inventor;
use super::skipped::{Sought, is_outer_part, skipped_in, skipped_text};
use super::solve::{Solver, Want, Wish};
use crate::evaluate::{FileNotes, Grounds, Knob, Question, Scenario};
use crate::rules::{Harm, Lack};

/// How many guards are solved for one lack.
const MAX_GUARDS: usize = 32;

impl Explorer<'_> {
    /// The scenarios that enter a skipped block which may supply what is lacking, the
    /// likeliest first.
    pub fn openings(&self, question: Question, lack: &Lack, grounds: &Grounds) -> Vec<Scenario> {
        let sought = Sought::new(lack, grounds);
        self.evaluator.inspect_cached(question, &|file| sought.is_not_in(file), |render| {
            self.inventor.openings(render, question.scenario, &sought)
        })
    }
}

impl Inventor<'_> {
    /// The scenarios under which a guard's value is the other way.
    pub(super) fn turn<'a>(
        &self,
        render: &Render<'a>,
        value: Value<'a>,
        scenario: &Scenario,
    ) -> Vec<Scenario> {
        let ways = Solver::ways(render, value, &Want::truth(!value.is_true())).into_iter();
        let granted = ways.filter_map(|way| {
            let mut turned = scenario.clone();
            way.iter().all(|wish| self.grant(wish, &mut turned)).then_some(turned)
        });
        granted.filter(|turned| turned.is_doubtful() == scenario.is_doubtful()).collect()
    }

    fn openings(&self, render: &Render, scenario: &Scenario, sought: &Sought) -> Vec<Scenario> {
        let &Sought { lack, way, ref keys } = sought;
        let name = lack.object.as_ref().map_or("", |object| &object.name);
        let words: Vec<&str> = name.split('-').filter(|word| word.len() > 1).collect();
        let mut guards: Vec<(usize, Value)> = Vec::new();
        for file in &render.files {
            let Some(Cause::Output { decisions: (first, end), .. }) =
                file.output.and_then(|output| output.origin).map(|origin| &origin.cause)
            else {
                continue;
            };
            let is_on_way = sought.leads_through(file);
            let decisions = &render.decisions[*first as usize..*end as usize];
            FileNotes::of(file).map(|notes| notes.skipped.get_or_init(|| skipped_in(decisions)));
            // The server judges one object, so only its own template can mend it.
            for decision in decisions.iter().filter(|_| is_on_way || !lack.harm.is_refused()) {
                let skipped = skipped_text(decision);
                let holds = |text: &str| skipped.iter().any(|it| it.contains_str(text));
                let is_near = match lack.object {
                    Some(_) => is_outer_part(decision, &skipped),
                    None => {
                        is_on_way
                            && lack.harm != Harm::LeadsNowhere
                            && !decision.taken
                            && is_blank(decision.value)
                    }
                };
                let has_text = holds(&lack.text) || keys.iter().any(|key| holds(key));
                if has_text || is_near {
                    let alike =
                        words.iter().filter(|it| holds(it) || file.path.contains(*it)).count();
                    let follows = |line: &Span| {
                        is_in(&line.file, decision)
                            && decision.place.range().start >= line.range.start
                    };
                    let is_inside = lack.harm.is_refused() && way.iter().any(follows);
                    // A helper that prints nothing has its guards beside the line that calls it.
                    let is_in_helper = way.first().is_some_and(|line| {
                        is_in(&line.file, decision) && !is_in(&file.template.file, decision)
                    });
                    let signs = [has_text || is_inside, is_in_helper && lack.harm.is_refused()];
                    let signs = signs.into_iter().filter(|&it| it).count();
                    let rank = 4 * signs + 2 * usize::from(is_on_way) + alike;
                    guards.push((rank, decision.value));
                }
            }
            let choices = render.choices[file.choices.clone()].iter();
            let blanks = choices.filter(|it| is_on_way && lack.harm.is_refused() && is_blank(**it));
            guards.extend(blanks.map(|&it| (1 + 4 * usize::from(is_named(it, &lack.text)), it)));
        }
        let rank = |(rank, value): &(usize, Value)| {
            let path = blame::setting_of(*value).map(|it| KeyPath::from(it.steps()));
            Reverse(rank + path.map_or(0, |path| kinship(&path.0, scenario).min(3)))
        };
        guards.sort_by_cached_key(rank);
        let guards = guards.into_iter().take(MAX_GUARDS);
        let mut openings: Vec<Scenario> = Vec::new();
        for turned in guards.flat_map(|(_, value)| self.turn(render, value, scenario)) {
            if !openings.contains(&turned) {
                openings.push(turned);
            }
        }
        openings
    }

    /// The scenarios that leave a block around one of `lines` by turning one switch.
    pub fn closings(&self, render: &Render, scenario: &Scenario, lines: &[Span]) -> Vec<Scenario> {
        let is_around = |decision: &&Decision| {
            let Unit::File(file) = decision.place.unit else { return false };
            let mut here = lines.iter().filter(|line| line.file.path == file.path).peekable();
            let is_in_file = here.peek().is_some();
            let side =
                if decision.taken { &decision.control.then } else { &decision.control.otherwise };
            is_in_file
                && extent_of(side).is_some_and(|it| here.any(|line| it.contains(&line.range.start)))
        };
        let around = render.decisions.iter().filter(is_around).take(MAX_GUARDS);
        let mut closings: Vec<Scenario> = Vec::new();
        for turned in around.flat_map(|decision| self.turn(render, decision.value, scenario)) {
            let changes = turned.changes_from(scenario);
            let is_switch = matches!(&changes[..], [(Knob::Value(_), it)] if it.is_boolean());
            if is_switch && !closings.contains(&turned) {
                closings.push(turned);
            }
        }
        closings
    }

    /// The words that guards compare a setting with.
    pub fn compared_with(&self, render: &Render, path: &KeyPath) -> Vec<Json> {
        let is_comparison = |it: &&Decision| {
            matches!(it.value.origin.map(|origin| &origin.cause), Some(Cause::Call { .. }))
        };
        let ways = render.decisions.iter().filter(is_comparison);
        let ways = ways.flat_map(|it| Solver::ways(render, it.value, &Want::truth(!it.taken)));
        let mut words = Vec::new();
        for wish in ways.flatten() {
            if let Wish::Setting { setting, want: Want::Equal(word @ Json::String(_)) } = wish
                && word != ""
                && KeyPath::from(setting.steps()) == *path
                && !words.contains(&word)
            {
                words.push(word);
            }
        }
        words
    }
}

/// How many keys a path has in common with the nearest of a scenario's, from the top.
fn kinship(path: &[Key], scenario: &Scenario) -> usize {
    let shared = |other: &[Key]| path.iter().zip(other).take_while(|(own, its)| own == its).count();
    scenario.settings().map(|(other, _)| shared(other)).max().unwrap_or(0)
}

fn is_in(file: &SourceFile, decision: &Decision) -> bool {
    matches!(decision.place.unit, Unit::File(own) if own.path == file.path)
}

fn is_blank(value: Value) -> bool {
    !value.is_true() && !matches!(value.data, Data::Bool(_)) && blame::setting_of(value).is_some()
}

fn is_named(value: Value, name: &str) -> bool {
    let step = blame::setting_of(value).and_then(|setting| setting.parent);
    step.is_some_and(|(_, step)| step == value::Step::Key(name.as_bytes()))
}

/// From the start of a block's first text or action to the end of its last.
fn extent_of(nodes: &[ast::Node]) -> Option<std::ops::Range<usize>> {
    let mut all: Option<std::ops::Range<usize>> = None;
    ast::walk(nodes, &mut |node| {
        if let ast::Node::Text(extent)
        | ast::Node::Action(_, extent)
        | ast::Node::Template { extent, .. } = node
        {
            let range = extent.range();
            all =
                Some(all.take().map_or(range.clone(), |all| {
                    all.start.min(range.start)..all.end.max(range.end)
                }));
        }
    });
    all
}
