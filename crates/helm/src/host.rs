//! The methods of Helm's built-in objects, and what a missing dependency leaves unknown.

use base64::Engine;
use template::Host;
use template::function::Outcome;
use value::encode::{self, YamlStyle};
use value::{Arena, CallError, Data, IntType, ListType, Map, MapType, Origin, Step, Value, limits};

use super::capabilities::Capabilities;
use super::glob::{Dialect, Glob};
use super::instance::Instance;
use super::metadata::Dependency;

#[derive(Clone, Copy)]
pub struct Helm<'a> {
    pub arena: &'a Arena,
    pub root: &'a Instance<'a>,
    pub capabilities: &'a Capabilities,
    pub api_versions: &'a [String],
    /// The values that may be given by something that is not at hand.
    pub unknown_scopes: &'a [&'a [&'a str]],
}

impl<'a> Instance<'a> {
    /// Whether a helper that no parsed template defines could be defined all the same: in a
    /// file that does not parse, or by a dependency that is not at hand.
    pub fn may_define(&self, name: &[u8]) -> bool {
        let family =
            |name: &[u8]| name.split(|&byte| byte == b'.').next().unwrap_or_default().to_vec();
        let instances = self.all();
        let templates = || instances.iter().flat_map(|instance| &instance.chart.templates);
        let quoted = [b"\"", name, b"\""].concat();
        if templates().any(|template| {
            let text = &template.file.bytes;
            let is_defined = |at: usize| {
                let before = text[..at].trim_ascii_end();
                before.ends_with(b"define") || before.ends_with(b"block")
            };
            template.parsed().error.is_some()
                && memchr::memmem::find_iter(text, &quoted).any(is_defined)
        }) {
            return true;
        }
        let missing: Vec<_> = instances.iter().flat_map(|instance| instance.missing()).collect();
        // A name like the chart's own is a slip, and no dependency's.
        let is_ours = || {
            templates()
                .flat_map(|template| &template.parsed().defines)
                .any(|define| family(&define.name) == family(name))
        };
        let is_its =
            |it: &&Dependency| [&*it.name, it.key()].iter().any(|it| it.as_bytes() == family(name));
        !missing.is_empty() && (missing.iter().any(is_its) || !is_ours())
    }

    pub fn unknown_scopes(&self, arena: &'a Arena) -> &'a [&'a [&'a str]] {
        let mut scopes = Vec::new();
        for instance in self.all() {
            scopes.extend(instance.missing().map(|dependency| {
                &*arena.alloc_slice_copy(&[instance.scope, &[dependency.key()]].concat())
            }));
            let imports = instance.missing().any(|dependency| !dependency.imports.is_empty());
            if imports || instance.chart.values.as_ref().is_some_and(|values| values.is_broken) {
                scopes.push(instance.scope);
            }
        }
        arena.alloc_slice_copy(&scopes)
    }
}

impl<'a> Host<'a> for Helm<'a> {
    fn has_method(&self, receiver: Value<'a>, name: &[u8]) -> bool {
        match receiver.data {
            Data::Map(Map { map_type: MapType::Files, .. }) => matches!(
                name,
                b"Get" | b"GetBytes" | b"Glob" | b"Lines" | b"AsConfig" | b"AsSecrets"
            ),
            Data::Map(Map { map_type: MapType::Values(_), .. }) => {
                matches!(name, b"AsMap" | b"YAML" | b"Table" | b"PathValue")
            }
            Data::List(_, ListType::ApiVersions) => name == b"Has",

            _ => false,
        }
    }

    fn call_method(&self, receiver: Value<'a>, name: &str, arguments: &[Value<'a>]) -> Outcome<'a> {
        let text = match (name, arguments) {
            ("AsConfig" | "AsSecrets" | "AsMap" | "YAML", []) => "",
            ("AsConfig" | "AsSecrets" | "AsMap" | "YAML", _) => {
                return Err(CallError::Argument(format!("`.{name}` takes no arguments")));
            }
            (_, [argument]) if argument.as_bytes().is_some() => {
                argument.as_str().unwrap_or_default()
            }
            _ => return Err(CallError::Argument(format!("`.{name}` takes one string"))),
        };
        match receiver.data {
            Data::Map(files @ Map { map_type: MapType::Files, .. }) => {
                self.files_method(files, name, text)
            }
            Data::Map(values) => self.values_method(values, name, text),

            _ => Ok((self.capabilities.has(text)
                || self.api_versions.iter().any(|extra| extra == text))
            .into()),
        }
    }

    fn may_define(&self, name: &[u8]) -> bool {
        self.root.may_define(name)
    }

    fn may_give(&self, setting: &'a Origin<'a>) -> bool {
        if self.unknown_scopes.is_empty() {
            return false;
        }
        let steps = setting.setting().map(|(_, setting)| setting.steps()).unwrap_or_default();
        self.unknown_scopes.iter().any(|scope| {
            scope.len() <= steps.len()
                && scope.iter().zip(&steps).all(|(key, step)| *step == Step::Key(key.as_bytes()))
        })
    }
}

