#!/usr/bin/env python3
"""Record what real Helm and a real API server say to the steps in testdata/upgrades.

A step is two patches of one object. The first is installed as a chart, and upgraded to the second.
The verdicts go to testdata/upgrades/verdicts/helm-MAJOR-on-MINOR.tsv.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import yaml

import api_server

STEPS = Path(__file__).resolve().parent.parent / "testdata" / "upgrades"


def patched(base: Any, patch: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(patch, dict)):
        return patch
    return base | {key: patched(base.get(key), value) for key, value in patch.items()}


def write_pairs(folder: Path, only: str) -> list[Path]:
    for path in sorted(STEPS.glob("*.yaml")):
        for subject in yaml.safe_load_all(path.read_text()):
            for step, patches in subject["steps"].items():
                base = patched({"metadata": {"name": step}}, subject["object"])
                for side, patch in zip(["before", "after"], patches, strict=True):
                    chart = folder / f"{subject['name']}.{step}" / side
                    (chart / "templates").mkdir(parents=True)
                    (chart / "Chart.yaml").write_text("apiVersion: v2\nname: a\nversion: 1.0.0\n")
                    (chart / "templates" / "a.yaml").write_text(json.dumps(patched(base, patch)))
    return sorted(folder.glob(only))


def write_kubeconfig(path: Path, server: api_server.ApiServer) -> None:
    address = f"https://{server.connection.host}:{server.connection.port}"
    parts = {
        "cluster": {"server": address, "insecure-skip-tls-verify": True},
        "user": {"token": server.token},
        "context": {"cluster": "local", "user": "local"},
    }
    config = {f"{kind}s": [{"name": "local", kind: part}] for kind, part in parts.items()}
    path.touch(0o600)
    path.write_text(json.dumps({"current-context": "local", **config}))


def verdict(helm: Path, kubeconfig: Path, pair: Path, namespace: str) -> str:
    def run(*words: str | Path) -> subprocess.CompletedProcess[str]:
        environment = os.environ | {"KUBECONFIG": str(kubeconfig)}
        command = [helm, *words, "--namespace", namespace]
        return subprocess.run(command, capture_output=True, text=True, env=environment, check=False)

    installed = run("install", "a", pair / "before", "--create-namespace")
    if installed.returncode:
        raise SystemExit(f"{pair.name} does not install: {installed.stderr}")
    upgraded = run("upgrade", "a", pair / "after")
    run("uninstall", "a")
    return "refused" if upgraded.returncode else "accepted"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--helm", required=True, type=Path)
    add("--etcd", required=True, type=Path)
    add("--kube-apiserver", required=True, type=Path)
    add("--only", default="*", metavar="GLOB", help="the steps to ask about, such as 'job.*'")
    options = parser.parse_args()
    major = subprocess.check_output([options.helm, "version", "--short"], text=True)[1]
    with (
        tempfile.TemporaryDirectory() as folder,
        api_server.started(options.etcd, options.kube_apiserver) as server,
    ):
        minor = server.call("GET", "/version")[1]["minor"]
        record = STEPS / "verdicts" / f"helm-{major}-on-1.{minor}.tsv"
        lines = record.read_text().splitlines() if record.exists() else []
        verdicts = dict(line.split("\t") for line in lines)
        kubeconfig = Path(folder, "kubeconfig")
        write_kubeconfig(kubeconfig, server)
        for number, pair in enumerate(write_pairs(Path(folder, "pairs"), options.only)):
            verdicts[pair.name] = verdict(options.helm, kubeconfig, pair, f"step-{number}")
    record.write_text("".join(f"{name}\t{said}\n" for name, said in sorted(verdicts.items())))


if __name__ == "__main__":
    main()
