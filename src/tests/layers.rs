//! Holds the order of the linter's modules. The compiler holds that of the crates.

use std::fs;
use std::path::Path;

/// Each may use only those before it. Modules that are not listed come after all of them.
const LAYERS: &[&[&str]] = &[
    &["shell", "failure", "git"],
    &["knowledge"],
    &["reading"],
    &["diagnostic", "rules"],
    &["gitops"],
    &["evaluate"],
    &["explore"],
    &["triage"],
    &["upgrade", "consumer"],
    &["lint"],
];

#[test]
fn modules_use_only_the_layers_below_them() {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let rank = |module: &str| {
        LAYERS.iter().position(|layer| layer.contains(&module)).unwrap_or(LAYERS.len())
    };
    let (mut uses, mut breaches) = (0, Vec::new());
    for entry in walkdir::WalkDir::new(&sources)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        let path = entry.path().strip_prefix(&sources).unwrap();
        let module = path.iter().next().unwrap().to_string_lossy().replace(".rs", "");
        for rest in fs::read_to_string(entry.path()).unwrap().split("crate::").skip(1) {
            let used: String =
                rest.chars().take_while(|c| c.is_ascii_lowercase() || *c == '_').collect();
            uses += 1;
            if !used.is_empty() && rank(&used) > rank(&module) {
                breaches.push(format!("{} uses {used}", path.display()));
            }
        }
    }
    assert!(uses > LAYERS.len());
    assert_eq!(breaches, Vec::<String>::new());
}
