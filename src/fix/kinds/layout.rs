//! Text that stands at the wrong depth, or on the wrong line.

use bstr::ByteSlice;
use source::Span;

use super::Context;
use crate::fix::outline::Outline;
use crate::fix::script::{Script, function_of};
use crate::fix::{Edit, Fix};

/// How many of the depths above a line are tried for it.
const MAX_SLOTS: usize = 4;
/// The line that is refused, and those before it.
const MAX_PLACES: usize = 3;

/// A line of a template or a manifest that may be at fault.
struct Candidate<'c> {
    script: Option<Script<'c>>,
    outline: Outline,
    index: usize,
}

fn candidates<'c>(cx: &Context<'c>, places: Vec<&Span>) -> Vec<Candidate<'c>> {
    let mut candidates: Vec<Candidate> = Vec::new();
    // A values file has no schema to tell a right indent from a wrong one.
    for place in
        places.into_iter().filter(|it| cx.stage.chart().is_none() || cx.script(it).is_some())
    {
        let (outline, index) = cx.outline(place);
        let is_it = |known: &Candidate| {
            known.outline.file.path == outline.file.path
                && known.outline.lines[known.index].range == outline.lines[index].range
        };
        if !candidates.iter().any(is_it) {
            candidates.push(Candidate { script: cx.script(place), outline, index });
        }
    }
    candidates.truncate(MAX_PLACES);
    candidates
}

pub fn mend(cx: &Context) -> Vec<Fix> {
    let candidates = candidates(cx, cx.sighting.places());
    let any = &|_| true;
    let of_actions = candidates.iter().flat_map(|it| [it.widths(any), it.line_breaks()].concat());
    // Bare text would only come to continue the value above it, whichever of the two is moved.
    let is_bare = |it: &Candidate| {
        let line = &it.outline.lines[it.index];
        line.is_text && line.key.is_none() && !line.is_item()
    };
    let movable = if candidates.first().is_some_and(is_bare) { 0 } else { 2 };
    of_actions.chain(candidates.iter().take(movable).flat_map(|it| it.shifts(any))).collect()
}

/// For a block that is a list where a map belongs, or the reverse.
pub fn mend_widths(cx: &Context) -> Vec<Fix> {
    let fixes = candidates(cx, cx.way()).into_iter().flat_map(|it| it.widths(&|_| true));
    fixes.map(|fix| Fix { is_safe: false, ..fix }).collect()
}

/// Indents a key so that it stands under `home`. If that is a key of its own map, it may be new.
pub fn move_to(cx: &Context, home: &str, is_inner: bool) -> Vec<Fix> {
    let mut fixes = Vec::new();
    for candidate @ Candidate { outline, index, .. } in &candidates(cx, cx.way()) {
        let is_home = &|column| {
            let own = Some(*index)
                .filter(|&it| outline.lines[it].key.is_some() && column > outline.lines[it].column);
            let above = own
                .filter(|&it| outline.lines[it].width.is_some())
                .or(outline.holder(*index, column));
            above.map_or("", |holder| outline.key(holder)) == home
        };
        let is_written = outline.lines[*index].key.as_ref() == Some(&cx.finding().span.range);
        if !is_written {
            fixes.extend(candidate.widths(is_home));
            continue;
        }
        fixes.extend(candidate.shifts(is_home));
        let (line, block) = (&outline.lines[*index], outline.block(*index));
        let is_new = is_inner && outline.siblings(*index).iter().all(|&it| outline.key(it) != home);
        if let Some(mut edits) =
            outline.shift(block, line.indent + 2).filter(|_| is_new && !line.is_item())
        {
            let opening = edits.iter_mut().find(|it| it.span.range.start == line.range.start);
            let text = format!("{}{home}:\n  ", " ".repeat(line.indent));
            opening
                .into_iter()
                .for_each(|it| *it = Edit::insert(&outline.file, line.range.start, &text));
            fixes.push(Fix::new(format!("Put it under `{home}`"), false, edits));
        }
    }
    fixes
}

