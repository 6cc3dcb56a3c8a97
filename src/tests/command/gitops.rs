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

#[test]
fn json_counts_what_is_deployed() {
    let project = Project::new();
    project.write("release.yaml", RELEASE).write("kustomization.yaml", "resources: [release.yaml]");
    let summary = &project.json("")["summary"];
    let counts = ["kustomizations", "releases", "releases_without_chart"].map(|key| &summary[key]);
    assert_eq!(counts, [1, 0, 1]);
}

#[test]
fn a_dependency_is_pulled_at_its_locked_version_and_then_found() {
    let project = Project::new();
    let needs = |version| {
        format!(
            "dependencies: [{{name: kit, version: {version}, repository: 'oci://charts.example'}}]\n"
        )
    };
    project.write(
        "shop/Chart.yaml",
        format!("apiVersion: v2\nname: shop\nversion: 1.0.0\n{}", needs("1.x")),
    );
    project.write("shop/Chart.lock", needs("1.2.0"));
    project.write("shop/templates/NOTES.txt", "{{ include \"kit.greeting\" . }}");
    project.run("shop --missing-charts").ends(0, "pull oci://charts.example/kit --version=1.2.0");
    for (version, text) in [("1.2.0", "the locked one"), ("1.3.0", "the newest")] {
        let definition = format!("apiVersion: v2\nname: kit\nversion: {version}\ntype: library\n");
        project.write(&format!(".charts/{version}/Chart.yaml"), definition);
        let helper =
            format!("{{{{ define \"kit.greeting\" }}}}{{{{ fail \"{text}\" }}}}{{{{ end }}}}");
        project.write(&format!(".charts/{version}/templates/_kit.tpl"), helper);
    }
    project.run("shop --charts .charts --select render-error").ends(0, "the locked one");
}

const APPLICATION: &str = "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web}
spec:
  project: default
  destination: {name: in-cluster, namespace: shop}
  source:
    repoURL: https://git.example/fleet.git
    path: web
    helm: {valueFiles: [../live.yaml]}
";

/// A chart that only works with the values of its Application, and a kustomization.
fn fleet() -> Option<Project> {
    let project = Project::with_git()?;
    project.remove("chartlint.toml");
    project.write("application.yaml", APPLICATION).write("live.yaml", "name: web\n");
    project.write("web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n");
    project.write("web/templates/pod.yaml", pod("{{ .Values.name }}", "v1"));
    project.write("base/pod.yaml", pod("a", "v1"));
    project.write("base/kustomization.yaml", "resources: [pod.yaml]\n");
    project.commit();
    Some(project)
}

#[test]
fn a_deleted_file_is_a_change_to_what_used_it() {
    for (file, message) in [("live.yaml", "no values file"), ("base/pod.yaml", "does not exist")] {
        let Some(project) = fleet() else { return };
        project.git(&format!("rm -q {file}"));
        project.run("--changed-since HEAD").ends(1, message);
        project.run("--pre-commit").ends(1, message);
    }
}

#[test]
fn a_changed_variable_reaches_the_releases_that_use_it() {
    let Some(project) = fleet() else { return };
    let source = "sourceRef: {kind: GitRepository, name: flux-system}";
    let apps = |name| {
        format!(
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: apps}}\n\
             spec: {{path: apps, {source}, postBuild: {{substitute: {{NAME: {name}}}}}}}\n"
        )
    };
    let release = format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: web}}\n\
         spec: {{chart: {{spec: {{chart: web, {source}}}}}, values: {{name: '${{NAME}}'}}}}\n"
    );
    project.write("apps/web.yaml", release).write("cluster/apps.yaml", apps("web")).commit();
    project.write("cluster/apps.yaml", apps("Web_"));
    project.run("--changed-since HEAD").ends(1, "`Web_` is not a valid Pod name");
}

#[test]
fn the_hook_judges_a_chart_with_the_values_of_its_releases() {
    let Some(project) = fleet() else { return };
    project.run("--pre-commit web/templates/pod.yaml").ends(0, "1 chart, 1 release");
}

#[test]
fn an_upgrade_is_checked_from_a_revision() {
    let Some(project) = fleet() else { return };
    let claim = |mode| {
        format!(
            "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {{name: data}}\n\
         spec: {{accessModes: [{mode}], resources: {{requests: {{storage: 1Gi}}}}}}\n"
        )
    };
    project.write("base/pod.yaml", claim("ReadWriteOnce"));
    project.commit();
    project.write("base/pod.yaml", claim("ReadWriteMany"));
    project.run("--upgrade-from HEAD --format text").ends(1, "HEAD:base/pod.yaml");
}
