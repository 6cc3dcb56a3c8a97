//! Source excerpts with labels. Each is a miette diagnostic, of lines made safe and cut to fit.

use std::fmt;
use std::ops::Range;

use miette::{
    Diagnostic, LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents,
};
use source::{Span, UNKNOWN};
use unicode_width::UnicodeWidthChar;

use super::escape;
use super::frame::Frame;
use super::look::{Look, fill};
use crate::diagnostic::Severity;
use crate::mask::{self, MASK};

/// The least room that a label's text gets beside its mark.
const LABEL_ROOM: usize = 24;
/// How much of a mark is underlined, at most, so that its label has room.
const LONGEST_MARK: usize = 60;

pub struct Underline<'a> {
    pub span: &'a Span,
    pub label: Option<&'a str>,
    /// Whether to show a line on either side.
    pub has_context: bool,
}

/// Draws the marks in one frame. The first is the main one.
pub fn draw(marks: &[Underline], hidden: &[Span], severity: Severity, look: Look) -> String {
    let digits = |line: usize| line.to_string().len();
    let gutter = marks.iter().map(|mark| digits(mark.span.start().line + 1)).max().unwrap_or(1);
    let mut excerpts = marks.iter().map(|it| Excerpt::new(it, hidden, look.columns() - gutter - 4));
    let Some(main) = excerpts.next() else { return String::new() };
    let main = Excerpt { severity: Some(severity), related: excerpts.collect(), ..main };
    Frame { look, gutter }.draw(&main)
}

/// A character as it is shown, and the offset of the source that it stands for.
struct Cell {
    letter: char,
    offset: usize,
}

impl Cell {
    fn width(&self) -> usize {
        self.letter.width().unwrap_or(0)
    }
}

fn cells(span: &Span, line: Range<usize>, hidden: &[Span]) -> Vec<Cell> {
    let secrets = hidden.iter().filter(|it| it.file.path == span.file.path);
    let mut is_hidden = vec![false; line.len()];
    for range in secrets.map(|it| it.range.clone()).chain(mask::in_doubt(span, line.clone())) {
        let [start, end] =
            [range.start, range.end].map(|at| at.clamp(line.start, line.end) - line.start);
        is_hidden[start..end].fill(true);
    }
    let (mut cells, mut offset, mut is_masking) = (Vec::new(), line.start, false);
    for chunk in span.file.bytes[line.clone()].utf8_chunks() {
        let letters = chunk.valid().chars().map(|letter| (letter, letter.len_utf8()));
        for (letter, length) in letters.chain(chunk.invalid().iter().map(|_| ('\u{FFFD}', 1))) {
            let mut show = |letter| cells.push(Cell { letter, offset });
            let is_secret = is_hidden[offset - line.start];
            match letter {
                _ if is_secret && is_masking => {}
                ' ' => show(' '),
                _ if is_secret => MASK.chars().for_each(show),
                '\t' => "    ".chars().for_each(show),
                _ if UNKNOWN.starts_with(letter) => show('?'),
                _ if escape::is_unsafe(letter) => show('\u{FFFD}'),
                _ => show(letter),
            }
            is_masking = is_secret && (is_masking || letter != ' ');
            offset += length;
        }
    }
    cells
}

/// The cells that fit into `room` after `shift` are left out, with `…` where some are missing.
fn clip(mut cells: Vec<Cell>, shift: usize, room: usize) -> Vec<Cell> {
    let is_cut = cells.drain(..shift.min(cells.len())).any(|cell| cell.letter != ' ');
    if let Some(first) = cells.first_mut().filter(|_| is_cut) {
        first.letter = '…';
    }
    let mut used = 0;
    let overflow = cells.iter().position(|cell| {
        used += cell.width();
        used > room
    });
    if let Some(overflow) = overflow {
        cells.truncate(overflow);
        cells.last_mut().into_iter().for_each(|last| last.letter = '…');
    }
    cells
}

#[derive(Debug)]
struct Excerpt {
    title: String,
    text: String,
    first_line: usize,
    last_line: usize,
    label: LabeledSpan,
    severity: Option<Severity>,
    related: Vec<Excerpt>,
}

