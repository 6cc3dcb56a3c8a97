use std::fs::File;

use crate::project::{Project, Run, pod};

#[test]
fn a_folder_gives_its_charts_and_manifests_and_nothing_else() {
    let project = Project::new();
    project
        .chart("charts/web", "")
        .chart("charts/web/charts/cache", "")
        .write("deploy/a.YML", pod("a", "latest"))
        .write("deploy/b.json", r#"{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "b"}}"#)
        .write("deploy/kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\npatches: [{path: patch.yaml}]\n")
        .write("deploy/patch.yaml", pod("a", "latest"))
        .write("site.yaml", "kind: blog\ntheme: [")
        .write(".gitignore", "/out\n")
        .write("out/c.yaml", pod("c", "latest"));
    assert_eq!(project.inputs(""), ["charts/web", "deploy"]);
    project.run("").ends(1, "Checked 1 chart, 2 manifests");
    assert_eq!(project.findings("out"), ["out/c.yaml:8 warning[floating-tag]"]);
}

#[test]
fn any_file_of_a_chart_lints_it_once() {
    let project = Project::new();
    project.chart("web", "").chart("web/charts/cache", "").chart("other", "");
    project.write("web/files/start.sh", "true\n");
    assert_eq!(project.inputs("web/files/start.sh web/values.yaml web/templates"), ["web"]);
    assert_eq!(project.inputs("web/charts/cache/values.yaml"), ["web"]);
    assert_eq!(project.inputs("web/charts/cache"), ["web/charts/cache"]);
}

#[test]
fn a_changed_library_lints_its_users() {
    let needs = |name: &str, repository: &str| {
        format!("dependencies: [{{name: {name}, version: 1.0.0, repository: '{repository}'}}]\n")
    };
    let project = Project::new();
    project
        .chart("lib", "type: library\n")
        .chart("by-path", &needs("lib", "file://../lib"))
        .chart("by-name", &needs("lib", "oci://example.com"))
        .chart("umbrella", &needs("by-path", "file://../by-path"))
        .chart("other", "");
    assert_eq!(project.inputs("lib/values.yaml"), ["by-name", "by-path", "lib", "umbrella"]);
}

#[test]
fn neighbours_resolve_references_and_are_not_reported() {
    let client = pod("a", "v1") + "      envFrom: [{configMapRef: {name: settings}}]\n";
    let project = Project::new();
    project.write("a.yaml", client).write("b.yaml", pod("b", "latest"));
    let arguments = "a.yaml --select missing-reference,floating-tag";
    assert_eq!(project.findings(arguments).len(), 1);
    project.write("c.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n");
    assert_eq!(project.findings(arguments), [""; 0]);
}

#[test]
fn folders_that_define_the_same_object_are_alternatives() {
    let project = Project::new();
    project.write("apps/a/a.yaml", pod("a", "v1")).write("apps/b/b.yaml", pod("b", "v1"));
    project.write("prod/c.yaml", pod("c", "v1")).write("test/c.yaml", pod("c", "v2"));
    assert_eq!(project.inputs(""), ["apps", "prod/c.yaml", "test/c.yaml"]);
}

#[test]
fn nothing_to_lint_is_no_pass_unless_it_is_a_file() {
    let project = Project::new();
    project.write("docs/site.yaml", "theme: dark\n").write("docs/README.md", "kind: prose\n");
    project.write("docs/pod.yaml", "apiVersion: v1\nkind: Pod\n{% if a %}\nspec: {}\n");
    project.run("docs").ends(2, "`docs` holds no chart and no manifest");
    project.run("-").ends(2, "`<stdin>` holds no manifest");
    project.run("docs/site.yaml docs/README.md").ends(0, "Nothing to check");
    project.run("docs/pod.yaml").ends(0, "is a template outside any chart");
    assert_eq!(project.run("--pre-commit docs/site.yaml").stdout, "");
}

#[test]
fn an_unreadable_path_leaves_the_others_checked() {
    let project = Project::new();
    let run = project.write("a.yaml", pod("a", "latest")).run("gone a.yaml");
    run.ends(2, "cannot read `gone`");
    run.ends(2, "warning[floating-tag]");
}

#[test]
fn standard_input_is_read() {
    let project = Project::new();
    let input = File::open(project.write("a.txt", pod("a", "latest")).path("a.txt")).unwrap();
    Run::of(project.command("- --format short").stdin(input)).ends(1, "<stdin>:8:28: warning");
}

#[cfg(unix)]
#[test]
fn links_are_followed_only_inside_the_repository() {
    let (project, outside) = (Project::new(), Project::new());
    project.write("shared/a.yaml", pod("a", "v1")).write("deploy/b.yaml", pod("b", "v1"));
    outside.write("c.yaml", pod("c", "latest"));
    let links = [
        ("shared", project.path("shared")),
        ("loop", project.path("")),
        ("c.yaml", outside.path("c.yaml")),
    ];
    for (name, target) in links {
        std::os::unix::fs::symlink(target, project.path("deploy").join(name)).unwrap();
    }
    let run = project.run("deploy");
    run.ends(0, "Checked 2 manifests");
    run.ends(0, "`deploy/c.yaml` is a link that leaves");
}

#[test]
fn a_repository_inside_a_chart_is_linted_by_itself() {
    let project = Project::new();
    project.chart("outer", "").write("outer/clone/.git/HEAD", "").chart("outer/clone/web", "");
    assert_eq!(project.inputs("outer/clone"), ["outer/clone/web"]);
}

#[test]
fn published_archives_are_skipped_unless_named() {
    let project = Project::new();
    project.chart("web", "");
    let archives = ["docs/web-1.tgz", "docs/old/web-0.tgz", "docs/drafts/web-2.tgz"];
    archives.iter().for_each(|archive| project.pack("web", archive));
    project.write("docs/index.yaml", "entries:\n  web: [{urls: [old/web-0.tgz]}]\n");
    assert_eq!(project.inputs(""), ["docs/drafts/web-2.tgz", "web"]);
    assert_eq!(project.inputs("docs/web-1.tgz"), ["docs/web-1.tgz"]);
}
