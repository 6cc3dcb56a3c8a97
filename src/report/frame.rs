//! A miette handler that draws a diagnostic's source, and that of the related ones, in one frame.

use std::fmt;

use anstyle::{AnsiColor, Style};
use miette::{Diagnostic, LabeledSpan, ReportHandler, Severity, SpanContents};
use unicode_width::UnicodeWidthStr;

use super::look::{FAINT, HEADING, Look};

/// Each label must lie within one line.
pub struct Frame {
    pub look: Look,
    /// The width of the line numbers.
    pub gutter: usize,
}

impl ReportHandler for Frame {
    fn debug(&self, main: &dyn Diagnostic, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let margin = " ".repeat(self.gutter + 2);
        let mut corner = '╭';
        for diagnostic in std::iter::once(main).chain(main.related().into_iter().flatten()) {
            let Some(source) = diagnostic.source_code() else { continue };
            for label in diagnostic.labels().into_iter().flatten() {
                let contents = source.read_span(label.inner(), 1, 1).map_err(|_| fmt::Error)?;
                let name = self.look.paint(HEADING, contents.name().unwrap_or_default());
                writeln!(f, "{margin}{corner}─[{name}]")?;
                self.lines(f, &*contents, &label, style_of(diagnostic.severity()))?;
                corner = '├';
            }
        }
        writeln!(f, "{margin}╰────")
    }
}

impl Frame {
    pub fn draw(&self, diagnostic: &dyn Diagnostic) -> String {
        struct Drawn<'a>(&'a Frame, &'a dyn Diagnostic);
        impl fmt::Display for Drawn<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.debug(self.1, f)
            }
        }
        Drawn(self, diagnostic).to_string()
    }

    fn lines(
        &self,
        f: &mut fmt::Formatter<'_>,
        contents: &dyn SpanContents,
        label: &LabeledSpan,
        style: Style,
    ) -> fmt::Result {
        let text = String::from_utf8_lossy(contents.data());
        let mut start = contents.span().offset();
        for (line, number) in text.split_terminator('\n').zip(contents.line() + 1..) {
            let number = self.look.paint(FAINT, &format!("{number:>0$}", self.gutter));
            writeln!(f, "{}", format!(" {number} │ {line}").trim_end())?;
            let parts = label.offset().checked_sub(start).and_then(|at| line.split_at_checked(at));
            if let Some((lead, rest)) = parts {
                let width = rest.get(..label.len()).unwrap_or(rest).width();
                for (column, row) in mark(width, label.label()) {
                    let [gutter, indent] =
                        [self.gutter, lead.width() + column].map(|it| " ".repeat(it));
                    writeln!(f, " {gutter} · {indent}{}", self.look.paint(style, &row))?;
                }
            }
            start += line.len() + 1;
        }
        Ok(())
    }
}

/// The underline and the label's lines, each with its distance from the start of the mark.
fn mark(width: usize, label: Option<&str>) -> Vec<(usize, String)> {
    let middle = width / 2;
    let joint = match label {
        _ if width == 0 => '▲',
        Some(_) => '┬',
        None => '─',
    };
    let [left, right] = [middle, width.saturating_sub(middle + 1)].map(|it| "─".repeat(it));
    let lines: Vec<&str> = label.into_iter().flat_map(str::lines).collect();
    let first = if lines.len() > 1 { "╰─┤" } else { "╰──" };
    let leads = std::iter::once(first).chain(std::iter::repeat("  │"));
    let rows = leads.zip(lines).map(|(lead, line)| (middle, format!("{lead} {line}")));
    std::iter::once((0, format!("{left}{joint}{right}"))).chain(rows).collect()
}

fn style_of(severity: Option<Severity>) -> Style {
    match severity {
        Some(Severity::Error) => AnsiColor::Red.on_default(),
        Some(Severity::Warning) => AnsiColor::Yellow.on_default(),
        Some(Severity::Advice) | None => HEADING,
    }
}
