//! A key that is misspelt alike in values.yaml and in the template, as the text before it shows.

use super::twin::words;
use super::undefined_value::RULE;
use crate::diagnostic::Finding;
use crate::reading::{KeyId, Reading, Site};
use crate::rules::sites::read_finding;

/// Shorter words are often a keystroke away from other real ones.
const MIN_LETTERS: usize = 6;

/// For a read such as `--resource-group={{ .Values.resoureGroup }}`.
pub fn check(reading: &Reading, key: KeyId, site: Site) -> Option<Finding> {
    let (keys, before) = (&reading.keys, site.text_before());
    let name = keys[key].name;
    let before = before.trim_ascii().trim_end_matches(':');
    if name.len() < MIN_LETTERS || before.len() < MIN_LETTERS || before == name {
        return None;
    }
    let (wrong, right) = words(name).filter(|word| word.len() >= MIN_LETTERS).find_map(|ours| {
        words(before).find(|theirs| is_slip_of(ours, theirs)).map(|theirs| (ours, theirs))
    })?;
    let written = keys[key].written.first().filter(|written| written.is_own)?;
    // The slip must be in this key alone, in a file that has the word right elsewhere.
    let text = String::from_utf8_lossy(&written.file.bytes);
    let has = |text: &str, word: &str| words(text).any(|other| other.eq_ignore_ascii_case(word));
    let mut names = text.split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter));
    if !has(&text, right) || names.any(|other| other != name && has(other, wrong)) {
        return None;
    }
    let spelt = wrong[..1].to_owned() + &right[1..].to_ascii_lowercase();
    let path = keys.own_path(key);
    let meant = path.replace(wrong, &spelt);
    let message = format!("`{path}` is misspelt, so a user who sets `{meant}` is ignored");
    let finding = read_finding(&RULE, RULE.severity, site.span(), message);
    Some(
        finding
            .with_label(written.key_span(), "and here")
            .with_help(format!("rename it to `{meant}`")),
    )
}

/// One keystroke apart, and not at either end, where prefixes and endings differ.
fn is_slip_of(word: &str, other: &str) -> bool {
    let ends = |word: &str| {
        [word.bytes().next(), word.bytes().last()].map(|end| end.map(|byte| byte | 0x20))
    };
    word.len().abs_diff(other.len()) <= 1
        && !word.eq_ignore_ascii_case(other)
        && ends(word) == ends(other)
        && strsim::osa_distance(&word.to_ascii_lowercase(), &other.to_ascii_lowercase()) == 1
        && without_variants(word) != without_variants(other)
}

/// British and American spelling differ so: licence, organise, colour.
fn without_variants(word: &str) -> String {
    word.to_ascii_lowercase().replace(['c', 'z'], "s").replace("our", "or")
}
