//! Something is not there. Which values would supply it?

use bstr::ByteSlice;
use helm::KeyPath;
use rayon::prelude::*;

use super::absence::{Switch, hands_over, has_stand_in, weigh, weigh_opening};
use super::case::{Case, Cause};
use super::{Ruling, blanks};
use crate::evaluate::{Evaluation, Knob, Observation, Provenance, Question, Scenario, Use};
use crate::explore::is_collection;
use crate::rules::{Claim, Harm, Lack, ObjectName, missing_env};

/// How many skipped blocks are tried, and how many inside each of the first few.
const MAX_OPENINGS: usize = 8;
const MAX_INNER_OPENINGS: usize = 2;

pub fn find_supplier(case: &Case) -> Option<Ruling> {
    let lack = case.observation.claim.lack()?;
    let declined = || {
        // Without such a switch the chart may ask for what it would put into the object.
        let is_needed = |it: &Cause| {
            case.causes().any(|own| own.knob == it.knob)
                || case.evaluate(&case.without(*it)).is_refused
        };
        case.values().filter(|_| lack.object.is_some()).find_map(|it| {
            let switch = Switch { path: it.path, value: it.value.clone(), is_cause: true };
            hands_over(&switch, lack).filter(|_| is_needed(&it))
        })
    };
    undo_a_cause(case, lack)
        .or_else(declined)
        .or_else(|| is_in_example(case, lack))
        .or_else(|| fill_namesake(case, lack))
        .or_else(|| open_a_block(case, lack))
        .or_else(|| upgrade(case, lack))
        .or_else(|| never_created(case, lack))
        .or_else(|| awaits_values(case, lack))
}

/// Whether other values supply what is lacking. A chart that goes on to ask for more values has
/// still shown what it creates.
fn supplies(case: &Case, lack: &Lack, scenario: &Scenario, other: &Evaluation) -> bool {
    match &lack.object {
        Some(object) => other.objects.contains(object) && case.is_reached_by(other),
        // What else the server then asks for is another finding.
        None if lack.harm.is_refused() => {
            !other.is_refused
                && other.broken <= case.evaluation.broken
                && case.is_reached_by(other)
                && !other.shows(case.finding())
        }
        None => case.is_mended_by(scenario, other),
    }
}

fn undo_a_cause(case: &Case, lack: &Lack) -> Option<Ruling> {
    case.values().find_map(|cause| {
        let scenario = case.without(cause);
        let other = case.evaluate(&scenario);
        let switch = Switch { path: cause.path, value: cause.value.clone(), is_cause: true };
        if !supplies(case, lack, &scenario, &other) {
            // A program of the release may have made it, as long as it ran and had its role.
            let is_made = lack.object.is_some()
                && cause.value.is_boolean()
                && case.is_mended_by(&scenario, &other);
            let has_lost_it = other.objects_beyond(&case.evaluation).any(ObjectName::is_workload);
            let reason =
                || format!("`{}` turns off what makes it, so the user brings it", cause.path);
            return (is_made && has_lost_it && !has_stand_in(case, lack, &other))
                .then(|| Ruling::note(reason()));
        }
        // Only a switch or a name is meant to take an object away.
        let is_made_up = is_collection(cause.value) && cause.provenance < Provenance::Offered;
        if is_made_up && lack.object.is_some() && !has_stand_in(case, lack, &other) {
            let reason = format!("it is lost by the content that was tried for `{}`", cause.path);
            return Some(Ruling::note(reason));
        }
        weigh(case, lack, &switch, &other)
    })
}

/// A commented example that gives the variable tells the user to give it.
fn is_in_example(case: &Case, lack: &Lack) -> Option<Ruling> {
    let values = case.inventor().hints.chart.values.as_ref()?;
    let gives_it = |line: &[u8]| {
        let mut words = line.fields().map(|word| word.trim_with(|it| "\"':".contains(it)));
        line.trim_start().starts_with(b"#") && words.any(|word| word == lack.text.as_bytes())
    };
    let is_users = case.finding().rule == missing_env::RULE.id()
        && !case.scenario.is_empty()
        && values.file.bytes.lines().any(gives_it);
    is_users.then(|| Ruling::note("a comment in values.yaml tells the user to give it"))
}

/// A loop may skip the blanks of a map whose keys become those of a Secret, or variables.
fn fill_namesake(case: &Case, lack: &Lack) -> Option<Ruling> {
    let is_key = lack.is_key() && !case.is_deployment();
    let path = is_key.then(|| case.inventor().hints.blank_named(&lack.text))??;
    let mut filled = case.scenario.clone();
    case.inventor().fill(path.clone(), &"".into(), &mut filled);
    let (filled, other) = case.settle(filled);
    supplies(case, lack, &filled, &other).then(|| blanks::left_blank(&path))
}