impl<'a> Helm<'a> {
    fn yaml(&self, map: &'a Map<'a>, final_newline: bool) -> Outcome<'a> {
        let text =
            encode::yaml(map.into(), YamlStyle::Compact, &mut |_, _, _| ()).unwrap_or_default();
        Ok(Value::copied(
            self.arena,
            text.strip_suffix(b"\n").filter(|_| !final_newline).unwrap_or(&text),
        ))
    }

    fn files_method(&self, files: &'a Map<'a>, name: &str, argument: &str) -> Outcome<'a> {
        let arena = self.arena;
        let content = || files.get(argument).and_then(Value::as_bytes);
        let by_base_name = |encode: &dyn Fn(Value<'a>) -> Value<'a>| {
            let entries = files.iter().map(|(path, content)| {
                (path.rsplit(|&byte| byte == b'/').next().unwrap_or(path), encode(content))
            });
            self.yaml(Map::of(arena, MapType::Strings, None, entries), false)
        };
        match name {
            "Get" => Ok(files.get(argument).unwrap_or("".into())),
            "GetBytes" => Ok(Value::list(
                arena,
                ListType::Bytes,
                content()
                    .unwrap_or_default()
                    .iter()
                    .map(|&byte| Value::new(Data::Int(byte.into(), IntType::Uint8))),
            )),
            "Lines" if content() == Some(b"") => {
                Err(CallError::argument("`.Lines` fails on an empty file"))
            }
            "Lines" => {
                let lines = content().into_iter().flat_map(|text| {
                    text.strip_suffix(b"\n").unwrap_or(text).split(|&byte| byte == b'\n')
                });
                Ok(Value::list(arena, ListType::Strings, lines.map(Into::into)))
            }
            "Glob" => {
                limits::spend(files.len() * argument.len());
                let glob = Glob::new(argument, Dialect::Files);
                let matching = files.iter().filter(|(path, _)| {
                    glob.as_ref().is_none_or(|glob| glob.matches(&String::from_utf8_lossy(path)))
                });
                Ok(Map::of(arena, MapType::Files, None, matching).into())
            }
            "AsConfig" => by_base_name(&|content| content),
            _ => by_base_name(&|content| {
                Value::copied(
                    arena,
                    base64::engine::general_purpose::STANDARD
                        .encode(content.as_bytes().unwrap_or_default()),
                )
            }),
        }
    }

    fn values_method(&self, values: &'a Map<'a>, name: &str, path: &str) -> Outcome<'a> {
        let found =
            || path.split('.').try_fold(Value::from(values), |value, key| value.as_map()?.get(key));
        match name {
            "AsMap" => Ok(values.viewed_as(self.arena, MapType::Any).into()),
            "YAML" => self.yaml(values, true),
            "Table" => found()
                .and_then(Value::as_map)
                .map(|table| table.viewed_as(self.arena, values.map_type).into())
                .ok_or_else(|| CallError::Argument(format!("`{path}` is not a map"))),
            _ => found()
                .filter(|value| value.as_map().is_none())
                .ok_or_else(|| CallError::Argument(format!("`{path}` is not a value"))),
        }
    }
}
