//! Go's `path` package. The `os` forms are those of Helm on Linux and macOS.

use bstr::ByteSlice;

use crate::function::Param::Str;
use crate::function::{Call, Function, Outcome};

pub static FUNCTIONS: &[Function] = &[
    Function::new("base", &[Str], base),
    Function::new("osBase", &[Str], base),
    Function::new("dir", &[Str], dir),
    Function::new("osDir", &[Str], dir),
    Function::new("clean", &[Str], clean),
    Function::new("osClean", &[Str], clean),
    Function::new("ext", &[Str], ext),
    Function::new("osExt", &[Str], ext),
    Function::new("isAbs", &[Str], is_absolute),
    Function::new("osIsAbs", &[Str], is_absolute),
];

/// The path up to and with its last slash, and the rest.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(path.rfind_byte(b'/').map_or(0, |slash| slash + 1))
}

fn base<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let path = call.bytes(0);
    Ok(match split(path.trim_end_with(|character| character == '/')).1 {
        [] if path.is_empty() => ".".into(),
        [] => "/".into(),
        name => name.into(),
    })
}

fn dir<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    call.string(cleaned(split(call.bytes(0)).0))
}

fn clean<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    call.string(cleaned(call.bytes(0)))
}

fn ext<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let name = split(call.bytes(0)).1;
    Ok(name[name.rfind_byte(b'.').unwrap_or(name.len())..].into())
}

fn is_absolute<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    Ok(call.bytes(0).starts_with(b"/").into())
}

fn cleaned(path: &[u8]) -> Vec<u8> {
    let is_rooted = path.starts_with(b"/");
    let mut names: Vec<&[u8]> = Vec::new();
    for name in path.split_str("/") {
        match name {
            b"" | b"." => {}
            b".." if is_rooted || names.last().is_some_and(|last| last != b"..") => {
                names.pop();
            }
            _ => names.push(name),
        }
    }
    let mut out = names.join(&b'/');
    if is_rooted || out.is_empty() {
        out.insert(0, if is_rooted { b'/' } else { b'.' });
    }
    out
}
