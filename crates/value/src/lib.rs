//! Go's values, as templates see them, each with its origin.
//!
//! All values of one render live in one arena. That makes them `Copy`, lets maps be shared and
//! changed in place as Go's are, and frees everything at once, cycles included.

mod convert;
pub mod encode;
mod error;
pub mod limits;
mod map;
mod origin;
mod reads;
mod watch;

pub use bumpalo::Bump as Arena;
pub use convert::{Importer, bytes_of, from_json, from_yaml};
pub use error::CallError;
pub use map::{Map, MapType};
pub use origin::{
    Builtin, Cause, Encoded, Giver, Layout, Marks, Origin, Piece, Place, Setting, Step, Unit,
    Written,
};
pub use reads::{ExcerptId, NamedMaps, Read, ReadLog};
pub use watch::Watch;

#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub data: Data<'a>,
    pub origin: Option<&'a Origin<'a>>,
}

#[derive(Clone, Copy)]
pub enum Data<'a> {
    /// No value at all: Go's invalid `reflect.Value`. Functions never receive it.
    Missing,
    /// A nil `interface{}`.
    Nil,
    Bool(bool),
    Int(i64, IntType),
    Float(f64),
    /// Go's strings are bytes, and need not be UTF-8.
    Str(&'a [u8]),
    List(&'a [Value<'a>], ListType),
    Map(&'a Map<'a>),
    Struct(&'a Struct<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntType {
    Int,
    Int64,
    Uint8,
    Uint64,
    /// `time.Duration`, in nanoseconds.
    Duration,
    /// `time.Month`, from 1.
    Month,
    /// `time.Weekday`, from Sunday as 0.
    Weekday,
}

/// It is a word wide, as [`Data`] keeps its tag here. A byte would make each copy of a value
/// unaligned, which stalls the processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum ListType {
    Any,
    /// A nil `[]interface{}`, which is written as `null`.
    Nil,
    Strings,
    /// A nil `[]string`.
    NilStrings,
    Ints,
    Bytes,
    /// `[][]interface{}`
    Lists,
    /// `.Capabilities.APIVersions`
    ApiVersions,
}

/// A Go struct, or a pointer to one.
pub struct Struct<'a> {
    /// As `%T` prints it, such as `*semver.Version`.
    pub type_name: &'static str,
    pub fields: &'a [Field<'a>],
    /// What its `String` method gives, if it has one.
    pub text: Option<&'a [u8]>,
    /// Its methods, by name. `None` where it has no such method.
    pub methods: Option<Methods>,
}

pub type Methods = for<'a> fn(
    &'a Arena,
    &'a Struct<'a>,
    &str,
    &[Value<'a>],
) -> Option<Result<Value<'a>, CallError>>;

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub name: &'static str,
    /// Its key in JSON and YAML, or `None` where it is left out.
    pub json_name: Option<&'static str>,
    pub value: Value<'a>,
}

impl<'a> Struct<'a> {
    /// The name of a field that stands for the whole struct in JSON, YAML and TOML.
    pub const MARSHALLED: &'static str = "marshalled";

    pub fn field(&self, name: &str) -> Option<Value<'a>> {
        self.fields.iter().find(|field| field.name == name).map(|field| field.value)
    }
}

impl<'a> Value<'a> {
    pub const MISSING: Self = Self::new(Data::Missing);
    pub const NIL: Self = Self::new(Data::Nil);

    pub const fn new(data: Data<'a>) -> Self {
        Self { data, origin: None }
    }

    pub fn int(number: i64) -> Self {
        Self::new(Data::Int(number, IntType::Int))
    }

    pub fn int64(number: i64) -> Self {
        Self::new(Data::Int(number, IntType::Int64))
    }

    /// A string with a copy of `text`. Use `from` for text that outlives the render.
    pub fn copied(arena: &'a Arena, text: impl AsRef<[u8]>) -> Self {
        Self::new(Data::Str(arena.alloc_slice_copy(text.as_ref())))
    }

    pub fn list(
        arena: &'a Arena,
        list_type: ListType,
        items: impl IntoIterator<Item = Self>,
    ) -> Self {
        let items = bumpalo::collections::Vec::from_iter_in(items, arena);
        Self::new(Data::List(items.into_bump_slice(), list_type))
    }

    pub fn with_origin(self, origin: Option<&'a Origin<'a>>) -> Self {
        Self { origin, ..self }
    }

    pub fn is_nil(self) -> bool {
        matches!(self.data, Data::Missing | Data::Nil)
    }

