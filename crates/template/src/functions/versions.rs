//! `semverCompare`, and the object that `semver` gives.

use std::cmp::Ordering;

use go::versions::{Constraint, Version};
use value::{Arena, CallError, Data, Field, IntType, Struct, Value};

use crate::function::Param::Str;
use crate::function::{Function, Outcome};

const POINTER: &str = "*semver.Version";

pub static FUNCTIONS: &[Function] = &[
    Function::new("semverCompare", &[Str, Str], |call| {
        Ok(Constraint::parse(&call.text(0))?.matches(&Version::parse(&call.text(1))?).into())
    }),
    Function::new("semver", &[Str], |call| object(call.arena, POINTER, &call.text(0))),
];

fn object<'a>(arena: &'a Arena, type_name: &'static str, original: &str) -> Outcome<'a> {
    let text = Value::copied(arena, Version::parse(original)?.to_string());
    let fields = [("original", Value::copied(arena, original)), (Struct::MARSHALLED, text)]
        .map(|(name, value)| Field { name, json_name: None, value });
    let (fields, text) = (arena.alloc(fields), text.as_bytes());
    Ok(Value::new(Data::Struct(arena.alloc(Struct {
        type_name,
        fields,
        text,
        methods: Some(method),
    }))))
}

fn original<'a>(object: &Struct<'a>) -> &'a str {
    object.field("original").and_then(Value::as_str).unwrap_or_default()
}

fn method<'a>(
    arena: &'a Arena,
    this: &'a Struct<'a>,
    name: &str,
    arguments: &[Value<'a>],
) -> Option<Outcome<'a>> {
    let version = Version::parse(original(this)).ok()?;
    let Version { major, minor, patch, prerelease, metadata } = &version;
    let unsigned = |number: &u64| Ok(Value::new(Data::Int(*number as i64, IntType::Uint64)));
    let string = |text: &str| Ok(Value::copied(arena, text));
    let prefix = if original(this).starts_with('v') { "v" } else { "" };
    let derived = |text: String| object(arena, &POINTER[1..], &format!("{prefix}{text}"));
    let rebuilt = |prerelease: &str, metadata: &str| {
        let suffix = |sign, part: &str| {
            if part.is_empty() { String::new() } else { format!("{sign}{part}") }
        };
        derived(format!(
            "{major}.{minor}.{patch}{}{}",
            suffix('-', prerelease),
            suffix('+', metadata)
        ))
    };
    let order = || match arguments {
        [Value { data: Data::Struct(other), .. }] if other.type_name == POINTER => {
            Ok(version.cmp(&Version::parse(original(other))?))
        }
        _ => Err(CallError::argument("it takes one version from `semver`")),
    };
    let holds = |test: fn(Ordering) -> bool| order().map(|order| test(order).into());
    let text = || match arguments {
        [text] => text.as_str().ok_or_else(|| CallError::argument("it takes a string")),
        _ => Err(CallError::argument("it takes one string")),
    };
    let without_arguments = match name {
        "Compare" => return Some(order().map(|order| Value::int(order as i64))),
        "Equal" => return Some(holds(Ordering::is_eq)),
        "LessThan" => return Some(holds(Ordering::is_lt)),
        "LessThanEqual" => return Some(holds(Ordering::is_le)),
        "GreaterThan" => return Some(holds(Ordering::is_gt)),
        "GreaterThanEqual" => return Some(holds(Ordering::is_ge)),
        "SetPrerelease" => {
            return Some(text().and_then(|new| rebuilt(new, metadata)));
        }
        "SetMetadata" => {
            return Some(text().and_then(|new| rebuilt(prerelease, new)));
        }
        "Major" => unsigned(major),
        "Minor" => unsigned(minor),
        "Patch" => unsigned(patch),
        "Prerelease" => string(prerelease),
        "Metadata" => string(metadata),
        "Original" => string(original(this)),
        "String" => string(&version.to_string()),
        "IncMajor" => derived(format!("{}.0.0", u128::from(*major) + 1)),
        "IncMinor" => derived(format!("{major}.{}.0", u128::from(*minor) + 1)),
        "IncPatch" if !prerelease.is_empty() => rebuilt("", ""),
        "IncPatch" => derived(format!("{major}.{minor}.{}", u128::from(*patch) + 1)),
        _ => return None,
    };
    Some(if arguments.is_empty() {
        without_arguments
    } else {
        Err(CallError::argument("it takes no arguments"))
    })
}
