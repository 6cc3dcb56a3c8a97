//! Text that was meant as a part of an action, or not meant at all, and goes into the output.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use memchr::memmem::Finder;
use regex_lite::Regex;
use source::{Extent, line_above, line_around};
use template::ast::{self, Node, Pipeline};

use crate::diagnostic::{Finding, Severity};
use crate::reading::{Reading, Script, function_of};
use crate::rules::sites::read_finding;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "stray-text",
    family: Family::Templates,
    severity: Severity::Warning,
    summary: "A slip at the edge of an action goes into the output as text",
    page: include_str!("../../../rules/stray-text.md"),
    check: Check::Chart(check),
};

const NO_ACTION: &str = "this is no action, so it is printed as it stands";

/// The functions whose result is meant for a guard.
const TESTS: [&str; 10] =
    ["eq", "ne", "lt", "le", "gt", "ge", "not", "empty", "hasKey", "semverCompare"];

/// An action that lacks a brace, or that a formatter has pulled apart.
static BROKEN_OPENING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"^\{(?: \{)?-? *(?:\$?\.(?:Values|Release|Chart)\.|(?:include|template) ")[^\n]*\} ?\}"#,
    )
    .expect("the pattern is valid")
});

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    for script in &reading.scripts {
        let mut report = |range: Range<usize>, message: String, help: &str| {
            let span = script.span(Extent::new(range));
            let explains = vec![span.clone()];
            let finding = read_finding(&RULE, RULE.severity, span, message).with_help(help);
            findings.push(Finding { explains, ..finding });
        };
        for (index, nodes) in script.bodies().enumerate() {
            // A helper may well print a test, or close a brace that its caller opened.
            let is_file = index == 0 && !script.file.is_partial();
            let mut open_braces = 0;
            ast::walk(nodes, &mut |node| match node {
                Node::Text(extent) => {
                    let bytes = &script.source()[extent.range()];
                    if is_file && let Some(range) = bare_value(script, *extent) {
                        report(range, NO_ACTION.to_owned(), "put it between `{{` and `}}`");
                    }
                    // Most text has no brace, and starts with space or punctuation.
                    let is_plain = memchr::memchr2(b'{', b'}', bytes).is_none();
                    if is_plain
                        && bytes
                            .first()
                            .is_none_or(|it| it.is_ascii() && !it.is_ascii_alphanumeric())
                    {
                        return;
                    }
                    if let Some(range) = broken_action(script, *extent) {
                        report(range, NO_ACTION.to_owned(), "open it with `{{`");
                    } else if let Some(range) = late_pipe(script, *extent) {
                        report(range, NO_ACTION.to_owned(), "remove the `}}` before it");
                    } else if let Some(stray) = stray_sign(script, *extent, open_braces > 0) {
                        let start = extent.start as usize;
                        let message =
                            format!("the `{stray}` after this action goes into the output");
                        report(start..start + stray.len_utf8(), message, "remove it");
                    }
                    let count = |brace| memchr::memchr_iter(brace, bytes).count();
                    open_braces = (open_braces + count(b'{')).saturating_sub(count(b'}'));
                }
                Node::Action(pipeline, extent) => {
                    // `printf "{"` opens one too.
                    open_braces +=
                        memchr::memchr_iter(b'{', &script.source()[pipeline.extent.range()])
                            .count();
                    if is_file && prints_test(script, pipeline) {
                        let message =
                            "this test is printed as `true` or `false`, and guards nothing";
                        report(extent.range(), message.to_owned(), "is an `if` missing?");
                    }
                }
                _ => {}
            });
        }
    }
}

fn broken_action(script: &Script, text: Extent) -> Option<Range<usize>> {
    let (start, text) = (text.start as usize, script.text(text));
    let closes = |at: &usize| text[*at..].starts_with("}}") || text[*at..].starts_with("} }");
    memchr::memchr_iter(b'}', text.as_bytes()).filter(closes).find_map(|end| {
        let line = line_around(text.as_bytes(), end);
        let is_comment = text[line.clone()].trim_start().starts_with('#');
        let mut openings = text[line.start..end].match_indices('{').map(|(at, _)| line.start + at);
        let found =
            openings.find_map(|at| Some(at..at + BROKEN_OPENING.find(&text[at..line.end])?.end()));
        found.filter(|_| !is_comment).map(|range| start + range.start..start + range.end)
    })
}

