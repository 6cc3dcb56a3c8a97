//! The table of sensible values in `rules/samples.yaml`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use helm::{Key, KeyPath};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::evaluate::INVENTED;
use crate::knowledge::words::Words;

#[derive(Deserialize)]
struct Sample {
    ends: Vec<String>,
    #[serde(default)]
    paths: Vec<String>,
    #[serde(rename = "type")]
    api_type: Option<String>,
    #[serde(default)]
    value: Json,
    #[serde(default)]
    choices: Vec<Json>,
}

static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let table =
        yaml::parse_first(include_bytes!("../../rules/samples.yaml")).expect("the table is YAML");
    serde_json::from_value(table.root().to_json()).expect("the table holds samples")
});

/// The places in the table of the samples that have a phrase.
type Index = FxHashMap<&'static str, Vec<usize>>;

static BY_END: LazyLock<Index> = LazyLock::new(|| index(|sample| &sample.ends));
static BY_PATH: LazyLock<Index> = LazyLock::new(|| index(|sample| &sample.paths));

fn index(phrases: fn(&Sample) -> &[String]) -> Index {
    let mut index = Index::default();
    for (place, sample) in SAMPLES.iter().enumerate() {
        phrases(sample).iter().for_each(|phrase| index.entry(phrase).or_default().push(place));
    }
    index
}

/// Reads the table now, so that no scenario has to wait for that.
pub fn prepare() {
    LazyLock::force(&SAMPLES);
}

fn names(path: &KeyPath) -> impl DoubleEndedIterator<Item = &str> {
    path.0
        .iter()
        .filter_map(|key| if let Key::Name(name) = key { Some(name.as_str()) } else { None })
}

pub fn last_name(path: &KeyPath) -> &str {
    names(path).next_back().unwrap_or_default()
}

/// A name such as `my-existing-secret`, which differs between the items of a list.
pub fn word(path: &KeyPath) -> String {
    let mut word = INVENTED.to_owned();
    let mut follows_lower = false;
    for character in last_name(path).chars().filter(char::is_ascii_alphanumeric).take(20) {
        if character.is_ascii_uppercase() && follows_lower {
            word.push('-');
        }
        follows_lower = character.is_ascii_lowercase();
        word.push(character.to_ascii_lowercase());
    }
    let item = path
        .0
        .iter()
        .rev()
        .find_map(|key| if let Key::Index(index @ 1..) = key { Some(index + 1) } else { None });
    format!(
        "{}{}",
        word.trim_end_matches('-'),
        item.map_or(String::new(), |item| format!("-{item}"))
    )
}

fn by_name(path: &KeyPath) -> impl Iterator<Item = &'static Sample> {
    let mut names: Vec<&str> = names(path).collect();
    // Each entry of `nodePorts` is a node port.
    if let [.., Key::Name(holder), Key::Name(_)] = &path.0[..]
        && Words::of(holder).ends_with(&["nodeports"])
    {
        names = vec!["nodePort"];
    }
    let (whole, last) = (Words::of(&names.join(".")), Words::of(names.last().unwrap_or(&"")));
    let by_end = last.endings().filter_map(|end| BY_END.get(end));
    let by_path = whole.endings().filter_map(|end| BY_PATH.get(end));
    let places: BTreeSet<usize> = by_end.chain(by_path).flatten().copied().collect();
    places.into_iter().map(|place| &SAMPLES[place])
}

impl Sample {
    fn value_for(&self, path: &KeyPath) -> Json {
        let value = self.choices.first().unwrap_or(&self.value);
        with_word(value, &word(path))
    }
}

/// Puts a word in place of each `%`.
fn with_word(sample: &Json, word: &str) -> Json {
    match sample {
        Json::String(text) => text.replace('%', word).into(),
        Json::Array(items) => items.iter().map(|item| with_word(item, word)).collect(),
        Json::Object(entries) => {
            entries.iter().map(|(key, it)| (key.replace('%', word), with_word(it, word))).collect()
        }
        _ => sample.clone(),
    }
}

/// The values that the setting's name suggests, the likeliest first.
pub fn named(path: &KeyPath) -> Vec<Json> {
    let (plain, choices): (Vec<_>, Vec<_>) =
        by_name(path).partition(|sample| sample.choices.is_empty());
    choices.into_iter().chain(plain).map(|sample| sample.value_for(path)).collect()
}

/// Whether it is a value that the setting's name suggests.
pub fn is_suggested(path: &KeyPath, value: &Json) -> bool {
    by_name(path).any(|sample| sample.value_for(path) == *value)
}

pub fn choices(path: &KeyPath) -> impl Iterator<Item = Json> {
    by_name(path).flat_map(|sample| sample.choices.iter().cloned())
}

/// A value of a Kubernetes type, such as `[]Volume`.
pub fn typed(api_type: &str, path: &KeyPath) -> Option<Json> {
    match api_type {
        "string" => Some(word(path).into()),
        "[]string" => Some(vec![word(path)].into()),
        _ => SAMPLES
            .iter()
            .find(|sample| sample.api_type.as_deref() == Some(api_type))
            .map(|sample| sample.value_for(path)),
    }
}

#[test]
fn names_choose_samples() {
    let first = |name: &str| named(&KeyPath::of_names(name.split('.'))).into_iter().next();
    assert_eq!(first("web.nodePort"), Some(30080.into()));
    assert_eq!(first("web.service.type"), Some("ClusterIP".into()));
    assert_eq!(first("podLabels").unwrap()["example.com/my-pod-labels"], "one");
    assert_eq!(first("nodePorts.http"), Some(30080.into()));
    assert_eq!(first("transport"), None);
}

#[test]
fn a_run_of_capitals_is_one_word() {
    assert_eq!(word(&KeyPath::of_names(["existingTLSSecret"])), "my-existing-tlssecret");
    assert_eq!(word(&KeyPath::of_names(["DB_HOST"])), "my-dbhost");
}
