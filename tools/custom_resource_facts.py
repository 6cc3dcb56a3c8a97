#!/usr/bin/env python3
"""Write the tables of common custom resources in crates/kube/src/api/data from their CRDs.

data/custom-sources.txt says where the CRDs are. CLONES holds a git clone of each repository that
it lists, at `owner+name`. Only names, types, required fields and enums are kept.
"""

import argparse
import hashlib
import subprocess
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import yaml

Json = dict[str, Any]

DATA = Path(__file__).resolve().parent.parent / "crates/kube/src/api/data"
HEADER = "# Written by tools/custom_resource_facts.py. Do not edit.\n"
SCALARS = {"string", "integer", "number", "boolean"}
# The server has its own schema for the first three, and an operator writes the last.
NOT_THE_AUTHORS = {"apiVersion", "kind", "metadata", "status"}


class Types:
    """Each set of fields once, however many kinds have it."""

    def __init__(self) -> None:
        self.ids: dict[str, str] = {}

    def shape(self, name: str, schema: Json) -> str:
        values = schema.get("additionalProperties")
        if schema.get("x-kubernetes-int-or-string"):
            return "int-or-string"
        if schema.get("type") in SCALARS:
            return str(schema["type"])
        if schema.get("type") == "array":
            return "[]" + self.shape(name, schema.get("items", {}))
        if schema.get("x-kubernetes-preserve-unknown-fields") or "type" not in schema:
            return "any"
        if not schema.get("properties") or schema.get("x-kubernetes-embedded-resource"):
            return "{}" + (self.shape(name, values) if isinstance(values, dict) else "any")
        required = schema.get("required", [])
        fields = sorted(schema["properties"].items())
        lines = "".join(self.field(key, field, key in required) for key, field in fields)
        digest = hashlib.sha256(lines.encode()).hexdigest()[:6]
        return self.ids.setdefault(lines, f"{name}.{digest}")

    def field(self, name: str, schema: Json, is_required: bool) -> str:
        line = f" {name} {self.shape(name, schema)}"
        if is_required and "default" not in schema and not schema.get("nullable"):
            line += " required"
        words = schema.get("items", schema).get("enum", [])
        if words and all(isinstance(word, str) and "|" not in word for word in words):
            line += " =" + "|".join(words)
        return line + "\n"


def definitions(clones: Path) -> Iterator[Json]:
    for line in (DATA / "custom-sources.txt").read_text().splitlines():
        if line.startswith("#"):
            continue
        repository, commit, pattern = line.split()
        clone = clones / repository.replace("/", "+")
        git = ["git", "-C", str(clone / "repo" if (clone / "repo").is_dir() else clone)]
        listing = subprocess.check_output([*git, "ls-tree", "-r", "--name-only", commit], text=True)
        paths = [path for path in listing.splitlines() if fnmatch(path, pattern)]
        if not paths:
            raise SystemExit(f"{repository} has no {pattern}")
        for path in paths:
            text = subprocess.check_output([*git, "show", f"{commit}:{path}"])
            for document in yaml.load_all(text, yaml.CSafeLoader):
                if document and document.get("kind") == "CustomResourceDefinition":
                    yield document["spec"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, metavar="CLONES")
    # Go reads a bare `=` as text.
    yaml.CSafeLoader.add_constructor("tag:yaml.org,2002:value", lambda _, node: node.value)
    types, kinds = Types(), {}
    for spec in definitions(parser.parse_args().clones):
        names = spec["names"]
        for version in spec["versions"]:
            root = version["schema"]["openAPIV3Schema"]
            fields = root.get("properties", {}).items()
            own = {name: field for name, field in fields if name not in NOT_THE_AUTHORS}
            shape = types.shape(names["kind"], {**root, "properties": own})
            key = f"{spec['group']}/{version['name']} {names['kind']}"
            kinds[key] = f"{key} {spec['scope'].lower()} {names['plural']} {shape}\n"
    (DATA / "custom-kinds.txt").write_text(
        HEADER + "# apiVersion kind scope resource type\n" + "".join(sorted(kinds.values()))
    )
    blocks = sorted((name, lines) for lines, name in types.ids.items())
    (DATA / "custom-schema.txt").write_text(
        HEADER
        + "# A type, then its fields: name shape [required] [=word|word]\n"
        + "".join(f"\n{name}\n{lines}" for name, lines in blocks)
    )


if __name__ == "__main__":
    main()
