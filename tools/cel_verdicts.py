#!/usr/bin/env python3
"""Put the pairs in testdata/cel to a real API server. Its README describes the files.

It fails where the server departs from the recorded verdict.
"""

import argparse
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

from api_server import ApiServer, Json, started, wait_for

FIXTURES = Path(__file__).resolve().parent.parent / "testdata/cel"
LISTS = {"cel": "validations: [{expression: %s}]", "rule": "x-kubernetes-validations: [{rule: %s}]"}


@dataclass
class Pair:
    line: int
    verdict: str
    definitions: list[Json]
    manifest: Json


def pair(line: int, verdict: str, form: str, entries: str, manifest: str) -> Pair:
    name = f"case-{line + 1}"
    frame = FIXTURES / ("policy.yaml" if form in ("cel", "policy") else "crd.yaml")
    text = frame.read_text().replace("NAME", name).replace("ENTRIES", entries)
    parsed = yaml.safe_load(manifest.replace("NAME", name))
    return Pair(line, verdict, list(yaml.safe_load_all(text)), parsed)


def read(lines: list[str]) -> list[Pair]:
    pairs, current = [], {"object": "", "schema": ""}
    for index, line in enumerate(lines):
        word, _, rest = line.partition(" ")
        if word in current:
            current[word] = rest
        elif word not in ("", "#"):
            form, _, text = rest.partition(" ")
            entries = LISTS[form] % json.dumps(text, ensure_ascii=False) if form in LISTS else text
            if form in ("rule", "crd"):
                entries = f"{current['schema']}, {entries}"
            pairs.append(pair(index, word, form, entries, current["object"]))
    return pairs


def create(server: ApiServer, manifest: Json) -> tuple[bool, Json]:
    if manifest["kind"] == "CustomResourceDefinition":
        server.define(manifest)
        return True, {}
    namespace = manifest["metadata"].get("namespace", "default")
    path = server.collection(manifest["apiVersion"], manifest["kind"], namespace)
    return server.call("POST", str(path), manifest)


def ask(server: ApiServer, pairs: list[Pair]) -> list[tuple[str, str]]:
    for manifest in yaml.safe_load_all((FIXTURES / "cluster.yaml").read_text()):
        create(server, manifest)
    # Policies take effect a little later, and in order. Once the last one does, all do.
    probe = "{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME}}"
    last = pair(-1, "", "cel", LISTS["cel"] % "'false'", probe)
    created = [[create(server, it) for it in each.definitions] for each in [*pairs, last]]
    wait_for("the policies", lambda: not server.try_out(last.manifest)[0])
    answers = []
    for each, ((is_valid, answer), *_) in zip(pairs, created, strict=False):
        verdict = "invalid"
        if is_valid:
            is_taken, answer = server.try_out(each.manifest)
            verdict = "accepts" if is_taken else "refuses"
        answers.append((verdict, answer.get("message", "")))
    return answers


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--etcd", type=Path, required=True)
    parser.add_argument("--record", action="store_true", help="write the verdicts down")
    parser.add_argument("server", type=Path, metavar="KUBE_APISERVER")
    options = parser.parse_args()

    lines = (FIXTURES / "pairs.txt").read_text().splitlines()
    pairs = read(lines)
    with started(options.etcd, options.server) as server:
        answers = ask(server, pairs)
    changed = [
        (it, *answer) for it, answer in zip(pairs, answers, strict=True) if it.verdict != answer[0]
    ]
    for each, verdict, reason in changed:
        print(f"pairs.txt:{each.line + 1}: the server says `{verdict}` {reason}")
        lines[each.line] = verdict + lines[each.line].removeprefix(each.verdict)
    if options.record:
        (FIXTURES / "pairs.txt").write_text("\n".join([*lines, ""]))
    print(f"asked about {len(pairs)} pairs")
    return 1 if changed and not options.record else 0


if __name__ == "__main__":
    sys.exit(main())
