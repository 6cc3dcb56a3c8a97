//! Runs templates, and records where their output came from, what they decided and what failed.

mod call;
mod control;
mod growing;
mod include;
mod limits;
mod memo;
mod operand;
mod record;

pub use include::Expansions;
pub(crate) use include::NO_VALUE;
pub use limits::Cost;
pub use record::{Decision, Fault, FaultKind};
use rustc_hash::{FxBuildHasher, FxHashMap};
use source::{Extent, UNKNOWN};
use value::{
    Arena, CallError, Cause, Data, IntType, Marks, Origin, Piece, Place, ReadLog, Setting, Unit,
    Value, Watch,
};

use super::ast::{Body, Node, Template};
use super::format;
use super::function::{Environment, Outcome};
use super::library::Library;

const MAX_FAULTS: usize = 1000;

/// What the program that runs the templates adds to the language. By default, nothing.
pub trait Host<'a> {
    fn has_method(&self, _receiver: Value<'a>, _name: &[u8]) -> bool {
        false
    }

    fn call_method(&self, _receiver: Value<'a>, name: &str, _: &[Value<'a>]) -> Outcome<'a> {
        Err(CallError::Argument(format!("there is no method `{name}`")))
    }

    /// Whether a template that is not defined could be, in something that is not at hand.
    fn may_define(&self, _name: &[u8]) -> bool {
        false
    }

    /// Whether a setting that is absent could be given by something that is not at hand.
    fn may_give(&self, _setting: &'a Origin<'a>) -> bool {
        false
    }
}

/// A body with the text that it was parsed from.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub body: &'a Body,
    pub template: &'a Template,
    pub text: &'a [u8],
    pub unit: &'a Unit<'a>,
    /// The host's number for the template's first guard. The others follow it.
    pub first_guard: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mode {
    /// Stop at the first fault.
    Strict,
    /// Go on after a fault, with an unknown value.
    Tolerant,
    /// Also note the operands that `and` and `or` skip, to learn all that a guard needs.
    Curious,
}

/// Ends the run of a file.
pub struct Abort;

type Result<T> = std::result::Result<T, Abort>;

#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
}

#[derive(Clone, Copy)]
struct Frame<'a> {
    code: Code<'a>,
    /// Where its variables start in `Evaluator::variables`.
    variables: usize,
}

impl<'a> Frame<'a> {
    fn place(&self, extent: Extent) -> Place<'a> {
        Place { unit: self.code.unit, start: extent.start, end: extent.end }
    }

    fn text(&self, extent: Extent) -> &'a [u8] {
        &self.code.text[extent.range()]
    }

    fn quote(&self, extent: Extent) -> std::borrow::Cow<'a, str> {
        String::from_utf8_lossy(self.text(extent))
    }
}

pub struct Evaluator<'a> {
    pub arena: &'a Arena,
    pub environment: Environment,
    pub definitions: FxHashMap<&'a [u8], Code<'a>>,
    pub decisions: Vec<Decision<'a>>,
    pub faults: Vec<Fault<'a>>,
    /// The operands that decided a `default` or a `ternary`. Only a curious run notes them.
    pub choices: Vec<Value<'a>>,
    /// The fields that were read from an invented map and that it lacks, outside of guards.
    pub unanswered: Vec<&'a Setting<'a>>,
    /// For the maps that outlive a call. The host adds each dot that it runs a file with.
    pub watch: &'a Watch,
    pub reads: &'a ReadLog<'a>,
    /// The host sets one for each file, so that two files draw different random values.
    pub seed: u32,
    memo: memo::Memo<'a>,
    steps: usize,
    text_bytes: usize,
    /// What this thread had spent before the render.
    prior_effort: usize,
    /// What the files that were not run again would have taken.
    spared_memory: usize,
    /// How deep the running templates may nest together.
    nesting: usize,
    host: &'a dyn Host<'a>,
    library: &'static Library,
    expansions: &'a Expansions,
    mode: Mode,
    /// The output of the templates that are running, the innermost last, from `output_start`.
    output: Vec<u8>,
    output_start: usize,
    pieces: Vec<Piece<'a>>,
    variables: Vec<Value<'a>>,
    /// By their index in `variables`.
    growing: FxHashMap<usize, growing::Growing<'a>>,
    calls: Vec<(Place<'a>, &'a [u8])>,
    within: Option<u32>,
    /// How often each call of a random function ran in this file.
    random_calls: FxHashMap<(usize, u32), u64>,
    draws: usize,
    has_unknown: bool,
    is_speculating: bool,
}

impl<'a> Evaluator<'a> {
    pub fn new(
        arena: &'a Arena,
        host: &'a dyn Host<'a>,
        library: &'static Library,
        expansions: &'a Expansions,
        environment: Environment,
        mode: Mode,
    ) -> Self {
        Self {
            arena,
            environment,
            definitions: FxHashMap::default(),
            decisions: Vec::with_capacity(256),
            faults: Vec::new(),
            choices: Vec::new(),
            unanswered: Vec::new(),
            watch: arena.alloc(Watch::default()),
            reads: ReadLog::new(arena),
            seed: 0,
            spared_memory: 0,
            memo: memo::Memo::with_capacity_and_hasher(96, FxBuildHasher),
            prior_effort: value::limits::effort(),
            nesting: 0,
            draws: 0,
            steps: 0,
            text_bytes: 0,
            host,
            library,
            expansions,
            mode,
            output: Vec::with_capacity(8192),
            output_start: 0,
            pieces: Vec::with_capacity(256),
            variables: Vec::with_capacity(64),
            growing: FxHashMap::default(),
            calls: Vec::new(),
            within: None,
            random_calls: FxHashMap::default(),
            has_unknown: false,
            is_speculating: false,
        }
    }