impl Excerpt {
    fn new(mark: &Underline, hidden: &[Span], room: usize) -> Self {
        let Span { file, range } = mark.span;
        // The end of a file is shown at the end of its last line.
        let at = range.start.min(file.bytes.trim_ascii_end().len());
        // The middle of a CRLF belongs to the line that it ends.
        let at = at - usize::from(at > 0 && file.bytes[at - 1..].starts_with(b"\r\n"));
        let line = file.line_around(at);
        let marked = cells(mark.span, mask::around_mark(&file.bytes, line.clone(), at), hidden);
        let start = marked.iter().take_while(|cell| cell.offset < at).count();
        let length = marked[start..].iter().take_while(|cell| cell.offset < range.end).count();
        let length = length.min(LONGEST_MARK);
        let wanted =
            if mark.label.is_some() { length.max(length / 2 + LABEL_ROOM) } else { length + 1 };
        let mut lead = 0;
        let kept = marked[..start].iter().rev().take_while(|cell| {
            lead += cell.width();
            lead <= room.saturating_sub(wanted).max(4)
        });
        let shift = start - kept.count();
        let marked = clip(marked, shift, room);

        let context = |offset: Option<usize>| {
            let line = file.line_around(offset.filter(|_| mark.has_context)?);
            let cells = clip(cells(mark.span, line, hidden), shift, room);
            let text: String = cells.iter().map(|cell| cell.letter).collect();
            (!text.trim().is_empty() && text.trim() != MASK).then(|| text + "\n")
        };
        let break_length = |text: &[u8]| if text == b"\r\n" { 2 } else { 1 };
        let before = &file.bytes[line.start.saturating_sub(2)..line.start];
        let after = &file.bytes[line.end..file.bytes.len().min(line.end + 2)];
        let above = context(line.start.checked_sub(break_length(before)));
        let below =
            context(Some(line.end + break_length(after)).filter(|&at| at < file.bytes.len()));

        let number = file.position(at).line;
        let first_line = number - usize::from(above.is_some());
        let last_line = number + usize::from(below.is_some());
        let start = (start - shift).min(marked.len());
        let (lead, rest) = marked.split_at(start);
        let (inside, tail) = rest.split_at(length.min(rest.len()));
        let column = lead.iter().map(Cell::width).sum::<usize>() + inside.len() / 2 + 4;
        let label = mark.label.map(|label| {
            fill(&escape::line(label), room.saturating_sub(column).max(LABEL_ROOM - 4), "")
        });
        let [lead, inside, tail] = [lead, inside, tail]
            .map(|cells| cells.iter().map(|cell| cell.letter).collect::<String>());
        let head = above.unwrap_or_default() + &lead;
        Self {
            title: escape::line(&mark.span.to_string()),
            label: LabeledSpan::new(label, head.len(), inside.len()),
            text: format!("{head}{inside}{tail}\n{}", below.unwrap_or_default()),
            first_line,
            last_line,
            severity: None,
            related: Vec::new(),
        }
    }
}

impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        Ok(Box::new(MietteSpanContents::new_named(
            self.title.clone(),
            self.text.as_bytes(),
            (0, self.text.len()).into(),
            self.first_line - 1,
            0,
            self.last_line - self.first_line + 1,
        )))
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title)
    }
}

impl std::error::Error for Excerpt {}

impl Diagnostic for Excerpt {
    fn severity(&self) -> Option<miette::Severity> {
        self.severity.map(|severity| match severity {
            Severity::Error => miette::Severity::Error,
            Severity::Warning => miette::Severity::Warning,
            Severity::Note => miette::Severity::Advice,
        })
    }

    fn related(&self) -> Option<Box<dyn Iterator<Item = &dyn Diagnostic> + '_>> {
        Some(Box::new(self.related.iter().map(|excerpt| excerpt as &dyn Diagnostic)))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(std::iter::once(self.label.clone())))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use source::SourceFile;
    use unicode_width::UnicodeWidthStr;

    use super::*;

    const NARROW: Look = Look { colour: false, width: Some(40) };

    #[test]
    fn a_long_line_is_cut_around_its_mark() {
        let file = SourceFile::new(
            "a",
            format!("{}key: {{a: é, name: {}", "x".repeat(99), "y".repeat(99)).into(),
        );
        let mark =
            Underline { span: &Span::new(&file, 99..102), label: Some("here"), has_context: true };
        insta::assert_snapshot!(draw(&[mark], &[], Severity::Error, NARROW), @r"
          ╭─[a:1:100]
        1 │ …xxxxxxxxxkey: {a: ***, name: yyyy…
          ·           ─┬─
          ·            ╰── here
          ╰────
        ");
    }

    #[test]
    fn a_mark_inside_a_line_break_is_on_the_line_before() {
        let file = SourceFile::new("a", "key:\r\nnext".into());
        let mark = Underline { span: &Span::new(&file, 5..5), label: None, has_context: true };
        assert!(draw(&[mark], &[], Severity::Error, NARROW).contains("1 │ key"));
    }

    proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn any_span_is_drawn_within_the_width(
            text in "[a 漢é\t\r\n\u{1b}]{0,40}a{0,80}[a 漢\r\n]{0,40}",
            start in 0..200usize,
            length in 0..200usize,
        ) {
            let file = SourceFile::new("a", text.into());
            let mark = Underline { span: &Span::new(&file, start..start + length), label: None, has_context: true };
            let drawn = draw(&[mark], &[], Severity::Error, NARROW);
            prop_assert!(drawn.contains("╰────") && !drawn.contains(['\u{1b}', '\r']), "{drawn}");
            prop_assert!(drawn.lines().all(|line| line.width() <= 40), "{drawn}");
        }
    }
}