fn open_a_block(case: &Case, lack: &Lack) -> Option<Ruling> {
    let (explorer, grounds) = (case.triage.explorer, &case.observation.grounds);
    let openings = |scenario: &Scenario, most: usize| {
        let mut all = explorer.openings(Question::new(scenario, case.target), lack, grounds);
        // Those that undo a cause were tried.
        all.retain(|it| {
            case.values().all(|own| is_collection(own.value) || it.get(own.knob) == Some(own.value))
        });
        all.truncate(most);
        all
    };
    let creator = lack.object.as_ref().and_then(|object| case.triage.witnesses.creator_of(object));
    let keeps_names = |it: &Scenario| {
        [Knob::ReleaseName, Knob::Namespace]
            .iter()
            .all(|knob| it.get(knob) == case.scenario.get(knob))
    };
    let creator =
        creator.filter(|it| it.agrees_with(&case.scenario) && keeps_names(it)).map(|creator| {
            let mut both = case.scenario.clone();
            both.absorb(creator);
            both
        });
    let conditions = explorer.inventor.hints.conditions.iter().filter(|it| {
        let is_off = !it.is_on || case.triage.has_user_values();
        is_off && !lack.harm.is_refused() && case.scenario.holder(&it.path).is_none()
    });
    let subcharts = conditions.map(|it| case.with(&it.path, true)).take(MAX_OPENINGS);
    let outer = openings(&case.scenario, MAX_OPENINGS);
    let inner =
        outer.iter().take(MAX_INNER_OPENINGS).flat_map(|it| openings(it, MAX_INNER_OPENINGS));
    let candidates = outer.iter().cloned().chain(creator).chain(subcharts).chain(inner);
    first_ruling(candidates, |opened| {
        let (opened, other) = case.settle(opened);
        match supplies(case, lack, &opened, &other) {
            true => weigh_opening(case, lack, &opened, &other),
            false => passed_through(case, lack, &opened, &other).map(blanks::left_blank),
        }
    })
}

/// Most lacks outlast all experiments, so these run in waves that grow.
fn first_ruling(
    mut scenarios: impl Iterator<Item = Scenario>,
    rule: impl Fn(Scenario) -> Option<Ruling> + Sync,
) -> Option<Ruling> {
    let waves = (1..).map(|size| scenarios.by_ref().take(size).collect::<Vec<_>>());
    waves.take_while(|wave| !wave.is_empty()).find_map(|wave| {
        let rulings: Vec<_> = wave.into_par_iter().with_max_len(1).map(&rule).collect();
        rulings.into_iter().flatten().next()
    })
}

/// An empty map of the values whose entries become fields of the object that lacks one.
fn passed_through<'o>(
    case: &Case,
    lack: &Lack,
    opened: &'o Scenario,
    other: &Evaluation,
) -> Option<&'o KeyPath> {
    let holder = case.observation.grounds.place_type.as_ref();
    let holder = holder.filter(|_| lack.harm == Harm::Refused && !case.scenario.is_empty())?;
    let is_beside = |it: &&Observation| {
        it.claim == Claim::Key && it.grounds.place_type.as_ref() == Some(holder)
    };
    let uses = other.beyond(&case.evaluation).filter(is_beside).flat_map(|it| &it.grounds.marked);
    let mut paths = uses.filter(|it| it.is_key).filter_map(|it| Some(opened.holder(&it.path)?.0));
    paths.find(|path| case.scenario.holder(path).is_none())
}

/// A chart that must look at the cluster first creates some objects in a second step. Others it
/// creates only once.
fn upgrade(case: &Case, lack: &Lack) -> Option<Ruling> {
    let object = lack.object.as_ref()?;
    if case.scenario.get(&Knob::Upgrade).is_some() {
        let installed = case.evaluate(&case.scenario.without(&[Knob::Upgrade]));
        let reason = || Ruling::Drop("the install creates it, and an upgrade leaves it".into());
        return installed.lasting.contains(object).then(reason);
    }
    let upgraded = case.evaluate(&case.scenario.clone().with(Knob::Upgrade, true));
    upgraded.objects.contains(object).then(|| Ruling::note("it is created at the first upgrade"))
}

/// What no values create, and nothing of the release resembles, is for the user or another chart.
fn never_created(case: &Case, lack: &Lack) -> Option<Ruling> {
    let (object, witnesses) = (lack.object.as_ref()?, case.triage.witnesses);
    // A pod's own account is hardly anyone else's to make.
    let is_own_account = object.kind == "ServiceAccount" && lack.harm == Harm::PodFails;
    (witnesses.has_explored()
        && !lack.has_candidate
        && !is_own_account
        && witnesses.creator_of(object).is_none())
    .then(|| Ruling::note("no values create it or anything like it, so it comes from elsewhere"))
}

/// A feature whose field comes out empty is waiting for its values, unless it prints a key that
/// the chart lacks elsewhere than beside its switch, or one value spoils an object that is whole without it.
fn awaits_values(case: &Case, lack: &Lack) -> Option<Ruling> {
    let spoils = |cause: Cause| {
        let without = case.without(cause);
        let other = case.evaluate(&without);
        let is_component = case.inventor().hints.conditions.iter().any(|it| it.path == *cause.path)
            || other.objects_beyond(&case.evaluation).any(ObjectName::is_workload);
        !is_component
            && cause.provenance != Provenance::Offered
            && supplies(case, lack, &without, &other)
    };
    let cause = case.causes().next().filter(|_| lack.harm == Harm::Incomplete)?;
    let holder = |path: &KeyPath| path.0[..path.0.len() - 1].to_vec();
    let is_choice = |it: &Cause| {
        it.value.is_boolean() || (it.value.is_string() && it.provenance == Provenance::Offered)
    };
    let is_slip = |used: &Use| {
        !used.is_written
            && case.causes().all(|it| holder(it.path) != holder(&used.path) || !is_choice(&it))
    };
    (!case.observation.grounds.marked.iter().any(is_slip) && !case.causes().any(spoils)).then(
        || Ruling::note(format!("who sets `{}` may be meant to give more values", cause.path)),
    )
}
