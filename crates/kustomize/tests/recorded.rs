//! Compares builds with the answers of real kustomize that `testdata/kustomize/*.txt` record.
//!
//! - `## TITLE` starts a case, after an empty line, and `-- NAME` starts one of its files.
//! - The answer's lines start with `=>`. The answer `fails` means that kustomize refuses.
//! - `# <- KIND` marks each line with a problem or a remark. Any other one fails the case.
//!
//! `tools/kustomize_fixtures.py record` writes the answers.

use std::collections::BTreeSet;
use std::fs;

use chartlint_kustomize::{Disk, Options, build};
use source::{Span, display_path};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/kustomize");

/// How the build differs from what the case says.
fn difference(case: &str) -> Option<String> {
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
    let built = build(&root, Options::new(&Disk, &root));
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

#[test]
fn builds_are_those_of_kustomize() {
    let (mut cases, mut failures) = (0, Vec::new());
    for file in fs::read_dir(FIXTURES).unwrap() {
        let text = fs::read_to_string(file.unwrap().path()).unwrap();
        for case in text.split("\n\n## ") {
            let title = case.lines().next().unwrap();
            failures.extend(difference(case).map(|difference| format!("{title}\n{difference}")));
            cases += 1;
        }
    }
    assert!(cases > 0);
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}
