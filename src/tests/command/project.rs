//! A git repository to run chartlint in.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value as Json;
use tempfile::TempDir;

pub struct Project(TempDir);

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A pod whose image, on line 8, has this tag. `latest` gives a `floating-tag` warning.
pub fn pod(name: &str, tag: &str) -> String {
    let head = format!("apiVersion: v1\nkind: Pod\nmetadata:\n  name: {name}\n");
    format!("{head}spec:\n  containers:\n    - name: main\n      image: example.com/{name}:{tag}\n")
}

impl Project {
    /// Its chartlint.toml selects `floating-tag`, and fails on warnings.
    pub fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write(".git/HEAD", "").configure("");
        project
    }

    /// A real repository on the branch `main`, or `None` on a machine without git.
    pub fn with_git() -> Option<Self> {
        Command::new("git").arg("--version").output().ok()?;
        let project = Self::new();
        project.remove(".git").git("init -q -b main");
        Some(project)
    }

    pub fn git(&self, arguments: &str) -> &Self {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        git.args(["-c", "commit.gpgsign=false"]).env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE");
        Run::of(git.args(arguments.split(' ')).current_dir(&self.0)).ends(0, "");
        self
    }

    pub fn commit(&self) -> &Self {
        self.git("add --all").git("commit -q --allow-empty -m change")
    }

    pub fn remove(&self, name: &str) -> &Self {
        fs::remove_file(self.path(name)).or_else(|_| fs::remove_dir_all(self.path(name))).unwrap();
        self
    }

    pub fn configure(&self, rest: &str) -> &Self {
        let start = "select = [\"floating-tag\", \"suppressions\"]\nfail-on = \"warning\"\n";
        self.write("chartlint.toml", format!("{start}{rest}"))
    }

    /// A chart with one pod, whose tag is the value `tag`.
    pub fn chart(&self, folder: &str, more_metadata: &str) -> &Self {
        let name = folder.rsplit('/').next().unwrap();
        let metadata = format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n{more_metadata}");
        self.write(&format!("{folder}/Chart.yaml"), metadata)
            .write(&format!("{folder}/values.yaml"), "tag: v1\n")
            .write(&format!("{folder}/templates/pod.yaml"), pod(name, "{{ .Values.tag }}"))
    }

    pub fn pack(&self, chart: &str, archive: &str) {
        let packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        let mut packer = tar::Builder::new(packer);
        packer.append_dir_all(chart.rsplit('/').next().unwrap(), self.path(chart)).unwrap();
        self.write(archive, packer.into_inner().unwrap().finish().unwrap());
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_chartlint"));
        command.current_dir(&self.0).args(arguments.split_whitespace()).stdin(Stdio::null());
        for name in ["GITHUB_STEP_SUMMARY", "FORCE_COLOR", "NO_COLOR", "GIT_DIR", "GIT_INDEX_FILE"]
        {
            command.env_remove(name);
        }
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// As on a small CI machine: with 2 GiB of address space, where the system can cap that.
    pub fn run_capped(&self, arguments: &str) -> Run {
        if !cfg!(target_os = "linux") {
            return self.run(arguments);
        }
        let mut shell = Command::new("sh");
        let script = format!("ulimit -v 2097152 && exec \"$0\" {arguments}");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_chartlint")]).current_dir(&self.0);
        Run::of(shell.stdin(Stdio::null()).env_remove("GITHUB_STEP_SUMMARY"))
    }

    pub fn json(&self, arguments: &str) -> Json {
        let run = self.run(&format!("{arguments} --format json"));
        serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("no JSON: {run:?}"))
    }

    /// Each as `file:line level[rule]`.
    pub fn findings(&self, arguments: &str) -> Vec<String> {
        let describe = |it: &Json| {
            format!("{}:{} {}[{}]", it["file"], it["line"], it["severity"], it["rule"])
                .replace('"', "")
        };
        self.json(arguments)["findings"].as_array().unwrap().iter().map(describe).collect()
    }

    /// The paths of what was linted.
    pub fn inputs(&self, arguments: &str) -> Vec<String> {
        let path = |input: &Json| input["path"].as_str().unwrap().to_owned();
        self.json(arguments)["summary"]["inputs"].as_array().unwrap().iter().map(path).collect()
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }

    #[track_caller]
    pub fn ends(&self, status: i32, saying: &str) {
        let says = self.stdout.contains(saying) || self.stderr.contains(saying);
        let Self { stdout, stderr, .. } = self;
        assert!(self.status == status && says, "status {}:\n{stdout}{stderr}", self.status);
    }
}
