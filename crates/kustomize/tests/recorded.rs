//! Compares builds with the answers of real kustomize that `testdata/kustomize/*.txt` record.
//!
//! - `## TITLE` starts a case, after an empty line, and `-- NAME` starts one of its files.
//! - The answer's lines start with `=>`. The answer `fails` means that kustomize refuses.
//! - `# <- KIND` marks each line with a problem or a remark. Any other one fails the case.
//!
//! `tools/kustomize_fixtures.py record` writes the answers.

use std::collections::BTreeSet;
use std::fs;

use chartlint_kustomize::{Build, Options, build};
use source::{Span, display_path};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/kustomize");

struct Case {
    built: Build,
    answer: String,
    /// The file, the line and the kind.
    marked: BTreeSet<(String, usize, String)>,
}

impl Case {
    fn build(case: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (mut files, mut answer) = (Vec::<(&str, String)>::new(), String::new());
        let mut marked = BTreeSet::new();
        for line in case.lines() {
            if let Some(line) = line.strip_prefix("=>") {
                answer.extend([line.strip_prefix(' ').unwrap_or(line), "\n"]);
            } else if let Some(name) = line.strip_prefix("-- ") {
                files.push((name, String::new()));
            } else if let Some((name, text)) = files.last_mut() {
                text.extend([line, "\n"]);
                if let Some((_, kind)) = line.split_once("# <- ") {
                    let path = display_path(&root.join(name));
                    marked.insert((path, text.lines().count(), kind.to_owned()));
                }
            }
        }
        for (name, text) in files {
            fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            fs::write(root.join(name), text).unwrap();
        }
        Self {
            built: build(&root, Options::new(&source::FileSystem::default(), &root)),
            answer,
            marked,
        }
    }
}

/// How the build differs from what the case says.
fn difference(case: &str) -> Option<String> {
    let Case { built, answer, marked } = Case::build(case);
    let mark = |span: &Span, kind: String| {
        let kind = kind.split(' ').next().unwrap().to_owned();
        (span.file.path.clone(), span.start().line, kind)
    };
    let problems = built.problems.iter().map(|it| mark(&it.span, format!("{:?}", it.kind)));
    let remarks = built.remarks.iter().map(|it| mark(&it.span, format!("{:?}", it.kind)));
    let said: BTreeSet<_> = problems.chain(remarks).collect();
    let text = if built.problems.is_empty() { built.text() } else { "fails\n".to_owned() };
    if text != answer {
        Some(format!("kustomize:\n{answer}chartlint:\n{text}{:?}", built.problems))
    } else {
        let unmatched: Vec<_> = said.symmetric_difference(&marked).collect();
        (!unmatched.is_empty()).then(|| format!("marked or said, but not both: {unmatched:?}"))
    }
}

fn cases() -> Vec<String> {
    let files = fs::read_dir(FIXTURES).unwrap();
    let texts: Vec<_> = files.map(|it| fs::read_to_string(it.unwrap().path()).unwrap()).collect();
    assert!(!texts.is_empty());
    texts.iter().flat_map(|text| text.split("\n\n## ")).map(str::to_owned).collect()
}

#[test]
fn builds_are_those_of_kustomize() {
    let failure = |case: &String| Some(format!("{}\n{}", case.lines().next()?, difference(case)?));
    let failures: Vec<_> = cases().iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn a_value_of_the_wrong_shape_gives_a_problem_or_objects_that_can_be_read() {
    let mut shapes = ["null", "[]", "{}", "[[é]]", "{é: {}}", "-1", "''"].iter().cycle();
    for case in cases() {
        let question = case.split("\n=>").next().unwrap();
        for (colon, _) in question.match_indices(": ").step_by(3) {
            let (before, rest) = question.split_at(colon + 2);
            let after = &rest[rest.find([',', '}', '\n']).unwrap_or(rest.len())..];
            let changed = [before, shapes.next().unwrap(), after].concat();
            let built = Case::build(&changed).built;
            assert!(
                !built.is_partial || built.problems.len() + built.omissions.len() > 0,
                "{changed}"
            );
            assert!(built.objects.iter().all(|object| !object.origins().is_empty()), "{changed}");
        }
    }
}
