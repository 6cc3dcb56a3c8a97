//! A third party's chart, and what a release shares with others.

use crate::project::{Project, pod};

const NAMESPACE: &str = "apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {pod-security.kubernetes.io/enforce: restricted}
";

/// A chart `web` with a ConfigMap that has `size` only if `cache` is on.
fn project(configuration: &str) -> Project {
    let project = Project::new();
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shared}\ndata:\n  \
                    {{- if .Values.cache }}\n  size: {{ quote .Values.size }}\n  {{- end }}\n";
    project.chart("web", "").write("web/values.yaml", "cache: false\nsize: 1\ntag: v1\n");
    project.write("web/templates/config.yaml", template).write("chartlint.toml", configuration);
    project
}

#[test]
fn a_chart_is_a_third_partys_by_flag_by_configuration_or_by_its_folder() {
    let project = project("");
    project.write(
        "web/templates/extra.yaml",
        "{{ if .Values.cache }}{{ include \"gone\" . }}{{ end }}",
    );
    assert_eq!(project.findings("web"), ["web/templates/extra.yaml:1 error[undefined-helper]"]);
    assert!(project.findings("web --third-party").is_empty());
    assert!(project.findings("web --charts .").is_empty());
    project.write("chartlint.toml", "third-party = [\"web\"]\n");
    assert!(project.findings("web").is_empty());
}

#[test]
fn tests_can_be_left_out() {
    let project = project("");
    let test =
        "apiVersion: v1\nkind: Pod\nmetadata:\n  name: t\n  annotations: {helm.sh/hook: test}\n";
    project.write("web/templates/test.yaml", test).write("test.yaml", test);
    for input in ["web", "test.yaml"] {
        project.run(input).ends(1, "missing-field");
        project.run(&format!("{input} --skip-tests")).ends(0, "no errors or warnings");
    }
}

#[test]
fn a_shared_value_is_a_fault_only_if_no_deployment_reads_it() {
    let deployment = |name: &str, more: &str| {
        format!("[[deployment]]\nname = \"{name}\"\nvalues = [\"all.yaml\"]\n{more}\n")
    };
    let project = project(&(deployment("a", "") + &deployment("b", "")));
    project.write("all.yaml", "size: 5\n");
    assert_eq!(project.findings("web"), ["all.yaml:1 warning[ineffective-value]"]);
    project
        .write("chartlint.toml", deployment("a", "") + &deployment("b", "set = [\"cache=true\"]"));
    assert!(project.findings("web").is_empty());
}

#[test]
fn deployments_of_one_cluster_may_not_create_the_same_object() {
    let both = |more: &str| {
        format!(
            "[[deployment]]\nname = \"a\"\nin-cluster = \"west\"\n[[deployment]]\nname = \"b\"\n{more}"
        )
    };
    let project = project(&both("in-cluster = \"west\"\n"));
    assert_eq!(project.findings("web"), ["chartlint.toml:4 error[duplicate-resource]"]);
    project.run("web").ends(1, "deployments `a` and `b` both create");
    for apart in ["in-cluster = \"east\"\n", "in-cluster = \"west\"\nnamespace = \"b\"\n", ""] {
        assert!(project.write("chartlint.toml", both(apart)).findings("web").is_empty());
    }
}

#[test]
fn the_values_that_mend_pod_security_can_be_pasted() {
    let project = project("");
    let context = "      {{- with .Values.app.securityContext }}\n      \
                   securityContext: {{ toJson . }}\n      {{- end }}\n  hostPID: {{ .Values.hostPID }}\n";
    project.write("web/values.yaml", "hostPID: true\napp: {securityContext: {}}\n");
    project
        .write("web/templates/pod.yaml", pod("web", "v1") + context)
        .write("namespace.yaml", NAMESPACE);
    let command = "web namespace.yaml -n shop --third-party";
    let report = project.json(command);
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report}") };
    let (_, values) = finding["help"].as_str().unwrap().split_once('\n').unwrap();
    assert!(values.contains("hostPID: false") && values.contains("runAsNonRoot: true"));
    project.write("mine.yaml", values);
    assert!(project.findings(&format!("{command} -f mine.yaml")).is_empty());

    project.write("web/templates/other.yaml", pod("other", "v1"));
    project.run(&format!("{command} -f mine.yaml")).ends(1, "no value of the chart reaches");
}

#[test]
fn a_secret_beside_a_chart_stays_masked() {
    let project = project("");
    let reader = "      env: [{name: A, valueFrom: {secretKeyRef: {name: keys, key: gone}}}]\n";
    project.write("web/templates/pod.yaml", pod("web", "v1") + reader);
    project.write(
        "keys.yaml",
        "apiVersion: v1\nkind: Secret\nmetadata: {name: keys}\nstringData: {a: hunter22}\n",
    );
    let run = project.run("web keys.yaml");
    run.ends(1, "reads key `gone`");
    assert!(!run.stdout.contains("hunter22"), "{}", run.stdout);
    // A walk does not say that they are installed together.
    project.run(".").ends(0, "");
}
