//! Finds `chartlint/ignore: RULE, RULE -- REASON` in a file, and the lines that it covers.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use memchr::memmem;
use source::{SourceFile, Span};

use crate::config::{RuleName, Slip};
use crate::diagnostic::IGNORE_ANNOTATION;

pub struct Directive {
    pub span: Span,
    /// The rules, or what is wrong with it.
    pub rules: Result<Vec<&'static str>, Fault>,
    /// The bytes of the file that it covers. An annotation covers its object instead.
    pub scope: Range<usize>,
}

#[derive(Debug, PartialEq)]
pub enum Fault {
    NoColon,
    NoReason,
    NoRule,
    UnknownRule(Slip),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoColon => write!(f, "it lacks the `:` after `{IGNORE_ANNOTATION}`"),
            Self::NoReason => f.write_str("it gives no reason after `--`"),
            Self::NoRule => f.write_str("it names no rule"),
            Self::UnknownRule(slip) => slip.fmt(f),
        }
    }
}

pub fn parse_rules(body: &str) -> Result<Vec<&'static str>, Fault> {
    let (names, reason) = body.split_once("--").unwrap_or((body, ""));
    if !reason.chars().any(char::is_alphanumeric) {
        return Err(Fault::NoReason);
    }
    let names = names.split([',', ' ', '\n']).filter(|name| !name.is_empty());
    let rules: Vec<_> = names
        .map(|name| name.parse().map(|RuleName(rule)| rule))
        .collect::<Result<_, _>>()
        .map_err(Fault::UnknownRule)?;
    if rules.is_empty() { Err(Fault::NoRule) } else { Ok(rules) }
}

pub fn find_all(file: &Arc<SourceFile>) -> Vec<Directive> {
    memmem::find_iter(&file.bytes, IGNORE_ANNOTATION).filter_map(|at| read(file, at)).collect()
}

fn read(file: &Arc<SourceFile>, at: usize) -> Option<Directive> {
    let line = file.line_around(at);
    let rest = String::from_utf8_lossy(&file.bytes[at + IGNORE_ANNOTATION.len()..line.end]);
    let (is_for_file, rest) =
        rest.strip_prefix("-file").map_or((false, &*rest), |rest| (true, rest));
    let span = |end| Span::new(file, at..end).first_line();
    let Some(comment) = comment_at(file, at) else {
        let body = annotation_text(rest).filter(|_| !is_for_file)?;
        return Some(Directive { span: span(line.end), rules: parse_rules(body), scope: 0..0 });
    };
    let body = rest.split("*/").next().unwrap_or_default();
    let rules = match body.strip_prefix(':') {
        Some(body) => parse_rules(body),
        None => Err(Fault::NoColon),
    };
    let end = memmem::find(&file.bytes[at..line.end], b"*/").map_or(line.end, |length| at + length);
    let scope = if is_for_file { 0..file.bytes.len() + 1 } else { scope(file, comment) };
    Some(Directive { span: span(end), rules, scope })
}

/// The YAML or template comment whose first word is at `at`.
fn comment_at(file: &SourceFile, at: usize) -> Option<Range<usize>> {
    let (line, before) = (file.line_around(at), file.bytes[..at].trim_ascii_end());
    if before.ends_with(b"#") && before.len() > line.start {
        let hashes = before.iter().rev().take_while(|&&byte| byte == b'#').count();
        return Some(before.len() - hashes..line.end);
    }
    let start = memmem::rfind(before.strip_suffix(b"/*")?, b"{{")?;
    let close = at + memmem::find(&file.bytes[at..], b"*/")?;
    Some(start..close + memmem::find(&file.bytes[close..], b"}}")? + 2)
}

/// An annotation's value, if it is written out on its line.
fn annotation_text(after_key: &str) -> Option<&str> {
    let value = after_key.trim_start_matches(['"', '\'']).strip_prefix(':')?.trim();
    let text = match value.chars().next()? {
        quote @ ('"' | '\'') => value[1..].split(quote).next()?,
        '|' | '>' | '*' => return None,
        _ => value,
    };
    (!text.contains("{{")).then_some(text)
}

