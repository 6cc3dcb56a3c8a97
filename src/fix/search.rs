//! Tries the proposals for each finding until one is proven, as many at once as will go.

use std::cell::Cell;

use rayon::prelude::*;
use source::Span;

use super::fault::{Sighting, parts_of, scenario_of};
use super::kinds::{self, Reach};
use super::proof::{self, Before, Digest, Failure, Promise, Scene};
use super::stage::{Player, Stage, Subject};
use super::{Answers, Edits, Effort, Fix, Fixer, may_have_fix};
use crate::diagnostic::Finding;
use crate::evaluate::Scenario;
use crate::rules::Remedy;

/// A bounded search takes this many trials, one more for each few renders of the lint itself, and
/// as many as so much text allows.
const FREE_TRIALS: usize = 2;
const RENDERS_PER_TRIAL: usize = 16;
const FREE_BYTES: usize = 1 << 20;
/// It looks at this many findings, as each is held against all others.
const MOST_FINDINGS: usize = 200;

const MAX_PROPOSALS: usize = 24;
/// How many faults that a fix lays bare are mended with it.
const MAX_REVEALED: usize = 6;

struct Search<'s> {
    fixer: &'s Fixer,
    stage: &'s Stage<'s>,
    before: &'s Before<'s>,
    is_wanted: &'s dyn Fn(&Finding) -> bool,
    trials_left: &'s Cell<usize>,
    is_cut_short: &'s Cell<bool>,
}

/// A finding with the fixes that may mend it, the likeliest first.
struct Task<'t> {
    index: usize,
    scene: usize,
    sightings: Vec<&'t Sighting>,
    proposals: Vec<Fix>,
}

impl Task<'_> {
    /// Several indents may give valid objects, so none is right until the others are ruled out.
    fn has_rivals(&self) -> bool {
        self.proposals.len() > 1 && self.sightings.iter().any(|it| kinds::is_about_layout(it))
    }
}

pub fn run(
    fixer: &Fixer,
    findings: &[&Finding],
    effort: Effort,
    is_wanted: &dyn Fn(&Finding) -> bool,
) -> Option<Answers> {
    let mut open = (0..findings.len()).filter(|&it| may_have_fix(findings[it]));
    let most = if effort == Effort::Bounded { MOST_FINDINGS } else { usize::MAX };
    let (open, has_more) = (open.by_ref().take(most).collect::<Vec<_>>(), open.next().is_some());
    let subject = fixer.subject.as_ref().filter(|_| !open.is_empty())?;
    let stage = &match &fixer.groundwork {
        Some(groundwork) => Stage::of(subject, &fixer.options, &groundwork.renderer),
        None => Stage::new(subject, &fixer.options, fixer.options.files.clone())?,
    };
    let mut scenarios = vec![Scenario::default()];
    let mut scene_of = |finding: &Finding| {
        let (Some(chart), Subject::Chart { path, .. }) = (stage.chart(), subject) else {
            return Some(0);
        };
        let scenario = scenario_of(finding, chart, path)?;
        scenarios.iter().position(|it| *it == scenario).or_else(|| {
            scenarios.push(scenario);
            Some(scenarios.len() - 1)
        })
    };
    let open: Vec<_> =
        open.into_iter().filter_map(|it| Some((it, scene_of(findings[it])?))).collect();
    let before = &before_edits(fixer, stage, scenarios);
    let trials_left = &Cell::new(match effort {
        Effort::Full => usize::MAX,
        Effort::Bounded => {
            FREE_TRIALS + fixer.renders / RENDERS_PER_TRIAL + FREE_BYTES / stage.size().max(1)
        }
    });
    let is_cut_short = &Cell::new(false);
    let search = Search { fixer, stage, before, is_wanted, trials_left, is_cut_short };

    let mut fixes = vec![None; findings.len()];
    let (ranges, others): (Vec<_>, Vec<_>) = open.into_iter().partition(|(index, _)| {
        matches!(findings[*index].remedy.as_deref(), Some(Remedy::KubeVersion(_)))
    });
    let tasks = others.into_iter().map(|(index, scene)| search.task(index, findings[index], scene));
    search.solve(tasks.filter(|task| !task.proposals.is_empty()).collect(), &mut fixes);
    for (index, _) in ranges {
        fixes[index] = search.solve_range(findings[index]);
    }
    Some(Answers { fixes, is_cut_short: has_more || is_cut_short.get() })
}

fn before_edits<'f>(fixer: &'f Fixer, stage: &Stage, scenarios: Vec<Scenario>) -> Before<'f> {
    let groundwork = fixer.groundwork.as_deref();
    let given = groundwork.and_then(|it| it.given.as_ref()).zip(stage.targets().minors.newest());
    let scene = |player: &Player, scenario: Scenario| match given {
        Some(((evaluation, texts), target)) if scenario.is_empty() => {
            Scene::given(evaluation, texts, target)
        }
        _ => Scene::play(player, scenario),
    };
    let play = |player: &Player| scenarios.into_par_iter().map(|it| scene(player, it)).collect();
    let read = || groundwork.map_or_else(|| stage.read(), |it| it.read.clone());
    let (read, scenes) = rayon::join(read, || stage.with_player(play));
    Before { known: &fixer.known, read: read.into_iter().map(Sighting::from).collect(), scenes }
}

