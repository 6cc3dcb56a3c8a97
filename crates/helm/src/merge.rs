//! Lays the given values over the defaults of a chart and its subcharts.
//!
//! Helm 3 and 4 differ in what a null does, and both differ between a chart's own keys and a
//! subchart's. `testdata/helm` holds their answers.

use value::{Arena, Data, Giver, Map, MapType, Origin, Step, Value};

use super::HelmVersion;
use super::instance::Instance;

#[derive(Clone, Copy, PartialEq)]
enum Nulls {
    /// A null deletes the default below it.
    Delete,
    /// A null stays, for a later round to act on.
    Keep,
}

#[derive(Clone, Copy)]
pub struct Merger<'a> {
    pub arena: &'a Arena,
    pub helm: HelmVersion,
}

/// A subchart's values are not a map.
pub struct NotAMap<'a> {
    pub subchart: &'a str,
    pub value: Value<'a>,
}

type Result<'a, T> = std::result::Result<T, NotAMap<'a>>;

fn map_at<'a>(values: &'a Map<'a>, path: &str) -> Option<&'a Map<'a>> {
    path.split('.').try_fold(values, |map, key| map.get(key)?.as_map())
}

impl<'a> Merger<'a> {
    /// Completes `given` to what the chart's templates see as `.Values`.
    pub fn complete(self, instance: &Instance<'a>, given: &'a Map<'a>) -> Result<'a, ()> {
        self.tree(instance, given, Nulls::Delete)
    }

    fn tree(self, instance: &Instance<'a>, values: &'a Map<'a>, nulls: Nulls) -> Result<'a, ()> {
        self.add_defaults(instance, values, self.defaults(instance)?, nulls);
        self.subcharts(instance, values, nulls)
    }

    fn subcharts(
        self,
        instance: &Instance<'a>,
        values: &'a Map<'a>,
        nulls: Nulls,
    ) -> Result<'a, ()> {
        for child in instance.children {
            let own = match values.get(child.name) {
                Some(value) => value.as_map().ok_or(NotAMap { subchart: child.name, value })?,
                None => Map::of(self.arena, MapType::Any, Some(child.values_origin), []),
            };
            values.insert(child.name.as_bytes(), own.into());
            self.pass_globals(values, own);
            self.tree(child, own, nulls)?;
        }
        Ok(())
    }

    /// A fresh copy of a chart's defaults. One with dependencies has theirs too, and its imports.
    fn defaults(self, instance: &Instance<'a>) -> Result<'a, &'a Map<'a>> {
        let parent = instance.values_origin.setting().and_then(|(_, setting)| setting.parent);
        let own = instance
            .chart
            .values
            .as_ref()
            .and_then(|file| file.import(self.arena, Giver::Chart, parent));
        let values = own
            .unwrap_or_else(|| Map::of(self.arena, MapType::Any, Some(instance.values_origin), []));
        if instance.enabled.is_empty() {
            return Ok(values);
        }
        self.subcharts(instance, values, Nulls::Keep)?;
        let imported = Map::new(self.arena);
        for dependency in instance.enabled {
            for (child, parent) in &dependency.imports {
                let Some(table) =
                    map_at(values, dependency.key()).and_then(|own| map_at(own, child))
                else {
                    continue;
                };
                let wrap = |inner: &'a Map<'a>, key: &'a str| {
                    Map::of(self.arena, MapType::Any, None, [(key.as_bytes(), inner.into())])
                };
                let table = self.copy(table);
                self.fill(
                    imported,
                    if parent == "." { table } else { parent.rsplit('.').fold(table, wrap) },
                    Nulls::Keep,
                );
            }
        }
        self.fill(values, imported, Nulls::Keep);
        Ok(values)
    }

    fn copy(self, map: &'a Map<'a>) -> &'a Map<'a> {
        let entries = map.iter().map(|(key, value)| {
            (key, value.as_map().map_or(value, |inner| self.copy(inner).into()))
        });
        Map::of(self.arena, MapType::Any, map.origin, entries)
    }

    fn add_defaults(
        self,
        instance: &Instance<'a>,
        values: &'a Map<'a>,
        defaults: &'a Map<'a>,
        nulls: Nulls,
    ) {
        let drops_default_nulls = self.helm == HelmVersion::V4 && nulls == Nulls::Delete;
        for (key, default) in defaults.iter() {
            match (values.get(key).map(|value| value.data), default.data) {
                (Some(Data::Nil), _) if nulls == Nulls::Delete => drop(values.remove(key)),
                (Some(Data::Map(given)), Data::Map(default)) if instance.child(key).is_some() => {
                    self.fill(given, default, Nulls::Keep)
                }
                (Some(Data::Map(given)), Data::Map(default)) => {
                    if drops_default_nulls {
                        default.remove_nulls();
                    }
                    self.fill(given, default, nulls);
                }
                (Some(_), _) => {}
                (None, Data::Nil) if drops_default_nulls => {}
                (None, _) => {
                    default
                        .as_map()
                        .filter(|_| drops_default_nulls)
                        .inspect(|map| map.remove_nulls());
                    values.insert(key, default);
                }
            }
        }
    }

    /// Gives `values` what it lacks from `defaults`, at any depth.
    fn fill(self, values: &'a Map<'a>, defaults: &'a Map<'a>, nulls: Nulls) {
        // A subchart's defaults meet themselves, once for each chart above it.
        if values.is_twin_of(defaults) {
            if nulls == Nulls::Delete && self.helm == HelmVersion::V3 {
                values.remove_nulls();
            }
            return;
        }
        let deleted = |key| {
            defaults
                .get(key)
                .is_some_and(|default| self.helm == HelmVersion::V3 || !default.is_nil())
        };
        let cleared: Vec<_> = values
            .iter()
            .filter(|&(key, value)| nulls == Nulls::Delete && value.is_nil() && deleted(key))
            .collect();
        for (key, default) in defaults.iter() {
            match (values.get(key).map(|value| value.data), default.data) {
                (None, _) => values.insert(key, default),
                (Some(Data::Map(given)), Data::Map(default)) if !std::ptr::eq(given, default) => {
                    self.fill(given, default, nulls)
                }
                _ => {}
            }
        }
        for (key, _) in cleared {
            values.remove(key);
        }
    }

    fn pass_globals(self, parent: &'a Map<'a>, child: &'a Map<'a>) {
        let empty = || {
            Map::of(
                self.arena,
                MapType::Any,
                Origin::absent(self.arena, parent.origin, Step::Key(b"global")),
                [],
            )
        };
        let globals =
            |values: &'a Map<'a>| values.get("global").map_or_else(|| Some(empty()), Value::as_map);
        let (Some(outer), Some(inner)) = (globals(parent), globals(child)) else { return };
        for (key, value) in outer.iter() {
            match (value.as_map(), inner.get(key).map(Value::as_map)) {
                (Some(map), None) => inner
                    .insert(key, Map::of(self.arena, MapType::Any, map.origin, map.iter()).into()),
                (Some(map), Some(Some(own))) => {
                    let merged = Map::of(self.arena, MapType::Any, map.origin, map.iter());
                    self.fill(merged, own, Nulls::Keep);
                    inner.insert(key, merged.into());
                }
                (None, None | Some(None)) => inner.insert(key, value),
                // A map and a scalar do not replace each other.
                _ => {}
            }
        }
        child.insert(b"global", inner.into());
    }
}
