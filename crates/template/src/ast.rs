//! A parsed template. It refers to its text by offsets, and does not hold it.

use source::Extent;

use super::library::Callee;

#[derive(Default)]
pub struct Template {
    pub body: Body,
    pub defines: Vec<Define>,
    /// Every `if`, `with` and `range`, in the order of the text.
    pub guards: Vec<Guard>,
    /// How deep its blocks and parentheses nest.
    pub depth: usize,
    /// How many actions, operands and fields it has.
    pub parts: usize,
    /// The first. Each action that does not parse is a [`Term::Unknown`].
    pub error: Option<SyntaxError>,
}

#[derive(Debug, Clone)]
pub struct SyntaxError {
    pub message: String,
    pub help: Option<String>,
    pub extent: Extent,
}

/// What runs with variables of its own: a file, or a `define`.
#[derive(Default)]
pub struct Body {
    pub nodes: Vec<Node>,
    /// How many variables it has, `$` being the first.
    pub slots: usize,
    /// Its blocks and their `end`s do not add up, so nobody can say what it would write.
    pub is_broken: bool,
}

pub struct Define {
    pub name: Box<[u8]>,
    /// The `{{ define }}` action.
    pub extent: Extent,
    /// The offset after its `{{ end }}`.
    pub end: u32,
    pub body: Body,
    /// A body of only white space does not replace another.
    pub is_blank: bool,
}

pub struct Guard {
    /// The action that opens it.
    pub extent: Extent,
    /// Its `{{ else }}`, unless that is an `else if`, which is a guard itself.
    pub otherwise: Option<Extent>,
    /// From its opening action to its `{{ end }}`.
    pub whole: Extent,
}

pub enum Node {
    Text(Extent),
    Action(Pipeline, Extent),
    Control(Box<Control>),
    Template { name: Box<[u8]>, name_extent: Extent, argument: Option<Pipeline>, extent: Extent },
    Break,
    Continue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    If,
    With,
    Range,
}

pub struct Control {
    pub keyword: Keyword,
    /// Its index in [`Template::guards`].
    pub guard: u32,
    pub condition: Pipeline,
    pub then: Vec<Node>,
    pub otherwise: Vec<Node>,
}

pub type Slot = usize;

pub struct Pipeline {
    /// The variables that take its value. `None` is an assignment to one that was never declared.
    pub variables: Vec<Option<Slot>>,
    pub commands: Vec<Command>,
    pub extent: Extent,
}

pub struct Command {
    pub head: Operand,
    pub arguments: Vec<Operand>,
    pub extent: Extent,
}

pub struct Operand {
    pub term: Term,
    /// The names in `.a.b`, without their dots.
    pub fields: Vec<Extent>,
    pub extent: Extent,
}

pub enum Term {
    Dot,
    Variable(Slot),
    /// A variable that only the branch before this `else` declares.
    LapsedVariable,
    /// All of an action that does not parse.
    Unknown,
    Function(Callee),
    Group(Box<Pipeline>),
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// A string that reads as it is written, between its quotes.
    Verbatim(Extent),
    Escaped(Box<[u8]>),
}

impl Operand {
    /// Its text, if it is a string constant.
    pub fn string<'a>(&'a self, text: &'a [u8]) -> Option<&'a [u8]> {
        match &self.term {
            Term::Verbatim(extent) => Some(&text[extent.range()]),
            Term::Escaped(bytes) => Some(bytes),
            _ => None,
        }
    }
}

/// Calls `visit` on each node, those in branches included.
pub fn walk<'a>(nodes: &'a [Node], visit: &mut impl FnMut(&'a Node)) {
    for node in nodes {
        visit(node);
        if let Node::Control(control) = node {
            walk(&control.then, visit);
            walk(&control.otherwise, visit);
        }
    }
}