impl<'s> Search<'s> {
    fn task(&self, index: usize, finding: &Finding, scene: usize) -> Task<'s> {
        let seen = self.before.read.iter().chain(&self.before.scenes[scene].sightings);
        let seen: Vec<&Sighting> = seen.filter(|it| is_near(&it.finding, finding)).collect();
        let mut task = Task { index, scene, sightings: Vec::new(), proposals: Vec::new() };
        for part in parts_of(finding, &seen) {
            let mut proposals = self.proposals(&part);
            if task.sightings.is_empty() {
                // A key that is read in vain is shown as a label of the field that it leaves empty.
                let is_slip =
                    |it: &&&Sighting| it.claim.is_none() && it.finding.rule != finding.rule;
                let slips = seen.iter().filter(is_slip).filter(|_| proposals.is_empty());
                let slips: Vec<_> =
                    slips.copied().filter(|it| (self.is_wanted)(&it.finding)).collect();
                proposals.extend(self.proposals(&slips));
                (task.sightings, task.proposals) = ([part, slips].concat(), proposals);
            } else if !proposals.is_empty() {
                let pairs = task.proposals.iter().zip(&proposals);
                task.proposals = pairs.filter_map(|(one, other)| join(one, other)).collect();
                task.sightings.extend(part);
            }
        }
        // What a slip makes fail must work too.
        let is_explained = |it: &&Sighting| {
            it.finding.rule == finding.rule
                && finding.explains.iter().any(|place| touch(place, &it.finding.span))
        };
        task.sightings.extend(self.before.scenes[scene].sightings.iter().filter(is_explained));
        task
    }

    fn proposals(&self, sightings: &[&Sighting]) -> Vec<Fix> {
        let mut all: Vec<Fix> = Vec::new();
        // The others are the same fault in other objects.
        let of_reading = sightings.iter().find(|it| it.claim.is_none());
        for sighting in of_reading.into_iter().chain(sightings.iter().find(|it| it.claim.is_some()))
        {
            // Reading knows all the places of a slip, and a render only the first.
            if !all.is_empty() && of_reading.is_some_and(|it| it.finding.remedy.is_some()) {
                break;
            }
            for fix in kinds::propose(self.stage, sighting) {
                if all.iter().all(|known| known.edits != fix.edits) {
                    all.push(fix);
                }
            }
        }
        all.truncate(MAX_PROPOSALS);
        all
    }

    fn promise<'p>(&self, task: &Task<'p>, fix: &Fix) -> Promise<'p> {
        let reach = Reach::of(self.stage, task.sightings[0], fix);
        Promise { sightings: task.sightings.clone(), scene: task.scene, reach }
    }

    fn edited(&self, edits: &Edits) -> Option<Stage<'s>> {
        let left = self.trials_left.get().checked_sub(1);
        self.is_cut_short.set(left.is_none());
        self.trials_left.set(left?);
        let options = &self.fixer.options;
        let files = edits.results().fold(options.files.clone(), |files, (file, text)| {
            files.with(file.path.as_ref(), text)
        });
        Stage::new(self.stage.subject, options, files)
    }

    fn judge(&self, edits: &Edits, promises: &[&Promise]) -> Result<Digest, Failure> {
        self.before.judge(&self.edited(edits).ok_or(Failure::Harms)?, edits, promises)
    }

    fn solve(&self, tasks: Vec<Task>, fixes: &mut [Option<Fix>]) {
        let (mut alone, mut taken) = (Vec::new(), Edits::default());
        let (batch, apart): (Vec<&Task>, Vec<&Task>) = tasks
            .iter()
            .partition(|task| !task.has_rivals() && taken.add(&task.proposals[0].edits));
        let mut batches = vec![batch];
        while let Some(batch) = batches.pop() {
            if batch.len() < 2 || self.is_cut_short.get() {
                alone.extend(batch);
                continue;
            }
            let edits =
                Edits::of(batch.iter().flat_map(|it| &it.proposals[0].edits)).unwrap_or_default();
            let promises: Vec<_> =
                batch.iter().map(|it| self.promise(it, &it.proposals[0])).collect();
            let suspects = match self.judge(&edits, &promises.iter().collect::<Vec<_>>()) {
                Ok(_) => {
                    batch
                        .iter()
                        .for_each(|task| fixes[task.index] = Some(task.proposals[0].clone()));
                    continue;
                }
                Err(Failure::Stays(promises)) => promises,
                Err(Failure::Brings(new)) => {
                    let new: Vec<_> = new.into_iter().map(|it| it.undo(&edits)).collect();
                    let is_suspect =
                        |&at: &usize| new.iter().any(|it| is_at_edit(it, &batch[at].proposals[0]));
                    (0..batch.len()).filter(is_suspect).collect()
                }
                Err(Failure::Harms) => Vec::new(),
            };
            if suspects.is_empty() {
                batches.extend(batch.chunks(batch.len().div_ceil(2)).map(<[_]>::to_vec));
            } else {
                let (bad, good): (Vec<_>, Vec<_>) =
                    (0..batch.len()).partition(|at| suspects.contains(at));
                alone.extend(bad.into_iter().map(|at| batch[at]));
                batches.push(good.into_iter().map(|at| batch[at]).collect());
            }
        }
        for task in alone.into_iter().chain(apart) {
            fixes[task.index] = self.solve_one(task, MAX_REVEALED);
        }
    }

    fn solve_one(&self, task: &Task, reveals_left: usize) -> Option<Fix> {
        let judge = |fix: &Fix| {
            let edits = Edits::of(&fix.edits).ok_or(Failure::Harms)?;
            self.judge(&edits, &[&self.promise(task, fix)]).map_err(|failure| match failure {
                Failure::Brings(new) => {
                    Failure::Brings(new.into_iter().map(|it| it.undo(&edits)).collect())
                }
                other => other,
            })
        };
        let mut nearly: Vec<(&Fix, Vec<Sighting>)> = Vec::new();
        for (position, fix) in task.proposals.iter().enumerate() {
            match judge(fix) {
                Ok(digest) => {
                    let line = |fix: &Fix| fix.edits[0].span.start().line;
                    let mut rivals =
                        task.proposals[position + 1..].iter().filter(|it| line(it) == line(fix));
                    let is_in_doubt = fix.is_safe
                        && task.has_rivals()
                        && rivals.any(|rival| judge(rival).is_ok_and(|other| other != digest));
                    let is_safe = fix.is_safe && !is_in_doubt;
                    return Some(Fix { is_safe, ..fix.clone() })
                        .filter(|_| !self.is_cut_short.get());
                }
                Err(Failure::Brings(new)) => nearly.push((fix, new)),
                Err(_) => {}
            }
        }
        nearly.retain(|(fix, new)| new.iter().all(|it| self.was_hidden(it, task, fix)));
        let (fix, new) = nearly.into_iter().min_by_key(|(_, new)| new.len())?;
        let proposals = self.proposals(&[&new[0]]).into_iter().filter_map(|more| join(fix, &more));
        let sightings = task.sightings.iter().copied().chain([&new[0]]).collect();
        let task = Task { proposals: proposals.collect(), sightings, ..*task };
        self.solve_one(&task, reveals_left.checked_sub(1)?)
    }

    /// Whether the fault that is fixed may have kept another from showing, which can be fixed too.
    fn was_hidden(&self, new: &Sighting, task: &Task, fix: &Fix) -> bool {
        let is_its_doing =
            task.sightings.iter().any(|it| kinds::is_about_layout(it)) && is_at_edit(new, fix);
        task.sightings.iter().any(|it| it.hides_others())
            && !is_its_doing
            && may_have_fix(&new.finding)
            && (self.is_wanted)(&new.finding)
    }

    /// `kubeVersion` is judged by versions that are no targets, which only a whole lint renders.
    fn solve_range(&self, finding: &Finding) -> Option<Fix> {
        let fix = kinds::propose(self.stage, &finding.clone().into()).pop()?;
        let edits = Edits::of(&fix.edits)?;
        let (edited, stage) = (self.edited(&edits)?, self.stage);
        let (after, before) = rayon::join(|| edited.lint(), || stage.lint());
        proof::only_mends(finding, &before?, &after?, &edits).then_some(fix)
    }
}

fn join(one: &Fix, other: &Fix) -> Option<Fix> {
    let edits = Edits::of(one.edits.iter().chain(&other.edits))?.into_sorted();
    let title = match one.title.contains(&other.title[1..]) {
        true => one.title.clone(),
        false => format!("{}; {}{}", one.title, other.title[..1].to_lowercase(), &other.title[1..]),
    };
    Some(Fix { title, is_safe: one.is_safe && other.is_safe, edits })
}

fn is_near(seen: &Finding, finding: &Finding) -> bool {
    crate::suppress::places(finding).any(|place| *place == seen.span)
}

fn touch(one: &Span, other: &Span) -> bool {
    one.file.path == other.file.path && super::script::overlap(&one.range, &other.range)
}

/// Whether a finding points at a line that is edited, by any of its labels.
fn is_at_edit(sighting: &Sighting, fix: &Fix) -> bool {
    let line = |span: &Span| Span::new(&span.file, span.file.line_around(span.range.start));
    let places = sighting.places();
    fix.edits.iter().any(|edit| places.iter().any(|place| line(place) == line(&edit.span)))
}
