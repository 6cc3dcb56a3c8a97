//! Users' text stays text, and their secrets stay theirs.

use crate::project::{Project, Run, pod};

/// Everything that a run prints or writes, by format.
fn outputs(project: &Project, arguments: &str) -> Vec<(&'static str, String)> {
    let formats = ["text", "short", "json", "sarif", "github", "gitlab", "junit"].map(|format| {
        let mut command = project.command(&format!("{arguments} --format {format}"));
        let run = Run::of(command.env("GITHUB_STEP_SUMMARY", "summary.md"));
        assert_eq!(run.status, 1, "{run:?}");
        (format, run.stdout + &run.stderr)
    });
    project.run(&format!("{arguments} --write-baseline"));
    let files = [("summary", "summary.md"), ("baseline", "chartlint-baseline.json")];
    formats.into_iter().chain(files.map(|(name, file)| (name, project.read(file)))).collect()
}

#[test]
fn no_format_can_be_escaped_from() {
    let image =
        r#""a\e[2J\n::add-mask::x ##[error]x ` <img src=x> [x](y) \u202E:latest" # ##[group]"#;
    let name = if cfg!(unix) { "::notice::\u{1b}[2J.yaml" } else { "a.yaml" };
    let project = Project::new();
    project.write(name, pod("a", "v1").replace("example.com/a:v1", image));
    for (format, output) in outputs(&project, "") {
        assert!(output.contains("add-mask") && !output.contains('\u{1b}'), "{format}: {output}");
        if format != "baseline" {
            assert!(!output.contains('\u{202E}') && !output.contains("##["), "{format}: {output}");
        }
        let commands = output.lines().filter(|line| line.trim_start().starts_with("::"));
        assert_eq!(commands.count(), usize::from(format == "github"), "{format}: {output}");
        assert!(!matches!(format, "summary" | "junit") || !output.contains("<img"), "{output}");
        assert!(!matches!(format, "summary" | "sarif") || !output.contains("[x](y)"), "{output}");
    }
}

pub fn assert_masked(project: &Project, arguments: &str) {
    for (format, output) in outputs(project, arguments) {
        let leaks: Vec<_> = output.split("\n\n").filter(|it| it.contains("s3cr3t")).collect();
        assert!(leaks.is_empty(), "{format}: {}", leaks.join("\n\n"));
    }
}

#[test]
fn the_secrets_of_manifests_are_masked() {
    let project = Project::new();
    project.write(
        "a.yaml",
        pod("a", "latest") + "      env: [{name: DB_PASSWORD, value: s3cr3t-a}]\n",
    );
    project.write(
        "b.yaml",
        "apiVersion: v1\nkind: Secret\nmetadata: {name: b}\ndata:\n  a: s3cr3t-b!\n  b: czNjcjN0\n",
    );
    project.write(
        "c.yaml",
        "apiVersion: v1\nkind: Secret\nstringData:\n  a: s3cr3t-c\n b: s3cr3t-d\n",
    );
    project.run("--select all").ends(1, "value: ***");
    assert_masked(&project, "--select all");
}

#[test]
fn the_secrets_of_values_are_masked() {
    let project = Project::new();
    let secret =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata:\n  a: {{ .Values.plain }}\n";
    project.chart("web", "").write("web/templates/secret.yaml", secret);
    project.write("web/templates/pod.yaml", pod("a", "{{ .Values.auth.password }}-latest"));
    project.write("prod.yaml", "plain: s3cr3t-a!\nauth: {password: s3cr3t-b}\n");
    assert_masked(&project, "--select all -f prod.yaml");
    project.write("chartlint-baseline.json", "");
    assert_masked(&project, "--select all --set plain=s3cr3t-a!,auth.password=s3cr3t-b");
}
