//! The findings of a repository, counted by rule and by input.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use unicode_width::UnicodeWidthStr;

use super::look::{BOLD, FAINT, Look};
use super::{Report, escape};
use crate::diagnostic::Severity;

/// Both tables and the totals fit a screen.
pub const MOST_ROWS: usize = 7;

const LEVELS: [(Severity, &str); 3] =
    [(Severity::Error, "Errors"), (Severity::Warning, "Warnings"), (Severity::Note, "Notes")];

/// How many findings there are of each of `LEVELS`.
type Counts = [usize; 3];

pub fn tables(report: &Report, look: Look) -> String {
    let (mut by_rule, mut by_input) = (BTreeMap::new(), BTreeMap::new());
    for entry in report.shown() {
        let rule = by_rule.entry(entry.finding.rule.name).or_default();
        let input = by_input.entry(&*report.input_of(entry).name).or_default();
        for counts in [rule, input] {
            add(counts, LEVELS.map(|(level, _)| usize::from(level == entry.finding.severity)));
        }
    }
    if by_rule.is_empty() || report.inputs.iter().all(|it| it.name == report.inputs[0].name) {
        return String::new();
    }
    table("Rule", by_rule, look) + &table("Input", by_input, look)
}

fn add(counts: &mut Counts, more: Counts) {
    counts.iter_mut().zip(more).for_each(|(count, more)| *count += more);
}

fn sum(rows: &[(String, Counts)]) -> Counts {
    let mut total = Counts::default();
    rows.iter().for_each(|(_, counts)| add(&mut total, *counts));
    total
}

fn table(corner: &str, counts: BTreeMap<&str, Counts>, look: Look) -> String {
    let mut rows: Vec<_> = counts.into_iter().map(|(name, it)| (escape::line(name), it)).collect();
    rows.sort_by_key(|(_, counts)| Reverse(*counts));
    let total = sum(&rows);
    let rest = if rows.len() > MOST_ROWS { rows.split_off(MOST_ROWS - 1) } else { Vec::new() };
    let rest = (!rest.is_empty()).then(|| (format!("{} more", rest.len()), sum(&rest)));
    let names = rows.iter().chain(&rest).map(|(name, _)| name.width());
    let margin = names.fold(corner.len(), usize::max);
    let line = |name: &str, cells: [String; 3]| {
        let columns = cells.iter().zip(LEVELS).zip(total).filter(|(_, total)| *total > 0);
        let cells = columns.map(|((cell, (_, head)), _)| format!("  {cell:>0$}", head.len()));
        format!("{name}{}{}", " ".repeat(margin - name.width()), cells.collect::<String>())
    };
    let row = |(name, counts): &(String, Counts)| line(name, counts.map(|it| it.to_string()));
    let head = look.paint(BOLD, &line(corner, LEVELS.map(|(_, head)| head.to_owned())));
    let rest = rest.map(|rest| look.paint(FAINT, &row(&rest)));
    let lines = [head].into_iter().chain(rows.iter().map(row)).chain(rest);
    lines.map(|line| line + "\n").collect::<String>() + "\n"
}
