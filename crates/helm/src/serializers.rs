//! Helm's functions to and from YAML, JSON and TOML, which replace Sprig's of the same name.
//!
//! Most of them hide their errors, in an empty string or under the key `Error`.

use template::function::Param::{Any, Str};
use template::function::{Body, Call, Function, Outcome};
use template::functions::{or_empty, read_json, to_json, toml_time};
use value::encode::{self, EncodeError, JsonStyle, TomlStyle, YamlStyle};
use value::{Arena, CallError, Data, ListType, Map, MapType, Value, limits};

use super::HelmVersion;

pub fn all(helm: HelmVersion) -> impl Iterator<Item = &'static Function> {
    COMMON.iter().chain(match helm {
        HelmVersion::V3 => HELM_3,
        HelmVersion::V4 => HELM_4,
    })
}

static COMMON: &[Function] = &[
    Function::new("toYaml", &[Any], |call| or_empty(to_yaml(call, YamlStyle::Compact))),
    Function::new("toYamlPretty", &[Any], |call| or_empty(to_yaml(call, YamlStyle::Pretty))),
    Function::new("toJson", &[Any], |call| or_empty(to_json(call, JsonStyle::Compact))),
    Function::new("fromYaml", &[Str], |call| as_map(call, read_yaml, Format::Yaml)),
    Function::new("fromYamlArray", &[Str], |call| as_list(call, read_yaml, Format::Yaml)),
    Function::new("fromJson", &[Str], |call| as_map(call, read_json, Format::Json)),
    Function::new("fromJsonArray", &[Str], |call| as_list(call, read_json, Format::Json)),
    Function::new("fromToml", &[Str], from_toml),
];

static HELM_3: &[Function] =
    &[Function::new("toToml", &[Any], |call| to_toml(call, TomlStyle::Decimal))];

static HELM_4: &[Function] = &[
    Function::new("toToml", &[Any], |call| to_toml(call, TomlStyle::Exponent)),
    Function::new("mustToToml", &[Any], |call| {
        call.string(encode::toml(not_nil(call)?, TomlStyle::Exponent)?)
    }),
    Function::new("mustToYaml", &[Any], |call| to_yaml(call, YamlStyle::Compact)),
];

fn to_yaml<'a>(call: &Call<'a, '_>, style: YamlStyle) -> Outcome<'a> {
    let text = encode::yaml(call.any(0), style, &mut |_, _, _| {})?;
    call.string(text.strip_suffix(b"\n").unwrap_or(&text))
}

fn not_nil<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    if call.any(0).is_nil() {
        Err(CallError::argument("TOML cannot hold nil"))
    } else {
        Ok(call.any(0))
    }
}

fn to_toml<'a>(call: &Call<'a, '_>, style: TomlStyle) -> Outcome<'a> {
    match encode::toml(not_nil(call)?, style) {
        Err(error @ (EncodeError::TomlWithoutTable | EncodeError::NilInTomlArray)) => {
            call.string(error.to_string())
        }
        written => call.string(written?),
    }
}

fn read_yaml<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let document = yaml::parse_first(call.bytes(0)).map_err(|error| {
        CallError::Decode(format!("error converting YAML to JSON: yaml: {}", error.message))
    })?;
    Ok(value::from_yaml(call.arena, document.root()))
}

#[derive(Clone, Copy)]
enum Format {
    Yaml,
    Json,
}

/// Helm's own words, as charts print them and test for them.
fn wrong_type(found: Value, wanted: &str, format: Format) -> String {
    let found = match found.data {
        Data::Bool(_) => "bool",
        Data::Str(_) => "string",
        Data::List(..) => "array",
        Data::Map(_) => "object",
        _ => "number",
    };
    let prefix = match format {
        Format::Yaml => "error unmarshaling JSON: while decoding JSON: ",
        Format::Json => "",
    };
    format!("{prefix}json: cannot unmarshal {found} into Go value of type {wanted}")
}

fn error_map<'a>(arena: &'a Arena, error: &str) -> Value<'a> {
    Map::of(arena, MapType::Any, None, [(&b"Error"[..], Value::copied(arena, error))]).into()
}

fn as_map<'a>(call: &Call<'a, '_>, read: Body, format: Format) -> Outcome<'a> {
    limits::check_parsable(call.bytes(0))?;
    Ok(match read(call) {
        Ok(value) if value.as_map().is_some() => value,
        Ok(value) if value.is_nil() => match format {
            Format::Yaml => Map::new(call.arena).into(),
            Format::Json => Map::of(call.arena, MapType::Nil, None, []).into(),
        },
        Ok(value) => error_map(call.arena, &wrong_type(value, MapType::Any.name(), format)),
        Err(error) => error_map(call.arena, &error.to_string()),
    })
}

fn as_list<'a>(call: &Call<'a, '_>, read: Body, format: Format) -> Outcome<'a> {
    limits::check_parsable(call.bytes(0))?;
    let error = match read(call) {
        Ok(value) if value.as_list().is_some() => return Ok(value),
        Ok(value) if value.is_nil() => match format {
            Format::Yaml => return call.list(ListType::Any, []),
            Format::Json => return call.list(ListType::Nil, []),
        },
        Ok(value) => wrong_type(value, "[]interface {}", format),
        Err(error) => error.to_string(),
    };
    call.list(ListType::Any, [call.string(error)?])
}

fn from_toml<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    limits::check_parsable(call.bytes(0))?;
    match call.text(0).parse() {
        Ok(table) => toml_value(call, &toml::Value::Table(table), 0),
        Err(error) => {
            Ok(error_map(call.arena, &format!("toml: {}", toml::de::Error::message(&error))))
        }
    }
}

fn toml_value<'a>(call: &Call<'a, '_>, value: &toml::Value, depth: usize) -> Outcome<'a> {
    limits::check_depth(depth)?;
    match value {
        toml::Value::String(text) => call.string(text),
        toml::Value::Integer(number) => Ok(Value::int64(*number)),
        toml::Value::Float(number) => Ok((*number).into()),
        toml::Value::Boolean(flag) => Ok((*flag).into()),
        toml::Value::Datetime(time) => toml_time(call, time),
        toml::Value::Array(items) => {
            let items = items.iter().map(|item| toml_value(call, item, depth + 1));
            call.list(ListType::Any, items.collect::<Result<Vec<_>, _>>()?)
        }
        toml::Value::Table(table) => {
            let map = Map::new(call.arena);
            for (key, value) in table {
                let key = call.arena.alloc_slice_copy(key.as_bytes());
                map.insert(key, toml_value(call, value, depth + 1)?);
            }
            Ok(map.into())
        }
    }
}
