//! Does the fault rest on something that is the user's to choose?

use helm::{Chart, Key, KeyPath};
use source::Span;

use super::case::{Case, Cause};
use super::{Ruling, blanks};
use crate::diagnostic::Severity;
use crate::evaluate::{Evaluation, Knob, Observation, Provenance, Use};
use crate::explore::{has_long_name, is_collection, last_name};
use crate::knowledge::words::{VOCABULARY, Words};
use crate::rules::{Claim, Family, Harm};

const SHORT_NAME: &str = "app";

/// Who picks a platform or a user for the pod answers for what it may then do. A chart finds a
/// platform by its API, or has a switch for it.
pub fn is_left_to_platform(case: &Case) -> Option<Ruling> {
    let is_choice =
        |it: &Cause| *it.value != true || Words::of(&it.path.to_string()).has(&VOCABULARY.platform);
    let by_api =
        case.needed_api().map(|it| format!("a cluster that serves `{it}` may pick the user"));
    let choice = case.causes().find(is_choice);
    let by_value = choice.map(|it| format!("who sets `{}` chooses how the pod runs", it.path));
    by_api.or(by_value).filter(|_| case.finding().rule.family == Family::Security).map(Ruling::note)
}

/// Who renames a subchart by a key that its parent does not offer also tells the others of it.
pub fn renames_subchart(case: &Case) -> Option<Ruling> {
    let hints = &case.inventor().hints;
    let renames = |it: &Cause| {
        it.value.is_string()
            && Words::of(last_name(it.path)).ends_with(&VOCABULARY.naming)
            && hints
                .subchart_behind(&it.path.0)
                .is_some_and(|sub| !is_in(sub, &case.finding().span))
    };
    let cause =
        case.causes().find(renames).filter(|_| case.finding().rule.family == Family::Wiring)?;
    Some(Ruling::note(format!("the chart does not offer `{}`, which is a subchart's", cause.path)))
}

fn is_in(chart: &Chart, span: &Span) -> bool {
    let folder = chart.metadata.span.file.path.strip_suffix("Chart.yaml");
    folder.is_some_and(|folder| span.file.path.starts_with(folder))
}

/// What a third party's helper needs to have turned on is for it to ask.
pub fn fails_in_library(case: &Case) -> Option<Ruling> {
    let chart = case.inventor().hints.chart;
    let is_inside = case.observation.claim == Claim::Action
        && !case.observation.grounds.marked.is_empty()
        && !case.observation.grounds.way.iter().all(|span| chart.owns(span));
    let cause = case.causes().next().filter(|_| is_inside)?;
    case.causes().all(|it| *it.value == false).then(|| {
        Ruling::note(format!("a third party's helper does not take `{}=false`", cause.path))
    })
}

/// A list that values.yaml gives whole, such as a Service's ports, is for the user to add to.
pub fn extends_list(case: &Case) -> Option<Ruling> {
    let Observation { claim, grounds, .. } = &*case.observation;
    claim.lack().filter(|it| it.object.is_none() && it.harm == Harm::LeadsNowhere)?;
    let switch = case.causes().find(|it| *it.value == true)?;
    let entry = grounds.evidence.first().filter(|it| it.is_key)?;
    let index = entry.path.0.iter().position(|key| matches!(key, Key::Index(_)))?;
    let list = KeyPath(entry.path.0[..index].to_vec());
    Some(Ruling::note(format!("who sets `{}` also adds it to `{list}`", switch.path)))
}

/// A chart that lets its user pick an object's kind offers the fields of each.
pub fn picks_kind(case: &Case) -> Option<Ruling> {
    let Observation { grounds, finding, .. } = &*case.observation;
    let kind = grounds.kind.as_ref()?;
    if let Some((holder, value, _)) = case.scenario.holder(kind) {
        let reason = || format!("who writes an object in `{holder}` gives it a kind that fits");
        return (is_collection(value) && grounds.slip.is_none()).then(|| Ruling::note(reason()));
    }
    // A switch counts where it stands in a block that is named after the field.
    let name = String::from_utf8_lossy(finding.span.text());
    let is_field =
        |it: &Cause| !it.value.is_boolean() || it.path.0.contains(&Key::Name(name.to_string()));
    let field = case.causes().find(is_field).filter(|_| grounds.slip.is_none())?;
    Some(Ruling::note(format!("who sets `{}` also sets `{kind}` to fit", field.path)))
}

