//! The fields of the built-in types. A type's lines are read when an object first uses it.

use std::fmt;
use std::sync::{LazyLock, OnceLock};

use super::{ApiKind, Gate, table};
use crate::Minors;

pub struct Type {
    /// Such as `core/v1.Container`.
    pub id: &'static str,
    lines: &'static str,
    fields: OnceLock<Vec<Field>>,
}

pub struct Field {
    pub name: &'static str,
    pub shape: Shape,
    /// The minors that have it. It counts as it was first or last seen where its type is absent.
    pub minors: Minors,
    pub gate: Option<&'static Gate>,
    /// Whether the object is refused while the gate is off. Otherwise the field is dropped.
    pub is_refused_when_off: bool,
}

pub enum Shape {
    Scalar(Scalar),
    List(Box<Shape>),
    /// From any string.
    Map(Box<Shape>),
    Object(&'static Type),
    Any,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    String,
    /// A string in base64.
    Bytes,
    Time,
    Boolean,
    Int32,
    Int64,
    Number,
    IntOrString,
    Quantity,
}

/// Sorted by id.
static TYPES: LazyLock<Vec<Type>> = LazyLock::new(|| {
    let heads = table::blocks(include_str!("data/schema.txt"));
    heads.map(|(id, lines)| Type { id, lines, fields: OnceLock::new() }).collect()
});

impl Type {
    pub fn named(id: &str) -> Option<&'static Self> {
        Some(&TYPES[TYPES.binary_search_by(|it| it.id.cmp(id)).ok()?])
    }

    /// Such as `Container`.
    pub fn name(&self) -> &'static str {
        self.id.rsplit_once('.').map_or(self.id, |(_, name)| name)
    }

    /// Sorted by name.
    pub fn fields(&self) -> &[Field] {
        self.fields.get_or_init(|| {
            let gated: Vec<_> = Gate::of_fields_in(self.id).collect();
            let field = |mut row: std::str::SplitAsciiWhitespace<'static>| {
                let name = row.next()?;
                let gated = gated.iter().find(|it| it.field == name);
                Some(Field {
                    name,
                    shape: Shape::read(row.next()?),
                    minors: row.next().map_or(Minors::ALL, table::minors),
                    gate: gated.map(|it| it.gate),
                    is_refused_when_off: gated.is_some_and(|it| it.is_refused_when_off),
                })
            };
            table::rows(self.lines).filter_map(field).collect()
        })
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields().iter().find(|field| field.name == name)
    }
}

impl Shape {
    fn read(text: &str) -> Self {
        if let Some(item) = text.strip_prefix("[]") {
            return Self::List(Box::new(Self::read(item)));
        }
        if let Some(value) = text.strip_prefix("{}") {
            return Self::Map(Box::new(Self::read(value)));
        }
        Self::Scalar(match text {
            "string" => Scalar::String,
            "bytes" => Scalar::Bytes,
            "time" => Scalar::Time,
            "boolean" => Scalar::Boolean,
            "int32" => Scalar::Int32,
            "int64" => Scalar::Int64,
            "number" => Scalar::Number,
            "int-or-string" => Scalar::IntOrString,
            "quantity" => Scalar::Quantity,
            id => return Type::named(id).map_or(Self::Any, Self::Object),
        })
    }

    /// The shape under a key, or with `[]` that of an item.
    fn step(&self, step: &str) -> Option<&Self> {
        match self {
            Self::List(item) if step == "[]" => Some(item),
            Self::Map(value) => Some(value),
            Self::Object(object) => Some(&object.field(step)?.shape),
            _ => None,
        }
    }
}

/// As the API reference writes it.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::List(item) => return write!(f, "[]{item}"),
            Self::Map(value) => return write!(f, "map[string]{value}"),
            Self::Object(object) => object.name(),
            Self::Any => "object",
            Self::Scalar(Scalar::String | Scalar::Bytes | Scalar::Time) => "string",
            Self::Scalar(Scalar::Boolean) => "boolean",
            Self::Scalar(Scalar::Int32 | Scalar::Int64) => "integer",
            Self::Scalar(Scalar::Number) => "number",
            Self::Scalar(Scalar::IntOrString) => "IntOrString",
            Self::Scalar(Scalar::Quantity) => "Quantity",
        })
    }
}

/// The type of a place in an object, such as `[]Volume`. A step is a key, or `[]` for an item.
/// Of a custom resource, only the metadata is known.
pub fn type_at(api_version: &str, kind: &str, path: &[&str]) -> Option<String> {
    let (root, path) = match (ApiKind::find(api_version, kind), path) {
        (Some(known), _) => (known.schema()?, path),
        (None, ["metadata", rest @ ..]) => (Type::named("meta/v1.ObjectMeta")?, rest),
        (None, _) => return None,
    };
    let root = Shape::Object(root);
    path.iter().try_fold(&root, |shape, step| shape.step(step)).map(Shape::to_string)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_that_is_named_is_there() {
        assert!(TYPES.is_sorted_by_key(|it| it.id));
        for mut row in TYPES.iter().flat_map(|it| table::rows(it.lines)) {
            let shape = row.nth(1).unwrap().trim_start_matches(['[', ']', '{', '}']);
            assert_eq!(matches!(Shape::read(shape), Shape::Any), shape == "any", "{shape}");
        }
    }

    #[test]
    fn places_have_types() {
        let in_pod = |path: &[&str]| type_at("v1", "Pod", path);
        assert_eq!(in_pod(&["spec", "volumes"]).unwrap(), "[]Volume");
        assert_eq!(in_pod(&["spec", "containers", "[]", "image"]).unwrap(), "string");
        assert_eq!(in_pod(&["spec", "overhead", "cpu"]).unwrap(), "Quantity");
        assert_eq!(in_pod(&["spec", "volumes", "name"]), None);
        let labels = type_at("example.com/v1", "Shop", &["metadata", "labels"]);
        assert_eq!(labels.unwrap(), "map[string]string");
    }

    #[test]
    fn a_renamed_type_keeps_its_history() {
        let handler = Type::named("core/v1.LifecycleHandler").unwrap();
        assert_eq!(handler.field("exec").unwrap().minors, Minors::ALL);
        assert_eq!(handler.field("sleep").unwrap().minors, Minors::since(29));
    }
}
