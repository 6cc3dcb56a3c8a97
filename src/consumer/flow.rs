//! What one render did with the user's values, as the origins of its output and guards tell.
//!
//! It errs towards "used", which spares an experiment. What it does not see is put to one.

use helm::blame::setting_of;
use helm::{KeyPath, Render};
use rustc_hash::{FxHashMap, FxHashSet};
use source::Span;
use template::ast::{Keyword, Node};
use template::{Decision, span_of};
use value::{Cause, Data, Giver, Origin, Place, Setting, Unit, Value};

const HASHES: [&str; 4] = ["sha1sum", "sha256sum", "sha512sum", "adler32sum"];
/// These leave a word what it is, for whoever compares it.
const CASTS: [&str; 6] = ["lower", "upper", "title", "trim", "toString", "print"];
/// These write a collection as Go does, which no other program reads.
const PRINTERS: [&str; 5] = ["quote", "squote", "toString", "print", "printf"];

/// How a value takes part in a render.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    /// It is an operand of a guard that something else decided.
    Glanced,
    Deciding,
    /// It is in the chart's notes.
    Noted,
    /// It is in a text that a template parsed, and of which it may have taken only a part.
    Carried,
    Printed,
}

#[derive(Default)]
pub struct Usage {
    pub is_printed: bool,
    pub is_carried: bool,
    pub is_deciding: bool,
    /// A function looked into it, or compared it with something other than a constant.
    pub is_examined: bool,
    pub comparisons: Vec<Comparison>,
    /// The action that prints it in Go's own notation.
    pub misprint: Option<Span>,
}

pub struct Comparison {
    pub word: String,
    pub is_match: bool,
    pub span: Option<Span>,
}

#[derive(Default)]
pub struct Flow {
    usages: FxHashMap<KeyPath, Usage>,
    /// The hashes in the output that stand for a whole map or file.
    pub checksums: FxHashSet<Vec<u8>>,
}

impl Flow {
    pub fn of(render: &Render) -> Self {
        let charts = render.helm.root.chart.all().into_iter();
        let umbrellas = charts.filter(|chart| chart.is_own && !chart.subcharts.is_empty());
        let files = umbrellas.filter_map(|chart| Some(chart.values.as_ref()?.file.path.as_str()));
        let mut walk = Walk { own_files: files.collect(), ..Walk::default() };
        for file in &render.files {
            let role = if file.template.is_notes() { Role::Noted } else { Role::Printed };
            walk.pending.extend(file.output.map(|output| (output, role, None)));
        }
        for (decision, is_idle) in render.decisions.iter().zip(idle(&render.decisions)) {
            let role = if is_idle { Role::Glanced } else { Role::Deciding };
            walk.pending.push((decision.value, role, None));
        }
        while let Some((value, role, action)) = walk.pending.pop() {
            walk.visit(value, role, action);
        }
        walk.flow
    }

    pub fn usage(&self, path: &KeyPath) -> Option<&Usage> {
        self.usages.get(path)
    }

    /// Whether the value reaches an object, or decides a branch that does something.
    pub fn uses(&self, path: &KeyPath) -> bool {
        self.usage(path).is_some_and(|it| it.is_printed || it.is_deciding)
    }

    pub fn carries(&self, path: &KeyPath) -> bool {
        self.usage(path).is_some_and(|it| it.is_carried)
    }

    pub fn misprints(&self) -> impl Iterator<Item = (&KeyPath, &Span)> {
        self.usages.iter().filter_map(|(path, usage)| Some((path, usage.misprint.as_ref()?)))
    }
}

