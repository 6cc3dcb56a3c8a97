//! The custom resources that charts use most: their fields, as of one version of each operator.

use std::sync::LazyLock;

use super::table;

const KINDS: &str = include_str!("data/custom-kinds.txt");

#[derive(Clone, Copy)]
pub struct CommonKind {
    pub is_namespaced: bool,
    /// The name of its resource, such as `servicemonitors`.
    pub plural: &'static str,
    pub shape: Shape,
}

/// As the table writes it: `string`, `[]string`, `{}string`, or the id of a type.
#[derive(Clone, Copy)]
pub struct Shape(&'static str);

pub enum Form {
    /// By OpenAPI's name, or `int-or-string`.
    Scalar(&'static str),
    List(Shape),
    Map(Shape),
    Object(Fields),
    Any,
}

#[derive(Clone, Copy)]
pub struct Fields(&'static str);

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub shape: Shape,
    /// It has no default.
    pub is_required: bool,
    words: &'static str,
}

/// Sorted by id.
static TYPES: LazyLock<Vec<(&str, &str)>> =
    LazyLock::new(|| table::blocks(include_str!("data/custom-schema.txt")).collect());

impl CommonKind {
    pub fn find(api_version: &str, kind: &str) -> Option<Self> {
        let start = format!("\n{api_version} {kind} ");
        let at = memchr::memmem::find(KINDS.as_bytes(), start.as_bytes())?;
        let mut row = table::rows(&KINDS[at + start.len()..]).next()?;
        let is_namespaced = row.next()? == "namespaced";
        Some(Self { is_namespaced, plural: row.next()?, shape: Shape(row.next()?) })
    }

    /// The kinds of a group, once for each version.
    pub fn names_in(group: &str) -> impl Iterator<Item = &'static str> {
        table::rows(KINDS).filter_map(move |mut row| {
            row.next()?.strip_prefix(group)?.strip_prefix('/')?;
            row.next()
        })
    }
}

impl Shape {
    pub fn form(self) -> Form {
        match (self.0.split_at_checked(2), self.0) {
            (Some(("[]", item)), _) => Form::List(Self(item)),
            (Some(("{}", value)), _) => Form::Map(Self(value)),
            (_, "any") => Form::Any,
            (_, name) if !name.contains('.') => Form::Scalar(name),
            (_, id) => {
                let index = TYPES.binary_search_by_key(&id, |(id, _)| id);
                index.map_or(Form::Any, |index| Form::Object(Fields(TYPES[index].1)))
            }
        }
    }
}

impl Fields {
    pub fn all(self) -> impl Iterator<Item = Field> {
        self.0.lines().filter_map(Field::read)
    }

    pub fn get(self, name: &str) -> Option<Field> {
        self.all().find(|field| field.name == name)
    }
}

impl Field {
    fn read(line: &'static str) -> Option<Self> {
        let (head, words) = line.split_once('=').unwrap_or((line, ""));
        let mut parts = head.split_ascii_whitespace();
        let (name, shape) = (parts.next()?, Shape(parts.next()?));
        Some(Self { name, shape, is_required: parts.next().is_some(), words })
    }

    /// The words that it, or each of its items, may be. None means any.
    pub fn words(self) -> Vec<&'static str> {
        self.words.split('|').filter(|_| !self.words.is_empty()).collect()
    }
}

#[test]
fn each_type_that_is_named_is_there() {
    let of_kinds = table::rows(KINDS).filter_map(Iterator::last).map(Shape);
    let of_fields = TYPES.iter().flat_map(|(_, lines)| Fields(lines).all()).map(|it| it.shape);
    let ids =
        of_kinds.chain(of_fields).map(|shape| shape.0.trim_start_matches(['[', ']', '{', '}']));
    let ids: Vec<_> = ids.filter(|id| id.contains('.')).collect();
    assert!(ids.len() > TYPES.len());
    assert!(ids.into_iter().all(|id| matches!(Shape(id).form(), Form::Object(_))));
}
