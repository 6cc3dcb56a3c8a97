//! `--changed-since`. Without git, there is nothing to try.

use crate::project::{Project, pod};

const SINCE: &str = "--changed-since main";

fn branched(project: &Project) -> &Project {
    project.commit().git("checkout -q -b work")
}

#[test]
fn only_what_a_change_touches_is_linted() {
    let Some(project) = Project::with_git() else { return };
    let needs = |name| {
        format!("dependencies: [{{name: {name}, version: 1.0.0, repository: 'file://../{name}'}}]")
    };
    project.chart("lib", "").chart("user", &needs("lib")).chart("top", &needs("user"));
    project.chart("web", "").write("prod.yaml", "tag: v2\n");
    project.configure("[[deployment]]\nname = 'prod'\npaths = ['web']\nvalues = ['prod.yaml']\n");
    branched(project.write("k8s/a.yaml", pod("a", "latest")).write("k8s/b.yaml", pod("b", "v1")));
    project.run(SINCE).ends(0, "no chart or manifest has changed since `main`");
    let after = |change: &dyn Fn() -> &'static str, inputs: &[&str]| {
        let name = change();
        assert_eq!(project.inputs(SINCE), inputs, "{name}, uncommitted");
        assert_eq!(project.commit().inputs(SINCE), inputs, "{name}, committed");
        project.git("reset -q --hard main");
    };
    let write = |name, text: &str| (project.write(name, text), name).1;
    after(&|| write("lib/new file.txt", ""), &["lib", "top", "user"]);
    after(&|| write("prod.yaml", "tag: v3\n"), &["web", "web"]);
    after(&|| (project.remove("lib"), "no lib").1, &["top", "user"]);
    project.write("k8s/b.yaml", pod("b", "latest"));
    assert_eq!(project.findings(SINCE), ["k8s/b.yaml:8 warning[floating-tag]"]);
}

#[test]
fn it_compares_with_the_merge_base_and_leaves_the_index_alone() {
    let Some(project) = Project::with_git() else { return };
    branched(project.chart("web", "")).git("checkout -q main");
    project.write("web/values.yaml", "tag: v2\n").commit().git("checkout -q work").chart("web", "");
    let index = || std::fs::read(project.path(".git/index")).unwrap();
    let before = index();
    assert_eq!(project.inputs(SINCE), [""; 0]);
    assert_eq!(index(), before);
}

#[test]
fn the_baseline_keeps_what_did_not_change() {
    let Some(project) = Project::with_git() else { return };
    project.write("a.yaml", pod("a", "latest")).write("b.yaml", pod("b", "latest"));
    project.run("--write-baseline").ends(0, "Wrote 2 findings");
    branched(&project).write("b.yaml", pod("b", "v1"));
    project.run(&format!("{SINCE} --write-baseline")).ends(0, "Wrote 1 finding");
}

#[test]
fn missing_history_is_explained() {
    let Some(project) = Project::with_git() else { return };
    branched(project.chart("web", "")).commit();
    project.run("--changed-since=--output=x").ends(2, "git knows no revision `--output=x`");
    project.git("clone -q --no-local --depth 1 --no-single-branch . clone");
    project.run("clone --changed-since origin/main").ends(2, "this is a shallow clone");
    project.remove(".git").run("web --changed-since main").ends(2, "is in no git repository");
}

#[test]
fn a_changed_chart_needs_a_higher_version() {
    let Some(project) = Project::with_git() else { return };
    let run = format!("{SINCE} --select version-not-bumped");
    let set_version = |version| {
        project.write("web/Chart.yaml", format!("apiVersion: v2\nname: web\nversion: {version}\n"))
    };
    branched(project.chart("web", "").chart("same", ""))
        .chart("new", "")
        .write("web/values.yaml", "tag: v2\n");
    assert_eq!(project.findings(&run), ["web/Chart.yaml:3 error[version-not-bumped]"]);
    project.run(SINCE).ends(0, "no errors");
    set_version("1.0.0-rc.1").run(&run).ends(1, "lower than the 1.0.0");
    set_version("1.0.1").run(&run).ends(0, "no errors");
}
