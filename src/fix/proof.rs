//! Decides whether edits mend their findings and do nothing else.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use bstr::ByteSlice;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use source::{Span, UNKNOWN};

use super::Edits;
use super::changes::Changes;
use super::fault::Sighting;
use super::kinds::{Reach, is_about_layout};
use super::stage::{Player, Printed, Stage};
use crate::diagnostic::{Confidence, Finding, Severity};
use crate::evaluate::{Evaluation, Grounds, Scenario, Use};
use crate::lint::groundwork::Texts;
use crate::rules::{Claim, Remedy, RuleId};
use crate::suppress::places;

/// The lines at which findings are reported, by any of their labels.
#[derive(Default)]
pub struct Known(FxHashMap<(RuleId, String, usize), Confidence>);

impl Known {
    pub fn of<'f>(findings: impl IntoIterator<Item = &'f Finding>) -> Self {
        let mut known = Self::default();
        for finding in findings {
            for span in places(finding).chain(&finding.explains) {
                let entry = known.0.entry(Self::line(finding, span)).or_insert(finding.confidence);
                *entry = finding.confidence.max(*entry);
            }
        }
        known
    }

    fn line(finding: &Finding, span: &Span) -> (RuleId, String, usize) {
        (finding.rule, span.file.path.clone(), span.start().line)
    }

    fn level(&self, finding: &Finding, edits: &Edits) -> Option<Confidence> {
        self.0.get(&Self::line(finding, &edits.undo(&finding.span))).copied()
    }

    /// Whether a finding in the edited text is an error or a warning that was none before.
    pub fn is_new(&self, finding: &Finding, edits: &Edits) -> bool {
        finding.confidence > Confidence::Possible
            && self.level(finding, edits) <= Some(Confidence::Possible)
    }
}

/// One fault, wherever edits have moved it.
type FaultKey = (RuleId, String, usize, String);

fn mark(finding: &Finding, edits: &Edits) -> FaultKey {
    let span = edits.undo(&finding.span);
    (finding.rule, span.file.path.clone(), span.range.start, finding.topic.clone())
}

/// The gravest level of each fault.
struct Levels(FxHashMap<FaultKey, Severity>);

impl Levels {
    fn of<'f>(findings: impl IntoIterator<Item = &'f Finding>) -> Self {
        let mut levels = FxHashMap::default();
        for finding in findings {
            let level = levels.entry(mark(finding, &Edits::default())).or_insert(finding.severity);
            *level = finding.severity.max(*level);
        }
        Self(levels)
    }

    fn has(&self, finding: &Finding, edits: &Edits) -> bool {
        finding.severity == Severity::Note
            || self.0.get(&mark(finding, edits)) >= Some(&finding.severity)
    }
}

/// What one scenario shows before any edit.
pub struct Scene {
    scenario: Scenario,
    evaluation: Arc<Evaluation>,
    printed: FxHashMap<(u8, String), Vec<u8>>,
    levels: Levels,
    pub sightings: Vec<Sighting>,
}

impl Scene {
    pub fn play(player: &Player, scenario: Scenario) -> Self {
        let mut printed = FxHashMap::default();
        let evaluation = player(&scenario, &mut |Printed { name, text, .. }| {
            printed.insert((name.0, name.1.to_owned()), text.to_vec());
        });
        Self::new(scenario, Arc::new(evaluation), printed)
    }

    /// That of the given values, from the lint's own render on its newest target.
    pub fn given(evaluation: &Arc<Evaluation>, texts: &Texts, target: u8) -> Self {
        let printed = texts.iter().map(|(path, text)| ((target, path.clone()), text.clone()));
        Self::new(Scenario::default(), Arc::clone(evaluation), printed.collect())
    }

    fn new(
        scenario: Scenario,
        evaluation: Arc<Evaluation>,
        printed: FxHashMap<(u8, String), Vec<u8>>,
    ) -> Self {
        let sightings: Vec<_> = evaluation.observations.iter().map(|it| Sighting::of(it)).collect();
        let levels = Levels::of(sightings.iter().map(|it| &it.finding));
        Self { scenario, evaluation, printed, levels, sightings }
    }

