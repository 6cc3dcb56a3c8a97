//! Where a suppression comment can stand without changing what a file means.

use bstr::ByteSlice;
use source::{SourceFile, line_around};

use super::complete::open_action;
use crate::diagnostic::IGNORE_ANNOTATION;

/// A suppression needs a reason, and only the user has one.
const REASON: &str = "TODO: say why";

/// Text to put at an offset, so that `rule` is suppressed at `offset`.
pub fn comment(
    file: &SourceFile,
    offset: usize,
    rule: &str,
    is_template: bool,
) -> Option<(usize, String)> {
    let directive = format!("{IGNORE_ANNOTATION}: {rule} -- {REASON}");
    let line_break = if file.bytes.contains_str("\r\n") { "\r\n" } else { "\n" };
    let text = &file.bytes[..];
    if is_template {
        Some(in_template(text, offset, &directive, line_break))
    } else {
        in_yaml(text, offset, &directive, line_break).filter(|_| !file.path.ends_with(".json"))
    }
}

fn indentation(line: &[u8]) -> usize {
    line.iter().take_while(|&&byte| byte == b' ').count()
}

/// It trims the same white space as the action beside it does.
fn in_template(text: &[u8], offset: usize, directive: &str, line_break: &str) -> (usize, String) {
    let line = line_around(text, offset);
    let end = line.start + text[line].trim_ascii_end().len();
    let Some(action) = open_action(text, end) else {
        let trim = if text[..end].ends_with(b"-}}") { " -" } else { "" };
        return (end, format!("{{{{/* {directive} */{trim}}}}}"));
    };
    let trim = if text[action..].starts_with(b"{{- ") { "- " } else { "" };
    let before = &text[line_around(text, action).start..action];
    let gap = if before.trim_ascii().is_empty() {
        format!("{line_break}{}", before.as_bstr())
    } else {
        String::new()
    };
    (action, format!("{{{{{trim}/* {directive} */ -}}}}{gap}"))
}

/// At the end of the line, or, as in a block of text, above the nearest key that holds the line.
fn in_yaml(
    text: &[u8],
    offset: usize,
    directive: &str,
    line_break: &str,
) -> Option<(usize, String)> {
    let line = line_around(text, offset);
    let mut depth = indentation(&text[line.clone()]) + 1;
    let lines = std::iter::successors(Some(line.clone()), |it| {
        Some(line_around(text, it.start.checked_sub(1)?))
    });
    let holders = lines.filter(|it| !text[it.clone()].trim_ascii().is_empty()).filter_map(|it| {
        depth = Some(indentation(&text[it.clone()])).filter(|own| *own < depth)?;
        Some((it.start, format!("{}# {directive}{line_break}", " ".repeat(depth))))
    });
    let meaning = |text: &[u8]| -> Vec<_> {
        yaml::parse_all(text).map(|(_, it)| it.ok().map(|it| it.root().to_json())).collect()
    };
    let meant = meaning(text);
    std::iter::once((line.end, format!(" # {directive}"))).chain(holders).find(|(at, comment)| {
        meaning(&[&text[..*at], comment.as_bytes(), &text[*at..]].concat()) == meant
    })
}

#[test]
fn a_comment_changes_no_output() {
    let commented = |marked: &str, is_template| {
        let (offset, mut text) = (marked.find('^').unwrap(), marked.replace('^', ""));
        let (at, comment) =
            comment(&SourceFile::new("a", text.clone().into()), offset, "r", is_template).unwrap();
        text.insert_str(at, &comment.replace("chartlint/ignore: r -- TODO: say why", "@"));
        text
    };
    assert_eq!(commented("a: ^1\r\nb: 2", false), "a: 1 # @\r\nb: 2");
    assert_eq!(
        commented("a:\r\n  b: |\r\n    c\r\n    ^d\r\n", false),
        "a:\r\n  # @\r\n  b: |\r\n    c\r\n    d\r\n"
    );
    assert_eq!(commented("a: {{ ^b }} \nc", true), "a: {{ b }}{{/* @ */}} \nc");
    assert_eq!(commented("{{ ^b -}}\nc", true), "{{ b -}}{{/* @ */ -}}\nc");
    assert_eq!(
        commented("a:\n  {{- ^b\n    c }}", true),
        "a:\n  {{- /* @ */ -}}\n  {{- b\n    c }}"
    );
}
