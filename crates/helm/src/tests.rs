//! Loading charts whose files a Markdown case cannot hold.

use std::fs;

use source::Severity;
use tempfile::TempDir;

use crate::{HelmVersion, Loaded, load};

const DEFINITION: (&str, &[u8]) = ("Chart.yaml", b"apiVersion: v2\nname: shop\nversion: 1.0.0\n");

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        fs::write(folder.path().join(name), content).unwrap();
    }
    folder
}

fn loaded(files: &[(&str, &[u8])], helm: HelmVersion) -> Loaded {
    let folder = folder(files);
    load(&Default::default(), folder.path(), folder.path(), helm).unwrap()
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{FEFF}{text}").encode_utf16().flat_map(unit).collect()
}

#[test]
fn helm_4_reads_utf16_values_only_if_their_last_byte_is_a_line_feed() {
    let refuses = |values: Vec<u8>, helm| {
        let problems = loaded(&[DEFINITION, ("values.yaml", &values)], helm).problems;
        problems.iter().any(|it| it.severity == Severity::Error && it.message.contains("UTF-16"))
    };
    assert!(refuses(utf16("a: b\n", u16::to_le_bytes), HelmVersion::V4));
    assert!(refuses(utf16("a: b", u16::to_be_bytes), HelmVersion::V4));
    assert!(!refuses(utf16("a: b\n", u16::to_be_bytes), HelmVersion::V4));
    assert!(!refuses(utf16("a: b\n", u16::to_le_bytes), HelmVersion::V3));
}

#[test]
fn a_helmignore_in_utf16_ignores_nothing() {
    let rules = utf16("draft.txt\n", u16::to_le_bytes);
    let Loaded { chart, problems } =
        loaded(&[DEFINITION, (".helmignore", &rules), ("draft.txt", b"")], HelmVersion::V4);
    assert!(chart.unwrap().files.iter().any(|(name, _)| name == "draft.txt"));
    assert!(problems[0].message.contains("UTF-16"));
}

#[test]
fn an_empty_schema_stops_helm() {
    let chart = loaded(&[DEFINITION, ("values.schema.json", b"")], HelmVersion::V3).chart;
    let problem = chart.unwrap().schema.unwrap().problem().unwrap();
    assert!(problem.severity == Severity::Error && problem.message.contains("empty"));
}

#[test]
fn a_misnamed_definition_is_named() {
    for name in ["Chart.yml", "chart.yaml"] {
        let Loaded { chart, problems } = loaded(&[(name, DEFINITION.1)], HelmVersion::V4);
        assert!(chart.is_none() && problems[0].span.file.path.ends_with(name), "{problems:?}");
    }
}

#[cfg(unix)]
#[test]
fn links_that_multiply_reach_a_limit() {
    let chart = folder(&[DEFINITION]);
    for level in 0..=25 {
        let here = chart.path().join(format!("level-{level:02}"));
        fs::create_dir(&here).unwrap();
        for name in ["left", "right"].into_iter().filter(|_| level < 25) {
            let next = format!("../level-{:02}", level + 1);
            std::os::unix::fs::symlink(next, here.join(name)).unwrap();
        }
    }
    let error =
        load(&Default::default(), chart.path(), chart.path(), HelmVersion::V4).err().unwrap();
    assert!(error.to_string().contains("limit of 1000 links to folders"), "{error}");
}
