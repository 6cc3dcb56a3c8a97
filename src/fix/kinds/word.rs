//! One word for another, wherever the marked text has it from.

use std::ops::Range;

use bstr::ByteSlice;
use source::Span;

use super::Context;
use crate::fix::{Edit, Fix};
use crate::rules::{Family, Slip};

pub fn replace(cx: &Context, slip: &Slip) -> Vec<Fix> {
    let Slip { wrong, meant, is_sure } = slip;
    // `https` and `amqp-tls` are other ports than `http` and `amqp`.
    let is_of_port = cx.finding().rule.name == "unknown-port";
    if is_of_port && wrong.contains(&**meant) && meant.parse::<u16>().is_err() {
        return Vec::new();
    }
    let is_safe = *is_sure && !(is_of_port && meant.starts_with(&**wrong));
    let fix = |meant: &str, edits: Vec<Edit>| Fix::new(format!("Write `{meant}`"), is_safe, edits);
    if cx.sighting.claim.is_none() {
        let sites = cx.sites().into_iter();
        return vec![fix(meant, sites.flat_map(|site| edits(site, wrong, meant)).collect())];
    }
    // A template may write only a part of a name.
    let mut forms = vec![(&**wrong, &**meant), differing_words(wrong, meant)];
    forms.dedup();
    forms.retain(|(_, meant)| is_constant(cx, meant));
    let mut fixes = Vec::new();
    for (wrong, meant) in forms {
        let found = cx.way().into_iter().flat_map(|place| edits(place, wrong, meant));
        fixes.extend(found.map(|edit| fix(meant, vec![edit])));
    }
    fixes
}

/// What another object of a chart is called may come from the release, or from one user's values.
fn is_constant(cx: &Context, word: &str) -> bool {
    let mut files = cx.own_charts().flat_map(|chart| {
        chart.templates.iter().map(|it| &it.file).chain(chart.values.iter().map(|it| &it.file))
    });
    cx.stage.chart().is_none()
        || matches!(cx.finding().rule.family, Family::Api | Family::Chart)
        || files.any(|file| occurrences(&file.bytes, word).next().is_some())
}

/// An edit for each place in a span where `wrong` stands as a whole.
pub fn edits(span: &Span, wrong: &str, meant: &str) -> Vec<Edit> {
    let start = span.range.start;
    let found = occurrences(span.text(), wrong);
    found.map(|at| Edit::replace(&span.file, start + at.start..start + at.end, meant)).collect()
}

fn occurrences<'t>(text: &'t [u8], word: &'t str) -> impl Iterator<Item = Range<usize>> + 't {
    let is_letter =
        |at: usize| text.get(at).is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_');
    let found = text.find_iter(word).map(|at| at..at + word.len());
    found.filter(move |at| {
        !at.is_empty() && !is_letter(at.start.wrapping_sub(1)) && !is_letter(at.end)
    })
}

/// Both without the words that they start and end with alike, as long as each keeps one.
fn differing_words<'n>(mut one: &'n str, mut other: &'n str) -> (&'n str, &'n str) {
    while let Some(((ours, rest), (theirs, more))) = one.split_once('-').zip(other.split_once('-'))
        && ours == theirs
    {
        (one, other) = (rest, more);
    }
    while let Some(((rest, ours), (more, theirs))) =
        one.rsplit_once('-').zip(other.rsplit_once('-'))
        && ours == theirs
    {
        (one, other) = (rest, more);
    }
    (one, other)
}
