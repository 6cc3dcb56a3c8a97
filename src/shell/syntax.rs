//! The tree of a script.

use std::ops::Range;

pub enum Statement<'s> {
    Simple(Simple<'s>),
    Sequence(Vec<Statement<'s>>),
    /// `( … )`, `$( … )`
    Subshell(Box<Statement<'s>>),
    Pipeline(Vec<Statement<'s>>),
    /// Statements joined by `&&` and `||`. The first one's joint is `And`.
    Chain(Vec<(Joint, Statement<'s>)>),
    /// `! …`, `… &`, or the condition of a loop: its failure ends nothing.
    Tested(Box<Statement<'s>>),
    /// The body of `while` or `until`, which may not run.
    Branch(Box<Statement<'s>>),
    /// Each condition with its body. `else` has none.
    If(Vec<(Option<Statement<'s>>, Statement<'s>)>),
    Case {
        subject: Option<Token<'s>>,
        /// Each with its patterns.
        arms: Vec<(Vec<Token<'s>>, Statement<'s>)>,
    },
    For {
        name: &'s str,
        items: Vec<Token<'s>>,
        body: Box<Statement<'s>>,
    },
    Function {
        name: &'s str,
        body: Box<Statement<'s>>,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Joint {
    And,
    Or,
}

#[derive(Default)]
pub struct Simple<'s> {
    pub assignments: Vec<Assignment<'s>>,
    pub words: Vec<Token<'s>>,
    pub inputs: Vec<Token<'s>>,
    pub outputs: Vec<Token<'s>>,
}

pub struct Assignment<'s> {
    pub name: &'s str,
    /// `+=`
    pub appends: bool,
    pub is_array: bool,
    pub values: Vec<Token<'s>>,
}

/// A word as it is written.
pub struct Token<'s> {
    pub parts: Vec<Part<'s>>,
    pub range: Range<usize>,
}

pub enum Part<'s> {
    Text(&'s str),
    /// `$name`, `${name}`, `${name[@]}`, `${name:-default}`
    Variable {
        name: &'s str,
        default: Option<Vec<Part<'s>>>,
    },
    Substitution(Statement<'s>),
    /// Arithmetic, or an expansion that edits its value.
    Unknown,
}
