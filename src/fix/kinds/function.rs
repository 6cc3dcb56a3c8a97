//! A function that does not exist: a slip of one that does, or a field without its dot.

use bstr::ByteSlice;
use helm::ROOT_FIELDS;

use super::{Context, word};
use crate::fix::Fix;
use crate::rules::Slip;

pub fn rename(cx: &Context) -> Vec<Fix> {
    let (span, library) = (&cx.finding().span, helm::library(cx.stage.helm()));
    let name = span.text().to_str_lossy();
    let slip = match ROOT_FIELDS.contains(&&*name) {
        true => Some(Slip::new(&name, &format!(".{name}"))),
        false => Slip::among(&name, library.names()),
    };
    let is_undefined =
        name.bytes().all(|it| it.is_ascii_alphanumeric()) && library.get(span.text()).is_none();
    let fix = |Slip { wrong, meant, is_sure }| {
        Fix::new(format!("Write `{meant}`"), is_sure, word::edits(span, &wrong, &meant))
    };
    slip.filter(|_| is_undefined).map(fix).into_iter().collect()
}
