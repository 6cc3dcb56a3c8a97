//! What whole words in the name of a value say about it.

use std::sync::LazyLock;

use serde::Deserialize;

/// `rules/key-words.toml`
#[derive(Deserialize)]
struct KeyWords {
    synonyms: Vec<Vec<String>>,
    additions: Vec<String>,
}

static WORDS: LazyLock<KeyWords> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/key-words.toml")).expect("the cases read this file")
});

pub fn are_synonyms(name: &str, other: &str) -> bool {
    let has = |group: &[String], name| group.iter().any(|word| word == name);
    WORDS.synonyms.iter().any(|group| has(group, name) && has(group, other))
}

/// Whether the word marks a value as one that may well be left empty.
pub fn is_addition(word: &str) -> bool {
    WORDS.additions.iter().any(|known| known.eq_ignore_ascii_case(word))
}
