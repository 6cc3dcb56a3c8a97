//! Every place at which a chart names a value or a helper.

mod build;
pub mod schema;

use std::sync::Arc;

use helm::{Instance, Renderer, ValuesFile};
use source::{SourceFile, Span};
use value::Arena;

use super::charts::ChartUse;
use super::documents::{Cursor, identity};
use super::requests::Context;

/// In a path: an item of a list, or an entry under a name that is computed.
pub const ANY: &str = "*";

/// The keys from the top chart's `.Values`.
pub type KeyPath = Arc<[String]>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Symbol {
    Value(KeyPath),
    Helper(String),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// A key of a values.yaml, or the `define` that counts.
    Definition,
    /// A key of another values file, or a `define` that loses to another.
    Alternative,
    Read,
    /// A subchart's name, which is the key of its values.
    Subchart,
}

pub struct Occurrence {
    pub symbol: Symbol,
    pub role: Role,
    /// The name alone, without dot or quotes.
    pub span: Span,
}

pub struct Index {
    pub renderer: Renderer,
    /// A parent's come before its subcharts'.
    pub occurrences: Vec<Occurrence>,
    /// The fields that `dict`s and built-in objects have, where they are asked for another.
    pub other_fields: Vec<(Span, String)>,
    /// How the names of helpers start and end that templates compute.
    pub computed_names: Vec<(String, String)>,
    /// The chart is too large for all of it to be followed.
    pub is_cut_short: bool,
    /// The paths of the subcharts' values.
    scopes: Vec<Vec<String>>,
}

/// Whether two paths may lead to the same value.
pub fn may_be_same(one: &[String], other: &[String]) -> bool {
    one.len() == other.len()
        && one.iter().zip(other).rev().all(|(a, b)| a == b || a == ANY || b == ANY)
}

impl Symbol {
    pub fn may_be(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Value(one), Self::Value(other)) => {
                one.last() == other.last() && may_be_same(one, other)
            }
            _ => self == other,
        }
    }
}

impl std::fmt::Display for Symbol {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Value(path) => f.write_str(&path.join(".").replace(".*", "[]")),
            Self::Helper(name) => f.write_str(name),
        }
    }
}

impl Index {
    pub fn of(chart: &ChartUse) -> Option<Self> {
        Some(build::index(chart.whole()?, chart.release.as_ref()))
    }

    /// The index of the chart that knows what the cursor points at, or else of the file's own.
    pub fn around(cx: &Context, cursor: &Cursor) -> Option<(ChartUse, Self)> {
        let mut indexes = ChartUse::near(&cursor.path, &cx.documents.files, cx.arguments)
            .into_iter()
            .filter_map(|chart| Some((Self::of(&chart)?, chart)));
        let knows = |(index, _): &(Self, _)| !index.at(&cursor.span()).is_empty();
        let first = indexes.next()?;
        let (index, chart) =
            if knows(&first) { first } else { indexes.find(knows).unwrap_or(first) };
        Some((chart, index))
    }

    /// Each meaning of the name that touches the start of a span.
    pub fn at(&self, place: &Span) -> Vec<&Occurrence> {
        let touches =
            |span: &Span| (span.range.start..=span.range.end).contains(&place.range.start);
        self.occurrences
            .iter()
            .filter(|it| touches(&it.span) && is_same_file(&it.span.file, &place.file))
            .collect()
    }

    /// All that may mean one of the symbols.
    pub fn of_any<'i>(&'i self, symbols: &[&Symbol]) -> Vec<&'i Occurrence> {
        self.occurrences
            .iter()
            .filter(|it| symbols.iter().any(|symbol| symbol.may_be(&it.symbol)))
            .collect()
    }

    pub fn values_files(&self) -> impl Iterator<Item = &ValuesFile> {
        let defaults = self.renderer.chart.all().into_iter().flat_map(|chart| &chart.values);
        defaults.chain(&self.renderer.given.files)
    }

    /// The keys that lead to the values which a file holds: none, unless it is a subchart's.
    pub fn scope_of(&self, file: &SourceFile) -> Vec<String> {
        let arena = Arena::new();
        let instances = Instance::whole(&arena, &self.renderer.chart).all();
        let own = instances
            .iter()
            .find(|it| it.chart.values.iter().any(|it| is_same_file(&it.file, file)));
        own.map(|instance| build::scope_of(instance)).unwrap_or_default()
    }

    /// The names of the keys below a path, each with an occurrence: its default, if it has one.
    pub fn keys_under(&self, path: &[String]) -> Vec<(&str, &Occurrence)> {
        let path = shared_globals(&self.scopes, path.to_vec());
        let mut keys: Vec<(&str, &Occurrence)> = Vec::new();
        for occurrence in self.occurrences.iter().filter(|it| it.role != Role::Alternative) {
            if let Symbol::Value(own) = &occurrence.symbol
                && let Some((name, holder)) = own.split_last()
                && may_be_same(holder, &path)
            {
                keys.push((name, occurrence));
            }
        }
        keys.sort_by_key(|(name, it)| (*name, it.role != Role::Definition));
        keys.dedup_by_key(|(name, _)| *name);
        keys
    }
}

pub fn is_same_file(one: &SourceFile, other: &SourceFile) -> bool {
    one.path == other.path || (one.bytes == other.bytes && identity(one) == identity(other))
}

/// A subchart's `global` is the top chart's.
fn shared_globals(scopes: &[Vec<String>], mut path: Vec<String>) -> Vec<String> {
    let holds_global = |scope: &&Vec<String>| {
        path.starts_with(scope) && path.get(scope.len()).is_some_and(|it| it == "global")
    };
    let depth = scopes.iter().find(holds_global).map_or(0, Vec::len);
    path.drain(..depth);
    path
}
