//! The charts of one release: which subcharts are on, and under which names.

use value::{Arena, Cause, Data, Map, Origin, Setting, Step};
use yaml::Node;

use super::metadata::Dependency;
use super::tree::Chart;

/// One use of a chart. Aliases give a chart several.
#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub chart: &'a Chart,
    pub name: &'a str,
    /// As in `shop/charts/redis`.
    pub path: &'a str,
    /// The keys that lead from the top chart's values to its own.
    pub scope: &'a [&'a str],
    pub values_origin: &'a Origin<'a>,
    pub children: &'a [Instance<'a>],
    /// The dependencies that are on, those that are not at hand included.
    pub enabled: &'a [&'a Dependency],
}

fn collect<T>(arena: &Arena, items: impl IntoIterator<Item = T>) -> &[T] {
    bumpalo::collections::Vec::from_iter_in(items, arena).into_bump_slice()
}

impl<'a> Instance<'a> {
    /// With every subchart on.
    pub fn whole(arena: &'a Arena, chart: &'a Chart) -> &'a Self {
        arena.alloc(Self::new(arena, chart, &chart.metadata.name, None))
    }

    /// With the subcharts that conditions and tags leave on under the `given` values.
    pub fn selected(arena: &'a Arena, chart: &'a Chart, given: &'a Map<'a>) -> &'a Self {
        let root = Self::whole(arena, chart);
        arena.alloc(root.select(arena, &Switches { root, given }))
    }

    fn new(arena: &'a Arena, chart: &'a Chart, name: &'a str, parent: Option<&Self>) -> Self {
        let setting = Setting {
            parent: parent.map(|parent| (parent.values_origin, Step::Key(name.as_bytes()))),
            written: None,
        };
        let instance = Self {
            chart,
            name,
            path: parent
                .map_or(name, |parent| arena.alloc_str(&[parent.path, "/charts/", name].concat())),
            scope: parent
                .map_or(&[], |parent| collect(arena, parent.scope.iter().copied().chain([name]))),
            values_origin: Origin::new(arena, Cause::Setting(setting)),
            children: &[],
            enabled: collect(arena, chart.metadata.dependencies()),
        };
        // A chart whose version is out of range counts as undeclared: it loses its alias.
        let undeclared = chart
            .subcharts
            .iter()
            .enumerate()
            .filter(|(index, _)| !chart.chosen.iter().any(|accepted| accepted.contains(index)));
        let declared =
            instance.enabled.iter().zip(&chart.chosen).filter_map(|(dependency, accepted)| {
                Some((&chart.subcharts[*accepted.first()?], dependency.key()))
            });
        let children =
            undeclared.map(|(_, subchart)| (subchart, &*subchart.metadata.name)).chain(declared);
        Self {
            children: collect(
                arena,
                children.map(|(subchart, name)| Self::new(arena, subchart, name, Some(&instance))),
            ),
            ..instance
        }
    }

    /// This instance and all below it, parents first.
    pub fn all(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children.iter().flat_map(Self::all)).collect()
    }

    pub fn child(&self, name: &[u8]) -> Option<&Self> {
        self.children.iter().find(|child| child.name.as_bytes() == name)
    }

    /// The dependencies that are on, but not at hand.
    pub fn missing(&self) -> impl Iterator<Item = &'a Dependency> {
        self.enabled.iter().copied().filter(|dependency| {
            self.chart.subcharts.iter().all(|subchart| subchart.metadata.name != dependency.name)
        })
    }

    fn is_on(&self, dependency: &'a Dependency, switches: &Switches<'a>) -> bool {
        let paths = dependency.condition.trim().split(',').filter(|path| !path.is_empty());
        let mut conditions = paths.filter_map(|path| {
            switches.get(&self.scope.iter().copied().chain(path.split('.')).collect::<Vec<_>>())
        });
        let tag = |tag: &'a String| {
            switches
                .get(&["tags", tag])
                .or_else(|| own_default(self.chart, &["tags", tag])?.as_bool())
        };
        conditions
            .next()
            .or_else(|| dependency.tags.iter().filter_map(tag).reduce(|any, tag| any || tag))
            .unwrap_or(true)
    }

    fn select(&self, arena: &'a Arena, switches: &Switches<'a>) -> Self {
        let (on, off): (Vec<_>, Vec<_>) =
            self.enabled.iter().copied().partition(|dependency| self.is_on(dependency, switches));
        let children = self
            .children
            .iter()
            .filter(|child| off.iter().all(|dependency| dependency.key() != child.name));
        Self {
            children: collect(arena, children.map(|child| child.select(arena, switches))),
            enabled: collect(arena, on),
            ..*self
        }
    }

    /// What the values.yaml files give at a path in this instance's values: a parent's wins.
    pub fn default_at(&self, path: &[&str]) -> Option<Node<'a>> {
        own_default(self.chart, path).or_else(|| {
            let (name, rest) = path.split_first()?;
            self.child(name.as_bytes())?.default_at(rest)
        })
    }
}

fn own_default<'a>(chart: &'a Chart, path: &[&str]) -> Option<Node<'a>> {
    let documents = chart.values.iter().flat_map(|values| values.documents.iter().rev());
    documents
        .map(|(_, document)| path.iter().fold(document.root(), |node, key| node.get(key)))
        .find(|node| node.is_set())
}

/// Looks up single booleans, which is much cheaper than merging all values as Helm does.
struct Switches<'a> {
    root: &'a Instance<'a>,
    given: &'a Map<'a>,
}

impl Switches<'_> {
    fn get(&self, path: &[&str]) -> Option<bool> {
        // An outer chart's `global` wins.
        if let Some(global) = path.iter().position(|key| *key == "global").filter(|at| *at > 0)
            && let Some(outer) = self.get(&[&path[..global - 1], &path[global..]].concat())
        {
            return Some(outer);
        }
        let mut map = self.given;
        for (depth, key) in path.iter().enumerate() {
            match map.get(key).map(|value| value.data) {
                Some(Data::Bool(value)) if depth + 1 == path.len() => return Some(value),
                Some(Data::Map(inner)) if depth + 1 < path.len() => map = inner,
                Some(_) => return None,
                None => break,
            }
        }
        self.root.default_at(path)?.as_bool()
    }
}
