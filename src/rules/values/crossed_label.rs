//! The part of `copied-block` that finds a copied line whose name was changed, and not its value.

use std::mem::discriminant;

use source::{Extent, line_above, line_around};

use super::copied_block::RULE;
use super::twin;
use crate::diagnostic::{Finding, Severity};
use crate::reading::{KeyId, Keys, Script};
use crate::rules::sites::read_finding;

/// How many reads apart a line and its copy may stand.
const NEAR: usize = 6;
/// Further into a line, such as a dashboard's, an operand is not what the line's key names.
const LONGEST_LEAD: usize = 512;

pub fn check(keys: &Keys, script: &Script, findings: &mut Vec<Finding>) {
    let reads = script.reads();
    for (index, &(first, key)) in reads.iter().enumerate() {
        let mut again = reads[index + 1..].iter().take(NEAR).filter(|it| it.1 == key);
        let Some(&(second, _)) = again.find(|it| label(script, it.0).is_some()) else { continue };
        for (original, copy) in [(first, second), (second, first)] {
            let Some((name, meant)) = meant(keys, script, key, original, copy) else { continue };
            let span = script.span(copy);
            if findings.iter().any(|it| it.severity > Severity::Note && it.span == span) {
                continue;
            }
            let [read, meant] = [key, meant].map(|key| keys.own_path(key));
            let message = format!("`{name}` gets `{read}`, though it is named after `{meant}`");
            let finding = read_finding(&RULE, RULE.severity, span, message)
                .with_label(script.span(original), "this reads the same value")
                .with_help(format!("did you mean `{meant}`?"));
            findings.push(finding);
        }
    }
}

/// The key whose path differs from that of `key` in the same word as the two names do.
fn meant<'a>(
    keys: &Keys,
    script: &Script<'a>,
    key: KeyId,
    original: Extent,
    copy: Extent,
) -> Option<(&'a str, KeyId)> {
    let (old_name, new_name) = (label(script, original)?, label(script, copy)?);
    let (old, new) = other_word(old_name, new_name)?;
    let differs_so = |ours: KeyId, theirs: &KeyId| {
        other_word(keys[ours].name, keys[*theirs].name).is_some_and(|words| {
            words.0.eq_ignore_ascii_case(old) && words.1.eq_ignore_ascii_case(new)
        })
    };
    let meant = keys.ancestry(key).find_map(|fork| {
        let other =
            keys[keys[fork].parent?].children.iter().copied().find(|it| differs_so(fork, it))?;
        keys.names(fork, key).into_iter().try_fold(other, |map, name| keys.find(map, name))
    })?;
    let kind = |key: KeyId| keys[key].default_value().map(|it| discriminant(&it.kind()));
    // Then one stands in for the other, or the name is a common one.
    let is_alternative = script.reads().iter().any(|&(at, read)| {
        read == meant && label(script, at).is_some_and(|name| name == new_name || new == new_name)
    });
    (kind(meant)? == kind(key)? && !is_alternative).then_some((new_name, meant))
}

/// The one word in which two names differ.
fn other_word<'n>(name: &'n str, other: &'n str) -> Option<(&'n str, &'n str)> {
    let pairs = twin::words(name).zip(twin::words(other));
    let mut differing = pairs.filter(|(ours, theirs)| !ours.eq_ignore_ascii_case(theirs));
    let is_as_long = twin::words(name).count() == twin::words(other).count();
    differing.next().filter(|_| is_as_long && differing.next().is_none())
}

/// The name under which an operand is printed or kept: a key, a variable of a container or of the
/// template, or a flag.
fn label<'a>(script: &Script<'a>, operand: Extent) -> Option<&'a str> {
    let before = &script.source()[..operand.start as usize];
    let near = before.len().saturating_sub(LONGEST_LEAD);
    let start = near + line_around(&before[near..], LONGEST_LEAD).start;
    if start == near && near > 0 {
        return None;
    }
    let (lead, action) = script.text(Extent::new(start..before.len())).split_once("{{")?;
    let above = || script.text(Extent::new(line_above(before, start)));
    let name = match lead.trim().trim_end_matches(['"', '\'']).trim_end() {
        "" if action.contains(":=") => action.split_once(":=")?.0,
        "" if twin::words(action).any(|word| matches!(word, "if" | "with" | "range")) => {
            return None;
        }
        "" => above().trim_end().strip_suffix(':')?,
        "value:" => above().split_once("name:")?.1,
        lead => lead.strip_suffix([':', '='])?,
    };
    Some(name.trim_matches([' ', '-', '"'])).filter(|it| !it.contains([' ', '{']))
}
