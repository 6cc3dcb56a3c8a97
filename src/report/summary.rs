//! What follows the findings: coverage, the version matrix, and the totals.

use kube::Minors;
use unicode_width::UnicodeWidthStr;

use super::look::{BOLD, FAINT, GOOD, Look, style_of};
use super::matrix::{self, Row, Verdict};
use super::ranking::{self, MOST_ROWS};
use super::{Checked, Report, counted, escape, fixes};
use crate::diagnostic::Severity;
use crate::rules::PodSecurityLevel::{Baseline, Privileged, Restricted};

const CORNER: &str = "Kubernetes";
const CELL_WIDTH: usize = 6;
/// Up to this many inputs each get a row. Among more, only those that fail on some of their
/// versions do.
const FEW_INPUTS: usize = 5;

pub fn summary(report: &Report, look: Look) -> String {
    let mut text = if report.coverage { coverage(report, look) } else { String::new() };
    text += &fixes::made(report, look);
    text += &ranking::tables(report, look);
    text += &versions(report, look);
    text.extend(sentences(report).iter().map(|sentence| look.wrap(&escape::line(sentence), 0)));
    escape::log(&text)
}

fn coverage(report: &Report, look: Look) -> String {
    let mut text = String::new();
    for chart in report.explored() {
        let rendered = chart.branches.saturating_sub(chart.unrendered.len());
        let title = look.paint(BOLD, &escape::line(&chart.title()));
        text += &format!("{title}: {rendered} of {} branches rendered\n", chart.branches);
        let mut branches: Vec<_> = chart.unrendered.iter().collect();
        branches.sort();
        for file in branches.chunk_by(|one, other| one.0.file.path == other.0.file.path) {
            text += &format!("  {}\n", escape::line(&file[0].0.file.path));
            for (span, reason) in file {
                let action = escape::line(&String::from_utf8_lossy(span.first_line().text()));
                text += &look.wrap(&format!("  {:>5}  {action}", span.start().line), 9);
                let reason = reason.iter().map(|reason| look.paint(FAINT, &escape::line(reason)));
                text.extend(reason.map(|reason| look.wrap(&format!("{:9}{reason}", ""), 9)));
            }
        }
        text.push('\n');
    }
    text
}

fn versions(report: &Report, look: Look) -> String {
    let mut rows = matrix::rows(report);
    let is_few = rows.len() <= FEW_INPUTS;
    rows.retain(|row| {
        let is_asked = row.input.named_targets.is_some() && row.input.targets.iter().count() > 1;
        let has_news = row.has_new_errors() && (is_few || row.differs_by_version());
        has_news || (is_few && (is_asked || row.input.needs.is_some()))
    });
    let left_out = rows.split_off(rows.len().min(MOST_ROWS)).len();
    let targets: Vec<u8> = matrix::targets(&rows).iter().collect();
    if targets.len() < 2 && rows.iter().all(|row| row.input.needs.is_none()) {
        return String::new();
    }
    let titles: Vec<String> = rows.iter().map(|row| escape::line(&row.input.title())).collect();
    let margin = titles.iter().map(|title| title.width()).fold(CORNER.len(), usize::max) + 2;
    let fitting = (look.columns().saturating_sub(margin) / CELL_WIDTH).max(4);
    let mut text = String::new();
    for minors in targets.chunks(fitting) {
        let heads: String =
            minors.iter().map(|minor| format!("{:CELL_WIDTH$}", format!("1.{minor}"))).collect();
        text += &format!("{}\n", look.paint(BOLD, format!("{CORNER:margin$}{heads}").trim_end()));
        for (row, title) in rows.iter().zip(&titles) {
            let cells: String = minors.iter().map(|&minor| cell(row, minor, look)).collect();
            let remark = if minors.last() == targets.last() { row.remark() } else { String::new() };
            let line = format!("{title}{}{cells} {remark}", " ".repeat(margin - title.width()));
            text += &look.wrap(line.trim_end(), margin);
        }
    }
    if left_out > 0 {
        text += &look.wrap(&look.paint(FAINT, &format!("{left_out} more")), 0);
    }
    if rows.iter().any(Row::needs_footnote) {
        text += &look.wrap(&look.paint(FAINT, matrix::FOOTNOTE), 2);
    }
    text + "\n"
}

fn cell(row: &Row, minor: u8, look: Look) -> String {
    let verdict = row.verdict(minor);
    let style = match verdict {
        Verdict::Works => GOOD,
        Verdict::Unchecked | Verdict::Known => FAINT,
        Verdict::FailsWithOtherValues => style_of(Severity::Warning),
        Verdict::Fails => style_of(Severity::Error),
    };
    look.paint(style, verdict.word()) + &" ".repeat(CELL_WIDTH - verdict.word().len())
}

