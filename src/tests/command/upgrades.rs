//! `--upgrade-from`: the verdicts of real servers, and where the old chart comes from.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::{Value as Json, json};

use crate::project::Project;

const BINDING: &str = "apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: web}
roleRef: {kind: ClusterRole, name: {{ .Values.role }}}
";

fn files_in(folder: &str) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file())
}

fn patched(base: &Json, patch: &Json) -> Json {
    let (Json::Object(fields), Json::Object(changes)) = (base, patch) else { return patch.clone() };
    let changed = changes.iter().map(|(key, value)| (key.clone(), patched(&base[key], value)));
    Json::Object(fields.clone().into_iter().chain(changed).collect())
}

/// Writes the charts `before` and `after` of each step, and gives the steps' names.
fn write_steps(project: &Project) -> Vec<String> {
    let mut names = Vec::new();
    for file in files_in("testdata/upgrades") {
        for (_, document) in yaml::parse_all(&fs::read(file).unwrap()) {
            let subject = document.unwrap().root().to_json();
            for (step, patches) in subject["steps"].as_object().unwrap() {
                let name = format!("{}.{step}", subject["name"].as_str().unwrap());
                let base = patched(&json!({"metadata": {"name": step}}), &subject["object"]);
                for (side, patch) in ["before", "after"].iter().zip(patches.as_array().unwrap()) {
                    let object = serde_json::to_string_pretty(&patched(&base, patch)).unwrap();
                    let definition = "apiVersion: v2\nname: a\nversion: 1.0.0\n";
                    project.write(&format!("{name}/{side}/Chart.yaml"), definition);
                    project.write(&format!("{name}/{side}/templates/a.yaml"), object);
                }
                names.push(name);
            }
        }
    }
    names
}

#[test]
fn each_step_gets_the_verdict_of_a_real_server() {
    let project = Project::new();
    let mut unasked = write_steps(&project);
    let mut verdicts = BTreeMap::new();
    for file in files_in("testdata/upgrades/verdicts") {
        let stem = file.file_stem().unwrap().to_str().unwrap();
        let flags = stem.replace("helm-", "--helm ").replace("-on-", " --k8s ");
        for line in fs::read_to_string(&file).unwrap().lines() {
            let (step, verdict) = line.split_once('\t').unwrap();
            let arguments = format!("{step}/after --upgrade-from {step}/before {flags}");
            verdicts.insert(arguments, verdict == "refused");
            unasked.retain(|name| name != step);
        }
    }
    assert_eq!(unasked, Vec::<String>::new(), "record them with tools/upgrade_verdicts.py");
    let refuses = |arguments: &str| {
        let flags = "--no-explore --select immutable-field,upgrade-refused";
        let findings = project.findings(&format!("{arguments} {flags}"));
        findings.iter().any(|finding| finding.contains(" error["))
    };
    let wrong: Vec<_> = verdicts.par_iter().filter(|(it, real)| refuses(it) != **real).collect();
    assert_eq!(wrong, []);
}

fn bound<'p>(project: &'p Project, chart: &str, role: &str) -> &'p Project {
    project.write(&format!("{chart}/templates/binding.yaml"), BINDING);
    project.write(&format!("{chart}/values.yaml"), format!("tag: v1\nrole: {role}\n"))
}

fn frozen(project: &Project, arguments: &str) -> Vec<String> {
    project.findings(&format!("{arguments} --select immutable-field"))
}

#[test]
fn the_old_chart_may_be_an_archive() {
    let project = Project::new();
    bound(project.chart("web", ""), "web", "view").pack("web", "web-1.0.0.tgz");
    let arguments = "web --upgrade-from web-1.0.0.tgz";
    assert_eq!(frozen(&project, arguments), Vec::<String>::new());
    let found = frozen(bound(&project, "web", "edit"), arguments);
    assert_eq!(found, ["web/values.yaml:2 error[immutable-field]"]);
}

#[test]
fn each_chart_is_compared_with_its_own_past() {
    let Some(project) = Project::with_git() else { return };
    bound(project.chart("web", ""), "web", "view").commit();
    bound(project.chart("added", ""), "added", "view");
    bound(&project, "web", "edit");
    let index = fs::read(project.path(".git/index")).unwrap();
    let report = project.json("--upgrade-from main --select immutable-field");
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(finding["file"], "web/values.yaml");
    assert!(finding["labels"].to_string().contains("\"main:web/values.yaml\""), "{finding}");
    assert_eq!(fs::read(project.path(".git/index")).unwrap(), index);
}

#[test]
fn the_old_side_takes_the_old_values_and_dependencies() {
    let Some(project) = Project::with_git() else { return };
    project.chart("web", "dependencies: [{name: db, version: 1.0.0, repository: 'file://../db'}]");
    bound(project.chart("db", ""), "db", "view").write("prod.yaml", "db: {role: view}\n").commit();
    let found = frozen(bound(&project, "db", "edit"), "web --upgrade-from main");
    assert_eq!(found, ["db/values.yaml:2 error[immutable-field]"]);
    let arguments = "web -f prod.yaml --upgrade-from main";
    assert_eq!(frozen(&project, arguments), Vec::<String>::new());
    let found = frozen(project.write("prod.yaml", "db: {role: admin}\n"), arguments);
    assert_eq!(found, ["prod.yaml:1 error[immutable-field]"]);
}

#[test]
fn a_major_version_can_be_given_a_lower_level() {
    let project = Project::new();
    bound(project.chart("old", ""), "old", "view");
    bound(project.chart("new", ""), "new", "edit").configure("major-upgrade = 'warning'\n");
    let arguments = "new --upgrade-from old";
    assert_eq!(frozen(&project, arguments), ["new/values.yaml:2 error[immutable-field]"]);
    project.write("new/Chart.yaml", project.read("new/Chart.yaml").replace("1.0.0", "2.0.0"));
    assert_eq!(frozen(&project, arguments), ["new/values.yaml:2 warning[immutable-field]"]);
}

#[test]
fn what_cannot_be_compared_is_said() {
    let project = Project::new();
    project.chart("old", "").chart("new", "").write("empty/a.txt", "");
    project.run("new --upgrade-from nowhere").ends(2, "there is no path `nowhere`");
    project.run("new --upgrade-from empty").ends(2, "`empty` is no chart");
    project.run("--upgrade-from old").ends(2, "names one chart, but 2 are linted");
    project.write("old/templates/a.yaml", "{{ fail \"no\" }}");
    project.run("new --upgrade-from old").ends(0, "the upgrade is not checked");
}

#[test]
fn a_shallow_clone_is_told_how_to_fetch() {
    let Some(project) = Project::with_git() else { return };
    project.chart("web", "").commit().write("web/values.yaml", "tag: v2\n").commit();
    project.git("clone -q --no-local --depth 1 . shallow");
    project.run("shallow/web --upgrade-from HEAD~1").ends(2, "git fetch --unshallow");
}
