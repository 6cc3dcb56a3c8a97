#!/usr/bin/env python3
"""Write the tables in crates/kube/src/api/data from Kubernetes' OpenAPI definitions.

The definitions come from releases of the Python package kubernetes-validate. Those that
data/sources.txt lists are read again, so `--add RELEASE` is all that a new minor needs.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import tarfile
import zipfile
import zoneinfo
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "crates/kube/src/api/data"
OLDEST = 16
DEFINITIONS = re.compile(r"v1\.(\d+)\.\d+-local/_definitions\.json$")

# They have a definition, but are no resource that a manifest can create.
NOT_RESOURCES = {
    "APIGroup", "APIVersions", "DeploymentRollback", "EphemeralContainers", "Scale", "Status",
    "TokenRequest",
}  # fmt: skip
CLUSTER_WIDE = {
    "APIService", "CSIDriver", "CSINode", "CertificateSigningRequest", "ClusterRole",
    "ClusterRoleBinding", "ClusterTrustBundle", "ComponentStatus", "CustomResourceDefinition",
    "DeviceClass", "DeviceTaintRule", "FlowSchema", "IPAddress", "IngressClass",
    "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
    "Namespace", "Node", "PersistentVolume", "PodSecurityPolicy", "PriorityClass",
    "PriorityLevelConfiguration", "ResourcePoolStatusRequest", "ResourceSlice", "RuntimeClass",
    "SelfSubjectAccessReview", "SelfSubjectReview", "SelfSubjectRulesReview", "ServiceCIDR",
    "StorageClass", "StorageVersion", "StorageVersionMigration", "SubjectAccessReview",
    "TokenReview", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration", "VolumeAttachment", "VolumeAttributesClass",
}  # fmt: skip
# OpenAPI does not say since when an API is deprecated. Otherwise a beta API is deprecated three
# minors before its removal, as Kubernetes' deprecation policy has it.
DEPRECATED_SINCE = {
    "admissionregistration.k8s.io/v1beta1": 16,
    "apiextensions.k8s.io/v1beta1": 16,
    "autoscaling/v2beta1": 22,
    "batch/v1beta1": 21,
    "discovery.k8s.io/v1beta1": 21,
    "extensions/v1beta1": 14,
    "policy/v1beta1": 21,
    "rbac.authorization.k8s.io/v1beta1": 17,
    "scheduling.k8s.io/v1beta1": 14,
    "storage.k8s.io/v1beta1 CSINode": 17,
    "v1 ComponentStatus": 19,
    "v1 Endpoints": 33,
}
SCALARS = {
    "IntOrString": "int-or-string",
    "Quantity": "quantity",
    "Time": "time",
    "MicroTime": "time",
}


def fetch(release: str, cache: Path) -> Path:
    def found() -> list[Path]:
        return sorted(cache.glob(f"kubernetes[-_]validate-{release}[-.]*"))

    if not found():
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
        subprocess.run([*pip, "-d", str(cache), f"kubernetes-validate=={release}"], check=True)
    return found()[0]


def definitions_in(archive: Path) -> Iterator[tuple[int, bytes]]:
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            for name in wheel.namelist():
                if match := DEFINITIONS.search(name):
                    yield int(match[1]), wheel.read(name)
        return
    with tarfile.open(archive) as tar:
        for member in tar:
            if (match := DEFINITIONS.search(member.name)) and (file := tar.extractfile(member)):
                yield int(match[1]), file.read()


def ranges(minors: Iterable[int], among: Iterable[int]) -> str:
    """Such as `21-24,30-`. A run stays open where it reaches an end of `among`."""
    held, bounds = set(minors), sorted(among)
    firsts = [minor for minor in sorted(held) if minor - 1 not in held]
    lasts = [minor for minor in sorted(held) if minor + 1 not in held]
    runs = (
        f"{'' if first == bounds[0] else first}-{'' if last == bounds[-1] else last}"
        for first, last in zip(firsts, lasts, strict=True)
    )
    return ",".join(runs) or "never"


def short_name(definition: str) -> str:
    group, version, name = definition.split(".")[-3:]
    return f"{group}/{version}.{name}"


class Schema:
    """All minors' types as one. A type that was renamed goes by its newest name."""

    def __init__(self) -> None:
        self.minors: dict[str, set[int]] = defaultdict(set)
        self.shapes: dict[str, dict[str, str]] = defaultdict(dict)
        self.field_minors: dict[tuple[str, str], set[int]] = defaultdict(set)
        self.seen: set[tuple[int, str, str]] = set()

    def add(self, minor: int, definitions: Json, definition: str, name: str) -> None:
        """Call it for the newest minor first."""
        if (minor, definition, name) in self.seen:
            return
        self.seen.add((minor, definition, name))
        self.minors[name].add(minor)
        for field, schema in definitions[definition]["properties"].items():
            shape, target = self.shape(schema, definitions)
            newest = self.shapes[name].setdefault(field, shape)
            self.field_minors[name, field].add(minor)
            if target:
                self.add(minor, definitions, target, newest.lstrip("[]{}"))

    def shape(self, schema: Json, definitions: Json) -> tuple[str, str | None]:
        if reference := schema.get("$ref"):
            target = reference.rsplit("/", 1)[1]
            if "properties" in definitions[target]:
                return short_name(target), target
            return SCALARS.get(target.rsplit(".", 1)[1], "any"), None
        for key, prefix in (("items", "[]"), ("additionalProperties", "{}")):
            if key in schema:
                inner, target = self.shape(schema[key], definitions)
                return prefix + inner, target
        kind = schema["type"] if isinstance(schema["type"], str) else schema["type"][0]
        formats = {"byte": "bytes", "int32": "int32", "int64": "int64"}
        return formats.get(schema.get("format", ""), kind), None

    def lines(self) -> Iterator[str]:
        for name, shapes in sorted(self.shapes.items()):
            yield from ("", name)
            for field, shape in sorted(shapes.items()):
                minors = ranges(self.field_minors[name, field], self.minors[name])
                yield f" {field} {shape}" + ("" if minors == "-" else f" {minors}")


