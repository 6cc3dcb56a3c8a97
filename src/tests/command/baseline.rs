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
    project.remove("a/a.yaml").run("").ends(0, "2 in the baseline");
}

#[test]
fn a_dependency_keeps_its_records_in_a_new_version() {
    let project = Project::new();
    project.chart("db", "").write("db/values.yaml", "tag: latest\n");
    project.chart("web", "");
    project.pack("db", "web/charts/db-1.0.0.tgz");
    project.run("web --write-baseline").ends(0, "Wrote 1 finding");
    project.remove("web/charts").pack("db", "web/charts/db-1.1.0.tgz");
    project.run("web").ends(0, "1 in the baseline");
}

#[test]
fn the_archive_of_a_local_dependency_needs_no_records_for_its_warnings() {
    let project = Project::new();
    project.chart("db", "").write("db/values.yaml", "tag: latest\n");
    project.chart("web", "dependencies: [{name: db, version: '*', repository: 'file://../db'}]");
    project.run("web --write-baseline").ends(0, "Wrote 1 finding");
    project.pack("db", "web/charts/db-1.0.0.tgz");
    project
        .remove("chartlint-baseline.json")
        .run("web --write-baseline")
        .ends(0, "Wrote 0 findings");
}

#[test]
fn rewriting_keeps_the_records_of_a_broken_file() {
    let project = adopted();
    project.write("chartlint.toml", "select = ['floating-tag', 'invalid-yaml']");
    project
        .write("a/a.yaml", pod("a", "latest").replace("image: ", "image: ["))
        .run("--write-baseline")
        .ends(0, "Wrote 3");
    project.write("a/a.yaml", pod("a", "latest")).run("--write-baseline").ends(0, "Wrote 2");
}

#[test]
fn rewriting_keeps_the_records_of_other_flags() {
    let project = Project::new();
    let budget = "apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: a}\n";
    project.write("chartlint.toml", "select = ['unavailable-api']").write("a.yaml", budget);
    project.run("--k8s 1.30 --write-baseline").ends(0, "Wrote 1 finding");
    project.run("--k8s 1.20 --write-baseline").ends(0, "Wrote 1 finding");
    project.write("a.yaml", budget.replace("v1beta1", "v1"));
    project.run("--k8s 1.30 --write-baseline").ends(0, "Wrote 0 findings");
}

#[test]
fn rewriting_keeps_the_records_of_a_folder_without_its_crd() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n\
        metadata: {name: boxes.example.com}\nspec:\n  group: example.com\n  scope: Namespaced\n  \
        names: {kind: Box, plural: boxes}\n  versions: [{name: v1, served: true, storage: true, \
        schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}]\n";
    let object = "apiVersion: example.com/v1\nkind: Box\nmetadata: {name: a}\nsize: big\n";
    let project = Project::new();
    project.write("chartlint.toml", "").write("crds/box.yaml", crd).write("apps/a.yaml", object);
    project.run("--write-baseline").ends(0, "Wrote 1 finding");
    project.run("apps --write-baseline").ends(0, "Wrote 1 finding");
    project.write("apps/a.yaml", object.replace("big", "2"));
    project.run("apps --write-baseline").ends(0, "Wrote 0 findings");
}

#[cfg(unix)]
#[test]
fn runs_at_once_keep_each_other_s_records() {
    let project = Project::new();
    let names = ["a", "b", "c", "d", "e", "f"];
    names.iter().for_each(|name| _ = project.write(&format!("{name}/a.yaml"), pod(name, "latest")));
    std::thread::scope(|scope| {
        for name in names {
            let project = &project;
            scope.spawn(move || project.run(&format!("{name} --write-baseline")).ends(0, "Wrote"));
        }
    });
    project.run("").ends(0, "6 in the baseline");
}

#[test]
fn a_fault_is_new_when_it_reaches_another_deployment() {
    let project = Project::new();
    let table = |name| format!("[[deployment]]\nname = '{name}'\nvalues = ['{name}.yaml']\n");
    project.chart("web", "").configure(&(table("dev") + &table("prod")));
    project.write(
        "web/templates/pod.yaml",
        pod("web", "v1")
            + "{{ if .Values.debug }}\n    - {name: debug, image: 'sh:latest'}\n{{ end }}",
    );
    project.write("dev.yaml", "debug: true\n").write("prod.yaml", "debug: false\n");
    project.run("--write-baseline").ends(0, "Wrote 1 finding");
    project.write("prod.yaml", "debug: true\n").run("").ends(1, "deployment: dev, prod");
    project.run("--deployment dev").ends(0, "1 in the baseline");
    project.run("--deployment prod --write-baseline").ends(0, "Wrote 1 finding");
    project.run("").ends(0, "1 in the baseline");
}
