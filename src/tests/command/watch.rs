//! `--watch`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::channel;
use std::time::Duration;

use crate::project::{Project, pod};

/// Only so that a run that never comes ends the test.
const PATIENCE: Duration = Duration::from_secs(120);

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

#[test]
fn each_change_is_linted() {
    let (project, (output, input)) = (Project::new(), std::io::pipe().unwrap());
    let mut command = project
        .chart("web", "")
        .command("web --watch --format short --report json=web/report.json");
    let _running = Running(
        command.stdout(input.try_clone().unwrap()).stderr(Stdio::from(input)).spawn().unwrap(),
    );
    let (sender, lines) = channel();
    std::thread::spawn(move || {
        BufReader::new(output).lines().try_for_each(|line| sender.send(line.unwrap()))
    });
    let run_says = |words: &str| {
        for words in [words, "Watching"] {
            while !lines.recv_timeout(PATIENCE).expect(words).contains(words) {}
        }
    };
    run_says("Checked 1 chart");
    project.write("web/values.yaml", "tag: latest\n");
    run_says("web/values.yaml:1");
    project.write("web/templates/more/pod.yaml", pod("more", "latest"));
    run_says("web/templates/more/pod.yaml:8");
    project.configure("no-such-key = 1");
    run_says("no-such-key");
    project.configure("");
    run_says("web/values.yaml:1");
}

#[test]
fn standard_input_cannot_be_watched() {
    Project::new().run("- --watch").ends(2, "cannot read standard input again");
}
