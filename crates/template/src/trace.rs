//! Follows a range of output back through includes and functions to where its text was written.

use std::ops::Range;

use source::Span;
use value::encode::{self, JsonStyle, YamlStyle};
use value::{Builtin, Cause, Encoded, Layout, Marks, Origin, Piece, Place, Setting, Unit, Value};
use yaml::align;

use super::eval::NO_VALUE;
use super::format;

/// How many values one trace visits. Text can be built from itself, so the ways back multiply.
const MAX_VISITS: usize = 5000;
const MAX_DEPTH: usize = 200;

/// A run of the traced text with one source.
#[derive(Clone)]
pub struct Strand<'a> {
    pub source: Source<'a>,
    /// The actions that it passed, from the outermost one in.
    pub way: Vec<Place<'a>>,
    pub marks: Marks,
}

#[derive(Clone)]
pub enum Source<'a> {
    /// Text of a template, or of a file that a template read.
    Text(Span),
    /// A constant in an action.
    Constant(Span),
    /// The text of a setting, or of its key.
    Setting {
        setting: &'a Setting<'a>,
        is_key: bool,
        part: Range<usize>,
    },
    Builtin(Builtin),
    /// What a function added, such as quotes or a checksum.
    Computed,
}

/// The strands of `range` in a string, in order.
pub fn trace(value: Value<'_>, range: Range<usize>) -> Vec<Strand<'_>> {
    let mut tracer = Tracer::default();
    tracer.value(value, range);
    tracer.strands
}

/// Where a place in a template is written. That of `tpl`'s text may be a values file.
pub fn span_of(place: Place) -> Option<Span> {
    match place.unit {
        Unit::File(file) => Some(Span::new(file, place.range())),
        Unit::Text(text) => {
            trace(*text, place.range()).iter().find_map(|strand| strand.source.span())
        }
    }
}

impl Source<'_> {
    pub fn span(&self) -> Option<Span> {
        match self {
            Self::Text(span) | Self::Constant(span) => Some(span.clone()),
            Self::Setting { setting, is_key, part } => {
                let (written, node) = setting.written?;
                let ((file, offset), node) = (written.file?, node?);
                let range = match node.as_str() {
                    Some(text) if !is_key && !part.is_empty() && part.len() < text.len() => {
                        node.range_of(part.clone())
                    }
                    _ if *is_key || node.text().is_empty() => node.key().range(),
                    _ => node.range(),
                };
                Some(Span::new(file, offset + range.start..offset + range.end))
            }
            Self::Builtin(_) | Self::Computed => None,
        }
    }
}

#[derive(Default)]
struct Tracer<'a> {
    strands: Vec<Strand<'a>>,
    way: Vec<Place<'a>>,
    /// Those of the functions that the text passed.
    marks: Option<Marks>,
    visits: usize,
    depth: usize,
}

/// Stands for all of a value's text, whatever its length.
const WHOLE: Range<usize> = 0..usize::MAX;

/// A range with each `<no value>` that touches it, as those print as nothing.
fn with_deleted(text: &[u8], mut range: Range<usize>) -> Range<usize> {
    while text[..range.start].ends_with(NO_VALUE) {
        range.start -= NO_VALUE.len();
    }
    while text[range.end..].starts_with(NO_VALUE) {
        range.end += NO_VALUE.len();
    }
    range
}

/// The part of `range` that lies in `window`, counted from the window's start. An empty window
/// counts where the range touches it.
fn within(range: &Range<usize>, window: &Range<usize>) -> Option<Range<usize>> {
    let (start, end) = (range.start.max(window.start), range.end.min(window.end));
    (start < end || (start == end && window.is_empty()))
        .then(|| start - window.start..end - window.start)
}

/// Finds a range of `outer` in `inner`, which it was made from: the third `a` is the third `a`.
fn find_again(outer: &[u8], inner: &[u8], range: &Range<usize>) -> Option<Range<usize>> {
    if outer.eq_ignore_ascii_case(inner) {
        return Some(range.clone());
    }
    let needle =
        outer.get(range.start..range.end.min(outer.len())).filter(|needle| !needle.is_empty())?;
    let earlier = memchr::memmem::find_iter(&outer[..range.start], needle).count();
    let start = memchr::memmem::find_iter(inner, needle).take(earlier + 1).last()?;
    Some(start..start + needle.len())
}

/// Where a function wrote each part of `subject`. `None` if a map in it has changed since.
fn encode_again<'a>(name: &str, subject: Value<'a>, text: &[u8]) -> Option<Vec<Encoded<'a>>> {
    let mut parts = Vec::new();
    let mut mark = |range, value, is_key| parts.push(Encoded { range, value, is_key });
    let again = match name {
        "toYaml" | "mustToYaml" => encode::yaml(subject, YamlStyle::Compact, &mut mark),
        "toYamlPretty" => encode::yaml(subject, YamlStyle::Pretty, &mut mark),
        "toRawJson" => encode::json(subject, JsonStyle::Raw, &mut mark),
        "toPrettyJson" => encode::json(subject, JsonStyle::Pretty, &mut mark),
        _ => encode::json(subject, JsonStyle::Compact, &mut mark),
    };
    again.is_ok_and(|again| again.trim_ascii_end() == text.trim_ascii_end()).then_some(parts)
}

