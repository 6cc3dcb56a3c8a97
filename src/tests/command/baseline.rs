use crate::project::{Project, Run, pod};

const BASELINE: &str = "chartlint-baseline.json";

fn adopted() -> Project {
    let project = Project::new();
    project.write("a/a.yaml", pod("a", "latest")).write("b/b.yaml", pod("b", "latest"));
    project.run("--write-baseline").ends(0, "Wrote 2 findings");
    project
}

#[test]
fn it_has_a_line_for_each_finding() {
    insta::assert_snapshot!(adopted().read(BASELINE));
}

#[test]
fn only_new_findings_fail() {
    let project = adopted();
    project.run("").ends(0, "2 in the baseline");
    Run::of(project.command("").current_dir(project.path("a"))).ends(0, "1 in the baseline");
    project.run("--no-baseline").ends(1, "2 warnings");
    project.write("a/a.yaml", pod("new", "latest") + "---\n" + &pod("a", "latest"));
    assert_eq!(project.findings(""), ["a/a.yaml:8 warning[floating-tag]"]);
}

#[test]
fn rewriting_keeps_what_the_run_did_not_look_at() {
    let project = adopted();
    project.write("a/a.yaml", pod("a", "v1")).run("").ends(0, "Gone since the baseline: 1 finding");
    project.run("--write-baseline --select suppressions").ends(0, "Wrote 2 findings");
    project.run("a --write-baseline").ends(0, "Wrote 1 finding");
    assert!(project.read(BASELINE).contains("b/b.yaml"));
}

#[test]
fn a_failed_run_or_a_strange_file_is_not_overwritten() {
    let project = adopted();
    let written = project.read(BASELINE);
    project.write("a/a.yaml", pod("a", "v1")).run("a gone --write-baseline").ends(2, "not written");
    assert_eq!(project.read(BASELINE), written);
    for (text, says) in
        [("{\n<<<<<<< ours\n", ".json:2:1"), (r#"{"version": 2}"#, "format version 2")]
    {
        project.write(BASELINE, text).run("--write-baseline").ends(2, says);
        assert_eq!(project.read(BASELINE), text);
    }
    project.run("--baseline other.json").ends(2, "there is no baseline `other.json`");
}

#[test]
fn a_partly_checked_chart_is_still_named() {
    let project = Project::new();
    project.chart(
        "web",
        "dependencies: [{name: db, version: 1.0.0, repository: 'oci://example.com'}]",
    );
    project.run("--write-baseline").ends(0, "Wrote 1 finding");
    project.run("").ends(0, "Only partly checked: `web`.");
}

#[test]
fn a_moved_file_keeps_its_records_and_a_copy_has_none() {
    let project = adopted();
    project.write("c/renamed.yaml", project.read("a/a.yaml"));
    assert_eq!(project.findings(""), ["c/renamed.yaml:8 warning[floating-tag]"]);
    std::fs::remove_file(project.path("a/a.yaml")).unwrap();
    project.run("").ends(0, "2 in the baseline");
}
