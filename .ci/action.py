"""Runs the steps of action.yml as a GitHub runner would, and checks what they leave behind."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import jsonschema
import yaml

ROOT = Path(__file__).resolve().parent.parent
TARGET = "x86_64-unknown-linux-musl"
CHART = "charts/my shop; $(touch injected)"


@dataclass
class Run:
    status: int
    log: str
    summary: str


def run_action(workspace: Path, inputs: dict[str, str], ref: str = "main") -> Run:
    """Releases are looked for in the folder `server` beside the workspace."""
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    assert inputs.keys() <= action["inputs"].keys()
    context = {"github.action_repository": "owner/chartlint", "github.action_ref": ref}
    for name, declared in action["inputs"].items():
        context[f"inputs.{name}"] = inputs.get(name, declared["default"])
    temp = Path(tempfile.mkdtemp(dir=workspace.parent))
    summary, outputs = temp / "summary", temp / "outputs"
    summary.touch()
    runner = {
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_OUTPUT": str(outputs),
        "GITHUB_SERVER_URL": (workspace.parent / "server").as_uri(),
        "GITHUB_STEP_SUMMARY": str(summary),
        "GITHUB_WORKSPACE": str(workspace),
        "RUNNER_ARCH": "X64",
        "RUNNER_OS": "Linux",
        "RUNNER_TEMP": str(temp),
    }
    status, log = 0, ""
    for step in action["runs"]["steps"]:
        assert "${{" not in step["run"], "inputs must reach the shell through the environment"
        outputs.write_text("")
        own = {name: context[value.strip("${} ")] for name, value in step["env"].items()}
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=workspace,
            env=os.environ | runner | own,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        status, log = done.returncode, log + done.stdout
        if status:
            break
        for name, value in re.findall(r"(.*?)=(.*)", outputs.read_text()):
            context[f"steps.{step['id']}.outputs.{name}"] = value
    return Run(status, log, summary.read_text())


def edit(file: Path, old: str, new: str) -> int:
    """Returns the number of the line."""
    text = file.read_text()
    file.write_text(text.replace(old, new))
    return text[: text.index(old)].count("\n") + 1


def check_findings(workspace: Path, binary: str, schema: Path) -> None:
    templates = f"{CHART}/templates"
    error_line = edit(workspace / templates / "_helpers.tpl", "imagePullPolicy", "imagePulPolicy")
    warning_line = edit(workspace / templates / "deployment.yaml", "-api.", "-apy.")
    (workspace / "big values.yaml").write_text("replicas: 5\n")
    inputs = {
        "binary": binary,
        "paths": f"{CHART}\n",
        "k8s": "1.30..1.32",
        "values": "big values.yaml\n",
        "sarif-file": "out/chartlint.sarif",
    }
    run = run_action(workspace, inputs)
    assert run.status == 1 and not (workspace / "injected").exists(), run
    assert re.findall(
        r"^::(\w+) file=(.*?),line=(\d+),.*?title=(.*?)::", run.log, re.MULTILINE
    ) == [
        ("error", f"{templates}/_helpers.tpl", str(error_line), "unknown-field"),
        ("warning", f"{templates}/deployment.yaml", str(warning_line), "unknown-service"),
    ], run
    for text in ["| 1.30 | 1.31 | 1.32 |", "| fails | fails | fails |", "| unknown-service |"]:
        assert text in run.summary, run

    sarif = json.loads((workspace / inputs["sarif-file"]).read_text())
    jsonschema.validate(sarif, json.loads(schema.read_text()))
    results, rules = sarif["runs"][0]["results"], sarif["runs"][0]["tool"]["driver"]["rules"]
    assert len(results) == 2 and all(result["relatedLocations"] for result in results), results
    assert len(rules) == 2 and all("## Bad" in rule["help"]["text"] for rule in rules), rules
    assert run_action(workspace, inputs | {"fail-on": "never"}).status == 0
    run = run_action(workspace, inputs | {"changed-since": "main"})
    assert run.status == 2 and "is in no git repository" in run.log, run
    print("action: the annotations, the summary and the SARIF are right")


def check_installs(workspace: Path, binary: str) -> None:
    release = workspace.parent / "server/owner/chartlint/releases/download/v1.0.0"
    subprocess.run([ROOT / ".github/pack.sh", Path(binary).parent, TARGET, release], check=True)
    run = run_action(workspace, {}, "v1.0.0")
    assert run.status == 0 and "from source" not in run.log and "1 chart" in run.summary, run

    (release / f"chartlint-{TARGET}.tar.gz").write_text("damaged")
    run = run_action(workspace, {}, "v1.0.0")
    assert run.status != 0 and "FAILED" in run.log and not run.summary, run

    run = run_action(workspace, {}, "v2.0.0")
    assert run.status == 0 and "from source" in run.log and "1 chart" in run.summary, run
    print("action: it takes a release, refuses a damaged one, and builds where there is none")


def main(binary: str, schema: str, scratch: str) -> None:
    clean, broken = Path(scratch, "clean"), Path(scratch, "broken")
    shutil.copytree(ROOT / "testdata/team/charts/shop", broken / CHART)
    check_findings(broken, binary, Path(schema))
    shutil.copytree(ROOT / "testdata/team", clean)
    check_installs(clean, binary)


if __name__ == "__main__":
    main(*sys.argv[1:])
