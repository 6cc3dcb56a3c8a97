//! `chartlint lsp`, as an editor sees it.

mod completion;
mod editor;
mod findings;
mod navigation;

use editor::Editor;
use serde_json::{Value as Json, json};

use crate::project::Project;

const CONFIG: &str = "my shop/templates/config.yaml";
const HELPERS: &str = "my shop/templates/_helpers.tpl";
const VALUES: &str = "my shop/values.yaml";
const STORE: &str = "my shop/charts/store/templates/config.yaml";
const STORE_VALUES: &str = "my shop/charts/store/values.yaml";

/// A chart with no finding, whose subchart `store` goes by the name `cache`.
fn shop() -> Project {
    let project = Project::new();
    let dependency = "dependencies:\n  - {name: store, version: 1.0.0, alias: cache, condition: cache.enabled}\n";
    project
        .write("chartlint.toml", "")
        .write(
            "my shop/Chart.yaml",
            format!("apiVersion: v2\nname: shop\nversion: 1.0.0\n{dependency}"),
        )
        .write(
            VALUES,
            "\
web:
  # What the first page says.
  greeting: welcome
  colour: teal
hosts:
  - name: a.example.com
    path: /
labels:
  team: sales
global:
  zone: north
cache:
  enabled: true
  size: large
",
        )
        .write(
            HELPERS,
            r#"{{/* The start of each name. */}}
{{- define "shop.name" -}}
{{ .Release.Name }}-shop
{{- end -}}
{{- define "shop.colour" -}}
{{ .page.colour }}
{{- end -}}
"#,
        )
        .write(
            CONFIG,
            r#"apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "shop.name" . }}
  labels: {{- toYaml .Values.labels | nindent 4 }}
data:
  owner: "🚀 é {{ include "shop.name" . }}"
  greeting: {{ .Values.web.greeting | quote }}
  {{- with .Values.web }}
  again: {{ .greeting | quote }}
  {{- end }}
  colour: {{ include "shop.colour" (dict "page" .Values.web) | quote }}
  {{- range $host := .Values.hosts }}
  {{ .name }}: {{ $host.path | quote }}
  {{- end }}
  size: {{ index .Values "cache" "size" | quote }}
"#
            .replace('\n', "\r\n"),
        )
        .write("my shop/charts/store/Chart.yaml", "apiVersion: v2\nname: store\nversion: 1.0.0\n")
        .write(STORE_VALUES, "size: small\nport: 80\n")
        .write(
            STORE,
            "\
apiVersion: v1
kind: ConfigMap
metadata:
  name: store
data:
  all: {{ print .Values.size .Values.port .Values.global.zone | quote }}
",
        );
    project
}

#[test]
fn bad_requests_get_errors_and_the_server_goes_on() {
    let project = shop();
    let mut editor = Editor::new(&project);
    assert_eq!(editor.ask("textDocument/formatting", json!({})).unwrap_err().code, -32601);
    assert_eq!(editor.ask("textDocument/hover", json!({"position": 1})).unwrap_err().code, -32602);
    editor.tell("textDocument/didOpen", json!([]));
    editor.tell(
        "textDocument/didChange",
        json!({"textDocument": editor.document(VALUES), "contentChanges": []}),
    );
    editor.send_bytes(b"Content-Length: 2\r\n\r\n{[");
    editor.write("notes.md", "{{ .Values. }}");
    let elsewhere =
        [editor.document("notes.md"), editor.document("absent.yaml"), json!({"uri": "untitled:1"})];
    for document in elsewhere.into_iter().chain([editor.document(CONFIG)]) {
        let at = json!({"textDocument": document, "position": {"line": 900, "character": 900}});
        assert_eq!(editor.ask("textDocument/definition", at).unwrap(), Json::Null);
    }
    editor.open(CONFIG).shows(CONFIG, &[]);
    editor.ask("shutdown", Json::Null).unwrap();
    assert_eq!(editor.ask("textDocument/hover", json!({})).unwrap_err().code, -32600);
    assert_eq!(editor.exit(), Some(0));
    assert_eq!(Editor::new(&project).exit(), Some(1));
}

#[test]
fn a_path_named_lsp_is_still_linted() {
    let project = Project::new();
    assert_eq!(project.chart("lsp", "").inputs("lsp"), ["lsp"]);
}