/// For each decision, whether it only let the render go on to guards that then did nothing.
fn idle(decisions: &[Decision]) -> Vec<bool> {
    let (mut idle, mut has_busy_child) =
        (vec![false; decisions.len()], vec![false; decisions.len()]);
    for (index, decision) in decisions.iter().enumerate().rev() {
        let Unit::File(file) = decision.place.unit else { continue };
        let is_quiet = |node: &Node| match node {
            Node::Text(text) => file.bytes[text.range()].trim_ascii().is_empty(),
            Node::Control(_) => true,
            _ => false,
        };
        let control = decision.control;
        let side = if decision.taken { &control.then } else { &control.otherwise };
        let did_nothing = !has_busy_child[index] && side.iter().all(is_quiet);
        idle[index] = did_nothing && decision.taken && control.otherwise.is_empty();
        if let Some(outer) = decision.within.filter(|_| !did_nothing) {
            has_busy_child[outer as usize] = true;
        }
        idle[index] &= control.keyword != Keyword::Range;
    }
    idle
}

#[derive(Default)]
struct Walk<'a> {
    own_files: Vec<&'a str>,
    /// Each with the action that printed it, or something made from it.
    pending: Vec<(Value<'a>, Role, Option<Place<'a>>)>,
    seen: FxHashSet<(usize, Role)>,
    flow: Flow,
}

impl<'a> Walk<'a> {
    fn is_new<T: ?Sized>(&mut self, thing: &T, role: Role) -> bool {
        self.seen.insert((std::ptr::from_ref(thing).addr(), role))
    }

    /// `None` for a default of a chart that is not the user's umbrella.
    fn usage(&mut self, setting: &Setting) -> Option<&mut Usage> {
        let (written, _) = setting.written?;
        let is_given = written.giver != Giver::Chart
            || written.file.is_some_and(|(file, _)| self.own_files.contains(&file.path.as_str()));
        is_given.then(|| self.flow.usages.entry(setting.steps().into()).or_default())
    }

    fn visit(&mut self, value: Value<'a>, role: Role, action: Option<Place<'a>>) {
        // The parts of a collection know their own origins.
        if role != Role::Glanced && role != Role::Deciding {
            match value.data {
                Data::Map(map) if !self.is_new(map, role) => return,
                Data::Map(map) => {
                    return self.pending.extend(map.iter().map(|(_, it)| (it, role, action)));
                }
                Data::List(items, _) if items.iter().all(|item| item.origin.is_some()) => {
                    if self.is_new(items, role) {
                        self.pending.extend(items.iter().map(|&item| (item, role, action)));
                    }
                    return;
                }
                _ => {}
            }
        }
        let Some(origin) = value.origin.filter(|origin| self.is_new(*origin, role)) else { return };
        match origin.cause {
            Cause::Setting(setting) => self.mark(&setting, role),
            Cause::KeyOf(Origin { cause: Cause::Setting(setting), .. }) => self.mark(setting, role),
            Cause::Output { pieces, .. } => {
                for piece in pieces {
                    if let Unit::Text(source) = piece.place.unit {
                        self.pending.push((*source, role, action));
                    }
                    if let Some(&printed) = piece.value {
                        self.note_misprint(printed, role, Some(piece.place), false);
                        self.pending.push((printed, role, Some(piece.place)));
                    }
                }
            }
            Cause::Call { name, arguments, passed, .. } => {
                self.call(name, arguments, value.with_origin(passed), role, action)
            }
            _ => {}
        }
    }

    fn mark(&mut self, setting: &Setting, role: Role) {
        let Some(usage) = self.usage(setting) else { return };
        usage.is_printed |= role == Role::Printed;
        usage.is_carried |= role == Role::Carried;
        usage.is_deciding |= role == Role::Deciding;
    }