impl<'a> Tracer<'a> {
    fn emit(&mut self, source: Source<'a>) {
        self.strands.push(Strand {
            source,
            way: self.way.clone(),
            marks: self.marks.unwrap_or(Marks::NONE),
        });
    }

    fn value(&mut self, value: Value<'a>, range: Range<usize>) {
        self.visits += 1;
        let Some(origin) =
            value.origin.filter(|_| self.visits < MAX_VISITS && self.depth < MAX_DEPTH)
        else {
            return self.emit(Source::Computed);
        };
        let text = value.as_bytes().unwrap_or_default();
        let range = if value.as_bytes().is_some() {
            range.start.min(text.len())..range.end.min(text.len())
        } else {
            WHOLE
        };
        self.depth += 1;
        match &origin.cause {
            Cause::Setting(setting) => {
                self.emit(Source::Setting { setting, is_key: false, part: range })
            }
            Cause::KeyOf(entry) => self.key(text, entry),
            Cause::Literal(place) => self.constant(*place, text, range),
            Cause::File(file) => self.emit(Source::Text(Span::new(file, range))),
            Cause::Builtin(builtin) => self.emit(Source::Builtin(*builtin)),
            Cause::Output { pieces, .. } => self.pieces(pieces, text, &range),
            Cause::Call { passed: Some(passed), .. } => {
                self.value(value.with_origin(Some(passed)), range)
            }
            Cause::Call { name, arguments, layout, .. } => {
                let (found, outer) = (self.strands.len(), self.marks);
                let inherited =
                    arguments.iter().fold(Marks::NONE, |marks, argument| marks | argument.marks());
                self.marks = Some(outer.unwrap_or(Marks::NONE) | origin.marks.without(inherited));
                self.call(name, arguments, *layout, text, &range);
                if self.strands.len() == found {
                    self.emit(Source::Computed);
                }
                self.marks = outer;
            }
        }
        self.depth -= 1;
    }

    fn key(&mut self, key: &'a [u8], entry: &'a Origin<'a>) {
        match (entry.setting(), &entry.cause) {
            (Some((_, setting)), _)
                if setting.parent.is_some_and(|(_, step)| step == value::Step::Key(key)) =>
            {
                self.emit(Source::Setting { setting, is_key: true, part: WHOLE });
            }
            (_, Cause::Call { name, .. }) if name.starts_with("from") => {
                self.value(Value::from(key).with_origin(Some(entry)), WHOLE)
            }
            _ => self.emit(Source::Computed),
        }
    }

    fn constant(&mut self, place: Place<'a>, text: &[u8], range: Range<usize>) {
        let range = match place.unit {
            _ if text.len() == place.range().len() => range,
            Unit::File(file) if !text.is_empty() => align(&file.bytes[place.range()], text, range),
            _ => 0..place.range().len(),
        };
        self.text(place, range, Source::Constant);
    }

    fn text(&mut self, place: Place<'a>, range: Range<usize>, source: fn(Span) -> Source<'a>) {
        let start = place.start as usize;
        let range = start + range.start..start.saturating_add(range.end).min(place.end as usize);
        match place.unit {
            Unit::File(file) => self.emit(source(Span::new(file, range))),
            Unit::Text(text) => self.value(*text, range),
        }
    }