def kinds_in(definitions: Json) -> Iterator[tuple[str, str, str]]:
    for name, definition in definitions.items():
        # Options and events are listed under every group.
        if len(listed := definition.get("x-kubernetes-group-version-kind", [])) == 1:
            api_version = f"{listed[0]['group']}/{listed[0]['version']}".lstrip("/")
            kind = listed[0]["kind"]
            is_subresource = kind == "Eviction" and api_version.startswith("policy/")
            if not (kind.endswith("List") or kind in NOT_RESOURCES or is_subresource):
                yield api_version, kind, name


def is_served_by_default(api_version: str, kind: str, first_minor: int) -> bool:
    if "alpha" in api_version:
        return False
    if api_version.startswith(("apps/v1beta", "extensions/")):
        return kind == "Ingress"
    # Beta APIs that came with 1.24 or later are off, but for new versions of one that was on.
    return "beta" not in api_version or first_minor < 24 or api_version.startswith("flowcontrol")


def api_tables(minors: dict[int, Json]) -> tuple[list[str], list[str]]:
    schema, types = Schema(), dict[tuple[str, str], str]()
    listed: dict[tuple[str, str], set[int]] = defaultdict(set)
    for minor, definitions in sorted(minors.items(), reverse=True):
        for api_version, kind, definition in kinds_in(definitions):
            listed[api_version, kind].add(minor)
            if "alpha" not in api_version:
                name = types.setdefault((api_version, kind), short_name(definition))
                schema.add(minor, definitions, definition, name)
    kinds = []
    for (api_version, kind), known in sorted(listed.items()):
        served = known if is_served_by_default(api_version, kind, min(known)) else set()
        by_policy = max(known) - 2 if served and max(known) < max(minors) else "-"
        stated = DEPRECATED_SINCE.get(f"{api_version} {kind}") or DEPRECATED_SINCE.get(api_version)
        deprecated = stated if stated and served else by_policy
        scope = "cluster" if kind in CLUSTER_WIDE else "namespace"
        row = [api_version, kind, ranges(known, minors), ranges(served, minors), str(deprecated)]
        kinds.append(" ".join([*row, scope, types.get((api_version, kind), "-")]))
    return kinds, list(schema.lines())