    /// `result` has the origin that the function passed on, if it only picked a value.
    fn call(
        &mut self,
        name: &str,
        arguments: &'a [Value<'a>],
        result: Value<'a>,
        role: Role,
        action: Option<Place<'a>>,
    ) {
        let deciding = if role == Role::Glanced { role } else { Role::Deciding };
        let inner = match name {
            "and" | "or" => {
                self.pending.push((result, role, action));
                if result.is_true() == (name == "and") { deciding } else { Role::Glanced }
            }
            "default" | "coalesce" | "required" => {
                self.pending.push((result, role, action));
                Role::Glanced
            }
            "ternary" => {
                self.pending.push((result, role, action));
                return self.pending.extend(arguments.last().map(|&it| (it, deciding, None)));
            }
            "eq" | "ne" | "has" | "mustHas" => {
                self.note_comparisons(name, arguments);
                deciding
            }
            "not" | "empty" | "kindIs" | "typeIs" | "kindOf" | "typeOf" => deciding,
            _ if HASHES.contains(&name) => {
                // The hash of one value, such as a password, is that value's effect.
                if arguments.iter().all(|&it| setting_of(it).is_none()) {
                    return self.flow.checksums.extend(result.as_bytes().map(<[u8]>::to_vec));
                }
                role
            }
            _ if name.starts_with("from") || name.starts_with("mustFrom") => {
                if role == Role::Glanced || role == Role::Noted { role } else { Role::Carried }
            }
            _ if result.origin.is_some()
                || matches!(result.data, Data::Bool(_))
                || name == "len" =>
            {
                self.pending.push((result, role, action));
                arguments.iter().for_each(|&argument| self.note_examined(name, argument));
                deciding
            }
            _ => {
                for &argument in arguments {
                    if PRINTERS.contains(&name) {
                        self.note_misprint(argument, role, action, name.ends_with("quote"));
                    }
                    if !CASTS.contains(&name) {
                        self.note_examined(name, argument);
                    }
                }
                role
            }
        };
        self.pending.extend(arguments.iter().map(|&argument| (argument, inner, action)));
    }

    fn note_examined(&mut self, function: &str, value: Value<'a>) {
        if function != "tpl"
            && let Some(usage) = word_of(value).and_then(|setting| self.usage(setting))
        {
            usage.is_examined = true;
        }
    }

    fn note_comparisons(&mut self, function: &str, arguments: &'a [Value<'a>]) {
        let Some((&first, rest)) = arguments.split_first() else { return };
        let others = match rest {
            [list] if function.ends_with("as") => list.as_list().unwrap_or_default(),
            _ => rest,
        };
        for (subject, other) in others.iter().flat_map(|&it| [(first, it), (it, first)]) {
            let Some(usage) = word_of(subject).and_then(|it| self.usage(it)) else { continue };
            match (other.as_str(), other.origin.map(|origin| origin.cause)) {
                (Some(word), Some(Cause::Literal(place))) => usage.comparisons.push(Comparison {
                    word: word.to_owned(),
                    is_match: subject.as_str() == Some(word),
                    span: span_of(place),
                }),
                _ => usage.is_examined = true,
            }
        }
    }

    /// A list of one word reads as YAML, and so does a number with an exponent, unless quoted.
    fn note_misprint(&mut self, value: Value, role: Role, action: Option<Place>, is_quoted: bool) {
        let is_spoilt = match value.data {
            Data::Map(map) => !map.is_empty(),
            Data::List([], _) => false,
            Data::List([only], _) => is_quoted || only.as_map().is_some(),
            Data::List(..) => true,
            Data::Float(number) => is_quoted && number.fract() == 0.0 && number.abs() >= 1e6,
            _ => false,
        };
        if is_spoilt
            && role == Role::Printed
            && let Some(usage) = setting_of(value).and_then(|setting| self.usage(setting))
        {
            usage.misprint = action.and_then(span_of).map(|span| span.first_line());
        }
    }
}

/// The setting whose word a text is, through casts and helpers that only hand it on.
fn word_of(mut value: Value<'_>) -> Option<&Setting<'_>> {
    value.as_bytes()?;
    loop {
        value = match &value.origin?.cause {
            Cause::Setting(setting) => return Some(setting),
            Cause::Call { passed: Some(passed), .. } => value.with_origin(Some(passed)),
            Cause::Call { name, arguments: [only], .. } if CASTS.contains(name) => *only,
            Cause::Output { pieces: [only], .. } => *only.value?,
            _ => return None,
        };
    }
}
