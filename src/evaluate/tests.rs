//! The caches of template files and of the rules' results change nothing but the time.

use std::fs;

use helm::{Given, HelmVersion, Install, KeyPath, Render, Renderer};
use kube::{Minors, Targets};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value as Json, json};
use source::FileSystem;
use template::{Mode, trace};

use super::{ChartEvaluator, Evaluation, Knob, Question, Scenario};
use crate::rules::Settings;

const CHART: &str = "
apiVersion: v2
name: shop
version: 1.0.0
dependencies: [{name: db, version: 1.0.0, condition: db.enabled}]
";

const VALUES: &str = r#"
name: web
text: "{{ .Values.name }}"
extra: false
map: {a: x, b: {c: y, f: {g: h}}}
other: {a: "", d: z}
list: [{a: x}]
global: {name: all}
db: {enabled: true}
"#;

const HELPERS: &str = r#"
{{- define "name" }}{{ .Release.Name }}-{{ .Values.name }}{{ end }}
{{- define "outer" }}{{ include "name" . }}{{ if .Values.map }}-m{{ end }}{{ end }}
{{- define "where" }}{{ base .Template.Name }}{{ end }}
{{- define "kept" }}{{ $_ := set .Values.map "kept" (include "draw" .) }}{{ .Values.map.kept }}{{ end }}
{{- define "draw" }}{{ .Values.map.kept | default .Values.absent | default (randAlpha 4 | lower) }}{{ end }}
{{- define "dice" }}{{ randAlpha 4 | lower }}{{ end }}
"#;

/// Each stands where a Secret is named, so that a rule asks where its text came from.
const POD: &str = "
apiVersion: v1
kind: Pod
metadata:
  name: pod-NUMBER-{{ .Values.global.name }}
spec:
  containers:
    - name: web
      image: registry.example.com/web:1.0.0
      envFrom:
        - secretRef:
            name: {{ .Release.Name }}-ACTIONS
      volumeMounts:
        - {name: files, mountPath: /etc/web, subPath: e}
  volumes:
    - {name: files, configMap: {name: files}}
";

/// It decides whether a pod that stays the same finds its file.
const FILES: &str = "
apiVersion: v1
kind: ConfigMap
metadata: {name: files}
data: {{ keys .Values.other | toYaml | replace `- ` `? ` | nindent 2 }}
";

/// All the ways in which a file can depend on the values, on the cluster or on another file.
const ACTIONS: &[&str] = &[
    "{{ .Values.name }}",
    "{{ .Values.absent | default `d` }}",
    "{{ .Values.map.b.c }}",
    "{{ if .Values.other }}o{{ end }}",
    "{{ if and .Values.extra .Values.map.a }}both{{ end }}",
    "{{ len .Values.other }}",
    "{{ hasKey .Values.other `e` }}",
    "{{ keys .Values.other | join `-` }}",
    "{{ range .Values.list }}{{ .a }}{{ end }}",
    "{{ toYaml .Values.map | sha1sum | trunc 4 }}",
    "{{ deepCopy .Values | toJson | len }}",
    "{{ tpl .Values.text . }}",
    "{{ include `name` . }}",
    "{{ include `outer` . }}",
    "{{ include `where` . }}",
    "{{ include `dice` . }}",
    "{{ include `kept` . }}",
    "{{ include `kept` . | trunc 3 }}",
    "{{ $_ := set .Values.other `d` (printf `%s-d` .Values.name) }}",
    "{{ .Values.other.d }}",
    "{{ include `db.name` . }}",
    "{{ .Release.Namespace }}",
    "{{ with .Subcharts.db }}{{ .Template.Name | len }}{{ end }}",
    "{{ if semverCompare `>=1.33-0` .Capabilities.KubeVersion.Version }}new{{ end }}",
    "{{ if .Capabilities.APIVersions.Has `example.com/v1` }}api{{ end }}",
    "{{ required `give it` .Values.map.a }}",
    "{{ if .Values.extra }}{{ $_ := set .Values `name` `changed` }}{{ end }}",
    "{{ if .Values.extra }}{{ $_ := unset .Values.other `d` }}{{ end }}",
    "{{ $_ := unset .Values.other `e` }}",
    "{{ if .Values.extra }}{{ $_ := set .Values.map.b `c` `deep` }}{{ end }}",
    "{{ if .Values.extra }}{{ .Values.map.b.f.g }}{{ end }}",
    "{{ $_ := merge .Values.other .Values.map }}",
    "{{ if .Values.extra }}: [{{ end }}",
];

fn settings() -> Vec<(Knob, Json)> {
    let value = |path: &str, value| (Knob::Value(KeyPath::of_names(path.split('.'))), value);
    vec![
        value("name", json!("api")),
        value("name", json!("web")),
        value("absent", json!("here")),
        value("extra", json!(true)),
        value("text", json!("{{ .Values.other.d }}")),
        value("map", json!(null)),
        value("map.a", json!("")),
        value("map.b.c", json!(8080)),
        value("other.e", json!("w")),
        value("list", json!([{"a": "p"}, {"b": "q"}])),
        value("global.name", json!("each")),
        value("db.enabled", json!(false)),
        (Knob::ReleaseName, json!("shop")),
        (Knob::Namespace, json!("apps")),
        (Knob::Api("example.com/v1".into()), json!(true)),
    ]
}