    /// Whether something failed, behind which other faults may lie.
    fn hides_something(&self) -> bool {
        let is_broken = self.sightings.iter().any(|it| it.claim == Some(Claim::Layout));
        is_broken || self.evaluation.broken + self.evaluation.faults > 0
    }
}

/// The input before any edit.
pub struct Before<'b> {
    pub known: &'b Known,
    pub read: Vec<Sighting>,
    /// That of the given values comes first.
    pub scenes: Vec<Scene>,
}

/// What a fix sets out to do.
pub struct Promise<'p> {
    /// These must be gone.
    pub sightings: Vec<&'p Sighting>,
    /// An index into `Before::scenes`.
    pub scene: usize,
    pub reach: Reach,
}

impl Promise<'_> {
    /// The name that must come out, as that of another object would quiet the finding too.
    fn name(&self) -> Option<&str> {
        let Remedy::Name(slip) = self.sightings[0].finding.remedy.as_deref()? else { return None };
        Some(&slip.meant)
    }

    /// Where a render does not show its fault, a fix must change nothing.
    fn applies_to(&self, scene: &Scene) -> bool {
        self.sightings.iter().any(|it| {
            it.claim.is_none() || scene.levels.0.contains_key(&mark(&it.finding, &Edits::default()))
        })
    }
}

pub enum Failure {
    /// The faults of these promises are still there.
    Stays(Vec<usize>),
    /// All else is well, but these findings are new. Their spans are those of the edited text.
    Brings(Vec<Sighting>),
    /// The output loses an object, or changes elsewhere.
    Harms,
}

/// Stands for the output. Two fixes with one digest come to the same.
pub type Digest = u64;

struct Replay {
    evaluation: Evaluation,
    is_confined: bool,
    /// The text of the output that is new.
    added: Vec<u8>,
    digest: Digest,
}

impl Before<'_> {
    pub fn judge(
        &self,
        after: &Stage,
        edits: &Edits,
        promises: &[&Promise],
    ) -> Result<Digest, Failure> {
        let mut wanted: Vec<usize> = promises.iter().map(|it| it.scene).chain([0]).collect();
        wanted.sort_unstable_by(|one, other| other.cmp(one));
        wanted.dedup();
        let marks = promises.iter().enumerate().flat_map(|(index, promise)| {
            promise.sightings.iter().map(move |it| (mark(&it.finding, &Edits::default()), index))
        });
        let marks: Vec<(FaultKey, usize)> = marks.collect();
        let check_gone = |findings: &mut dyn Iterator<Item = &Finding>| {
            let left: FxHashSet<FaultKey> = findings.map(|it| mark(it, edits)).collect();
            let stay: Vec<_> =
                marks.iter().filter(|it| left.contains(&it.0)).map(|it| it.1).collect();
            if stay.is_empty() { Ok(()) } else { Err(Failure::Stays(stay)) }
        };

        let play = |player: &Player| -> Vec<Replay> {
            let replay = |&index: &usize| replay(player, &self.scenes[index], edits, promises);
            wanted.par_iter().map(replay).collect()
        };
        // Most proofs hold, and so need both.
        let (replays, read) = rayon::join(|| after.with_player(play), || after.read());
        let observations = replays.iter().flat_map(|it| &it.evaluation.observations);
        check_gone(&mut observations.map(|it| &it.finding))?;
        let mut new = Vec::new();
        for (&index, replay) in wanted.iter().zip(&replays) {
            let scene = &self.scenes[index];
            let mut names =
                promises.iter().filter(|it| it.scene == index).filter_map(|it| it.name());
            if !names.all(|name| replay.added.contains_str(name)) {
                return Err(Failure::Harms);
            }
            if !replay.is_confined || loses_objects(scene, &replay.evaluation, promises) {
                return Err(Failure::Harms);
            }
            new.extend(self.new_in(scene, &replay.evaluation, edits, promises));
        }
        if new.is_empty() {
            let levels = Levels::of(self.read.iter().map(|it| &it.finding));
            check_gone(&mut read.iter())?;
            let is_new = |it: &Finding| !levels.has(it, edits) && self.known.is_new(it, edits);
            new.extend(read.into_iter().filter(is_new).map(Sighting::from));
        }
        match new.is_empty() {
            true => Ok(digest(replays.iter().map(|it| it.digest).collect::<Vec<_>>())),
            false => Err(Failure::Brings(new)),
        }
    }

    fn new_in(
        &self,
        scene: &Scene,
        after: &Evaluation,
        edits: &Edits,
        promises: &[&Promise],
    ) -> Vec<Sighting> {
        let was_hidden = |finding: &Finding| {
            self.known.level(finding, edits).is_some() || self.scenes[0].levels.has(finding, edits)
        };
        let hides_something = scene.hides_something();
        // Values that only had to reach a failing line need not suit it, unless its layout is at stake.
        let mut mended =
            promises.iter().filter(|it| it.applies_to(scene)).map(|it| it.sightings[0]);
        let is_rough = !scene.scenario.is_empty()
            && mended.clone().any(Sighting::hides_others)
            && !mended.any(is_about_layout);
        let is_made_up = |Grounds { marked, is_copied, .. }: &Grounds| {
            let is_unfit =
                |it: &Use| it.is_empty || (*is_copied && scene.scenario.holder(&it.path).is_some());
            is_rough && !marked.is_empty() && marked.iter().all(is_unfit)
        };
        let new = after.observations.iter().filter(|it| {
            let is_of_values =
                is_made_up(&it.grounds) && !it.claim.stops_helm() && it.grounds.slip.is_none();
            let is_asked_for = it.claim == Claim::Choice && !scene.scenario.is_empty();
            let was_there = scene.levels.has(&it.finding, edits)
                || (hides_something && !it.claim.stops_helm() && was_hidden(&it.finding));
            !is_asked_for && !is_of_values && !was_there
        });
        new.map(|it| Sighting::of(it)).collect()
    }
}

