use crate::project::{Project, pod};

const RELEASE: &str = "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web}
spec:
  chart:
    spec: {chart: web, version: '>=1.0', sourceRef: {kind: HelmRepository, name: store}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: store}
spec: {url: 'https://charts.example'}
";

#[test]
fn render_builds_a_kustomization() {
    let project = Project::new();
    project.write("base/pod.yaml", pod("a", "v1"));
    project.write("base/kustomization.yaml", "resources: [pod.yaml]\n");
    project.write("prod/kustomization.yaml", "resources: [../base]\nnamePrefix: prod-\n");
    project.run("render prod").ends(0, "name: prod-a");
    project.remove("base/pod.yaml").run("render prod").ends(1, "`pod.yaml` does not exist");
}

#[test]
fn an_absent_chart_is_counted_and_can_be_pulled() {
    let project = Project::new();
    project.write("release.yaml", RELEASE);
    project.run("").ends(0, "for want of the chart: 1 release");
    let command =
        "helm pull web --repo=https://charts.example '--version=>=1.0' --destination shelf";
    project.run("--missing-charts --charts shelf").ends(0, command);
}

#[test]
fn a_generated_secret_is_not_shown() {
    let project = Project::new();
    let text = "resources: [gone.yaml]\nsecretGenerator: [{name: db, literals: [WORD=hunter22]}]\n";
    project
        .write("kustomization.yaml", format!("{text}apiVersion: kustomize.config.k8s.io/v1beta1"));
    project.run("--format text --select kustomize-error").ends(1, "`gone.yaml` does not exist");
    project.run("--format text --select kustomize-error").ends(1, "literals: [***]");
}