/// Where each item of a collection becomes an object, the user's item says what that needs.
pub fn describes_object(case: &Case) -> Option<Ruling> {
    let Observation { claim, grounds, finding, .. } = &*case.observation;
    claim.lack().filter(|it| it.harm.is_refused())?;
    let kind = &finding.resource.as_ref()?.kind;
    let count = |shown: &Evaluation| shown.objects.iter().filter(|it| it.kind == *kind).count();
    let describes = |it: &Cause| {
        is_collection(it.value)
            && it.provenance < Provenance::Given
            && grounds.marked.iter().all(|used| used.path.0.starts_with(&it.path.0))
            && count(&case.evaluate(&case.without(*it))) < count(&case.evaluation)
    };
    let cause = case.causes().find(describes)?;
    Some(Ruling::note(format!("who describes an object in `{}` may give that too", cause.path)))
}

/// A release may have a long name, though most do not.
pub fn needs_long_name(case: &Case) -> Option<Ruling> {
    let name = case.scenario.get(&Knob::ReleaseName)?.as_str()?;
    let reason = format!("it takes a release name of {} characters", name.len());
    (has_long_name(&case.scenario) || case.observation.claim == Claim::Value)
        .then_some(Ruling::Lower(Severity::Warning, reason))
}

/// Helm's own `release-name` is a guess too, unless the user named the release.
pub fn needs_default_name(case: &Case) -> Option<Ruling> {
    if !case.triage.may_rest_on_name(&case.observation) {
        return None;
    }
    let shorter = case.scenario.clone().with(Knob::ReleaseName, SHORT_NAME);
    case.is_mended_by(&shorter, &case.evaluate(&shorter))
        .then(|| Ruling::Lower(Severity::Warning, "a shorter release name works".into()))
}

/// A finding needs values that the chart gives a reason for, unless its line is wrong for any.
pub fn needs_unlisted_key(case: &Case) -> Option<Ruling> {
    let Observation { claim, grounds, finding, .. } = &*case.observation;
    if *claim == Claim::Code {
        // Whoever has a value run as a template escapes what in it is meant for another program.
        if let Some(text) = grounds.evidence.first().filter(|_| finding.help.is_none()) {
            case.causes().next()?;
            return Some(Ruling::note(format!(
                "`{}` is only run as a template on request",
                text.path
            )));
        }
        // A made-up value may have taken the place of the root that a helper looks for.
        let is_made_up = |it: &Use| {
            it.is_written
                && case
                    .scenario
                    .holder(&it.path)
                    .is_some_and(|(own, ..)| *own != it.path || !blanks::is_offered(case, own))
        };
        let used = grounds
            .marked
            .first()
            .filter(|it| is_made_up(it) && !finding.span.text().starts_with(b"."))?;
        return Some(Ruling::note(format!("the chart does not list `{}`", used.path)));
    }
    // An item's fields are the user's to name, and so is all that a tested file gives.
    let is_unlisted = |it: &Cause| {
        !blanks::is_offered(case, it.path)
            && (it.provenance < Provenance::Given || claim.lack().is_some())
    };
    let cause = case.causes().find(is_unlisted)?;
    let is_data = !cause.value.is_boolean();
    let chart = &case.triage.explorer.evaluator.renderer.chart;
    let level = match claim {
        // It is an option of a third party's library, which the chart does not take up.
        _ if !grounds.way.iter().all(|span| chart.owns(span)) => Severity::Note,
        Claim::Key | Claim::Type if grounds.marked.is_empty() => return None,
        Claim::Key if grounds.slip.is_some() => Severity::Warning,
        // The usual keys of all charts are often left out, and are used all the same.
        Claim::Layout
            if cause.provenance > Provenance::Guessed
                || is_collection(cause.value)
                    && grounds
                        .marked
                        .iter()
                        .any(|it| it.is_key || it.path.0.len() > cause.path.0.len() + 1) =>
        {
            Severity::Warning
        }
        Claim::Apart => Severity::Warning,
        Claim::Lack(lack) if is_data && lack.has_candidate => Severity::Warning,
        _ => Severity::Note,
    };
    Some(Ruling::Lower(level, format!("the chart does not list `{}`", cause.path)))
}
