#!/usr/bin/env python3
"""Ask real kustomize about the cases in testdata/kustomize.

crates/kustomize/tests/recorded.rs describes their format. `record` writes kustomize's answers
into the files, and `compare` fails where a recorded answer is not kustomize's.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

FIXTURES = Path(__file__).resolve().parent.parent / "testdata" / "kustomize"


def write(case: list[str], folder: Path) -> None:
    files: dict[str, str] = {}
    name = ""
    for line in case:
        if line.startswith("-- "):
            name = line[3:]
            files[name] = ""
        elif name:
            files[name] += line + "\n"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def answered(case: str, kustomize: Path, helm: Path) -> str:
    question = [line for line in case.splitlines() if not line.startswith("=>")]
    with tempfile.TemporaryDirectory() as folder:
        write(question, Path(folder))
        command: list[str | Path] = [kustomize, "build", "--enable-helm", "--helm-command", helm]
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, timeout=60, check=False
        )
    answer = ["fails"] if done.returncode else done.stdout.splitlines()
    return "\n".join(question + [f"=> {line}" if line else "=>" for line in answer])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["record", "compare"])
    parser.add_argument("--kustomize", type=Path, required=True, help="version 5.8.1")
    parser.add_argument("--helm", type=Path, required=True, help="version 4.2")
    options = parser.parse_args()
    programs = options.kustomize.resolve(), options.helm.resolve()
    differences = 0
    for path in sorted(FIXTURES.glob("*.txt")):
        cases = [f"## {case}".rstrip("\n") for case in f"\n\n{path.read_text()}".split("\n\n## ")[1:]]
        answers = [answered(case, *programs) for case in cases]
        if options.action == "record":
            path.write_text("\n\n".join(answers) + "\n")
            continue
        for case, answer in zip(cases, answers, strict=True):
            if case != answer:
                differences += 1
                print(f"{path.name}: {case.splitlines()[0]}")
    return int(differences > 0)


if __name__ == "__main__":
    sys.exit(main())