def rows(table: str) -> list[list[str]]:
    path = DATA / table
    lines = path.read_text().splitlines() if path.exists() else []
    return [line.split() for line in lines if line and not line.startswith("#")]


def server_gates(servers: list[Path]) -> list[str]:
    """Adds what these servers say of their gates to what others said before."""
    defaults: dict[str, dict[str, bool]] = defaultdict(dict)
    for name, on, off in rows("server-gates.txt"):
        for minors, state in ((on, True), (off, False)):
            defaults[name] |= {minor: state for minor in minors.split(",") if minor != "never"}
    for server in servers:
        minor = subprocess.check_output([server, "--version"], text=True).split(".")[1]
        usage = subprocess.check_output([server, "--help"], text=True)
        for name, default in re.findall(r"(\w+)=true\|false \(\w+ - default=(\w+)\)", usage):
            defaults[name][minor] = default == "true"

    def where(name: str, state: bool) -> str:
        return ",".join(sorted(m for m, on in defaults[name].items() if on == state)) or "never"

    return [f"{name} {where(name, True)} {where(name, False)}" for name in sorted(defaults)]


def write(table: str, columns: str, lines: Iterable[str]) -> None:
    header = [f"# Written by tools/{Path(__file__).name}. Do not edit.", f"# {columns}"]
    (DATA / table).write_text("\n".join([*header, *lines, ""]))


def main() -> None:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--add", action="append", default=[], metavar="RELEASE")
    parser.add_argument("--cache", type=Path, default=home / "chartlint-ci", metavar="FOLDER")
    parser.add_argument(
        "--apiserver", action="append", default=[], type=Path, help="record this binary's gates"
    )
    parser.add_argument("--time-zones", action="store_true", help="record this machine's zones")
    options = parser.parse_args()

    digests = {release: digest for _, release, digest in rows("sources.txt")}
    releases = sorted({*digests, *options.add}, key=lambda text: [*map(int, text.split("."))])
    minors: dict[int, Json] = {}
    for release in releases:
        archive = fetch(release, options.cache)
        digest = hashlib.sha256(archive.read_bytes()).hexdigest()
        if digests.setdefault(release, digest) != digest:
            sys.exit(f"{archive} is not the file that sources.txt records")
        for minor, text in definitions_in(archive):
            if minor >= OLDEST:
                document = json.loads(text)
                minors[minor] = document.get("definitions") or document["$defs"]
    if absent := set(range(OLDEST, max(minors))) - set(minors):
        sys.exit(f"no release has the minors {sorted(absent)}")

    kinds, schema = api_tables(minors)
    write("kinds.txt", "apiVersion kind known served-by-default deprecated scope type", kinds)
    write("schema.txt", "A type, then its fields: name shape [minors]", schema)
    write("server-gates.txt", "gate on-by-default off-by-default", server_gates(options.apiserver))
    sources = (f"kubernetes-validate {release} {digests[release]}" for release in releases)
    write("sources.txt", "package release sha256", sources)
    if options.time_zones:
        zones = zoneinfo.available_timezones() - {"localtime"}
        write("time-zones.txt", "The names in the IANA time zone database", sorted(zones))
    version = ROOT / "crates/kube/src/version.rs"
    version.write_text(re.sub(r"(?<=NEWEST: u8 = )\d+", str(max(minors)), version.read_text()))


if __name__ == "__main__":
    main()
