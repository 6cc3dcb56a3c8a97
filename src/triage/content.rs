//! A fault that may lie in what a made-up value holds, or in an example that it meets.

use helm::{Key, KeyPath};

use super::Ruling;
use super::case::{Case, Cause};
use crate::evaluate::{Observation, Provenance};
use crate::explore::is_collection;
use crate::rules::{Claim, Family, Harm, Lack};

/// Its text cannot be followed back to the values.
pub fn is_untraced(case: &Case) -> Option<Ruling> {
    let Observation { claim, grounds, finding, .. } = &*case.observation;
    let is_about_text = matches!(claim, Claim::Value | Claim::Type | Claim::Clash { .. });
    let mut made_up = case.causes().filter(|it| {
        !it.value.is_boolean() && (it.provenance < Provenance::Offered || it.value.is_number())
    });
    if let Some(cause) =
        made_up.next().filter(|_| is_about_text && !grounds.is_traced && grounds.slip.is_none())
    {
        return Some(Ruling::note(format!(
            "the faulty text may be made from what was tried for `{}`",
            cause.path
        )));
    }
    // A value that went through `fromYaml` or the like no longer says which field it lacks.
    let is_untraced =
        *claim == Claim::Action && grounds.marked.is_empty() && finding.help.is_none();
    if let Some(list) = case.causes().find(|it| is_untraced && has_items(it)) {
        let reason = format!("the items that were tried for `{}` may lack a field", list.path);
        return Some(Ruling::note(reason));
    }
    None
}

fn has_items(cause: &Cause) -> bool {
    cause.provenance < Provenance::Given && cause.value[0].is_object()
}

/// The items of a made-up list may agree where a user's would differ.
pub fn has_like_items(case: &Case) -> Option<Ruling> {
    let Observation { claim, grounds, finding, .. } = &*case.observation;
    if !matches!(claim, Claim::Clash { .. }) || finding.rule.family != Family::Api {
        return None;
    }
    let is_one_line = grounds.way == grounds.other_way;
    if let Some(list) = case.causes().find(|it| is_one_line && is_collection(it.value)) {
        let reason = format!("two items that were tried for `{}` say the same", list.path);
        return Some(Ruling::Drop(reason));
    }
    if !is_one_line && grounds.is_printed_twice() {
        return None;
    }
    let path = case.causes().find(has_items)?.path;
    Some(Ruling::note(format!("the items that were tried for `{path}` have all fields at once")))
}

/// The default of a feature that is off is often a placeholder, or an example.
pub fn meets_example(case: &Case) -> Option<Ruling> {
    let Observation { claim, grounds, finding, .. } = &*case.observation;
    let cause = case.causes().next()?;
    let [default] = &grounds.marked[..] else { return None };
    let is_item = default.path.0.iter().any(|key| matches!(key, Key::Index(_)));
    let is_placeholder = match claim {
        _ if grounds.is_built
            || default.is_empty
            || case.scenario.holder(&default.path).is_some() =>
        {
            false
        }
        Claim::Value if finding.rule.family == Family::Api => true,
        Claim::Type => grounds.slip.is_none() && !grounds.is_copied,
        Claim::Lack(Lack { object: Some(_), harm: Harm::LeadsNowhere, .. }) => true,
        // Two blocks of the values name one thing, and the user keeps them in step.
        Claim::Lack(Lack { object: None, harm: Harm::Refused, .. })
            if default.path.0[0] != cause.path.0[0]
                && name_at(case, &default.path).is_some_and(|it| cause.path.0.contains(&it)) =>
        {
            true
        }
        _ => finding.rule.family == Family::Wiring && (grounds.is_copied || is_item),
    };
    is_placeholder.then(|| {
        Ruling::note(format!("who sets `{}` also sets `{}` to fit", cause.path, default.path))
    })
}

/// The text of a default, as the key that it may name.
fn name_at(case: &Case, path: &KeyPath) -> Option<Key> {
    Some(Key::Name(case.inventor().hints.default_at(&path.0)?.as_str()?.to_owned()))
}
