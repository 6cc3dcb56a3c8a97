use crate::project::{Project, pod};

const IGNORE: &str = "chartlint/ignore: floating-tag -- built each night";

fn with_comment(text: &str, above: &str, comment: &str) -> String {
    text.replace(above, &format!("{comment}\n{above}"))
}

#[test]
fn a_comment_covers_only_its_place() {
    let project = Project::new();
    let first = with_comment(&pod("a", "latest"), "    - name", &format!("    # {IGNORE}"));
    project.write("a.yaml", first + "    - name: other\n      image: other:latest\n");
    assert_eq!(project.findings(""), ["a.yaml:11 warning[floating-tag]"]);
    project.run("").ends(1, "1 suppressed");
}

#[test]
fn comments_work_in_templates_and_values() {
    let project = Project::new();
    project.chart("web", "").write("web/values.yaml", format!("tag: latest # {IGNORE}\n"));
    project.run("").ends(0, "1 suppressed");
    let template = pod("web", "{{ .Values.tag }}");
    project.write("web/values.yaml", "tag: latest\n");
    project.write(
        "web/templates/pod.yaml",
        with_comment(&template, "      image", &format!("{{{{- /* {IGNORE} */}}}}")),
    );
    project.run("").ends(0, "1 suppressed");

    project.write("web/values.yaml", "tag: v1\n");
    assert_eq!(project.findings(""), ["web/templates/pod.yaml:8 warning[unused-suppression]"]);
    project.run("--set tag=v2").ends(0, "no errors or warnings");
}

#[test]
fn a_file_or_an_object_can_be_covered() {
    let project = Project::new();
    let annotated =
        |tag| with_comment(&pod("a", tag), "  name: a", &format!("  annotations:\n    {IGNORE}"));
    project.write("a.yaml", annotated("latest") + "---\n" + &pod("b", "latest"));
    project.write("c.yaml", pod("c", "latest") + "# " + &IGNORE.replace("ignore", "ignore-file"));
    assert_eq!(project.findings(""), ["a.yaml:19 warning[floating-tag]"]);
    project.write("a.yaml", annotated("v1"));
    assert_eq!(project.findings(""), ["a.yaml:5 warning[unused-suppression]"]);
}

#[test]
fn one_without_a_reason_has_no_effect() {
    let project = Project::new();
    project.write("a.yaml", pod("a", "latest # chartlint/ignore: floating-tag"));
    assert_eq!(
        project.findings(""),
        ["a.yaml:8 warning[floating-tag]", "a.yaml:8 warning[invalid-suppression]"]
    );
}

#[test]
fn a_table_is_unused_only_when_all_of_its_paths_were_linted() {
    let project = Project::new();
    project.configure("[[suppress]]\nrules = ['floating-tag']\npaths = ['vendor']\nresources = ['Pod/a*']\nreason = 'not ours'\n");
    project.write("vendor/a.yaml", pod("a", "latest")).write("vendor/b.yaml", pod("b", "latest"));
    assert_eq!(project.findings(""), ["vendor/b.yaml:8 warning[floating-tag]"]);
    project.write("vendor/a.yaml", pod("a", "v1")).write("vendor/b.yaml", pod("b", "v1"));
    assert_eq!(project.findings(""), ["chartlint.toml:4 warning[unused-suppression]"]);
    assert_eq!(project.findings("vendor/b.yaml"), [""; 0]);
}

#[test]
fn a_table_covers_a_finding_by_its_label() {
    let project = Project::new();
    project.chart("web", "").write("web/values.yaml", "tag: latest\n");
    for file in ["web/values.yaml", "web/templates"] {
        let table = format!("rules = ['floating-tag']\npaths = ['{file}']\nreason = 'nightly'");
        project.configure(&format!("[[suppress]]\n{table}")).run("").ends(0, "1 suppressed");
    }
}

#[test]
fn one_is_not_unused_where_no_rule_could_run() {
    let project = Project::new();
    let text = |name| format!("# {IGNORE}\n{}", pod(name, "v1"));
    project.write("a.yaml", text("a") + "\tbroken: [\n---\n" + &text("b"));
    assert_eq!(
        project.findings(""),
        ["a.yaml:10 error[invalid-yaml]", "a.yaml:12 warning[unused-suppression]"]
    );
    project.chart("web", "").write("web/templates/pod.yaml", text("web") + "\tbroken: [\n");
    assert_eq!(project.findings("web"), ["web/templates/pod.yaml:10 error[invalid-yaml]"]);
}