    /// Whether it is nil, or a nil map or list, all of which JSON writes as `null`.
    pub fn is_null(self) -> bool {
        match self.data {
            Data::List(_, list_type) => matches!(list_type, ListType::Nil | ListType::NilStrings),
            Data::Map(map) => matches!(map.map_type, MapType::Nil | MapType::NilStrings),
            _ => self.is_nil(),
        }
    }

    /// Truth, as `if` sees it.
    pub fn is_true(self) -> bool {
        match self.data {
            Data::Missing | Data::Nil => false,
            Data::Bool(value) => value,
            Data::Int(number, _) => number != 0,
            Data::Float(number) => number != 0.0,
            Data::Str(text) => !text.is_empty(),
            Data::List(items, _) => !items.is_empty(),
            Data::Map(map) => !map.is_empty(),
            Data::Struct(_) => true,
        }
    }

    pub fn as_bytes(self) -> Option<&'a [u8]> {
        if let Data::Str(text) = self.data { Some(text) } else { None }
    }

    pub fn as_str(self) -> Option<&'a str> {
        std::str::from_utf8(self.as_bytes()?).ok()
    }

    pub fn as_list(self) -> Option<&'a [Self]> {
        if let Data::List(items, _) = self.data { Some(items) } else { None }
    }

    pub fn is_collection(self) -> bool {
        matches!(self.data, Data::Map(_) | Data::List(..) | Data::Struct(_))
    }

    pub fn as_map(self) -> Option<&'a Map<'a>> {
        if let Data::Map(map) = self.data { Some(map) } else { None }
    }

    /// Whether both are one value from one place, so that nothing can tell them apart.
    fn is_same(self, other: Self) -> bool {
        let is_from_one_place =
            self.origin.zip(other.origin).is_some_and(|(ours, theirs)| std::ptr::eq(ours, theirs));
        is_from_one_place
            && match (self.data, other.data) {
                (Data::Nil, Data::Nil) => true,
                (Data::Bool(ours), Data::Bool(theirs)) => ours == theirs,
                (Data::Float(ours), Data::Float(theirs)) => ours.to_bits() == theirs.to_bits(),
                (Data::Str(ours), Data::Str(theirs)) => std::ptr::eq(ours, theirs),
                (Data::List(ours, our_type), Data::List(theirs, their_type)) => {
                    std::ptr::eq(ours, theirs) && our_type == their_type
                }
                (Data::Map(ours), Data::Map(theirs)) => std::ptr::eq(ours, theirs),
                _ => false,
            }
    }

    pub fn marks(self) -> Marks {
        self.origin.map_or(Marks::NONE, |origin| origin.marks)
    }

    /// The name that `%T` prints.
    pub fn type_name(self) -> &'static str {
        match self.data {
            Data::Missing | Data::Nil => "<nil>",
            Data::Bool(_) => "bool",
            Data::Int(_, IntType::Int) => "int",
            Data::Int(_, IntType::Int64) => "int64",
            Data::Int(_, IntType::Uint8) => "uint8",
            Data::Int(_, IntType::Uint64) => "uint64",
            Data::Int(_, IntType::Duration) => "time.Duration",
            Data::Int(_, IntType::Month) => "time.Month",
            Data::Int(_, IntType::Weekday) => "time.Weekday",
            Data::Float(_) => "float64",
            Data::Str(_) => "string",
            Data::List(_, ListType::Any | ListType::Nil) => "[]interface {}",
            Data::List(_, ListType::Strings | ListType::NilStrings) => "[]string",
            Data::List(_, ListType::Ints) => "[]int",
            Data::List(_, ListType::Bytes) => "[]uint8",
            Data::List(_, ListType::Lists) => "[][]interface {}",
            Data::List(_, ListType::ApiVersions) => "common.VersionSet",
            Data::Map(map) => map.map_type.name(),
            Data::Struct(object) => object.type_name,
        }
    }
}

impl From<bool> for Value<'_> {
    fn from(value: bool) -> Self {
        Self::new(Data::Bool(value))
    }
}

impl From<f64> for Value<'_> {
    fn from(number: f64) -> Self {
        Self::new(Data::Float(number))
    }
}

impl<'a> From<&'a [u8]> for Value<'a> {
    fn from(text: &'a [u8]) -> Self {
        Self::new(Data::Str(text))
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        text.as_bytes().into()
    }
}

impl<'a> From<&'a Map<'a>> for Value<'a> {
    fn from(map: &'a Map<'a>) -> Self {
        Self { data: Data::Map(map), origin: map.origin }
    }
}

#[test]
fn values_stay_small() {
    assert!(size_of::<Value>() <= 32);
}
