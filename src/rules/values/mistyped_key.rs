//! A key of values.yaml that is mistyped, as the many reads that agree on another name show.

use source::Span;

use super::{twin, undefined_value};
use crate::diagnostic::{Finding, Severity};
use crate::reading::{Holder, KeyId, Reading};
use crate::rules::Remedy;
use crate::rules::sites::{explained_by, read_finding};
use crate::rules::templates::render_error;

/// A guard and the line that it guards are often written as one, slip and all.
const MIN_READS_IN_ONE_FILE: usize = 3;

/// For a key that templates read, and that no values.yaml has.
pub fn check(reading: &Reading, key: KeyId) -> Option<Finding> {
    let (keys, seen) = (&reading.keys, &reading.seen);
    let (name, parent) = (keys[key].name, keys[key].parent?);
    let is_mistyped = |&other: &KeyId| {
        !keys[other].is_read && keys[other].is_declared() && twin::is_slip(name, keys[other].name)
    };
    let mistyped = keys[parent].children.iter().copied().find(is_mistyped)?;
    let written = keys[mistyped].written.first().filter(|written| written.is_own)?;
    let failing = seen.misreads.iter().filter(|misread| {
        misread.holder == Holder::Setting(parent) && misread.field_name() == name
    });
    let failing = distinct(failing.map(|misread| misread.own_site().span()));
    let reads = seen.reads.iter().filter(|&&(read, site)| {
        keys.ancestry(read).any(|above| above == key) && !reading.is_refusal(site)
    });
    let reads = distinct(reads.map(|(_, site)| site.span()).chain(failing.iter().cloned()));
    let fails = !failing.is_empty() && !keys[key].is_tested;
    let outnumber = fails && failing.len() > 1
        || reads.len() >= MIN_READS_IN_ONE_FILE
        || reads.iter().any(|read| read.file.path != reads[0].file.path);
    // A map that is printed whole may hold the key for another program.
    let is_lost = keys.is_unread(mistyped) || fails;
    let is_meant = keys.is_open(key) || keys[key].is_retired || reading.is_given(key);
    if !outnumber || !is_lost || is_meant || twin::stands_in(reading, key, mistyped) {
        return None;
    }
    let rule = if fails { &render_error::RULE } else { &undefined_value::RULE };
    let message = format!(
        "values.yaml has `{}`, but the templates read `{}`",
        keys.own_path(mistyped),
        keys.own_path(key)
    );
    // Keys start in lower case, and users have set the one that values.yaml shows.
    let own = keys[mistyped].name;
    let (help, remedy) = match name.starts_with(char::is_uppercase)
        && own.starts_with(char::is_lowercase)
    {
        true => (format!("read `{own}` in the templates"), Remedy::fields(&[name], &[own], true)),
        false => (format!("rename this key to `{name}`"), Remedy::word(own, name)),
    };
    let finding = read_finding(rule, Severity::Warning, written.key_span(), message)
        .with_remedy(remedy)
        .with_help(help);
    Some(explained_by(finding, reads, &format!("this reads `{name}`")))
}

fn distinct(spans: impl Iterator<Item = Span>) -> Vec<Span> {
    let mut spans: Vec<Span> = spans.collect();
    spans.sort();
    spans.dedup();
    spans
}
