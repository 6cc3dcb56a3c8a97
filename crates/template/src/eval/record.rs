//! What a run leaves beside its output.

use value::{Place, Value};

use crate::ast::Control;
use crate::function::Param;

/// One run of an `if`, `with` or `range`.
#[derive(Clone, Copy)]
pub struct Decision<'a> {
    /// The host's number for the guard. Text given to `tpl` has none.
    pub guard: Option<u32>,
    pub control: &'a Control,
    pub place: Place<'a>,
    pub value: Value<'a>,
    pub taken: bool,
    /// The decision in whose branch this one was made.
    pub within: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    UndefinedTemplate,
    /// Text given to `tpl` does not parse.
    Syntax,
    /// A field was read from nil or from a scalar.
    Field,
    /// A value is not of this type.
    Type(Param),
    /// The function of this name gave an error.
    Call(&'static str),
    /// The action is wrong whatever the values are.
    Form,
    Limit,
}

pub struct Fault<'a> {
    pub kind: FaultKind,
    pub message: String,
    pub place: Place<'a>,
    /// The values that it is about.
    pub values: &'a [Value<'a>],
    /// The calls that led here, the outermost first.
    pub calls: Vec<Place<'a>>,
    pub within: Option<u32>,
}