/// The rest of a pipeline, behind an action that closes too early: `{{ .name }} | quote }}`.
fn late_pipe(script: &Script, text: Extent) -> Option<Range<usize>> {
    let (start, line) = (text.start as usize, script.text(text).lines().next()?.trim_end());
    let rest = line.trim_start().strip_prefix("| ")?.strip_suffix("}}")?;
    let follows_action = script.source()[..start].ends_with(b"}}");
    (follows_action && !rest.contains(['{', '}'])).then_some(start..start + line.len())
}

/// A value's path that is all of a field's value: `port: .Values.port`.
fn bare_value(script: &Script, text: Extent) -> Option<Range<usize>> {
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(": .Values."));
    let source = script.source();
    FINDER.find_iter(&source[text.range()]).find_map(|at| {
        let colon = text.start as usize + at;
        let line = line_around(source, colon);
        let key = source[line.start..colon].trim_ascii_start();
        let path = source[colon + 2..line.end].trim_ascii_end();
        let is_name =
            |it: &[u8]| it.iter().all(|it| it.is_ascii_alphanumeric() || b"._-".contains(it));
        (is_name(key) && is_name(path)).then(|| colon + 2..colon + 2 + path.len())
    })
}

/// A sign that stands alone between an action and the end of its line, and is no part of the text.
fn stray_sign(script: &Script, text: Extent, is_in_braces: bool) -> Option<char> {
    let (source, start) = (script.source(), text.start as usize);
    if !source[..start].ends_with(b"}}") {
        return None;
    }
    // A line may hold a whole dashboard, so its start is sought last.
    let rest = &source[start..];
    let sign = rest.chars().next().filter(|it| !it.is_ascii_whitespace())?;
    let mut after = rest.chars().skip(1).skip_while(|it| matches!(it, ' ' | '\t'));
    if after.next().is_some_and(|it| !matches!(it, '\n' | '\r')) {
        return None;
    }
    let lead = source[line_around(source, start).start..start].trim_ascii_start();
    let action = std::str::from_utf8(lead).unwrap_or_default().trim_matches(['{', '}', '-', ' ']);
    let is_stray = match action {
        _ if sign == '}' => !is_in_braces,
        "end" => !sign.is_ascii() || sign.is_alphanumeric(),
        // A branch may well give one digit.
        "else" => !sign.is_ascii() || sign.is_alphabetic(),
        _ => false,
    };
    (is_stray && !lead.starts_with(b"#")).then_some(sign)
}

/// Whether a test has a line to itself, and its trimming shows that it was to print nothing.
fn prints_test(script: &Script, pipeline: &Pipeline) -> bool {
    let last = pipeline.commands.last().and_then(function_of);
    if !pipeline.variables.is_empty() || !last.is_some_and(|name| TESTS.contains(&name)) {
        return false;
    }
    let (source, start) = (script.source(), pipeline.extent.start as usize);
    let line = line_around(source, start);
    // On the line after a key, it may be that key's value.
    let follows_block = source[..line.start].trim_ascii_end().ends_with(b"}}");
    let above = line_above(source, start);
    source[line.start..start].trim_ascii() == b"{{-"
        && follows_block
        && source[above].trim_ascii_start().starts_with(b"{{")
        && (script.file.is_notes() || !is_after_key(&source[..line.start]))
}

/// Whether the last line of plain text ends in a key that still lacks its value.
fn is_after_key(before: &[u8]) -> bool {
    let mut lines = before.rsplit(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    lines
        .find(|line| !line.is_empty() && !line.starts_with(b"{{"))
        .is_some_and(|it| it.ends_with(b":"))
}
