//! What `lint` makes of an input as a whole: its targets, its counts and its failures.

use std::fs;

use kube::Minors;
use source::SourceFile;

use super::{DEFAULT_BUDGET, Input, Options, Outcome, lint};
use crate::diagnostic::Severity;

const CHART: &str = "apiVersion: v2\nname: shop\nversion: 1.0.0\n";
const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shop}\n";

fn lint_chart(files: &[(&str, &str)], options: &Options) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_owned();
    fs::create_dir(path.join("templates")).unwrap();
    files.iter().for_each(|(name, text)| fs::write(path.join(name), text).unwrap());
    lint(&Input::Chart { within: path.clone(), path }, options, &|| ()).unwrap()
}

fn errors(outcome: &Outcome) -> Vec<&str> {
    let errors = outcome.findings.iter().filter(|it| it.severity == Severity::Error);
    errors.map(|it| it.rule.name).collect()
}

#[test]
fn the_targets_are_the_newest_that_the_chart_admits() {
    let chart = format!("{CHART}kubeVersion: '>=1.25.0-0 <1.31.0-0'\n");
    let files = [("Chart.yaml", &*chart), ("templates/a.yaml", CONFIG_MAP)];
    let outcome = lint_chart(&files, &Options::default());
    assert_eq!(outcome.targets, Minors::between(27, 30));
    assert_eq!((errors(&outcome).len(), outcome.objects, outcome.renders), (0, 1, 1));

    let asked = Options { targets: Some(Minors::only(33).into()), ..Options::default() };
    assert_eq!(errors(&lint_chart(&files, &asked)), ["kube-version-range"]);
}

#[test]
fn only_exploring_reaches_a_branch_that_is_off() {
    let template = format!("{CONFIG_MAP}{{{{ if .Values.extra }}}}data: [a]{{{{ end }}}}\n");
    let files =
        [("Chart.yaml", CHART), ("values.yaml", "extra: false"), ("templates/a.yaml", &template)];
    let plain = lint_chart(&files, &Options::default());
    assert_eq!((errors(&plain).len(), plain.branches, plain.unrendered.len()), (0, 1, 1));

    let explored =
        lint_chart(&files, &Options { budget: Some(DEFAULT_BUDGET), ..Options::default() });
    assert_eq!(errors(&explored), ["wrong-type"]);
    assert!(explored.unrendered.is_empty());
}

#[test]
fn a_broken_chart_is_a_finding_and_an_absent_one_a_failure() {
    let broken = lint_chart(&[("Chart.yaml", "name: [")], &Options::default());
    assert!(!errors(&broken).is_empty() && broken.findings.iter().all(|it| it.limits_check));

    let folder = tempfile::tempdir().unwrap();
    let input = Input::Chart { path: folder.path().join("gone"), within: folder.path().into() };
    assert!(lint(&input, &Options::default(), &|| ()).is_err());
}

#[test]
fn a_manifest_that_does_not_parse_hides_no_other() {
    let files = [("a.yaml", "a: [".to_owned()), ("b.yaml", format!("{CONFIG_MAP}data: [a]"))];
    let files = files.map(|(name, text)| SourceFile::new(name, text.into_bytes()));
    let outcome = lint(&Input::Manifests(files.into()), &Options::default(), &|| ()).unwrap();
    assert_eq!(errors(&outcome), ["invalid-yaml", "wrong-type"]);
}
