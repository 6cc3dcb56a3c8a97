use std::fs::File;

use crate::project::{Project, Run, pod};

#[test]
fn a_folder_gives_its_charts_and_manifests_and_nothing_else() {
    let project = Project::new();
    project
        .chart("charts/web", "")
        .chart("charts/web/charts/cache", "")
        .write("deploy/a.YML", pod("a", "latest"))
        .write(
            "deploy/b.json",
            r#"{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "b"}}"#,
        )
        .write("deploy/tool.yaml", "apiVersion: tool.example/v1\nkind: Settings\n")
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
fn a_dependency_inside_its_parents_folder_is_linted_with_it() {
    let project = Project::new();
    project
        .chart("web", "dependencies: [{name: db, version: '*', repository: 'file://parts/db'}]\n")
        .chart("web/parts/db", "")
        .chart("web/parts/spare", "");
    assert_eq!(project.inputs("."), ["web", "web/parts/spare"]);
    assert_eq!(project.inputs("web/parts/db/values.yaml"), ["web"]);
    assert_eq!(project.inputs("web/parts/db"), ["web/parts/db"]);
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

#[test]
fn what_lies_in_a_chart_s_folder_is_checked_or_named() {
    let project = Project::new();
    project
        .chart("web", "")
        .chart("web/examples/demo", "")
        .write("web/deploy/a.yaml", pod("a", "latest"));
    project
        .write("web/files/b.yaml", pod("b", "latest"))
        .write("web/templates/b.yaml", "{{/* .Files.Get \"files/b.yaml\" */}}");
    let not_checked =
        |paths| project.json(paths)["summary"]["not_checked"].as_array().unwrap().len();
    assert_eq!(project.inputs(""), ["web", "web/examples/demo"]);
    project.run("").ends(0, "not checked: `web/deploy` is no part of the chart around it");
    assert_eq!(["", "web", "web web/deploy web/examples"].map(not_checked), [1, 2, 0]);
    for path in ["web/deploy", "web/deploy/a.yaml"] {
        assert_eq!(project.findings(path), ["web/deploy/a.yaml:8 warning[floating-tag]"]);
    }
    assert_eq!(project.inputs("web/files/b.yaml web/files"), ["web"]);
}

#[test]
fn a_values_file_is_no_path_to_lint() {
    let project = Project::new();
    project.chart("web", "");
    for file in ["env/b.yaml", "web/values-b.yaml"] {
        project.write("env/a.yaml", "tag: v2\n").write(file, "tag: latest\n");
        project.run(&format!("web -f env/a.yaml {file}")).ends(2, &format!("write `-f {file}`"));
        project.run(&format!("web {file}")).ends(0, &format!("not checked: `{file}`"));
        assert_eq!(project.run(&format!("--pre-commit {file}")).stderr, "");
    }
}

#[test]
fn what_git_tracks_is_linted_although_it_is_ignored() {
    let Some(project) = Project::with_git() else { return };
    project.chart("web", "").chart("build/db", "").write("build/a.yaml", pod("a", "v1")).commit();
    project.write(".gitignore", "build/\n").chart("build/scratch", "");
    assert_eq!(project.inputs(""), ["build/db", "web", "build/a.yaml"]);
}

#[test]
fn all_of_standard_input_is_checked_or_refused() {
    let project = Project::new();
    let run = |text: &str| {
        let input = File::open(project.write("a.txt", text).path("a.txt")).unwrap();
        Run::of(project.command("- --format short").stdin(input))
    };
    run("Error from server\n").ends(2, "line 1 of `<stdin>` starts plain text");
    run(&(pod("a", "v1") + "---\nError from server\n")).ends(2, "line 10 of");
    let json = r#"{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"},"spec":{"containers":[{"name":"a","image":"a:v1"}]}}"#;
    run(&format!("[{json}]")).ends(2, "starts a list");
    run(&format!("{json}\n{json}\n\n {}\n", json.replace("a:v1", "a:latest")))
        .ends(1, "<stdin>:4:103:");
}

#[test]
fn a_misnamed_chart_is_no_folder_of_manifests() {
    let project = Project::new();
    project.write("flux/chart.yaml", pod("a", "v1"));
    for (chart, name) in [("a", "Chart.yml"), ("b", "chart.yaml")] {
        let metadata = project.chart(chart, "").read(&format!("{chart}/Chart.yaml"));
        project.remove(&format!("{chart}/Chart.yaml")).write(&format!("{chart}/{name}"), metadata);
    }
    assert_eq!(project.inputs(""), ["a", "b", "flux/chart.yaml"]);
    project.run("").ends(1, "Chart.yaml");
}

#[test]
fn a_huge_data_file_is_passed_over() {
    let project = Project::new();
    project.write("a.yaml", pod("a", "v1"));
    File::create(project.path("data.json")).unwrap().set_len(101 << 20).unwrap();
    project.run("").ends(0, "not checked: `data.json` is over the limit");
}

#[cfg(unix)]
#[test]
fn a_maze_of_links_is_walked_once() {
    let project = Project::new();
    project.write("25/a.yaml", pod("a", "latest"));
    for (index, name) in (0..25).flat_map(|index| [(index, "left"), (index, "right")]) {
        let link = project.write(&format!("{index}/keep"), "").path(&format!("{index}/{name}"));
        std::os::unix::fs::symlink(format!("../{}", index + 1), link).unwrap();
    }
    project.run("0").ends(1, "Checked 1 manifest");
    project.run("").ends(1, "Checked 1 manifest");
}
