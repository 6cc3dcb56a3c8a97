#!/usr/bin/env python3
"""Write the resources and verbs that real API servers know, for the rules on roles.

Give the oldest and the newest server at hand. Which minors serve a resource follows from its kind.
"""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path

from api_server import ApiServer, Json, started

DATA = Path(__file__).resolve().parent.parent / "crates/kube/src/api/data"


def discovered(server: ApiServer) -> Iterator[tuple[str, Json]]:
    """Each resource and subresource, with its group."""
    paths = [("core", "/api/v1")]
    for group in server.call("GET", "/apis")[1]["groups"]:
        paths += [(group["name"], f"/apis/{it['groupVersion']}") for it in group["versions"]]
    for group, path in paths:
        for resource in server.call("GET", path)[1]["resources"]:
            yield group, resource


def write(table: str, columns: str, lines: Iterable[str]) -> None:
    header = [f"# Written by tools/{Path(__file__).name}. Do not edit.", f"# {columns}"]
    (DATA / table).write_text("\n".join([*header, *sorted(lines), ""]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--etcd", type=Path, required=True)
    parser.add_argument("servers", type=Path, nargs="+", metavar="KUBE_APISERVER")
    options = parser.parse_args()

    resources: set[str] = set()
    verbs: set[str] = set()
    for program in options.servers:
        with started(options.etcd, program) as server:
            for group, resource in discovered(server):
                verbs.update(resource["verbs"])
                if "/" not in resource["name"]:
                    resources.add(f"{resource['name']} {group} {resource['kind']}")
    write("resources.txt", "resource group kind", resources)
    write("verbs.txt", "The verbs of requests", verbs)


if __name__ == "__main__":
    main()
