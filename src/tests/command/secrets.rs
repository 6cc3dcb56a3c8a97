//! Secrets stay masked when the input is broken, which is just when it is printed.

use proptest::prelude::{Rng, RngExt};
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::project::{Project, pod};
use crate::untrusted::assert_masked;

const SECRETS: [&str; 3] = [
    "apiVersion: v1
kind: Secret
metadata:
  name: database
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {\"kind\":\"Secret\",\"stringData\":{\"a\":\"s3cr3t-a\"}}
type: Opaque
stringData:
  first: s3cr3t-b
  second: \"s3cr3t-c\"
  tls.pem: |
    -----BEGIN KEY-----
    s3cr3tAAAA
    s3cr3tBBBB
data:
  third: s3cr3t00
",
    "apiVersion: v1
kind: List
items:
- apiVersion: v1
  data:
    first: s3cr3t00
    second: s3cr3t-a
  kind: Secret
  metadata: {name: database}
  stringData: {third: s3cr3t-b, fourth: 's3cr3t-c'}
",
    "{
  \"apiVersion\": \"v1\",
  \"kind\": \"Secret\",
  \"metadata\": {\"name\": \"database\"},
  \"data\": {
    \"first\": \"s3cr3t00\",
    \"second\": \"s3cr3t-a\"
  }
}
",
];

/// One slip of those that people make.
fn mutate(text: &str, random: &mut impl Rng) -> String {
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    let at = random.random_range(0..lines.len());
    let line = lines[at].clone();
    let signs = [
        "*", "&", "!", "!!", "@", "%", "`", "{", "[", "'", "\"", "|", ">", "#", "- ", "? ", "a: ",
        "a, ", "\n",
    ];
    let sign = signs[random.random_range(0..signs.len())];
    lines[at] = match random.random_range(0..13) {
        0 => format!("  {line}"),
        1 => format!("\t{}", line.trim_start()),
        2 => line.replacen("  ", "", 1),
        3 => line.trim_start().into(),
        4 => String::new(),
        5 => format!("{line}\n{line}"),
        6 => line.to_lowercase(),
        7 => line.replacen(": ", [":", " ", "="][random.random_range(0..3)], 1),
        8 => format!("---\n{line}"),
        9 => format!("{line}{sign}"),
        10 => {
            let other = random.random_range(0..lines.len());
            std::mem::replace(&mut lines[other], line)
        }
        _ => line.replacen("s3cr3t", &format!("{sign}s3cr3t"), 1),
    };
    lines.join("\n") + "\n"
}

#[test]
fn no_slip_in_a_secret_shows_its_data() {
    let mut random = TestRng::from_seed(RngAlgorithm::XorShift, &[7; 16]);
    let project = Project::new();
    for index in 0..900 {
        let mut text = SECRETS[index % SECRETS.len()].replace("database", &format!("n{index}"));
        for _ in 0..=index % 2 {
            text = mutate(&text, &mut random);
        }
        project.write(&format!("{index}.yaml"), text);
    }
    assert!(project.findings("--select all").len() > 500);
    assert_masked(&project, "--select all --show-notes");
}

#[test]
fn the_lines_around_a_finding_show_no_free_text() {
    let project = Project::new();
    let around = [
        "      env:\n        - name: ANY\n          value: s3cr3t\n          bad: 1\n",
        "      env:\n        - ANY=s3cr3t\n",
        "      env: [{name: HOOK, value: 'https://example.com/s3cr3t', bad: 1}]\n",
        "      args:\n        - --password=s3cr3t\n        - 1\n        - --any=s3cr3t\n",
        "      args: --password=s3cr3t\n",
        "      # was: s3cr3t\n      bad: 1 # s3cr3t\n",
    ];
    for (index, text) in around.iter().enumerate() {
        project.write(&format!("{index}.yaml"), pod(&format!("a{index}"), "v1") + text);
        project.chart(&format!("chart{index}"), "");
        project.write(
            &format!("chart{index}/templates/pod.yaml"),
            pod("a", "v1") + &text.replace("ANY=", "TOKEN="),
        );
    }
    project.run("0.yaml --select api").ends(1, "value: ***");
    assert_masked(&project, "--select api");
}

#[test]
fn broken_values_and_settings_are_not_quoted() {
    let project = Project::new();
    project.chart("a", "").write("a/values.yaml", "tag: v1\nany: *s3cr3t\n");
    project
        .chart("b", "")
        .write("b/templates/a.yaml", "kind: Secret\nstringData:\n  any: *s3cr3t\n");
    project
        .chart("c", "")
        .write("c/templates/a.yaml", "kind: Secret\nstringData:\n  a: {{ .Values.any }}\n");
    assert_masked(&project, "--set any=*s3cr3t");
    let by_flag = project.run("c --set password=a,s3cr3t");
    let by_setting = project.configure("set = 'password=s3cr3t'").run("c");
    for run in [by_flag, by_setting] {
        assert!(run.status == 2 && !run.stderr.contains("s3cr3t"), "{run:?}");
    }
}
