//! The functions that Helm adds to Sprig's.

use std::sync::OnceLock;

use template::Library;
use template::function::{Call, Function, Param};
use value::{CallError, Map, Marks};

use super::cluster::{self, Lookup};
use super::{HelmVersion, serializers};

/// The functions by which a chart refuses its values.
pub const REFUSALS: [&str; 2] = ["required", "fail"];

static REQUIRED: Function = Function::new("required", &[Param::Str, Param::Any], |call| {
    let value = call.any(1);
    if value.is_nil() || value.as_bytes() == Some(b"") { Err(refusal(call)) } else { Ok(value) }
});

static FAIL: Function = Function::new("fail", &[Param::Str], |call| Err(refusal(call)));

fn refusal(call: &Call) -> CallError {
    CallError::Refusal(String::from_utf8_lossy(call.bytes(0)).into_owned())
}

/// Without a cluster it finds nothing.
static LOOKUP: Function = Function::new("lookup", &[Param::Str; 4], |call| {
    let [api_version, kind, namespace, name] = &[0, 1, 2, 3].map(|index| call.text(index));
    let found = cluster::find(&Lookup { api_version, kind, namespace, name });
    Ok(found.map_or_else(|| Map::new(call.arena).into(), |it| value::from_json(call.arena, &it)))
});

pub fn library(helm: HelmVersion) -> &'static Library {
    static LIBRARIES: [OnceLock<Library>; 2] = [const { OnceLock::new() }; 2];
    LIBRARIES[helm as usize].get_or_init(|| {
        let mut library = Library::standard();
        serializers::all(helm)
            .chain([&REQUIRED, &FAIL])
            .for_each(|function| library.add(function, Marks::NONE));
        library.add(&LOOKUP, Marks::CLUSTER);
        library
    })
}
