//! What is known about images, operators and clusters. The facts are data, under `rules/`.

pub mod cluster;
pub mod credential;
pub mod glob;
pub mod image;
pub mod key_file;
pub mod node;
pub mod operator;
pub mod words;

use std::sync::LazyLock;

/// Reads the built-in tables now, so that no rule has to wait for that.
pub fn prepare() {
    LazyLock::force(&words::VOCABULARY);
    LazyLock::force(&image::BUILT_IN);
    LazyLock::force(&operator::BUILT_IN);
}

/// The entries of a built-in file, which is one array of tables.
fn tables<T: serde::de::DeserializeOwned>(text: &str) -> Vec<T> {
    let arrays: std::collections::BTreeMap<String, Vec<T>> =
        toml::from_str(text).expect("the tests read each built-in file");
    arrays.into_values().flatten().collect()
}

#[test]
fn every_entry_on_pods_has_a_source() {
    for text in [
        include_str!("../../rules/clusters.toml"),
        include_str!("../../rules/images.toml"),
        include_str!("../../rules/key-files.toml"),
    ] {
        for entry in tables::<toml::Table>(text) {
            assert!(entry["source"].as_str().is_some_and(|url| url.starts_with("https://")));
        }
    }
}
