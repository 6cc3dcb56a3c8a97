//! A fixed file as a unified diff, for `git apply` or `patch -p1`.

use std::ops::Range;

use bstr::ByteSlice;
use helm::Install;
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices, group_diff_ops};
use source::{SourceFile, Span, decode_utf16};

use super::escape;
use crate::diagnostic::{Finding, Label, Severity};
use crate::fix::Revision;
use crate::mask::{MASK, Mask};
use crate::rules::templates::invalid_yaml;

/// The lines of context that are tried, until none of them needs masking.
const CONTEXTS: [usize; 3] = [3, 2, 1];

pub struct Patch {
    pub text: Vec<u8>,
    /// False if it does not have the file's own bytes.
    pub applies: bool,
}

/// One side of the diff.
struct Side<'s> {
    lines: Vec<&'s [u8]>,
    /// The same, fit for a log.
    shown: Vec<Vec<u8>>,
}

impl<'s> Side<'s> {
    fn of(path: &str, text: &'s [u8]) -> Self {
        let (secrets, mut start) = (secrets_of(path, text), 0);
        let lines: Vec<&[u8]> = text.lines_with_terminator().collect();
        let show = |line: &&[u8]| {
            start += line.len();
            shown(text, start - line.len()..start, &secrets)
        };
        Self { shown: lines.iter().map(show).collect(), lines }
    }
}

/// What a finding on each line would hide.
fn secrets_of(path: &str, text: &[u8]) -> Vec<Range<usize>> {
    let file = SourceFile::new(path, text.to_vec());
    let at = |offset| Span::new(&file, offset..offset);
    let mut probe = Finding::new(invalid_yaml::RULE.id(), Severity::Note, at(0), "");
    let lines = memchr::memchr_iter(b'\n', &file.bytes);
    probe.labels.extend(lines.map(|end| Label { span: at(end), message: String::new() }));
    let is_manifest = text.contains_str("kind:")
        && text.contains_str("apiVersion:")
        && !path.split('/').any(|it| it == "templates");
    let (hidden, mark) = (
        Mask::new(&Install::default(), is_manifest).finding(&mut probe),
        text.len() - file.bytes.len(),
    );
    let mut ranges: Vec<_> =
        hidden.into_iter().map(|it| it.range.start + mark..it.range.end + mark).collect();
    ranges.sort_by_key(|range| range.start);
    ranges.dedup();
    ranges
}

fn shown(text: &[u8], line: Range<usize>, secrets: &[Range<usize>]) -> Vec<u8> {
    let end = line.start + text[line.clone()].trim_ascii_end().len();
    let (mut masked, mut done) = (Vec::new(), line.start);
    for secret in secrets.iter().filter(|it| it.start < end && line.start < it.end) {
        if secret.end.min(end) > done {
            masked.extend(text[done..secret.start.max(done)].iter().chain(MASK.as_bytes()));
            done = secret.end.min(end);
        }
    }
    masked.extend(&text[done..end]);
    let readable = masked.to_str_lossy().replace('\t', " ");
    let safe = escape::log(&escape::line(&readable));
    let content = if safe == readable { &masked } else { safe.as_bytes() };
    [content, &text[end..line.end]].concat()
}

pub fn patch(Revision { shown: path, old, new }: &Revision) -> Patch {
    let decoded = decode_utf16(old).zip(decode_utf16(new));
    let (old, new) = decoded.as_ref().map_or((&**old, &**new), |(old, new)| (old, new));
    let (old, new) = (Side::of(path, old), Side::of(path, new));
    let operations = capture_diff_slices(Algorithm::Myers, &old.lines, &new.lines);
    let is_intact = |operation: &DiffOp| {
        let intact =
            |side: &Side, lines: Range<usize>| side.lines[lines.clone()] == side.shown[lines];
        intact(&old, operation.old_range()) && intact(&new, operation.new_range())
    };
    let hunks = CONTEXTS.into_iter().map(|context| group_diff_ops(operations.clone(), context));
    let intact = hunks.into_iter().find(|hunks| hunks.iter().flatten().all(is_intact));
    let applies = intact.is_some() && decoded.is_none();

    // A tab ends a name that has spaces in it.
    let name = escape::line(path) + if path.contains(' ') { "\t" } else { "" };
    let mut text = format!("--- a/{name}\n+++ b/{name}\n").into_bytes();
    for hunk in intact.unwrap_or_else(|| group_diff_ops(operations.clone(), 0)) {
        let extent = |lines: fn(&DiffOp) -> Range<usize>| {
            let (start, count) =
                (lines(&hunk[0]).start, hunk.iter().map(|it| lines(it).len()).sum::<usize>());
            format!("{},{count}", start + usize::from(count > 0))
        };
        text.extend(
            format!("@@ -{} +{} @@\n", extent(DiffOp::old_range), extent(DiffOp::new_range))
                .bytes(),
        );
        for (tag, before, after) in hunk.iter().map(DiffOp::as_tag_tuple) {
            let (sign, after) = if tag == DiffTag::Equal { (b' ', 0..0) } else { (b'-', after) };
            let added = new.shown[after].iter().map(|line| (b'+', line));
            for (sign, line) in old.shown[before].iter().map(|line| (sign, line)).chain(added) {
                text.extend([sign].iter().chain(line));
                if !line.ends_with(b"\n") {
                    text.extend(b"\n\\ No newline at end of file\n");
                }
            }
        }
    }
    Patch { text, applies }
}