fn renderer(files: &[Vec<&str>], install: &Install) -> Renderer {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    let pod = |number: usize, actions: &str| {
        POD.replace("NUMBER", &number.to_string()).replace("ACTIONS", actions)
    };
    write("Chart.yaml", CHART);
    write("values.yaml", VALUES);
    write("templates/_helpers.tpl", HELPERS);
    write("templates/files.yaml", FILES);
    write("charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}");
    write("charts/db/templates/_helpers.tpl", "{{ define `db.name` }}db{{ end }}");
    write("charts/db/templates/pod.yaml", &pod(9, "{{ .Chart.Name }}"));
    for (number, actions) in files.iter().enumerate() {
        write(&format!("templates/{number}.yaml"), &pod(number, &actions.concat()));
    }
    let chart = helm::load(&FileSystem::default(), folder.path(), folder.path(), install.helm)
        .unwrap()
        .chart
        .unwrap();
    Renderer::new(chart, Given::new(install, &mut Vec::new()).unwrap(), install.helm)
}

/// Each file's text, and where its parts are written.
fn outputs(render: &Render) -> Vec<String> {
    let files = render.files.iter().map(|file| {
        let strands = render.output(file).map(|it| trace(it, 0..usize::MAX)).unwrap_or_default();
        let spans: Vec<_> = strands.iter().map(|strand| strand.source.span()).collect();
        format!("{:?} {spans:?}", file.text().map(String::from_utf8_lossy))
    });
    let unanswered = render.unanswered.iter().map(|it| KeyPath::from(it.steps()).to_string());
    files.chain(unanswered).collect()
}

fn summary(evaluation: &Evaluation, chart: &helm::Chart) -> String {
    let observations = evaluation.observations.iter().map(|it| {
        let marked: Vec<_> = it.grounds.marked.iter().map(|it| (&it.path, it.is_empty)).collect();
        format!("{:?} {:?} {marked:?} {}\n", it.finding, it.claim, it.grounds.is_built)
    });
    let Evaluation { objects, minors, work, faults, broken, depends_on_apis, .. } = evaluation;
    let counts = (objects, minors, work, faults, broken, depends_on_apis);
    format!(
        "{counts:?} {:?}\n{}",
        evaluation.coverage.report(chart),
        String::from_iter(observations)
    )
}

#[test]
fn cached_and_uncached_evaluations_are_equal() {
    let files = prop::collection::vec(prop::collection::vec(select(ACTIONS), 1..4), 2..6);
    let scenarios = prop::collection::vec(prop::collection::vec(select(settings()), 1..4), 25);
    let modes = (select(&[HelmVersion::V3, HelmVersion::V4][..]), any::<bool>());
    let config = Config {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let reused = std::cell::Cell::new(0);
    let outcome =
        TestRunner::new(config).run(&(files, scenarios, modes), |(files, scenarios, modes)| {
            let install = Install { helm: modes.0, ..Install::default() };
            let mode = if modes.1 { Mode::Curious } else { Mode::Tolerant };
            let (renderer, settings) = (renderer(&files, &install), Settings::default());
            let targets = Targets::from(Minors::only(32) | Minors::only(33) | Minors::only(34));
            let fresh = || ChartEvaluator::new(&renderer, &install, &settings, &targets, &|| ());
            let cached = fresh();
            for (knobs, round) in scenarios.into_iter().zip(0..) {
                let scenario = knobs
                    .into_iter()
                    .fold(Scenario::default(), |all, (knob, it)| all.with(knob, it));
                let question = Question::new(&scenario, targets.minors);
                let (mut ours, mut theirs) = (Vec::new(), Vec::new());
                // Only some rounds ask for the outputs, so that in the others the rules ask first.
                let look = |render: &Render| (round % 3 == 0).then(|| outputs(render));
                let with_cache = cached.evaluate_cached(question, mode, &|_| true, &mut |render| {
                    reused.update(|count| {
                        count + render.files.iter().filter_map(|it| it.reused()).count()
                    });
                    ours.push(look(render));
                    true
                });
                let without = fresh().evaluate_with(question, mode, &mut |render| {
                    theirs.push(look(render));
                    true
                });
                prop_assert_eq!(ours, theirs);
                prop_assert_eq!(
                    summary(&with_cache, &renderer.chart),
                    summary(&without, &renderer.chart)
                );
            }
            Ok(())
        });
    outcome.unwrap();
    assert!(reused.get() > 500, "only {} files were reused", reused.get());
}

#[test]
fn one_render_stands_for_the_targets_that_a_version_test_does_not_tell_apart() {
    let renders = |action: &str| {
        let (install, settings) = (Install::default(), Settings::default());
        let renderer = renderer(&[vec![action]], &install);
        let targets = Targets::from(Minors::between(31, 34));
        let evaluator = ChartEvaluator::new(&renderer, &install, &settings, &targets, &|| ());
        evaluator.evaluate(Question::new(&Scenario::default(), targets.minors));
        evaluator.renders()
    };
    for (test, wanted) in [
        ("semverCompare `>=1.19-0` .Capabilities.KubeVersion.GitVersion", 1),
        ("semverCompare `>=1.33-0` .Capabilities.KubeVersion.GitVersion", 2),
        ("gt (semver .Capabilities.KubeVersion.Version).Minor 19", 1),
        ("gt (semver .Capabilities.KubeVersion.Version).Minor 32", 2),
    ] {
        assert_eq!(renders(&format!("{{{{ if {test} }}}}new{{{{ end }}}}")), wanted, "{test}");
    }
}
