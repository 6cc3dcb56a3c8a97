use std::sync::Arc;

use rustc_hash::FxHashSet;
use source::{SourceFile, Span};
use yaml::Node;

use super::values_outline::{ValuesOutline, is_scalar};
use crate::diagnostic::{Finding, Severity};
use crate::reading::Reading;
use crate::rules::chart::maintained;
use crate::rules::sites::read_finding;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "readme-drift",
    family: Family::Policy,
    severity: Severity::Warning,
    summary: "values.yaml and the README's table of values differ in a key or a default",
    page: include_str!("../../../rules/readme-drift.md"),
    check: Check::Chart(check),
};

/// A row of a table of values.
struct Row<'r> {
    path: &'r str,
    default: Option<&'r str>,
    span: Span,
}

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    for chart in maintained(reading.root.chart) {
        let readme = chart.files.iter().find(|(name, _)| name.eq_ignore_ascii_case("README.md"));
        let (Some(values), Some((_, readme))) = (ValuesOutline::of(chart), readme) else {
            continue;
        };
        let readme = readme.as_yaml();
        let mut tables = tables(&readme);
        // A table of other things, such as metrics, names few keys.
        tables.retain(|rows| {
            2 * rows.iter().filter(|row| follow(values.root, row.path).0 != values.root).count()
                >= rows.len()
        });
        let mut listed = FxHashSet::default();
        for row in tables.iter().flatten() {
            let (node, rest) = follow(values.root, row.path);
            if rest.is_empty() || node.is_empty() || node.is_list() {
                listed.insert(node.path());
            }
            findings.extend(match rest {
                "" => other_default(row, node, &values),
                _ => dropped_key(row, node, rest, &values),
            });
        }
        if !tables.is_empty() {
            unlisted_keys(values.root, &listed, &values, findings);
        }
    }
}

fn finding(span: Span, message: String) -> Finding {
    read_finding(&RULE, RULE.severity, span, message)
}

/// The rows of each Markdown table.
fn tables(readme: &Arc<SourceFile>) -> Vec<Vec<Row<'_>>> {
    let text = std::str::from_utf8(&readme.bytes).unwrap_or_default();
    let (mut tables, mut start, mut previous) = (Vec::<Vec<Row>>::new(), 0, "");
    // Inside a table, with the column of its defaults.
    let mut table: Option<Option<usize>> = None;
    while start < text.len() {
        let end = readme.line_around(start).end;
        let line = &text[start..end];
        if !line.contains('|') {
            table = None;
        } else if let (Some(column), Some(rows)) = (table, tables.last_mut()) {
            let path = cells(line).next().unwrap_or_default().trim_start_matches(['`', '*', '[']);
            let path = path.split(['`', '*', ' ']).next().unwrap_or_default();
            let path = path.split("](").next().unwrap_or_default();
            let default = column.and_then(|column| cells(line).nth(column));
            let span = Span::new(readme, start..start + line.len()).first_line();
            rows.extend((!path.is_empty()).then_some(Row { path, default, span }));
        } else if line.contains('-')
            && line.chars().all(|it| it.is_whitespace() || "|-:".contains(it))
        {
            let is_default = |title: &str| {
                let title = title.to_lowercase();
                title.contains("default") || title == "value"
            };
            table = Some(cells(previous).skip(1).position(is_default).map(|index| index + 1));
            tables.push(Vec::new());
        }
        (start, previous) = (end + 1 + usize::from(text[end..].starts_with("\r\n")), line);
    }
    tables.retain(|rows| !rows.is_empty());
    tables
}

fn cells(line: &str) -> impl Iterator<Item = &str> {
    let mut before = ' ';
    let is_border = move |it| std::mem::replace(&mut before, it) != '\\' && it == '|';
    line.trim().trim_start_matches('|').split(is_border).map(str::trim)
}

/// The last node that a path leads to, and the rest of the path. A key may have dots in it.
fn follow<'a, 'p>(node: Node<'a>, path: &'p str) -> (Node<'a>, &'p str) {
    let step = |(key, value): (&str, Node<'a>)| {
        let quoted = || path.strip_prefix('"')?.strip_prefix(key)?.strip_prefix('"');
        let rest = path.strip_prefix(key).or_else(quoted)?;
        (rest.is_empty() || rest.starts_with(['.', '[']))
            .then(|| (value, rest.trim_start_matches('.')))
    };
    match node.entries().filter_map(step).min_by_key(|(_, rest)| rest.len()) {
        Some((value, rest)) => follow(value, rest),
        None => (node, path),
    }
}

fn dropped_key(row: &Row, map: Node, rest: &str, values: &ValuesOutline) -> Option<Finding> {
    let key = rest.split(['.', '[']).next()?;
    let is_name = key.starts_with(char::is_alphabetic)
        && key.chars().all(|it| it.is_alphanumeric() || "_-".contains(it));
    let is_own = !values.is_handed_on(row.path.split('.').next()?);
    (is_name && is_own && values.has_dropped(map, key)).then(|| {
        finding(
            row.span.clone(),
            format!("the README lists `{}`, which the chart does not have", row.path),
        )
    })
}

/// Only a cell that is one piece of code states a default. Other text explains one.
fn other_default<'c>(row: &Row, node: Node<'c>, values: &ValuesOutline<'c>) -> Option<Finding> {
    let code = row.default?.strip_prefix('`')?.strip_suffix('`').filter(|it| !it.contains('`'))?;
    let document = yaml::parse_first(code.as_bytes()).ok()?;
    let stated = document.root();
    let is_comparable =
        |it: Node| is_scalar(it) && !it.text().is_empty() && !it.text().contains(['\n', '|']);
    let is_same = || stated.text() == node.text() || stated.to_json() == node.to_json();
    // Generators of such tables take another default from a comment.
    let is_overridden = || values.comment_above(node).any(|line| line.contains("@default"));
    let is_commented = || values.annotations_of(row.path).any(|line| line.contains("[default"));
    (is_comparable(stated)
        && is_comparable(node)
        && !is_same()
        && !is_overridden()
        && !is_commented())
    .then(|| {
        let message = format!("the README gives `{}` another default than values.yaml", row.path);
        finding(row.span.clone(), message).with_label(values.span(node), "Helm uses this one")
    })
}

fn unlisted_keys<'c>(
    map: Node<'c>,
    listed: &FxHashSet<String>,
    values: &ValuesOutline<'c>,
    findings: &mut Vec<Finding>,
) {
    for (key, node) in map.entries() {
        let path = node.path();
        let is_left_out = || {
            values.comment_above(node).any(|line| line.contains("@ignore"))
                || values.annotations_of(&path).any(|line| line.contains("@skip"))
        };
        if listed.contains(&path)
            || (map == values.root && values.is_handed_on(key))
            || is_left_out()
        {
            continue;
        }
        let prefix = format!("{path}.");
        if node.is_map() && listed.iter().any(|other| other.starts_with(&prefix)) {
            unlisted_keys(node, listed, values, findings);
        } else {
            findings.push(finding(
                values.span(node.key()),
                format!("`{path}` is not in the README's table of values"),
            ));
        }
    }
}
