//! Files as editors and Windows save them.

use crate::project::{Project, pod};

fn forms(text: &str) -> [Vec<u8>; 6] {
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{FEFF}{text}").encode_utf16().flat_map(unit).collect()
    };
    [
        text.replace('\n', "\r\n").into(),
        format!("\u{FEFF}{text}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        text.trim_end().into(),
        text.replace('\n', " \t\n").into(),
    ]
}

#[test]
fn each_form_of_each_file_gives_the_same_report() {
    let project = Project::new();
    let suppressed = pod("b", "latest")
        .replace("spec:", "# chartlint/ignore: floating-tag -- für später\nspec:");
    project.write("dépôt à/a.yaml", pod("a", "latest")).run("--write-baseline").ends(0, "Wrote 1");
    project.write(
        "dépôt à/a.yaml",
        [pod("a", "latest"), suppressed, pod("c", "latest")].join("---\n"),
    );
    let clean = project.run("");
    clean.ends(1, "dépôt à/a.yaml:27:28");
    clean.ends(1, "1 suppressed, 1 in the baseline");
    for name in ["dépôt à/a.yaml", "chartlint.toml", "chartlint-baseline.json"] {
        let text = project.read(name);
        for form in forms(&text) {
            assert_eq!(project.write(name, form).run("").stdout, clean.stdout, "{name}");
        }
        project.write(name, text);
    }
}

#[test]
fn a_legacy_encoding_is_named() {
    let project = Project::new();
    project.write("chartlint.toml", b"# caf\xE9\n").run("").ends(2, "not UTF-8");
}

const CRD: &str = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: NAMEs.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: KIND, plural: NAMEs}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, properties: {size: {type: integer}}}
";

/// A chart with a fault that each of its files has a part in.
fn chart_of_all_files() -> Project {
    let project = Project::new();
    let crd = |kind: &str| CRD.replace("KIND", kind).replace("NAME", &kind.to_lowercase());
    let object = |kind, size| {
        format!(
            "---\napiVersion: example.com/v1\nkind: {kind}\nmetadata: {{name: a}}\nsize: {size}\n"
        )
    };
    let objects = object("Box", "{{ .Values.box }}") + &object("Bag", "{{ .Values.bag }}");
    project
        .chart("shop", "kubeVersion: '<1.20.0-0'\n")
        .write("chartlint.toml", "crds = ['bag.YML']\nvalues = ['my välues.yml']\nk8s = '1.33'\n")
        .write("shop/values.yaml", "# Größe\ntag: v1\nbox: groß\nbag: 1\n")
        .write(
            "shop/values.schema.json",
            "{\n\"properties\": {\"tag\": {\"type\": \"integer\"}}\n}\n",
        )
        .write("shop/.helmignore", "old.yaml\n")
        .write("shop/templates/old.yaml", "{{")
        .write("shop/templates/EMPTY.yaml", "")
        .write("shop/templates/größe 1.yml", format!("---\n---\n{objects}"))
        .write("shop/crds/box.yaml", crd("Box"))
        .write("bag.YML", crd("Bag"))
        .write("my välues.yml", "---\nbag: klein\n");
    project
}

fn places(project: &Project) -> Vec<String> {
    let run = project.run("shop --format short");
    let findings = run.stdout.lines().filter_map(|line| Some(line.split_once("]: ")?.0.to_owned()));
    findings.collect()
}

#[test]
fn each_form_of_each_file_of_a_chart_gives_the_same_findings() {
    let project = chart_of_all_files();
    let clean = [
        "my välues.yml:2:6: error[wrong-type",
        "shop/Chart.yaml:4:14: error[kube-version-range",
        "shop/values.yaml:2:6: error[values-schema",
        "shop/values.yaml:3:6: error[wrong-type",
    ];
    assert_eq!(places(&project), clean);
    let in_any_encoding = ["shop/Chart.yaml", "bag.YML"];
    let in_utf8 = [
        "my välues.yml",
        "shop/values.yaml",
        "shop/templates/größe 1.yml",
        "shop/crds/box.yaml",
        "shop/values.schema.json",
        "shop/.helmignore",
    ];
    for name in in_any_encoding.into_iter().chain(in_utf8) {
        let text = project.read(name);
        for form in forms(&text) {
            if in_any_encoding.contains(&name) || std::str::from_utf8(&form).is_ok() {
                assert_eq!(places(project.write(name, form)), clean, "{name}");
            }
        }
        project.write(name, text);
    }
}

#[test]
fn what_helm_cannot_read_is_named() {
    for name in ["shop/templates/größe 1.yml", "shop/values.schema.json", "shop/crds/box.yaml"] {
        let project = chart_of_all_files();
        let [_, _, utf16, ..] = forms(&project.read(name));
        project.write(name, utf16).run("shop --format short").ends(1, "UTF-16");
    }
    for name in ["shop/values.yaml", "my välues.yml", "shop/templates/a.yaml", "shop/crds/a.yaml"]
    {
        let project = chart_of_all_files();
        project.write(name, "a:\n\tb: 1\n").run("shop --format short").ends(1, "a tab cannot");
    }
}