fn digest(data: impl Hash) -> Digest {
    FxBuildHasher.hash_one(data)
}

fn replay(player: &Player, scene: &Scene, edits: &Edits, promises: &[&Promise]) -> Replay {
    let reaches: Vec<&Reach> =
        promises.iter().filter(|it| it.applies_to(scene)).map(|it| &it.reach).collect();
    let (mut is_confined, mut added, mut data) = (true, Vec::new(), Vec::new());
    let evaluation = player(&scene.scenario, &mut |Printed { name, text, sources }| {
        let old = scene.printed.get(&(name.0, name.1.to_owned()));
        let Some(old) = old.filter(|old| *old != text) else { return };
        let changes = Changes::between(old, text);
        added.extend(changes.added.iter().flat_map(|range| &text[range.clone()]));
        let is_reached = |span: &Span| {
            let span = edits.undo(span);
            reaches.iter().any(|reach| reach.covers(&span))
        };
        is_confined &= (!changes.has_losses || !reaches.is_empty())
            && changes.added.into_iter().all(|range| sources(range).iter().any(is_reached));
        data.push(changes.data);
    });
    Replay { evaluation, is_confined, added, digest: digest(data) }
}

/// An object under another name is lost too, unless it was refused under the old one.
fn loses_objects(scene: &Scene, after: &Evaluation, promises: &[&Promise]) -> bool {
    let before = &scene.evaluation;
    let mended = promises.iter().flat_map(|it| &it.sightings).map(|it| &it.finding);
    let refused = mended.filter(|it| it.severity == Severity::Error).flat_map(|it| &it.resource);
    let refused: FxHashSet<_> = refused.map(|it| (&it.kind, &it.name)).collect();
    let kept: FxHashSet<_> = after.objects.iter().collect();
    let mut lost = before.objects.iter().filter(|it| !kept.contains(it));
    after.objects.len() < before.objects.len()
        || (after.is_refused && !before.is_refused)
        || after.hit_limit
        || lost.any(|it| {
            let is_named = !it.name.contains(UNKNOWN) && !it.kind.contains(UNKNOWN);
            let is_valid = it.name.starts_with(char::is_alphanumeric) && !it.name.ends_with('-');
            is_named && is_valid && !refused.contains(&(&it.kind, &it.name))
        })
}

/// For the findings of two whole lints.
pub fn only_mends(finding: &Finding, before: &[Finding], after: &[Finding], edits: &Edits) -> bool {
    let (levels, mended) = (Levels::of(before), mark(finding, &Edits::default()));
    after.iter().all(|it| levels.has(it, edits) && mark(it, edits) != mended)
}
