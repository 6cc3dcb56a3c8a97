//! Runs the examples in `rules/*.md` and `docs/policies.md`, and the cases in `testdata/cases/*.md`.
//!
//! Each heading with fenced files under it is one run of `chartlint . --format json`:
//!
//! - A fence such as `yaml templates/web.yaml` is a file, and a bare `yaml` is `manifest.yaml`.
//!   A case with `templates/` gets a Chart.yaml unless it has one.
//! - A fence `sh` with `chartlint ARGUMENTS` replaces the `.`.
//! - A line that ends in `# <- warning[rule] text` must have that finding, with the text in its
//!   message, its help, its reason or the flags that reproduce it. The marker is cut before the run.
//! - Any other finding of a rule that a marker or the file's name names fails the case. Under
//!   the heading `Good`, so does any error or warning.

mod fix_cases;

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value as Json;
use tempfile::TempDir;

const MARKER: &str = "# <- ";

#[derive(Default)]
struct Case {
    rule: String,
    title: String,
    arguments: Vec<String>,
    files: Vec<(String, String)>,
    expected: Vec<Expected>,
    /// The files that `--fix` changes, as it leaves them.
    fixed: Vec<(String, String)>,
}

#[derive(Debug)]
struct Expected {
    file: String,
    line: usize,
    severity: String,
    rule: String,
    says: String,
}

impl Expected {
    fn matches(&self, finding: &Json) -> bool {
        let text = |key: &str| finding[key].as_str().unwrap_or_default();
        let flags: Vec<&str> = finding["reproduce"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Json::as_str)
            .collect();
        (text("file"), text("severity"), text("rule")) == (&self.file, &self.severity, &self.rule)
            && finding["line"] == self.line
            && [text("message"), text("help"), text("reason"), &flags.join(" ")]
                .join(" ")
                .contains(&self.says)
    }
}

impl Case {
    fn add_file(&mut self, name: &str, lines: &[&str]) {
        let mut text = String::new();
        for (index, line) in lines.iter().enumerate() {
            let mut parts = line.split(MARKER);
            let code = parts.next().unwrap_or_default();
            text.extend([if line.contains(MARKER) { code.trim_end() } else { code }, "\n"]);
            for marker in parts {
                let (severity, rest) =
                    marker.split_once('[').expect("a marker is `level[rule] text`");
                let (rule, says) = rest.split_once(']').expect("a marker is `level[rule] text`");
                let [file, severity, rule, says] =
                    [name, severity, rule, says.trim()].map(str::to_owned);
                self.expected.push(Expected { file, line: index + 1, severity, rule, says });
            }
        }
        self.files.push((name.to_owned(), text));
    }

    fn write(&self) -> Result<TempDir, Failed> {
        let folder = tempfile::tempdir()?;
        if self.files.iter().any(|(name, _)| name.starts_with("templates/")) {
            fs::write(
                folder.path().join("Chart.yaml"),
                "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
            )?;
        }
        for (name, text) in &self.files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder.path()))?;
            fs::write(path, text)?;
        }
        Ok(folder)
    }

    fn lint(&self) -> Result<Vec<Json>, Failed> {
        let folder = self.write()?;
        let output =
            chartlint(&folder).args(&self.arguments).args(["--format", "json"]).output()?;
        let report: Json = serde_json::from_slice(&output.stdout)
            .map_err(|_| format!("no report: {}", String::from_utf8_lossy(&output.stderr)))?;
        Ok(report["findings"].as_array().cloned().unwrap_or_default())
    }

    fn run(&self) -> Result<(), Failed> {
        let mut findings = self.lint()?;
        let mut faults = Vec::new();
        for expected in &self.expected {
            match findings.iter().position(|finding| expected.matches(finding)) {
                Some(index) => drop(findings.remove(index)),
                None => faults.push(format!("missed {expected:?}")),
            }
        }
        // A case that marks nothing, in a file that is no rule's, would judge nothing.
        let page = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("rules/{}.md", self.rule));
        let is_sound =
            self.title.starts_with("Good") || (self.expected.is_empty() && !page.exists());
        let is_judged = |finding: &&Json| {
            finding["rule"] == self.rule
                || self.expected.iter().any(|expected| finding["rule"] == expected.rule)
                || (is_sound && finding["severity"] != "note")
        };
        faults.extend(
            findings.iter().filter(is_judged).map(|finding| format!("unexpected {finding}")),
        );
        if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
    }
}

fn chartlint(folder: &TempDir) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_chartlint"));
    command.current_dir(folder);
    command
}

fn parse(rule: &str, markdown: &str) -> Vec<Case> {
    let mut cases: Vec<Case> = Vec::new();
    let mut lines = markdown.lines();
    while let Some(line) = lines.next() {
        if line.starts_with('#') {
            let title = line.trim_start_matches(['#', ' ']).to_owned();
            cases.push(Case {
                rule: rule.to_owned(),
                title,
                arguments: vec![".".to_owned()],
                ..Case::default()
            });
        } else if let (Some(info), Some(case)) = (line.strip_prefix("```"), cases.last_mut()) {
            let block: Vec<&str> = lines.by_ref().take_while(|line| *line != "```").collect();
            match info.split_once(' ') {
                Some(("diff", name)) => case.add_diff(name, &block),
                Some((_, name)) => case.add_file(name, &block),
                None if info == "yaml" => case.add_file("manifest.yaml", &block),
                None if info == "sh" => {
                    case.arguments =
                        block.join(" ").split_whitespace().skip(1).map(str::to_owned).collect()
                }
                None => {}
            }
        }
    }
    cases.retain(|case| !case.files.is_empty());
    cases
}

fn has_both_examples(cases: &[Case]) -> Result<(), Failed> {
    let shows_rule = |case: &Case| {
        case.title.starts_with("Bad")
            && case.expected.iter().any(|expected| expected.rule == case.rule)
    };
    if cases.iter().any(shows_rule) && cases.iter().any(|case| case.title.starts_with("Good")) {
        return Ok(());
    }
    Err("a page needs a `Bad` example that marks its rule, and a `Good` one".into())
}

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for folder in ["rules", "testdata/cases", "testdata/fixes"] {
        let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder))
            .expect("the folder exists");
        for path in entries.flatten().map(|entry| entry.path()) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let Some(rule) = name.strip_suffix(".md").filter(|rule| *rule != "README") else {
                continue;
            };
            let cases = parse(rule, &fs::read_to_string(&path).expect("the page is text"));
            if folder == "rules" {
                let verdict = has_both_examples(&cases);
                trials.push(Trial::test(format!("rules/{rule}: has examples"), || verdict));
            }
            trials.extend(cases.into_iter().map(|case| {
                let run = if folder.ends_with("fixes") { Case::run_fix } else { Case::run };
                Trial::test(format!("{folder}/{rule}: {}", case.title), move || run(&case))
            }));
        }
    }
    trials.extend(
        parse("", include_str!("../../docs/policies.md"))
            .into_iter()
            .map(|case| Trial::test(format!("docs/policies: {}", case.title), move || case.run())),
    );
    trials.extend(
        parse("", include_str!("../../docs/fixes.md"))
            .into_iter()
            .map(|case| Trial::test(format!("docs/fixes: {}", case.title), move || case.run_fix())),
    );
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
