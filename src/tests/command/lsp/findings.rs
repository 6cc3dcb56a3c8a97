use serde_json::json;

use super::{CONFIG, Editor, VALUES, shop};
use crate::project::{Project, pod};

#[test]
fn unsaved_text_is_linted_and_places_count_utf16() {
    let project = shop();
    let (mut editor, saved) = (Editor::new(&project), project.read(CONFIG));
    editor.open(CONFIG).shows(CONFIG, &[]);
    editor.replace(CONFIG, "é {{ include \"shop.name", "é {{ include \"shop.nam");
    editor.shows(CONFIG, &["undefined-helper: include \"shop.nam\" ."]);
    editor.replace(CONFIG, "greeting | quote }}", "");
    editor.shows(CONFIG, &["undefined-helper", "template-syntax"]);
    editor.write(CONFIG, &saved).shows(CONFIG, &[]);
    assert_eq!(project.read(CONFIG), saved);
}

#[test]
fn a_new_template_is_linted_and_explored_before_it_is_saved() {
    let (project, name) = (shop(), "my shop/templates/more/new.yaml");
    let text = "{{ if not .Values.cache.enabled }}\napiVersion: v1\nkind: Secret\nmetadata:\n  name: a\ndaat: {}\n{{ end }}";
    let mut editor = Editor::new(&project);
    editor.write(name, text).shows(name, &[]);
    let found = editor.shows(name, &["unknown-field: daat"]);
    assert!(found[0]["message"].as_str().unwrap().contains("with: --set cache.enabled=false"));
}

#[test]
fn an_edit_of_values_shows_in_other_files_until_it_is_given_up() {
    let project = shop();
    let mut editor = Editor::new(&project);
    editor.open(CONFIG).open(VALUES).replace(VALUES, "team: sales", "team: no spaces");
    editor.shows(VALUES, &["invalid-value: no spaces"]);
    editor.tell("textDocument/didClose", json!({"textDocument": editor.document(VALUES)}));
    editor.shows(VALUES, &[]);
}

#[test]
fn a_further_values_file_is_linted_with_its_chart() {
    let (project, name) = (shop(), "my shop/production.yaml");
    Editor::new(&project)
        .write(name, "web:\n  greting: hello\n")
        .shows(name, &["unknown-value: greting"]);
}

#[test]
fn manifests_and_kustomizations_are_linted() {
    let project = Project::new();
    project.write("chartlint.toml", "").write("base/pod.yaml", pod("web", "v1"));
    project.write("base/kustomization.yaml", "resources: [pod.yaml]\n");
    let mut editor = Editor::new(&project);
    editor
        .write("new.yaml", &pod("web", "v1").replace("spec", "sepc"))
        .shows("new.yaml", &["unknown-field: sepc"]);
    editor.open("base/pod.yaml").replace("base/pod.yaml", "name: main", "name: Main");
    editor.shows("base/pod.yaml", &["invalid-value: Main"]);
    editor.write("base/kustomization.yaml", "resources: [pod.yaml, gone.yaml]\n");
    editor.shows("base/kustomization.yaml", &["kustomize-error: gone.yaml"]);
}

#[test]
fn it_follows_files_the_configuration_and_the_baseline() {
    let (project, name) = (Project::new(), "web/templates/pod.yaml");
    project.chart("web", "");
    let mut editor = Editor::new(&project);
    editor.open(name).shows(name, &[]);
    project.write("web/values.yaml", "tag: latest\n");
    editor.shows("web/values.yaml", &["floating-tag"]);
    project.configure("no-such-key = 1\n");
    editor.shows("chartlint.toml", &["failure"]);
    editor.shows("web/values.yaml", &[]);
    project.configure("");
    editor.shows("web/values.yaml", &["floating-tag"]);
    project.run("--write-baseline").ends(0, "Wrote 1");
    editor.shows("web/values.yaml", &[]);
}

#[test]
fn a_code_action_suppresses_a_finding() {
    let (project, template) = (Project::new(), "web/templates/pod.yaml");
    project.chart("web", "");
    let mut editor = Editor::new(&project);
    for name in [template, "pod.yaml"] {
        editor.write(name, &pod("web", "latest")).shows(name, &["floating-tag"]);
        editor.act(name, "^latest", "Suppress `floating-tag`").shows(name, &[]);
        assert!(editor.text(name).contains("chartlint/ignore: floating-tag"));
    }
}

#[test]
fn a_large_chart_answers_with_the_faults_of_single_objects_first() {
    let (project, name) = (Project::new(), "web/templates/pod.yaml");
    let many = "{{ range until 300 }}\n---\n{apiVersion: v1, kind: Secret, metadata: {name: s{{ . }} }}\n{{ end }}";
    project.chart("web", "").write("web/templates/many.yaml", many).write("chartlint.toml", "");
    let mut editor = Editor::new(&project);
    editor.open(name).shows(name, &[]);
    for _ in 0..2 {
        let more = "  subdomian: a\n  nodeName: \"{{ .Values.tagg }}\"\n";
        editor.write(name, &(project.read(name) + more)).shows(name, &["unknown-field: subdomian"]);
        editor.shows(name, &["unknown-field", "undefined-value"]);
    }
}

#[test]
fn code_actions_fix_unsaved_text() {
    let project = shop();
    let (mut editor, saved) = (Editor::new(&project), project.read(CONFIG));
    editor.open(CONFIG).replace(CONFIG, "é {{ include \"shop.name", "é {{ include \"shop.nam");
    editor.act(CONFIG, "^shop.nam\"", "`shop.name`");
    assert_eq!(editor.text(CONFIG), saved);
    editor.write("new.yaml", &pod("web", "v1").replace("image:", "imgae:"));
    assert_eq!(editor.act("new.yaml", "^imgae", "`image`").text("new.yaml"), pod("web", "v1"));
}
