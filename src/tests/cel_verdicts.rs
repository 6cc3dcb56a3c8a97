//! Holds policies and the rules of CRDs against what a real server said of the pairs in
//! `testdata/cel`, whose README describes the files.

use std::fs;
use std::process::Command;

use serde_json::Value as Json;

const PAIRS: &str = include_str!("../../testdata/cel/pairs.txt");
const POLICY: &str = include_str!("../../testdata/cel/policy.yaml");
const CRD: &str = include_str!("../../testdata/cel/crd.yaml");
const CLUSTER: &str = include_str!("../../testdata/cel/cluster.yaml");

/// chartlint's verdict, and what it printed.
fn lint(flag: &str, definitions: &str, object: &str) -> (&'static str, String) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("definitions.yaml", definitions), ("object.yaml", object)] {
        fs::write(folder.path().join(name), text.replace("NAME", "case")).unwrap();
    }
    let output = Command::new(env!("CARGO_BIN_EXE_chartlint"))
        .args(["object.yaml", flag, "definitions.yaml", "--k8s=1.34", "--format=json"])
        .current_dir(folder.path())
        .output()
        .unwrap();
    let report: Json = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let findings = report["findings"].as_array().into_iter().flatten();
    let verdict = match output.status.code() {
        _ if findings.clone().any(|it| it["rule"] == "undecided-rule") => "undecided",
        Some(0) => "accepts",
        Some(1) => "refuses",
        _ => "invalid",
    };
    let messages: String = findings.map(|it| it["message"].to_string()).collect();
    (verdict, messages + &String::from_utf8_lossy(&output.stderr))
}

#[test]
fn each_pair_gets_the_servers_verdict() {
    let (mut object, mut schema, mut count, mut faults) = ("", "", 0, Vec::new());
    for (line, number) in PAIRS.lines().zip(1..) {
        match line.split_once(' ') {
            None | Some(("#", _)) => {}
            Some(("object", rest)) => object = rest,
            Some(("schema", rest)) => schema = rest,
            Some((recorded, rest)) => {
                let (form, text) = rest.split_once(' ').unwrap();
                let entries = match form {
                    "cel" => format!("validations: [{{expression: {}}}]", Json::from(text)),
                    "rule" => format!("x-kubernetes-validations: [{{rule: {}}}]", Json::from(text)),
                    _ => text.to_owned(),
                };
                let (verdict, said) = if matches!(form, "cel" | "policy") {
                    lint(
                        "--policy",
                        &format!("{}---\n{CLUSTER}", POLICY.replace("ENTRIES", &entries)),
                        object,
                    )
                } else {
                    lint("--crds", &CRD.replace("ENTRIES", &format!("{schema}, {entries}")), object)
                };
                count += 1;
                if verdict != recorded {
                    faults
                        .push(format!("pairs.txt:{number}: {line}\n  chartlint {verdict}: {said}"));
                }
            }
        }
    }
    assert!(count >= 60);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