impl Candidate<'_> {
    /// The depths for what an action prints, and those of them that the template itself suggests.
    fn likely_widths(&self) -> (Vec<usize>, Vec<usize>) {
        let (outline, line) = (&self.outline, &self.outline.lines[self.index]);
        if line.is_text {
            let width = vec![line.column + if line.key.is_some() { 2 } else { 0 }];
            return (width.clone(), width);
        }
        let slots = outline.slots(self.index);
        let above =
            outline.lines[..self.index].iter().rfind(|it| it.is_text).filter(|it| it.opens_block());
        // An action is often written where its text should stand.
        let own = Some(line.indent).filter(|it| *it > 0 && slots.contains(it));
        let natural: Vec<usize> = own
            .into_iter()
            .chain(above.into_iter().flat_map(|it| [it.column + 2, it.column]))
            .collect();
        // Where its place and its width agree, it is likelier that the value has the wrong shape.
        let is_settled = own.is_some() && own == line.width.as_ref().map(|it| it.0);
        let others = slots.into_iter().take(if is_settled { 0 } else { MAX_SLOTS });
        let widths = natural.iter().copied().chain(others.filter(|it| !natural.contains(it)));
        (widths.collect(), natural)
    }

    /// Other widths for the action that prints a block, and `nindent` for `indent`.
    fn widths(&self, fits: &dyn Fn(usize) -> bool) -> Vec<Fix> {
        let (Self { outline, index, .. }, Some(script)) = (self, &self.script) else {
            return Vec::new();
        };
        let (line, file) = (&outline.lines[*index], script.file);
        let Some(action) =
            script.actions_in(&line.range).filter(|it| it.printed().is_some()).last()
        else {
            return Vec::new();
        };
        let (mut widths, natural) = self.likely_widths();
        let fix = |width: usize, edits: Vec<Edit>| {
            let is_safe =
                natural.contains(&width) || line.width.as_ref().is_some_and(|it| it.0 == width);
            Fix::new(format!("Indent it by {width}"), is_safe, edits)
        };
        let is_trimmed = script.text(action.range.clone()).starts_with("{{-");
        let trim = Edit::insert(
            file,
            action.range.start + 2,
            if script.text(action.range.clone()).starts_with("{{ ") { "-" } else { "- " },
        );
        let trim = Some(trim).filter(|_| !is_trimmed);
        let Some(old) = action.indentation() else {
            let end =
                action.printed().and_then(|it| it.commands.last()).map(|it| it.extent.end as usize);
            let end = end.filter(|_| {
                action.uses(&["toYaml", "include", "tpl"]) && line.value == action.range
            });
            let add = |width| {
                Some(fix(
                    width,
                    trim.iter()
                        .cloned()
                        .chain([Edit::insert(file, end?, format!(" | nindent {width}"))])
                        .collect(),
                ))
            };
            return widths.into_iter().filter(|it| fits(*it)).filter_map(add).collect();
        };
        // `indent` is right only for an action that starts its line, in the first column.
        let needs_break = function_of(old.command) == "indent"
            && (is_trimmed || action.range.start > line.range.start);
        widths.retain(|width| *width != old.width);
        widths.splice(..0, needs_break.then_some(old.width));
        let change = |width: usize| {
            let number = (width != old.width)
                .then(|| Edit::replace(file, old.width_range.clone(), width.to_string()));
            let mut edits = Vec::from_iter(number);
            if needs_break {
                edits.extend(trim.iter().cloned().chain([Edit::insert(
                    file,
                    old.command.extent.start as usize,
                    "n",
                )]));
            }
            Fix {
                title: format!(
                    "Write `{}indent {width}`",
                    if needs_break || function_of(old.command) == "nindent" { "n" } else { "" }
                ),
                ..fix(width, edits)
            }
        };
        widths.into_iter().filter(|it| fits(*it)).map(change).collect()
    }

    /// Takes away the `-` that joins a line to the one before it.
    fn line_breaks(&self) -> Vec<Fix> {
        let (Self { outline, index, .. }, Some(script)) = (self, &self.script) else {
            return Vec::new();
        };
        let bytes = &script.file.bytes;
        // It is the line after a `---` that is drawn up to it.
        let is_marker = outline.text(&outline.lines[*index].range).starts_with("---");
        let mut later = outline.lines[*index..].iter();
        let Some(line) = later.find(|line| !is_marker || line.is_text) else { return Vec::new() };
        let start = line.range.start + line.indent;
        let before = bytes[..start].trim_ascii_end();
        let is_joined = bytes[start..].starts_with_str("{{-")
            && script
                .actions_in(&(start..start + 1))
                .any(|it| it.prints() && it.indentation().is_none());
        let dashes =
            [before.ends_with(b" -}}").then(|| before.len() - 3), is_joined.then_some(start + 2)];
        let edits: Vec<Edit> =
            dashes.into_iter().flatten().map(|at| Edit::delete(script.file, at..at + 1)).collect();
        Vec::from_iter(
            (!edits.is_empty()).then(|| Fix::new("Keep the line break before it", true, edits)),
        )
    }

    /// Other indents for a line that is written out: with its block, with all that follows it in
    /// its map, or alone.
    fn shifts(&self, fits: &dyn Fn(usize) -> bool) -> Vec<Fix> {
        let Self { outline, index, .. } = self;
        let line = &outline.lines[*index];
        let is_entry = line.key.is_some() || line.is_item();
        let mut columns = outline.slots(*index);
        columns.retain(|&column| {
            is_entry && column != line.indent && fits(column + line.column - line.indent)
        });
        columns.sort_by_key(|column| column.abs_diff(line.indent));
        let mut runs = vec![outline.block(*index), outline.rest(*index), *index..index + 1];
        runs.dedup();
        let moves = columns.into_iter().take(MAX_SLOTS - 1).flat_map(|column| {
            let edits = runs.iter().filter_map(move |run| outline.shift(run.clone(), column));
            edits.map(move |edits| Fix::new(format!("Indent it by {column}"), true, edits))
        });
        moves.collect()
    }
}
