//! A verdict rests on what a chart does, so its names and its blank lines must not change it.

use std::fs;

use crate::diagnostic::Severity;
use crate::lint::{self, DEFAULT_BUDGET, Input, Options, Outcome};

const VALUES: &str = r#"
ONE: {enabled: false}
TWO: {enabled: false, THREE: ""}
FOUR: []
"#;

/// A misspelt Secret behind ONE, a blank behind TWO, and a list that replaces what it should hold.
const TEMPLATE: &str = r#"
{{- define "HELPER" }}{{ .Release.Name }}-token{{ end }}
{{- if .Values.ONE.enabled }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "HELPER" . }}
---
{{- end }}
apiVersion: v1
kind: Pod
metadata:
  name: shop
spec:
  containers:
    - name: web
      image: registry.example.com/web:1.0.0
      args: ["--user=$(DB_USER)"]
      env:
        {{- with .Values.FOUR }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - {name: DB_USER, value: shop}
        {{- end }}
      {{- if .Values.ONE.enabled }}
      envFrom: [{secretRef: {name: {{ .Release.Name }}-tokn}}]
      {{- end }}
  {{- if .Values.TWO.enabled }}
  volumes:
    - name: data
      persistentVolumeClaim:
        readOnly: true
        {{- if .Values.TWO.THREE }}
        claimName: {{ .Values.TWO.THREE }}
        {{- end }}
  {{- end }}
"#;

fn lint_as(names: [&str; 5], gap: usize) -> Outcome {
    let rewrite = |text: &str| {
        let slots = ["ONE", "TWO", "THREE", "FOUR", "HELPER"].into_iter().zip(names);
        let text = slots.fold(text.to_owned(), |text, (slot, name)| text.replace(slot, name));
        text.replace('\n', &"\n".repeat(gap + 1))
    };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_owned();
    fs::create_dir(path.join("templates")).unwrap();
    fs::write(path.join("Chart.yaml"), "{apiVersion: v2, name: shop, version: 1.0.0}").unwrap();
    fs::write(path.join("values.yaml"), rewrite(VALUES)).unwrap();
    fs::write(path.join("templates/all.yaml"), rewrite(TEMPLATE)).unwrap();
    let options = Options { budget: Some(DEFAULT_BUDGET), ..Options::default() };
    lint::lint(&Input::Chart { within: path.clone(), path }, &options, &|| ()).unwrap()
}

#[test]
fn names_and_blank_lines_change_no_verdict() {
    let namings = [
        ["audit", "archive", "claim", "loginEnv", "shop.token"],
        ["accessLog", "tls", "target", "credentials", "shop.secretName"],
        ["sslOffload", "jobs", "volume", "extraEnv", "x"],
    ];
    for (names, gap) in namings.into_iter().zip([0, 1, 20]) {
        let outcome = lint_as(names, gap);
        let triaged = outcome
            .findings
            .iter()
            .filter(|it| it.severity > Severity::Note || it.reason.is_some());
        let mut verdicts: Vec<_> = triaged.map(|it| (it.rule.name, it.severity)).collect();
        verdicts.sort();
        let expected =
            [("missing-field", Severity::Note), ("missing-reference", Severity::Warning)];
        assert_eq!(verdicts, expected, "{names:?}");
        assert!(!outcome.dismissed.is_empty(), "{names:?}");
        assert!(outcome.dismissed.iter().all(|it| it.reason.is_some()));
    }
}

#[test]
fn text_in_memory_stands_over_a_chart_and_its_values_files() {
    let folder = tempfile::tempdir().unwrap();
    let (path, given) = (folder.path().to_owned(), folder.path().join("given.yaml"));
    fs::write(path.join("Chart.yaml"), "{apiVersion: v2, name: shop, version: 1.0.0}").unwrap();
    fs::write(&given, "name: shop").unwrap();
    let pod = "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Values.name }} }}";
    let files = source::FileSystem::remembering().with(&path.join("templates/new.yaml"), pod);
    let mut options = Options { files, ..Options::default() };
    options.install.values_files.push(options.files.text(&given).unwrap());
    let input = Input::Chart { within: path.clone(), path };
    let errors = |options: &Options| {
        let findings = lint::lint(&input, options, &|| ()).unwrap().findings.into_iter();
        findings
            .filter(|it| it.severity == Severity::Error)
            .map(|it| it.rule.name)
            .collect::<Vec<_>>()
    };
    assert_eq!(errors(&options), [""; 0]);
    options.files = options.files.with(&given, "name: No_Name");
    assert_eq!(errors(&options), ["invalid-value"]);
}
