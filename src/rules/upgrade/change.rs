//! One object as the server holds it before an upgrade, and as it would after.

use std::cell::OnceCell;

use helm::{HelmVersion, Key, KeyPath};
use kube::api::type_at;
use kube::defaults::with_defaults;
use kube::{Object, Quantity};
use serde_json::Value as Json;
use source::UNKNOWN;
use yaml::Node;

use super::patch;

pub struct Change<'a> {
    pub old: Object<'a>,
    pub new: Object<'a>,
    pub helm: HelmVersion,
    stored: OnceCell<[Json; 2]>,
}

/// A place at which the stored object changes.
pub struct Difference<'c> {
    pub path: KeyPath,
    pub before: &'c Json,
    pub after: &'c Json,
}

impl<'a> Change<'a> {
    pub fn new(old: Object<'a>, new: Object<'a>, helm: HelmVersion) -> Self {
        Self { old, new, helm, stored: OnceCell::new() }
    }

    /// A field before and after, by a path such as `spec.selector`. It is null where absent.
    pub fn at(&self, field: &str) -> [&Json; 2] {
        let stored = self.stored.get_or_init(|| {
            let (old, new) = (self.old.node.to_json(), self.new.node.to_json());
            let before = with_defaults(old.clone());
            let after = with_defaults(patch::apply(&before, &old, &new, self.helm));
            [before, after]
        });
        stored.each_ref().map(|object| field.split('.').fold(object, |value, key| &value[key]))
    }

    /// Those in a field, but for what could not be rendered.
    pub fn differences(&self, field: &str) -> Vec<Difference<'_>> {
        let ([before, after], mut found) = (self.at(field), Vec::new());
        compare(before, after, &mut KeyPath::of_names(field.split('.')), &mut found);
        found.retain(|it| self.is_known(&it.path) && !self.is_same_amount(it));
        found
    }

    /// What the old and the new manifest have at a place.
    pub fn nodes(&self, path: &[Key]) -> [Node<'a>; 2] {
        [self.old.node, self.new.node].map(|object| {
            path.iter().fold(object, |node, key| match key {
                Key::Name(name) => node.get(name),
                Key::Index(index) => node.items().nth(*index).unwrap_or_else(|| node.get("")),
            })
        })
    }

    fn is_known(&self, path: &KeyPath) -> bool {
        self.nodes(&path.0).into_iter().all(|node| {
            let around = node.nearest();
            let text = around.document().source().get(around.range()).unwrap_or_default();
            !node.is_unknown() && !around.is_unknown() && !text.contains(UNKNOWN)
        })
    }

    fn is_same_amount(&self, Difference { path, before, after }: &Difference) -> bool {
        let steps = path.0.iter().map(|key| if let Key::Name(name) = key { &**name } else { "[]" });
        let place = type_at(self.new.api_version, self.new.kind, &steps.collect::<Vec<_>>());
        place.is_some_and(|it| it == "Quantity") && amount(before) == amount(after)
    }
}

pub fn amount(value: &Json) -> Option<Quantity> {
    value.as_str().map_or_else(|| Quantity::parse(&value.to_string()), Quantity::parse)
}

fn compare<'c>(
    before: &'c Json,
    after: &'c Json,
    path: &mut KeyPath,
    found: &mut Vec<Difference<'c>>,
) {
    let parts: Vec<(Key, &Json, &Json)> = match (before, after) {
        _ if before == after => return,
        (Json::Object(old), Json::Object(new)) => {
            let keys = new.keys().chain(old.keys().filter(|key| !new.contains_key(*key)));
            keys.map(|key| (Key::Name(key.clone()), &before[key], &after[key])).collect()
        }
        (Json::Array(old), Json::Array(new)) if old.len() == new.len() => {
            (0..new.len()).map(|index| (Key::Index(index), &old[index], &new[index])).collect()
        }
        _ => return found.push(Difference { path: path.clone(), before, after }),
    };
    for (key, before, after) in parts {
        path.0.push(key);
        compare(before, after, path, found);
        path.0.pop();
    }
}