    fn pieces(&mut self, pieces: &'a [Piece<'a>], text: &[u8], range: &Range<usize>) {
        let first = pieces.partition_point(|piece| (piece.end as usize) < range.start);
        let mut start = first.checked_sub(1).map_or(0, |before| pieces[before].end as usize);
        for piece in &pieces[first..] {
            let window = std::mem::replace(&mut start, piece.end as usize)..piece.end as usize;
            if window.start > range.end {
                break;
            }
            let Some(part) = within(range, &window) else { continue };
            let Some(&value) = piece.value else {
                self.text(piece.place, part, Source::Text);
                continue;
            };
            // The piece is shorter than its value where `<no value>` was deleted.
            let changed = value.as_bytes().filter(|printed| printed.len() != window.len());
            let part = changed.map_or(Some(part.clone()), |printed| {
                find_again(&text[window.clone()], printed, &part)
                    .filter(|_| part.len() < window.len())
                    .map(|found| with_deleted(printed, found))
            });
            self.way.push(piece.place);
            self.value(value, part.unwrap_or(WHOLE));
            self.way.pop();
        }
    }

    fn call(
        &mut self,
        name: &str,
        arguments: &'a [Value<'a>],
        layout: Option<&'a Layout<'a>>,
        text: &'a [u8],
        range: &Range<usize>,
    ) {
        match (name, arguments) {
            ("indent" | "nindent", &[_, subject]) => self.indented(subject, text, range),
            ("printf", [pattern, arguments @ ..]) => self.formatted(*pattern, arguments, range),
            (
                "toYaml" | "mustToYaml" | "toYamlPretty" | "toJson" | "mustToJson" | "toRawJson"
                | "toPrettyJson",
                &[subject],
            ) => {
                let fresh;
                let parts = match layout {
                    Some(Layout { arena, parts }) => *parts.get_or_init(|| {
                        Some(arena.alloc_slice_clone(&encode_again(name, subject, text)?))
                    }),
                    None => {
                        fresh = encode_again(name, subject, text);
                        fresh.as_deref()
                    }
                };
                match parts {
                    Some(parts) => self.encoded(parts, text, range),
                    None => self.value(subject, WHOLE),
                }
            }
            ("print" | "println" | "cat" | "quote" | "squote" | "join", _) => {
                let parts = arguments.iter().flat_map(|argument| {
                    argument.as_list().unwrap_or(std::slice::from_ref(argument))
                });
                self.joined(parts.skip(usize::from(name == "join")).copied(), text, range);
            }
            (
                "add" | "sub" | "mul" | "div" | "mod" | "max" | "min" | "addf" | "subf" | "mulf"
                | "divf" | "maxf" | "minf",
                _,
            ) => arguments.iter().for_each(|&operand| self.value(operand, WHOLE)),
            _ => {
                let subject = if name == "index" {
                    arguments.first()
                } else if name.starts_with("regex") || name.starts_with("mustRegex") {
                    arguments.get(1).or(arguments.first())
                } else {
                    arguments.last()
                };
                if let Some(&subject) = subject {
                    let found = subject.as_bytes().and_then(|inner| find_again(text, inner, range));
                    self.value(subject, found.unwrap_or(WHOLE));
                }
            }
        }
    }

    fn indented(&mut self, subject: Value<'a>, text: &[u8], range: &Range<usize>) {
        let inner = subject.as_bytes().unwrap_or_default();
        let lines = memchr::memchr_iter(b'\n', inner).count() + 1;
        let lead = memchr::memchr_iter(b'\n', text).count() + 1 - lines;
        let width = (text.len() - lead - inner.len()) / lines;
        let back = |offset: usize| {
            let before = &text[lead.min(offset)..offset];
            let column = before.len() - memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
            before.len() - width * memchr::memchr_iter(b'\n', before).count() - column.min(width)
        };
        let range = back(range.start)..back(range.end);
        if !range.is_empty() || inner.is_empty() {
            self.value(subject, range);
        }
    }

    fn formatted(&mut self, pattern: Value<'a>, arguments: &[Value<'a>], range: &Range<usize>) {
        let (written, mut output, mut verbs) =
            (pattern.as_bytes().unwrap_or_default(), Vec::new(), Vec::new());
        if format::printf(written, arguments, &mut output, &mut |verb, index, printed| {
            verbs.push((verb, index, printed))
        })
        .is_err()
        {
            return;
        }
        verbs.push((written.len()..written.len(), None, output.len()..output.len()));
        let (mut read, mut wrote) = (0, 0);
        for (verb, index, printed) in verbs {
            if let Some(part) =
                within(range, &(wrote..printed.start)).filter(|part| !part.is_empty())
            {
                self.value(pattern, read + part.start..read + part.end);
            }
            if let (Some(part), Some(&argument)) =
                (within(range, &printed), index.and_then(|index| arguments.get(index)))
            {
                let found = argument
                    .as_bytes()
                    .and_then(|inner| find_again(&output[printed.clone()], inner, &part));
                self.value(argument, found.unwrap_or(WHOLE));
            }
            (read, wrote) = (verb.end, printed.end);
        }
    }

    fn encoded(&mut self, parts: &[Encoded<'a>], text: &'a [u8], range: &Range<usize>) {
        let first = parts.partition_point(|it| it.range.end < range.start);
        let touched = parts[first..].iter().take_while(|it| it.range.start <= range.end);
        for &Encoded { range: ref written, value, is_key } in touched {
            let Some(part) = within(range, written) else { continue };
            let written = &text[written.start.min(text.len())..written.end.min(text.len())];
            match value.origin {
                Some(entry) if is_key => self.key(
                    written
                        .strip_prefix(b"\"")
                        .and_then(|key| key.strip_suffix(b"\""))
                        .unwrap_or(written),
                    entry,
                ),
                _ => self.value(
                    value,
                    value
                        .as_bytes()
                        .and_then(|inner| find_again(written, inner, &part))
                        .unwrap_or(WHOLE),
                ),
            }
        }
    }

    /// Traces text that holds `parts` one after the other.
    fn joined(
        &mut self,
        parts: impl Iterator<Item = Value<'a>>,
        text: &[u8],
        range: &Range<usize>,
    ) {
        let mut at = 0;
        for part in parts {
            let mut printed = Vec::new();
            let found = format::print(part, &mut printed)
                .ok()
                .and_then(|()| memchr::memmem::find(&text[at..], &printed));
            let Some(skipped) = found else {
                self.value(part, find_again(text, &printed, range).unwrap_or(WHOLE));
                continue;
            };
            at += skipped + printed.len();
            if let Some(range) = within(range, &(at - printed.len()..at)) {
                self.value(part, range);
            }
        }
    }
}
