//! A number of the values that is compared with a constant: it is a float from a file, but an
//! integer from `--set`.

use template::ast::Term;

use super::Context;
use crate::fix::script::{Action, function_of};
use crate::fix::{Edit, Fix};

pub fn convert(cx: &Context) -> Vec<Fix> {
    let find = || {
        let span = &cx.finding().span;
        let script = cx.script(span)?;
        let mut commands = script.actions_in(&span.range).flat_map(Action::commands);
        let command = commands.find(|it| it.extent.range() == span.range)?;
        let ("eq" | "ne" | "lt" | "le" | "gt" | "ge", [left, right]) =
            (function_of(command), &command.arguments[..])
        else {
            return None;
        };
        let (function, value) = [(left, right), (right, left)].into_iter().find_map(
            |(constant, value)| match constant.term {
                Term::Int(_) => Some(("int", value.extent.range())),
                Term::Float(_) => Some(("float64", value.extent.range())),
                _ => None,
            },
        )?;
        let edits = [
            Edit::insert(script.file, value.start, format!("({function} ")),
            Edit::insert(script.file, value.end, ")"),
        ];
        // It makes 0 of any text, and `int` drops a fraction.
        Some(Fix::new(format!("Pass it through `{function}`"), false, edits))
    };
    find().into_iter().collect()
}