    /// Runs a file, and gives its output as a string that knows its origin.
    pub fn run(&mut self, code: Code<'a>, dot: Value<'a>) -> Result<Value<'a>> {
        self.output.clear();
        self.pieces.clear();
        self.variables.clear();
        self.growing.clear();
        self.calls.clear();
        self.random_calls.clear();
        self.within = None;
        self.nesting = 0;
        self.capture(code, dot, true)
    }

    /// It stays the same while files leave no fault behind, and change no shared map.
    /// `None` where that cannot be told any more.
    pub fn side_effects(&self) -> Option<usize> {
        let is_counted = self.faults.len() < MAX_FAULTS && !self.reads.is_full();
        Some(self.watch.state().filter(|_| is_counted)? + self.faults.len())
    }

    /// Readies it for a file that runs by itself, after the host has taken the render's records.
    pub fn start_over(&mut self) {
        self.memo.clear();
        self.decisions.clear();
        (self.steps, self.spared_memory, self.prior_effort) = (0, 0, value::limits::effort());
    }

    /// The value of whatever cannot be worked out.
    pub fn unknown(&mut self) -> Value<'a> {
        self.has_unknown = true;
        let cause = Cause::Builtin(value::Builtin::Unknown);
        Value::from(UNKNOWN)
            .with_origin(Some(self.arena.alloc(Origin { marks: Marks::UNKNOWN, cause })))
    }

    #[cold]
    fn fail(
        &mut self,
        kind: FaultKind,
        place: Place<'a>,
        values: &[Value<'a>],
        message: String,
    ) -> Result<Value<'a>> {
        if self.is_speculating {
            return Err(Abort);
        }
        let is_consequence = values.iter().any(|value| value.marks().has(Marks::UNKNOWN));
        if kind == FaultKind::Limit || (!is_consequence && self.faults.len() < MAX_FAULTS) {
            let calls = self.calls.iter().take(16).map(|call| call.0).collect();
            let values = self.arena.alloc_slice_copy(values);
            self.faults.push(Fault { kind, message, place, values, calls, within: self.within });
        }
        if self.mode == Mode::Strict || kind == FaultKind::Limit {
            Err(Abort)
        } else {
            Ok(self.unknown())
        }
    }

    fn end_piece(&mut self, place: Place<'a>, value: Option<Value<'a>>) {
        let value = value.map(|value| &*self.arena.alloc(value));
        self.pieces.push(Piece {
            end: (self.output.len() - self.output_start) as u32,
            place,
            value,
        });
    }

    fn print(&mut self, place: Place<'a>, value: Value<'a>) -> Result<()> {
        // An action, unlike a function, also finds a `String` method of the struct's pointer.
        let own_text = match value.data {
            Data::Struct(object) => {
                object.methods.and_then(|methods| methods(self.arena, object, "String", &[])?.ok())
            }
            _ => None,
        };
        match own_text.unwrap_or(value).data {
            Data::Str(text) => self.output.extend_from_slice(text),
            Data::Missing | Data::Nil => self.output.extend_from_slice(NO_VALUE),
            _ => {
                if let Err(error) = format::print(value, &mut self.output) {
                    self.fail(FaultKind::Limit, place, &[], error.to_string())?;
                }
            }
        }
        self.end_piece(place, Some(value));
        self.check_limits(place)
    }

    fn nodes(&mut self, frame: &Frame<'a>, dot: Value<'a>, nodes: &'a [Node]) -> Result<Flow> {
        for node in nodes {
            match node {
                Node::Text(extent) => {
                    self.output.extend_from_slice(frame.text(*extent));
                    self.end_piece(frame.place(*extent), None);
                }
                Node::Action(pipeline, _) if self.grow(frame, dot, pipeline)? => {}
                Node::Action(pipeline, extent) => {
                    let value = self.pipeline(frame, dot, pipeline)?;
                    if pipeline.variables.is_empty() {
                        self.print(frame.place(*extent), value)?;
                    }
                }
                Node::Control(control) => match self.control(frame, dot, control)? {
                    Flow::Next => {}
                    jump => return Ok(jump),
                },
                Node::Template { name, name_extent, argument, extent } => {
                    let argument = argument
                        .as_ref()
                        .map(|argument| self.pipeline(frame, dot, argument))
                        .transpose()?;
                    let name = self.literal(frame, (&**name).into(), *name_extent);
                    let output = self.include(
                        name,
                        argument.unwrap_or(Value::MISSING),
                        frame.place(*extent),
                    )?;
                    self.print(frame.place(*extent), output)?;
                }
                Node::Break => return Ok(Flow::Break),
                Node::Continue => return Ok(Flow::Continue),
            }
        }
        Ok(Flow::Next)
    }
}

/// A value's type in a user's words.
pub fn describe(value: Value) -> &'static str {
    match value.data {
        Data::Missing | Data::Nil => "nil",
        Data::Bool(_) => "a boolean",
        Data::Int(_, IntType::Int64) => "an int64",
        Data::Int(..) => "an int",
        Data::Float(_) => "a float64",
        Data::Str(_) => "a string",
        Data::List(..) => "a list",
        Data::Map(_) => "a map",
        Data::Struct(_) => "a built-in object",
    }
}
