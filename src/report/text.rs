//! `text` and `short`, the formats for people.

use source::Span;

use super::excerpt::{self, Underline};
use super::look::{BOLD, FAINT, HEADING, Look, style_of};
use super::{Entry, Report, escape, snippet, summary};
use crate::diagnostic::{Finding, Severity};
use crate::failure::Failure;

pub const COMMAND_HEADING: &str = "reproduce";

/// Further labels get a line each.
const DRAWN_LABELS: usize = 3;

pub fn write(report: &Report, look: Look) -> String {
    let findings = tagged(report, look).map(|(tag, it)| entry_text(report, &tag, it, look) + "\n");
    escape::log(&findings.collect::<String>()) + &summary(report, look)
}

pub fn write_short(report: &Report, look: Look) -> String {
    let lines = tagged(report, look).map(|(tag, Entry { finding, .. })| {
        let reason = finding.reason.as_ref().map(|reason| format!(" ({reason})"));
        let message = escape::line(&(finding.message.clone() + &reason.unwrap_or_default()));
        format!("{}: {tag}: {message}\n", escape::line(&finding.span.to_string()))
    });
    escape::log(&lines.collect::<String>())
}

/// What was dismissed comes first, so that what counts stands by the summary.
fn tagged(report: &Report, look: Look) -> impl Iterator<Item = (String, &Entry)> {
    let dismissed = report.dismissed.iter().flatten().map(move |entry| {
        (look.paint(FAINT, &format!("dismissed[{}]", entry.finding.rule.name)), entry)
    });
    dismissed.chain(report.shown().map(move |entry| (tag(&entry.finding, look), entry)))
}

fn tag(finding: &Finding, look: Look) -> String {
    look.paint(style_of(finding.severity), &format!("{}[{}]", finding.severity, finding.rule.name))
}

fn headline(tag: &str, message: &str, look: Look) -> String {
    look.wrap(&format!("{tag}: {}", look.paint(BOLD, &escape::line(message))), 2)
}

fn remark(heading: &str, text: &str, look: Look) -> String {
    let lead = format!("  {} ", look.paint(HEADING, &format!("{heading}:")));
    // A command stays on one line, so that it can be copied.
    let look = if heading == COMMAND_HEADING { Look::PLAIN } else { look };
    let indent = heading.len() + 4;
    let leads = std::iter::once(lead).chain(std::iter::repeat(" ".repeat(indent)));
    leads
        .zip(text.lines())
        .map(|(lead, line)| look.wrap(&(lead + &escape::line(line)), indent))
        .collect()
}

fn entry_text(report: &Report, tag: &str, entry: &Entry, look: Look) -> String {
    let Entry { finding, hidden, snippet, .. } = entry;
    // The lines around a value that the user gave may be secrets that nothing marks as such.
    let has_context = !report.input_of(entry).values_files.contains(&finding.span.file.path);
    let mut text = body(tag, finding, hidden, has_context, look);
    let flags = snippet.as_ref().map(|snippet| &snippet.flags).or(finding.reproduce.as_ref());
    for (heading, said) in report.remarks_with(entry, flags.map(Vec::as_slice)) {
        text += &remark(heading, &said, look);
        if let Some(snippet) = snippet.as_ref().filter(|_| heading == COMMAND_HEADING) {
            text += &format!("  {}\n", look.paint(HEADING, &format!("{}:", snippet::FILE_NAME)));
            text.extend(snippet.yaml.lines().map(|line| format!("    {}\n", escape::line(line))));
        }
    }
    if let Some(fix) = entry.shown_fix() {
        text += &remark(if fix.is_safe { "fix" } else { "unsafe fix" }, &fix.title, look);
    }
    text
}

/// A finding outside any report.
pub fn lone_finding(finding: &Finding, hidden: &[Span], look: Look) -> String {
    let help = finding.help.as_ref().map(|help| remark("help", help, look));
    escape::log(
        &(body(&tag(finding, look), finding, hidden, false, look) + &help.unwrap_or_default()),
    )
}

fn body(tag: &str, finding: &Finding, hidden: &[Span], has_context: bool, look: Look) -> String {
    let main = Underline { span: &finding.span, label: None, has_context };
    let (drawn, listed) = finding.labels.split_at(finding.labels.len().min(DRAWN_LABELS));
    let labels = drawn.iter().map(|it| Underline {
        span: &it.span,
        label: Some(&it.message),
        has_context: false,
    });
    let marks: Vec<Underline> = std::iter::once(main).chain(labels).collect();

    let mut text = headline(tag, &finding.message, look);
    if finding.span.file.bytes.is_empty() && drawn.is_empty() {
        text += &remark("in", &finding.span.file.path, look);
    } else {
        text += &excerpt::draw(&marks, hidden, finding.severity, look);
    }
    text.extend(
        listed.iter().map(|it| remark("see", &format!("{}: {}", it.span, it.message), look)),
    );
    text
}

pub fn failure(failure: &Failure, look: Look) -> String {
    let mut text =
        headline(&look.paint(style_of(Severity::Error), "error"), &failure.message, look);
    if let Some(span) = &failure.span {
        let mark = Underline { span, label: None, has_context: false };
        text += &excerpt::draw(&[mark], &[], Severity::Error, look);
    }
    text.extend(failure.help.iter().map(|help| remark("help", help, look)));
    escape::log(&text)
}

/// A warning about the run, not about a line of the input.
pub fn warning(message: &str, look: Look) -> String {
    escape::log(&headline(&look.paint(style_of(Severity::Warning), "warning"), message, look))
}
