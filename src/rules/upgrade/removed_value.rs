use helm::KeyPath;
use serde_json::Value as Json;
use source::Span;

use crate::diagnostic::{Finding, Severity};
use crate::reading::{KeyId, Keys, Reading};
use crate::rules::sites::read_finding;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "removed-value",
    family: Family::Upgrade,
    severity: Severity::Warning,
    summary: "The old chart read a value that the new one ignores in silence",
    page: include_str!("../../../rules/removed-value.md"),
    check: Check::Fault,
};

/// How much of their words two paths share at least, if one is the other's new name.
const LEAST_LIKENESS: f64 = 0.6;
/// What the same default adds to that.
const SAME_DEFAULT: f64 = 0.25;

/// Whether the new chart's schema refuses a value at this path.
pub type IsRefused<'r> = &'r dyn Fn(KeyPath, Json) -> bool;

pub fn check(old: &Reading, new: &Reading, is_refused: IsRefused) -> Vec<Finding> {
    if old.seen.is_partial || new.seen.is_partial {
        return Vec::new();
    }
    let removed = only_in(old, new);
    let added = if removed.is_empty() { Vec::new() } else { only_in(new, old) };
    let added = added.iter().flat_map(|&(key, _)| family(&new.keys, key));
    let added: Vec<_> = added.map(|key| (key, words(&new.keys, key))).collect();
    let is_silent = |&(key, _): &(KeyId, KeyId)| {
        let default =
            old.keys[key].default_value().map(|it| it.to_json()).filter(|it| !it.is_null());
        !is_refused(
            KeyPath::of_names(old.keys.names(Keys::TOP, key)),
            default.unwrap_or("a".into()),
        )
    };
    // A third party's chart drops many values that this user never heard of.
    let is_the_users = |&(key, _): &(KeyId, KeyId)| {
        old.is_given(key) || old.keys[key].written.iter().any(|it| it.is_own)
    };
    let reported = removed.into_iter().filter(is_the_users).filter(is_silent);
    reported.map(|(key, holder)| finding(old, key, new, holder, &added)).collect()
}

/// The outermost keys that one chart offers and reads and the other does not read, each with the
/// other's key for the map that would hold it.
fn only_in(one: &Reading, other: &Reading) -> Vec<(KeyId, KeyId)> {
    let (mut found, mut pending) = (Vec::new(), vec![(Keys::TOP, vec![Keys::TOP])]);
    while let Some((map, readers)) = pending.pop() {
        if readers.iter().any(|&key| other.keys[key].is_read_whole) {
            continue;
        }
        for &key in &one.keys[map].children {
            let own = &one.keys[key];
            if own.is_any() || own.is_retired || one.keys.is_unread(key) {
                continue;
            }
            match other.keys.readers(&readers, own.name) {
                inner if !inner.is_empty() => pending.push((key, inner)),
                _ if own.is_known() || one.is_given(key) => found.push((key, readers[0])),
                _ => {}
            }
        }
    }
    found
}

/// A key that values.yaml has and a template reads, with all such keys below it.
fn family(keys: &Keys, key: KeyId) -> Vec<KeyId> {
    if keys[key].is_any() || !keys[key].is_declared() || keys.is_unread(key) {
        return Vec::new();
    }
    let below = keys[key].children.iter().flat_map(|&child| family(keys, child));
    std::iter::once(key).chain(below).collect()
}

/// `auth.rootPassword` gives `auth`, `root` and `password`.
fn words(keys: &Keys, key: KeyId) -> Vec<String> {
    let (mut spaced, mut is_after_lower) = (String::new(), false);
    for letter in keys.path(Keys::TOP, key).chars() {
        spaced.extend((is_after_lower && letter.is_uppercase()).then_some(' '));
        spaced.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
        is_after_lower = letter.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Whether they are one word, as `log` and `logging` are.
fn is_same_word(one: &str, other: &str) -> bool {
    let ending = one.strip_prefix(other).or(other.strip_prefix(one));
    one == other || (ending.is_some_and(|it| it.len() <= 4) && one.len().min(other.len()) >= 3)
}

/// How many of its words the other has too.
fn shared(one: &[String], other: &[String]) -> usize {
    one.iter().filter(|word| other.iter().any(|it| is_same_word(word, it))).count()
}

/// A new name ends as the old one does, and only adds words or only drops some. With the same
/// default, it may do both.
fn new_name(old: &Keys, key: KeyId, new: &Keys, added: &[(KeyId, Vec<String>)]) -> Option<KeyId> {
    let (own, default) = (words(old, key), old[key].default_value());
    let scored = added.iter().filter_map(|(other, theirs)| {
        let defaults = default.zip(new[*other].default_value());
        let defaults = defaults.filter(|(was, is)| was.is_set() && is.is_set());
        if !is_same_word(own.last()?, theirs.last()?)
            || defaults.is_some_and(|(was, is)| was.is_map() != is.is_map())
        {
            return None;
        }
        let has_same_default = defaults.is_some_and(|(was, is)| {
            let tells = !was.is_empty() || (was.text().len() > 1 && was.as_bool().is_none());
            tells && was.to_json() == is.to_json()
        });
        let (kept, known) = (shared(&own, theirs), shared(theirs, &own));
        let likeness = (kept + known) as f64 / (own.len() + theirs.len()) as f64;
        let score = likeness + if has_same_default { SAME_DEFAULT } else { 0.0 };
        let is_likely = has_same_default || kept == own.len() || known == theirs.len();
        (is_likely && score >= LEAST_LIKENESS).then_some((score, *other))
    });
    scored.rev().max_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, key)| key)
}

fn finding(
    old: &Reading,
    key: KeyId,
    new: &Reading,
    holder: KeyId,
    added: &[(KeyId, Vec<String>)],
) -> Finding {
    let (path, chart) = (old.keys.path(Keys::TOP, key), new.root.chart);
    let successor = new_name(&old.keys, key, &new.keys, added);
    let left = new.keys.find(holder, old.keys[key].name);
    let places =
        successor.into_iter().chain(left).chain(Some(holder).filter(|it| *it != Keys::TOP));
    let written = places
        .flat_map(|it| new.keys[it].written)
        .find(|it| it.is_own && it.node.parent().is_some());
    let start =
        chart.values.as_ref().map(|it| Span::new(&it.file, 0..it.file.bytes.len()).first_line());
    let span =
        written.map(|it| it.key_span()).or(start).unwrap_or_else(|| chart.metadata.span.clone());
    let (message, help) = match successor.map(|it| new.keys.path(Keys::TOP, it)) {
        Some(name) => (
            format!("`{path}` is now ignored in silence; its new name seems to be `{name}`"),
            format!("go on reading `{path}`, or `fail` when it is set and name `{name}`"),
        ),
        None => (
            format!("`{path}` is now ignored in silence"),
            "go on reading it, or `fail` when it is set".to_owned(),
        ),
    };
    let read = || old.seen.reads.iter().find(|(read, _)| *read == key).map(|(_, site)| site.span());
    let was = old.keys[key].written.first().map(|it| it.key_span()).or_else(read);
    let finding = Finding { topic: path, ..read_finding(&RULE, RULE.severity, span, message) };
    was.into_iter()
        .fold(finding.with_help(help), |it, span| it.with_label(span, "the old chart read this"))
}
