use crate::project::Project;

#[test]
fn it_takes_over_from_chart_testing() {
    let project = Project::new();
    project
        .remove("chartlint.toml")
        .chart("charts/web", "")
        .write("charts/web/values-prod.yaml", "tag: v2\n");
    project
        .chart("charts/old [1]", "")
        .chart("charts/gone", "deprecated: true")
        .chart("demo/app", "");
    project.write(
        ".github/ct.yaml",
        "chart-dirs: [charts]\nexcluded-charts: a, old [1]\nexclude-deprecated: true\ntarget-branch: trunk\n\
         helm-lint-extra-args: --strict --kube-version=1.30.0 --set a=b --wait\nvalidate-maintainers: true\n",
    );
    let run = project.run("init");
    for says in ["--changed-since origin/trunk", "`--wait` of", "`validate-maintainers` of"] {
        run.ends(0, says);
    }
    insta::assert_snapshot!(project.read("chartlint.toml"));
    assert_eq!(project.inputs(""), ["charts/web", "charts/web"]);
}

#[test]
fn it_overwrites_nothing_and_hides_no_folder() {
    let project = Project::new();
    let before = project.read("chartlint.toml");
    project.run("init").ends(2, "exists already");
    assert_eq!(project.read("chartlint.toml"), before);
    project.remove("chartlint.toml").write("ct.yaml", "a: [").run("init").ends(2, "ct.yaml:1");
    project.chart("init", "").run("init").ends(0, "Checked 1 chart");
}
