//! An absent key that is printed as nothing, where something is needed.

use super::twin::words;
use crate::knowledge::words::{VOCABULARY, Words};
use crate::reading::{Hole, KeyId, Keys, Reading};

/// The text before the action, where only a closing quote follows it.
fn lead_in<'a>(hole: &Hole<'a>) -> Option<&'a [u8]> {
    let (before, after) = hole.site.surroundings();
    let (before, after) = (before.trim_ascii(), after.trim_ascii());
    let is_last = matches!(after, b"" | b"\"" | b"'") && !hole.site.is_in_notes();
    is_last.then(|| before.strip_suffix(after).unwrap_or(before).trim_ascii())
}

fn is_flag(hole: &Hole) -> bool {
    lead_in(hole).is_some_and(|it| it.starts_with(b"- ") && it.ends_with(b"="))
}

/// Whether the action is the whole value of a field or a flag. Left empty, that reads as not set.
pub fn is_whole_value(hole: &Hole) -> bool {
    is_flag(hole) || lead_in(hole).is_some_and(|it| it.ends_with(b":"))
}

/// Whether no function but `quote` is given the value. Most others fail on nil.
fn is_printed_bare(hole: &Hole) -> bool {
    let action = hole.site.text().trim_matches(['{', '}', '-', ' ']);
    action.split(['|', ' ']).filter(|word| !matches!(*word, "" | "quote")).count() == 1
}

/// Whether it only leaves a gap in a manifest, where a user's value would stand.
pub fn is_plain(hole: &Hole) -> bool {
    is_printed_bare(hole) && !is_flag(hole) && !hole.site.is_in_notes()
}

/// The holes that a key leaves, those in manifests first.
pub fn all<'r, 'a>(reading: &'r Reading<'a>, key: KeyId) -> Vec<&'r Hole<'a>> {
    let keys = &reading.keys;
    let (Some(holes), Some(parent)) = (reading.seen.holes.get(&key), keys[key].parent) else {
        return Vec::new();
    };
    // A key under a string or a list fails the render, which says so itself.
    if keys[parent].default_value().is_some_and(|value| value.is_set() && !value.is_map()) {
        return Vec::new();
    }
    let is_known = keys[key].is_known();
    let is_optional = keys[key].is_tested || is_known || !keys.lists_entries(parent);
    let mut holes: Vec<_> = holes
        .iter()
        .filter(|hole| hole.is_reached || !is_optional)
        .filter(|hole| !is_known || !is_whole_value(hole) || (hole.is_reached && is_flag(hole)))
        .filter(|hole| !hole.site.surroundings().0.trim_ascii_start().starts_with(b"#"))
        .collect();
    holes.sort_by_key(|hole| hole.site.is_in_notes());
    holes
}

/// Why the holes may be meant, where no like key says otherwise.
pub fn excuse(reading: &Reading, key: KeyId, holes: &[&Hole]) -> Option<&'static str> {
    let keys = &reading.keys;
    let shares_word = |other: KeyId| {
        let is_own = |word: &str| words(keys[key].name).any(|own| own.eq_ignore_ascii_case(word));
        words(keys[other].name).any(is_own)
    };
    let is_lost = |it: &&KeyId| keys[**it].is_declared() && keys.is_unread(**it);
    // A map or a switch is not what the line was meant to print.
    let is_printable = |other: KeyId| {
        keys[other].children.is_empty()
            && keys[other].default_value().is_none_or(|it| it.as_bool().is_none())
    };
    // Among the many keys at the top, one that nothing reads may have any cause.
    let has_lost_sibling = || {
        keys[key].parent.is_some_and(|parent| {
            let lost: Vec<_> = keys[parent].children.iter().filter(is_lost).collect();
            (matches!(lost[..], [only] if is_printable(*only)) && !keys[parent].is_scope)
                || lost.into_iter().any(|it| shares_word(*it))
        })
    };
    // A program that is given `--mode=` takes that for a mode.
    let is_empty_flag = holes.iter().any(|it| it.is_reached && is_flag(it)) && keys[key].is_known();
    if keys[key].is_required {
        Some("`required` asks the user for it elsewhere")
    } else if Words::of(keys[key].name).has(&VOCABULARY.additions) {
        Some("by its name it is an addition, which may be left empty")
    } else if keys.ancestry(key).any(|above| above == Keys::GLOBAL) {
        Some("a parent chart may give it")
    } else if holes.iter().all(|hole| reading.is_hidden_feature(key, hole.switch)) {
        Some(HIDDEN_FEATURE)
    } else if holes
        .iter()
        .all(|hole| is_whole_value(hole) && (hole.is_reached || is_printed_bare(hole)))
        && !has_lost_sibling()
        && !is_empty_flag
    {
        Some("left empty, the field reads as not set")
    } else if keys[key].is_known()
        && !is_empty_flag
        && !holes.iter().any(|it| it.site.is_in_notes())
    {
        Some("the chart tells its users to give it")
    } else {
        None
    }
}

pub const HIDDEN_FEATURE: &str =
    "it takes another key that values.yaml lacks to get here, so the user may bring both";
