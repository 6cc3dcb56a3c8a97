//! The other things that a user might give, where one guess did not work.

use helm::KeyPath;
use serde_json::{Value as Json, json};

use super::invent::{is_collection, plain, same_type};
use super::samples;
use crate::evaluate::Provenance;

/// A collection as the text of a block, for charts that take YAML in a string.
pub fn as_yaml_text(json: &Json) -> Json {
    let lines: Vec<String> = match json {
        Json::Array(items) => items.iter().map(|item| format!("- {item}")).collect(),
        Json::Object(entries) => {
            entries.iter().map(|(key, value)| format!("{key}: {value}")).collect()
        }
        _ => return json.clone(),
    };
    lines.join("\n").into()
}

/// A list or a map with one more entry.
pub fn longer(mut collection: Json, path: &KeyPath) -> Json {
    match &mut collection {
        Json::Array(items) => items.extend(items.last().cloned()),
        Json::Object(entries) => drop(entries.insert(samples::word(path), "more".into())),
        _ => {}
    }
    collection
}

fn collections(path: &KeyPath) -> Vec<Json> {
    let word = samples::word(path);
    let items =
        json!([{"name": word, "value": "one"}, {"name": format!("{word}-2"), "value": "two"}]);
    let nested = json!({&word: {"name": "one"}, format!("{word}-2"): {"name": "two"}});
    let named = samples::named(path).into_iter().filter(is_collection);
    named.chain([items, plain(&json!({}), path), plain(&json!([]), path), nested]).collect()
}

/// Lists and maps, those of the same type first, and for a scalar also their YAML in a string.
pub fn other_shapes(path: &KeyPath, tried: &Json) -> Vec<Json> {
    let mut shapes = collections(path);
    if is_collection(tried) {
        shapes.sort_by_key(|shape| !same_type(shape, tried));
    } else {
        shapes = shapes.iter().map(as_yaml_text).chain(shapes.iter().cloned()).collect();
    }
    shapes.retain(|shape| shape != tried);
    shapes
}

/// What else may stand for a value: any shape for a mere guess, and else another of its own shape.
pub fn other_guesses(path: &KeyPath, tried: &Json, provenance: Provenance) -> Vec<Json> {
    let scalars = [samples::word(path).into(), 2.into()];
    let mut guesses = match (provenance, is_collection(tried)) {
        (Provenance::Doubtful | Provenance::Guessed, _) => {
            scalars.into_iter().chain(other_shapes(path, tried)).collect()
        }
        (Provenance::Awkward, _) => Vec::new(),
        (_, true) => collections(path).into_iter().filter(|it| same_type(it, tried)).collect(),
        (Provenance::Shaped, false) => scalars.to_vec(),
        (Provenance::Offered | Provenance::Given, false) => Vec::new(),
    };
    guesses.retain(|guess| guess != tried);
    guesses
}