/// The counts that are not zero, joined by commas.
fn tally(counts: impl IntoIterator<Item = (usize, String)>) -> Option<String> {
    let texts: Vec<_> =
        counts.into_iter().filter(|(count, _)| *count > 0).map(|(_, text)| text).collect();
    (!texts.is_empty()).then(|| texts.join(", "))
}

fn of(count: usize, noun: &str) -> (usize, String) {
    (count, counted(count, noun))
}

pub fn sentences(report: &Report) -> Vec<String> {
    let hidden_notes = report.entries.len() - report.shown().count();
    let left_out = tally([
        (hidden_notes, format!("{} (--show-notes)", counted(hidden_notes, "note"))),
        (report.suppressed, format!("{} suppressed", report.suppressed)),
        (report.known, format!("{} in the baseline", report.known)),
    ]);
    let mended = (report.mended > 0).then(|| {
        format!(
            "Gone since the baseline: {}. --write-baseline updates it.",
            counted(report.mended, "finding")
        )
    });
    let left_out = left_out.map(|counts| format!("Not shown: {counts}."));
    [
        fixes::count_made(report),
        verdict(report),
        fixes::fixable(report),
        pod_security(report),
        left_out,
        partly_checked(report),
        absent_charts(report),
        mended,
        budget(report),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn verdict(report: &Report) -> Option<String> {
    let checked = tally([
        of(report.charts(), "chart"),
        of(report.total(|input| usize::from(input.deployment.is_some())), "deployment"),
        of(report.total(|input| input.manifests.unwrap_or(0)), "manifest"),
        of(report.total(|input| input.deployed.builds), "kustomization"),
        of(report.total(|input| input.deployed.releases), "release"),
    ]);
    let Some(checked) = checked else {
        let cause = match &report.changed_since {
            Some(revision) => format!("no chart or manifest has changed since `{revision}`"),
            None => "these files are no charts or manifests, or are excluded".into(),
        };
        return report.failures.is_empty().then(|| format!("Nothing to check: {cause}."));
    };
    let levels = [Severity::Error, Severity::Warning, Severity::Note].map(|level| {
        of(
            report.shown().filter(|entry| entry.finding.severity == level).count(),
            &level.to_string(),
        )
    });
    let none = if report.known > 0 { "nothing new" } else { "no errors or warnings" };
    let found = tally(levels).unwrap_or_else(|| none.to_owned());
    let targets = report.inputs.iter().fold(Minors::NONE, |all, input| all | input.targets);
    let on = if targets.is_empty() { String::new() } else { format!(" on Kubernetes {targets}") };
    let unchecked = tally([of(report.failures.len(), "input")])
        .map(|inputs| format!(" {inputs} could not be checked."));
    Some(format!("Checked {checked}{on}: {found}.{}", unchecked.unwrap_or_default()))
}

/// The strictest level of a namespace that admits each input.
fn pod_security(report: &Report) -> Option<String> {
    let needs = [(Privileged, "privileged"), (Baseline, "baseline"), (Restricted, "restricted")];
    let needs = needs.into_iter().filter_map(|(level, word)| {
        let inputs = report.inputs.iter().filter(|input| input.pod_security == Some(level));
        let inputs = named(&inputs.collect::<Vec<_>>())?;
        Some(if report.inputs.len() == 1 { word.into() } else { format!("{word} by {inputs}") })
    });
    let needs: Vec<String> = needs.collect();
    (!needs.is_empty()).then(|| format!("Pod Security level needed: {}.", needs.join("; ")))
}

/// The finding that says why may be in the baseline, and then this is all that is left of it.
fn partly_checked(report: &Report) -> Option<String> {
    let inputs = report.inputs.iter().filter(|input| input.is_partly_checked);
    Some(format!("Only partly checked: {}.", named(&inputs.collect::<Vec<_>>())?))
}

fn absent_charts(report: &Report) -> Option<String> {
    let releases = tally([of(report.total(|it| it.deployed.unchecked_releases), "release")])?;
    Some(format!("Not checked, for want of the chart: {releases} (--missing-charts)."))
}

fn named(inputs: &[&Checked]) -> Option<String> {
    match inputs.len() {
        0 => None,
        1..=FEW_INPUTS => {
            Some(inputs.iter().map(|it| format!("`{}`", it.title())).collect::<Vec<_>>().join(", "))
        }
        many => Some(counted(many, "input")),
    }
}

fn budget(report: &Report) -> Option<String> {
    let cut: Vec<_> = report.inputs.iter().filter(|input| input.untried > 0).collect();
    let place = named(&cut)?;
    let untried = counted(report.total(|input| input.untried), "scenario");
    let unrendered: usize = cut.iter().map(|input| input.unrendered.len()).sum();
    let branches: usize = cut.iter().map(|input| input.branches).sum();
    Some(format!(
        "The budget ran out on {place}, with {untried} untried and {unrendered} of {branches} \
         branches unrendered. --budget raises it, and --coverage lists them."
    ))
}
