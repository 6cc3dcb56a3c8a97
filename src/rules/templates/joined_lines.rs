//! Trimming that takes away the line break between two lines of a file in a block scalar.
//!
//! Outside one, the document itself breaks, and a render shows that.

use source::{Extent, line_around};
use template::ast::{Keyword, Node, Pipeline};

use crate::diagnostic::{Finding, Severity};
use crate::reading::{Reading, Script, function_of};
use crate::rules::sites::read_finding;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "joined-lines",
    family: Family::Templates,
    severity: Severity::Warning,
    summary: "Trimming joins two lines of a file inside an object",
    page: include_str!("../../../rules/joined-lines.md"),
    check: Check::Chart(check),
};

/// What was printed last, where that is sure to have left its line open.
type Open = Option<Extent>;

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    let scripts = reading.scripts.iter().filter(|it| !it.file.is_partial() && !it.file.is_notes());
    for script in scripts.filter(|script| script.mentions(": |")) {
        follow(script, &script.file.parsed().body.nodes, None, findings);
    }
}

/// Gives what is open after the nodes.
fn follow(script: &Script, nodes: &[Node], mut open: Open, findings: &mut Vec<Finding>) -> Open {
    for node in nodes {
        open = match node {
            Node::Text(text) if text.start == text.end => open,
            Node::Text(text) => {
                findings.extend(open.and_then(|open| seam(script, open, *text)));
                let last = script.text(*text).rsplit('\n').next().unwrap_or_default();
                let start = text.end as usize - last.len();
                (!last.trim().is_empty()).then(|| Extent::new(start..text.end as usize))
            }
            Node::Action(pipeline, _) if !pipeline.variables.is_empty() => open,
            Node::Action(pipeline, extent) => {
                Some(*extent).filter(|_| ends_in_word(script, pipeline))
            }
            Node::Control(control) => {
                let then = follow(script, &control.then, open, findings);
                // A second pass starts where the first one ended.
                if let (Keyword::Range, None, Some(end), Some(Node::Text(first))) =
                    (control.keyword, open, then, control.then.first())
                {
                    findings.extend(seam(script, end, *first));
                }
                then.and(follow(script, &control.otherwise, open, findings))
            }
            Node::Template { .. } | Node::Break | Node::Continue => None,
        };
    }
    open
}

/// Whether an action's text is sure not to end in a line break.
fn ends_in_word(script: &Script, pipeline: &Pipeline) -> bool {
    let mut functions = pipeline.commands.iter().rev().filter_map(function_of);
    match functions.find(|name| !matches!(*name, "indent" | "nindent")) {
        Some(name) => matches!(name, "toYaml" | "toJson" | "quote" | "squote" | "trim" | "int"),
        // A value that follows a key is one line.
        None => {
            let line = line_around(script.source(), pipeline.extent.start as usize);
            !script.source()[line].trim_ascii_start().starts_with(b"{{")
        }
    }
}

/// A text that starts a line as it is written, and goes on from another in the output.
fn seam(script: &Script, open: Extent, text: Extent) -> Option<Finding> {
    let (source, start) = (script.source(), text.start as usize);
    let first_line = script.text(text).lines().next().filter(|it| is_entry(it))?;
    let line = line_around(source, start);
    let trim = trim_before(source, line.start, start)?;
    let goes_on =
        script.text(open).trim_end().ends_with([',', ';', '{', '[', '(', '=', ':', '\\', '"', '}'])
            && !script.text(open).ends_with("}}");
    // A language that closes its entries itself needs no line breaks.
    let last = source[line.clone()].trim_ascii_end().last();
    let is_free_form = matches!(last, Some(b'{' | b',' | b';'));
    if goes_on || is_free_form || !is_in_block(source, line.start) {
        return None;
    }
    let message =
        format!("this `{}` joins `{}` to the line before it", script.text(trim), first_line.trim());
    let next = script.span(Extent::new(start..line.end));
    let finding = read_finding(&RULE, RULE.severity, script.span(trim), message)
        .with_label(script.span(open), "no line break follows this")
        .with_help("keep one line break: trim on one side of the action only");
    Some(Finding { explains: vec![script.span(open), next], ..finding })
}

/// What trims the line break before a text that is the first on its line, actions aside.
fn trim_before(source: &[u8], line: usize, start: usize) -> Option<Extent> {
    let (lead, before) = (source[line..start].trim_ascii_start(), source[..line].trim_ascii_end());
    if lead.is_empty() {
        return before.ends_with(b"-}}").then(|| Extent::new(before.len() - 3..before.len()));
    }
    let (is_one_guard, at) = (
        lead.starts_with(b"{{- if ") && memchr::memmem::rfind(lead, b"{{") == Some(0),
        start - lead.len(),
    );
    is_one_guard.then(|| Extent::new(at..at + 3))
}

/// Whether a line starts a setting, an item or a section.
fn is_entry(line: &str) -> bool {
    let rest = line.trim_start_matches(|it: char| it.is_ascii_alphanumeric() || "_.-".contains(it));
    let is_keyed = rest.len() < line.len()
        && line.starts_with(|it: char| it.is_ascii_alphabetic())
        && (rest == ":" || rest.starts_with(": ") || rest.trim_start().starts_with('='));
    let is_section = line.starts_with('[') && line.ends_with(']') && !line.contains([' ', '"']);
    is_keyed || is_section || line.starts_with("- ")
}

/// Whether a line further out than the one at `line` opens a literal block.
fn is_in_block(source: &[u8], line: usize) -> bool {
    let mut column = source[line..].iter().take_while(|&&byte| byte == b' ').count();
    for above in source[..line].rsplit(|&byte| byte == b'\n') {
        let (text, indent) = (above.trim_ascii(), above.len() - above.trim_ascii_start().len());
        if !text.is_empty() && !text.starts_with(b"{{") && indent < column {
            if [&b": |"[..], b": |-", b": |+"].iter().any(|end| text.ends_with(end)) {
                return true;
            }
            column = indent;
        }
    }
    false
}
