//! A word that the templates compare with theirs, and that is none of them.

use bstr::ByteSlice;

use super::Subject;
use super::flow::{Comparison, Usage};
use super::leaves::Leaf;
use crate::diagnostic::Finding;
use crate::rules::values::twin::is_spelt_alike;
use crate::rules::values::unmatched_value::{is_near, report};

pub fn check(subject: &Subject, leaf: &Leaf, usage: &Usage) -> Option<Finding> {
    let word = leaf.value.as_str().filter(|it| leaf.is_a_wish() && !it.contains("{{"))?;
    let mut known: Vec<&Comparison> = usage.comparisons.iter().collect();
    if known.iter().any(|it| it.is_match) {
        return None;
    }
    // A comparison with nothing, or with a sign such as `-`, is no choice among words.
    known.retain(|it| it.word.contains(char::is_alphanumeric) && it.word != "<nil>");
    known.sort_by(|one, other| (&one.word, &one.span).cmp(&(&other.word, &other.span)));
    known.dedup_by_key(|it| &it.word);
    let first = *known.first()?;
    let goes_further =
        usage.is_printed || usage.is_carried || usage.is_examined || leaf.list.is_some();
    let default = leaf.default.as_ref().and_then(|it| it.as_str()).filter(|it| !it.is_empty());
    let mut words: Vec<&str> = known.iter().map(|it| &*it.word).collect();
    words.extend(default.filter(|it| !words.contains(it)));
    // A chart often has a block for each word, and takes the last of them in an `else`.
    let blocks = if goes_further { Vec::new() } else { subject.blocks_beside(&leaf.path) };
    let all = || words.iter().chain(&blocks).copied();
    let alike = all().find(|it| is_spelt_alike(word, it));
    let near = alike.or_else(|| all().find(|it| is_near(word, it, goes_further)));
    if (near.is_none() && (goes_further || words.len() < 2))
        || blocks.contains(&word)
        || subject.inventor.hints.allowed(&leaf.path).iter().any(|it| it == word)
        || (alike.is_none() && is_offered(subject, leaf, word))
    {
        return None;
    }
    let finding = report(&subject.given(leaf), word, &words, near);
    let place = known.iter().find(|it| Some(&*it.word) == near).unwrap_or(&first).span.clone();
    Some(place.into_iter().fold(finding, |it, span| it.with_label(span, "it is compared here")))
}

/// Whether the chart has the word for this key: by the key in its values.yaml or README, or in a
/// comparison that this release does not reach.
fn is_offered(subject: &Subject, leaf: &Leaf, word: &str) -> bool {
    let has_word = |text: &[u8]| {
        let is_in_word =
            |byte: Option<&u8>| byte.is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_');
        text.find_iter(word)
            .any(|at| !is_in_word(text[..at].last()) && !is_in_word(text.get(at + word.len())))
    };
    let charts = subject.reading.root.chart.all();
    let is_compared = || {
        let (quoted, templates) =
            (format!("\"{word}\""), charts.iter().flat_map(|it| &it.templates));
        let mut lines = templates.flat_map(|it| {
            it.file.bytes.find_iter(&quoted).map(|at| &it.file.bytes[it.file.line_around(at)])
        });
        lines.any(|line| ["eq ", "ne ", "has "].iter().any(|function| line.contains_str(function)))
    };
    let names: Vec<&str> = leaf.names().collect();
    let key = names[names.len().saturating_sub(2)..].join(".");
    let readmes =
        charts.iter().flat_map(|chart| &chart.files).filter(|(name, _)| name == "README.md");
    let values = charts.iter().filter_map(|chart| Some(&chart.values.as_ref()?.file));
    let mut lines = readmes
        .map(|(_, file)| file)
        .chain(values)
        .filter(|file| leaf.span.as_ref().is_none_or(|own| own.file.path != file.path))
        .flat_map(|file| file.bytes.lines());
    is_compared()
        || subject.default_span(&leaf.path).is_some_and(|it| has_word(comment_of(&it)))
        || lines.any(|line| line.contains_str(&key) && has_word(line))
}

/// A key's line, with the comment lines above it.
fn comment_of(key: &source::Span) -> &[u8] {
    let line = key.file.line_around(key.range.start);
    let above = key.file.bytes[..line.start].lines_with_terminator().rev();
    let length: usize =
        above.take_while(|it| it.trim_start().starts_with(b"#")).map(<[u8]>::len).sum();
    &key.file.bytes[line.start - length..line.end]
}