/// A comment beside code covers that line. One on its own covers the next line of code with all
/// that is nested under it, or the whole object if that line starts one.
fn scope(file: &SourceFile, comment: Range<usize>) -> Range<usize> {
    let whole = file.line_around(comment.start).start..file.line_around(comment.end).end;
    let mut beside = [whole.start..comment.start, comment.end..whole.end].into_iter();
    if beside.any(|part| !file.bytes[part].trim_ascii().is_empty()) {
        return whole.start..whole.end + 1;
    }
    let next =
        |line: &Range<usize>| (line.end < file.bytes.len()).then(|| file.line_around(line.end + 1));
    let lines = std::iter::successors(next(&whole), next).map(|range| Line::new(file, range));
    let mut lines = lines.filter(|line| !line.is_remark()).skip_while(|line| line.code == b"---");
    let Some(first) = lines.next() else { return 0..0 };
    let starts_object = first.indent == 0
        && [&b"apiVersion:"[..], b"kind:"].iter().any(|key| first.code.starts_with(key));
    let is_nested = |line: &Line| {
        let is_item = line.indent == first.indent && line.code.starts_with(b"- ");
        starts_object || line.indent > first.indent || (is_item && first.code.ends_with(b":"))
    };
    // An action's indentation says little: it belongs to the block if the block goes on after it.
    let block = lines.take_while(|line| {
        !line.code.starts_with(b"---") && (is_nested(line) || line.code.starts_with(b"{{"))
    });
    let last = block.filter(is_nested).last();
    first.range.start..last.as_ref().unwrap_or(&first).range.end + 1
}

struct Line<'a> {
    range: Range<usize>,
    indent: usize,
    code: &'a [u8],
}

impl<'a> Line<'a> {
    fn new(file: &'a SourceFile, range: Range<usize>) -> Self {
        let text = &file.bytes[range.clone()];
        Self { range, indent: text.len() - text.trim_ascii_start().len(), code: text.trim_ascii() }
    }

    fn is_remark(&self) -> bool {
        let openers = [&b"#"[..], b"{{/*", b"{{- /*"];
        self.code.is_empty() || openers.iter().any(|opener| self.code.starts_with(opener))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const IGNORE: &str = "chartlint/ignore: unused-suppression -- why";

    fn covered(text: &str) -> String {
        let file = SourceFile::new("a", text.replace('@', IGNORE).into());
        let directive = find_all(&file).remove(0);
        assert_eq!(directive.rules, Ok(vec!["unused-suppression"]));
        String::from_utf8_lossy(Span::new(&file, directive.scope).text())
            .trim()
            .replace(IGNORE, "@")
    }

    #[test]
    fn a_comment_beside_code_covers_its_line() {
        assert_eq!(covered("a: # @\n  b: 1\n"), "a: # @");
        assert_eq!(covered("a: 1 {{/* @ */}}\nb: 1\n"), "a: 1 {{/* @ */}}");
    }

    #[test]
    fn a_comment_on_its_own_covers_the_next_block() {
        assert_eq!(covered("# @\n# more\n\na:\n  b: 1\nc: 1\n"), "a:\n  b: 1");
        assert_eq!(covered("# @\r\na:\r\n- b\r\nc: 1"), "a:\r\n- b");
        assert_eq!(covered("{{- /*\n  @\n*/}}\n- a: 1\n  b: 1\n- c\n"), "- a: 1\n  b: 1");
        assert_eq!(covered("# @\na:\n{{ if b }}\n  c: 1\n{{ d }}\ne: 1"), "a:\n{{ if b }}\n  c: 1");
        assert_eq!(covered("# @\n---\nkind: A\nb: 1\n---\nkind: B\n"), "kind: A\nb: 1");
        assert_eq!(covered("a: 1\n# @"), "");
    }

    #[test]
    fn an_annotation_covers_no_lines() {
        assert_eq!(covered("{\"chartlint/ignore\": \"unused-suppression -- why\", \"a\": 1}"), "");
    }
}
