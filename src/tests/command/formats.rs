use std::process::Stdio;

use crate::project::{Project, Run, pod};

const BUDGET: &str = "\
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  minAvailable: 1
  selector: {matchLabels: {app: web}}
";

const DEPLOYMENT: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: 'web:latest'}]
";

/// A warning with a label in another file, and then an error.
fn project() -> Project {
    let project = Project::new();
    project.write("k8s/a, b.yaml", BUDGET).write("k8s/web.yaml", DEPLOYMENT).write(
        "chartlint.toml",
        "k8s = '1.30'\nselect = ['floating-tag', 'blocked-eviction']\nlevels.floating-tag = 'error'",
    );
    project
}

#[test]
fn each_format_keeps_its_shape() {
    let project = project();
    for format in ["text", "short", "json", "github", "gitlab", "junit"] {
        let mut command = project.command(&format!("--format {format}"));
        let run = Run::of(command.current_dir(project.path("k8s")));
        assert_eq!(run.status, 1);
        insta::assert_snapshot!(format, run.stdout);
    }
}

#[test]
fn one_run_prints_and_writes_reports() {
    let project = project();
    project.write("summary.md", "Earlier\n");
    let mut command = project.command("--format github --report sarif=out/a.sarif");
    Run::of(command.env("GITHUB_STEP_SUMMARY", "summary.md")).ends(1, "::error file=");
    insta::assert_snapshot!("step_summary", project.read("summary.md"));
    let sarif: serde_json::Value = serde_json::from_str(&project.read("out/a.sarif")).unwrap();
    insta::assert_snapshot!("sarif_results", format!("{:#}", sarif["runs"][0]["results"]));
}

#[test]
fn the_summary_goes_version_by_version() {
    let project = Project::new();
    project.chart("web", "").write("chartlint.toml", "");
    project.write("web/values.yaml", "tag: v1\nmore: false\n");
    project.write(
        "web/templates/more.yaml",
        "{{ if .Values.more }}{{ include \"it's gone\" . }}{{ end }}",
    );
    let budget = BUDGET.replace("policy/v1", "policy/v1beta1");
    let run = project.write("web/templates/budget.yaml", budget).run("--k8s 1.23..1.26");
    run.ends(1, "Kubernetes  1.23  1.24  1.25  1.26\nweb         ok*   ok*   fails fails\n");
    run.ends(1, "reproduce: helm template web --kube-version 1.26.0 --set more=true\n");
    project
        .run("--no-explore --coverage")
        .ends(1, "web: 0 of 1 branches rendered\n  web/templates/more.yaml\n");
    project.run("--no-explore --coverage").ends(1, "exploring is off");
}

#[test]
fn a_spent_budget_says_what_was_left() {
    let project = Project::new();
    let branch = |mode| format!("{{{{ if eq .Values.tag \"{mode}\" }}}}# {mode}{{{{ end }}}}\n");
    project
        .chart("web", "")
        .write("web/templates/modes.yaml", (0..200).map(branch).collect::<String>());
    project.run("--budget 1").ends(0, "The budget ran out on `web`");
    assert!(!project.run("").stdout.contains("budget"));
}

#[test]
fn a_fault_that_two_charts_share_is_printed_once() {
    let project = Project::new();
    project.chart("a", "").chart("b", "").write("shared.yaml", "tag: latest\n");
    assert_eq!(project.findings("-f shared.yaml"), ["shared.yaml:1 warning[floating-tag]"]);
}

#[test]
fn fingerprints_survive_moved_lines() {
    let project = Project::new();
    let fingerprints = |text: String| {
        let findings = &project.write("a.yaml", text).json("")["findings"];
        [0, 1].map(|index| findings[index]["fingerprint"].as_str().unwrap().to_owned())
    };
    let twice = pod("a", "latest") + "---\n" + &pod("a", "latest");
    let before = fingerprints(twice.clone());
    assert_ne!(before[0], before[1]);
    assert_eq!(fingerprints(format!("# moved\n\n{twice}")), before);
}

