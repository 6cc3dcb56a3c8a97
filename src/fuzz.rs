//! What must hold for any bytes. The targets under `fuzz/` call these, and so do seeded tests.

use std::sync::LazyLock;

use go::versions::{Constraint, Version};
use helm::{Assignment, Given, HelmVersion, Install, SetKind};
use source::SourceFile;
use template::ast::{self, Node};
use value::encode::{self, YamlStyle};
use value::{Arena, from_yaml};

use crate::lint::{self, Input, Options};

/// A template parses, or has an error, and either way all its places lie in its text.
pub fn template(text: &[u8]) {
    let template = template::parse(text, helm::library(HelmVersion::V4));
    let mut extents: Vec<_> = template.guards.iter().map(|guard| guard.whole).collect();
    extents.extend(template.error.as_ref().map(|error| error.extent));
    for body in template.defines.iter().map(|define| &define.body).chain([&template.body]) {
        ast::walk(&body.nodes, &mut |node| match node {
            Node::Text(extent) | Node::Action(_, extent) => extents.push(*extent),
            _ => {}
        });
    }
    assert!(extents.iter().all(|extent| text.get(extent.range()).is_some()));
}

/// Each node lies in its document, and what `toYaml` writes of a document can be read again.
pub fn yaml(text: &[u8]) {
    fn visit(node: yaml::Node) {
        let source = node.document().source().as_bytes();
        assert!(source.get(node.range()).is_some());
        assert!(source.get(node.range_of(0..node.text().len())).is_some());
        node.items().chain(node.entries().map(|(_, value)| value)).for_each(visit);
    }
    for (offset, document) in yaml::parse_all(text) {
        assert!(offset <= text.len());
        let Ok(document) = document else { continue };
        visit(document.root());
        let arena = Arena::new();
        let value = from_yaml(&arena, document.root());
        if let Ok(written) = encode::yaml(value, YamlStyle::Compact, &mut |_, _, _| ()) {
            let again = yaml::parse_first(&written).map(drop);
            assert!(again.is_ok() || written.windows(2).any(|pair| pair == b"<<"));
        }
    }
}

/// A flag that is accepted can be written as flags that mean the same.
pub fn set(text: &[u8]) {
    let Ok(text) = std::str::from_utf8(text) else { return };
    let read = |kind, text: &str| {
        let install = Install { sets: vec![(kind, text.to_owned())], ..Install::default() };
        Given::new(&install, &mut Vec::new()).map(|given| given.assignments)
    };
    for kind in [SetKind::Json, SetKind::Literal] {
        drop(read(kind, text));
    }
    for kind in [SetKind::Typed, SetKind::String] {
        for given in read(kind, text).unwrap_or_default() {
            let plain = Assignment::plain(given.path, given.value);
            let [_, argument] = plain.to_flag();
            assert_eq!(read(plain.kind, &argument).ok(), Some(vec![plain]));
        }
    }
}

/// The first line is a range and the second a version, which prints as itself and meets itself.
pub fn versions(text: &[u8]) {
    let text = String::from_utf8_lossy(text);
    let (range, version) = text.split_once('\n').unwrap_or((&text, "1.2.3"));
    let (range, Ok(version)) = (Constraint::parse(range), Version::parse(version)) else { return };
    drop(range.map(|range| range.matches(&version)));
    assert_eq!(Version::parse(&version.to_string()).as_ref(), Ok(&version));
    assert!(Constraint::parse(&version.to_string()).is_ok_and(|own| own.matches(&version)));
}

/// Each word of a script lies in it.
pub fn shell(text: &[u8]) {
    let script = String::from_utf8_lossy(text);
    let inherited = |name: &str| (name.len() == 1).then(|| "/data x".to_owned());
    for command in crate::shell::commands(&script, true, &inherited) {
        for word in command.unwrapped().iter().chain(&command.inputs).chain(&command.outputs) {
            assert!(script.get(word.range.clone()).is_some());
            drop(command.path(word));
        }
    }
}

/// Lints a chart whose one template is the text up to a zero byte, and whose values are the rest.
pub fn evaluator(text: &[u8]) {
    static POOL: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
        let builder = rayon::ThreadPoolBuilder::new().stack_size(lint::STACK_SIZE).num_threads(1);
        builder.build().expect("a thread starts")
    });
    thread_local!(static FOLDER: tempfile::TempDir = tempfile::tempdir().expect("a scratch folder"));
    let path = FOLDER.with(|folder| folder.path().to_owned());
    let mut parts = text.splitn(2, |&byte| byte == 0);
    let files: [(_, &[u8]); 3] = [
        ("Chart.yaml", b"{apiVersion: v2, name: shop, version: 1.0.0}"),
        ("templates/all.yaml", parts.next().unwrap_or_default()),
        (
            "values.yaml",
            parts.next().unwrap_or(b"{a: {b: [1, x], c: false}, s: '{{ .Values.a }}'}"),
        ),
    ];
    std::fs::create_dir_all(path.join("templates")).expect("the folder is writable");
    for (name, bytes) in files {
        std::fs::write(path.join(name), bytes).expect("the folder is writable");
    }
    POOL.install(|| check(&Input::Chart { within: path.clone(), path }));
}

/// Runs every rule on plain manifests.
pub fn manifests(text: &[u8]) {
    check(&Input::Manifests(vec![SourceFile::new("all.yaml", text.to_vec())]));
}

fn check(input: &Input) {
    let options = Options { budget: Some(10), ..Options::default() };
    for finding in lint::lint(input, &options, &|| ()).expect("it can be read").findings {
        assert!(finding.span.start() <= finding.span.end() && !finding.message.is_empty());
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    /// Text made of the words that the fuzzer is given, one a line in double quotes.
    fn soup(dictionary: &'static str) -> impl Strategy<Value = Vec<u8>> {
        let unquote = |line: &str| {
            line[1..line.len() - 1]
                .replace(r"\x0a", "\n")
                .replace("\\\"", "\"")
                .replace(r"\\", r"\")
        };
        let words: Vec<String> = dictionary.lines().map(unquote).chain(["é".into()]).collect();
        prop::collection::vec(prop::sample::select(words), 0..24).prop_map(|it| it.concat().into())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn templates(text in soup(include_str!("../testdata/words/template.dict"))) {
            super::template(&text);
            super::evaluator(&text);
        }

        #[test]
        fn yaml(text in soup(include_str!("../testdata/words/yaml.dict"))) {
            super::yaml(&text);
            super::manifests(&text);
        }

        #[test]
        fn set(text in soup(include_str!("../testdata/words/set.dict"))) {
            super::set(&text);
        }

        #[test]
        fn versions(text in soup(include_str!("../testdata/words/versions.dict"))) {
            super::versions(&text);
        }

        #[test]
        fn shell(text in soup(include_str!("../testdata/words/shell.dict"))) {
            super::shell(&text);
        }
    }
}
