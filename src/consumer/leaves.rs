//! The single values that the user gives to a chart: by file, by flag, or from an umbrella.

use std::sync::Arc;

use helm::blame::setting_of;
use helm::{Instance, Key, KeyPath, to_json};
use rustc_hash::FxHashSet;
use serde_json::Value as Json;
use source::{Span, UNKNOWN};
use value::{Arena, Data, Value};
use yaml::Node;

use crate::evaluate::{Knob, Provenance, Scenario};
use crate::reading::{Reading, is_anchor};
use crate::rules::values::unknown_value::{key_span, passed_down};

/// A value that holds no further ones.
pub struct Leaf {
    pub path: KeyPath,
    pub value: Json,
    /// As it is typed, where it is in a file.
    pub text: String,
    /// What the chart has in its place.
    pub default: Option<Json>,
    /// The key of each step of `path`. A flag has none.
    pub keys: Vec<Option<Span>>,
    /// From its key to its end.
    pub span: Option<Span>,
    /// The outermost list that it is in, which a flag can only replace whole.
    pub list: Option<(KeyPath, Arc<Json>)>,
    /// YAML repeats it elsewhere, where it may be needed.
    pub is_anchored: bool,
    /// It stands in the values.yaml of a chart that passes it to a subchart.
    pub is_passed_down: bool,
}

impl Leaf {
    pub fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.path.0.iter().filter_map(name_of)
    }

    /// What a flag would set to change it.
    pub fn setting(&self) -> &KeyPath {
        self.list.as_ref().map_or(&self.path, |(list, _)| list)
    }

    /// Whether a place lies in its text, or in a key above it.
    pub fn is_at(&self, place: &Span) -> bool {
        let mut own = self.span.iter().chain(self.keys.iter().flatten());
        own.any(|it| it.file.path == place.file.path && it.range.contains(&place.range.start))
    }

    /// Whether it asks for something: it is neither empty nor the chart's own value.
    pub fn is_a_wish(&self) -> bool {
        let is_empty = match &self.value {
            Json::Bool(is_on) => !is_on,
            Json::String(text) => text.is_empty(),
            other => other.as_f64().is_none_or(|number| number == 0.0),
        };
        !is_empty && self.default.as_ref().is_none_or(|default| !is_same(default, &self.value))
    }

    /// Whether it is the choice of whoever gave `other`. To a `-f` file, an umbrella's is a default.
    pub fn speaks_for(&self, other: &Self) -> bool {
        !self.is_passed_down || other.is_passed_down
    }

    /// Gives it another value in a scenario.
    pub fn set(&self, scenario: &mut Scenario, value: Json) {
        if let Some((path, items)) = &self.list
            && scenario.holder(path).is_none()
        {
            scenario.set(Knob::Value(path.clone()), Json::clone(items), Provenance::Given);
        }
        scenario.set(Knob::Value(self.path.clone()), value, Provenance::Given);
    }

    pub fn changed_to(&self, value: impl Into<Json>) -> Scenario {
        let mut scenario = Scenario::default();
        self.set(&mut scenario, value.into());
        scenario
    }
}

pub fn name_of(key: &Key) -> Option<&str> {
    if let Key::Name(name) = key { Some(name) } else { None }
}

fn is_same(one: &Json, other: &Json) -> bool {
    one == other || one.as_f64().is_some_and(|number| other.as_f64() == Some(number))
}

/// The winning ones, in the order of their paths within each source.
pub fn all(reading: &Reading) -> Vec<Leaf> {
    let arena = Arena::new();
    let mut finder = Finder {
        defaults: Instance::whole(&arena, reading.root.chart),
        is_passed_down: false,
        leaves: Vec::new(),
        taken: FxHashSet::default(),
    };
    finder.visit(reading.given.into(), &Way::default());
    finder.is_passed_down = true;
    for (subchart, values) in passed_down(&arena, reading.root.chart) {
        let path = KeyPath::of_names(subchart.scope.iter().copied());
        let way = Way { keys: vec![None; path.0.len()], path, ..Way::default() };
        finder.defaults = subchart;
        finder.visit(values, &way);
    }
    finder.leaves
}

#[derive(Clone, Default)]
struct Way {
    path: KeyPath,
    keys: Vec<Option<Span>>,
    list: Option<(KeyPath, Arc<Json>)>,
    is_anchored: bool,
}

struct Finder<'r> {
    /// The chart whose defaults the values replace.
    defaults: &'r Instance<'r>,
    is_passed_down: bool,
    leaves: Vec<Leaf>,
    /// The places that a source which wins has filled.
    taken: FxHashSet<KeyPath>,
}

impl Finder<'_> {
    fn visit(&mut self, value: Value, way: &Way) {
        if self.taken.contains(&way.path) {
            return;
        }
        let node = setting_of(value).and_then(|setting| setting.written?.1);
        let mut holders = std::iter::successors(node, |node| node.parent());
        let is_anchored = way.is_anchored || holders.any(|it| it.key() != it && is_anchor(it));
        let below = |key: Key, inner: Value| Way {
            path: KeyPath([&way.path.0[..], &[key]].concat()),
            keys: [&way.keys[..], &[setting_of(inner).and_then(key_span)]].concat(),
            list: way.list.clone(),
            is_anchored,
        };
        match value.data {
            Data::Map(map) => {
                for (name, inner) in map.iter() {
                    self.visit(
                        inner,
                        &below(Key::Name(String::from_utf8_lossy(name).into()), inner),
                    );
                }
                return;
            }
            Data::List(items, _) => {
                let list =
                    way.list.clone().or_else(|| Some((way.path.clone(), to_json(value).into())));
                for (index, &item) in items.iter().enumerate() {
                    self.visit(item, &Way { list: list.clone(), ..below(Key::Index(index), item) });
                }
            }
            _ if value.is_nil() || value.as_str().is_some_and(|it| it.contains(UNKNOWN)) => {}
            _ => self.add(value, node, Way { is_anchored, ..way.clone() }),
        }
        if way.list.is_none() {
            self.taken.insert(way.path.clone());
        }
    }

    fn add(&mut self, value: Value, node: Option<Node>, way: Way) {
        let Way { path, keys, list, is_anchored } = way;
        let own = &path.0[self.defaults.scope.len()..];
        let names: Vec<&str> = own.iter().map_while(name_of).collect();
        let default = self.defaults.default_at(&names).and_then(|list| {
            own[names.len()..].iter().try_fold(list, |node, key| match key {
                Key::Name(name) => Some(node.get(name)).filter(|it| it.is_set()),
                Key::Index(index) => node.items().nth(*index),
            })
        });
        let span = keys.last().cloned().flatten().zip(node).map(|(key, node)| {
            let length = node.range().end.saturating_sub(node.key().range().start);
            Span::new(&key.file, key.range.start..key.range.end.max(key.range.start + length))
        });
        self.leaves.push(Leaf {
            value: if let Data::Float(number) = value.data {
                number.into()
            } else {
                to_json(value)
            },
            text: node.map(|it| it.text().to_owned()).unwrap_or_default(),
            default: default.map(Node::to_json),
            span: span.map(|it| it.first_line()),
            is_passed_down: self.is_passed_down,
            path,
            keys,
            list,
            is_anchored,
        });
    }
}