#[test]
fn threads_do_not_change_the_output() {
    let project = Project::new();
    for index in 0..20 {
        project
            .chart(&format!("chart{index}"), "")
            .write(&format!("{index}/a.yaml"), pod("a", "latest"));
    }
    let with = |threads| {
        Run::of(project.command("--select all --format json").env("RAYON_NUM_THREADS", threads))
    };
    let alone = with("1");
    alone.ends(1, "chart19");
    assert_eq!(alone.stdout, with("7").stdout);
}

#[test]
fn a_closed_pipe_is_quiet() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::of(project().command("").stdout(Stdio::from(writer)));
    assert_eq!((run.status, &*run.stderr), (1, ""));
}

#[test]
fn it_describes_itself() {
    let project = Project::new();
    project.run("rules").ends(0, "policy (off unless selected)\n  blocked-eviction");
    project.run("explain floating-tag").ends(0, "# floating-tag\n");
    project.run("explain floting-tag").ends(2, "did you mean `floating-tag`?");
    project.run("completions bash").ends(0, "--write-baseline");
    project.run("completions fish").ends(0, "floating-tag");
    project.run("man").ends(0, ".TH chartlint 1");
}

#[test]
fn colour_follows_the_flag_and_then_the_environment() {
    let project = project();
    let has_colour = |flags, names: &[&str]| {
        let mut command = project.command(flags);
        Run::of(command.envs(names.iter().map(|name| (name, "1")))).stdout.contains('\u{1b}')
    };
    assert!(has_colour("--color always", &["NO_COLOR"]) && has_colour("", &["FORCE_COLOR"]));
    assert!(!has_colour("", &[]) && !has_colour("", &["FORCE_COLOR", "NO_COLOR"]));
    assert!(!has_colour("--color never", &["FORCE_COLOR"]));
    assert!(!has_colour("--color always --format json", &[]));
}

#[test]
fn a_report_overwrites_no_input() {
    let project = project();
    project.chart("web", "").write("web/files/a.json", "{}").write("prod.yaml", "tag: v2\n");
    for file in
        ["k8s/web.yaml", "web/values.yaml", "web/files/a.json", "prod.yaml", "chartlint.toml"]
    {
        let before = project.read(file);
        project
            .run(&format!("-f prod.yaml --report json={file}"))
            .ends(2, "would overwrite an input");
        assert_eq!(project.read(file), before);
    }
    project.run("--report json=a --report sarif=./a").ends(2, "would overwrite another report");
    for _ in 0..2 {
        project.run("--report json=web/report.json").ends(1, "Checked");
    }
}

#[test]
fn a_report_can_go_to_standard_output() {
    let project = project();
    let run = project.run("--report gitlab=-");
    assert!(serde_json::from_str::<serde_json::Value>(&run.stdout).unwrap().is_array());
    assert!(run.stderr.contains("Checked 2 manifests") && !project.path("-").exists());
    for name in if cfg!(unix) { &["log", "/dev/stdout"][..] } else { &["log"] } {
        let log = std::fs::File::create(project.path("log")).unwrap();
        Run::of(project.command(&format!("--report gitlab={name}")).stdout(log));
        let log = project.read("log");
        assert!(log.contains("Checked 2 manifests") && log.ends_with(&run.stdout), "{log}");
    }
}

#[test]
fn paths_in_a_submodule_start_at_the_workspace() {
    let project = Project::new();
    project
        .write("vendor/.git", "gitdir: ../.git/modules/vendor")
        .write("vendor/a.yaml", pod("a", "latest"));
    let mut command = project.command("vendor --format github");
    let workspace = project.path("").canonicalize().unwrap();
    Run::of(command.env("GITHUB_WORKSPACE", workspace)).ends(1, "::warning file=vendor/a.yaml,");
}

#[test]
fn the_hook_builds_with_the_lock_file() {
    // pre-commit's `rust` runs `cargo install` without `--locked`.
    assert!(include_str!("../../../.pre-commit-hooks.yaml").contains("language: python"));
    assert!(include_str!("../../../pyproject.toml").contains("locked = true"));
}
