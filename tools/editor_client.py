"""As much of an editor as it takes to type into `chartlint lsp` and wait for its findings."""

import json
import subprocess
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class Editor:
    def __init__(self, chartlint: str) -> None:
        pipe = subprocess.PIPE
        self.server = subprocess.Popen([chartlint, "lsp", "--stdio"], stdin=pipe, stdout=pipe)
        self.version = 0
        self.send(id=0, method="initialize", params={"capabilities": {}})
        self.receive()
        self.send(method="initialized", params={})

    def send(self, **message: object) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.server.stdin.flush()

    def receive(self) -> Json:
        assert self.server.stdout
        header = self.server.stdout.readline()
        if not header:
            raise SystemExit("chartlint lsp has ended")
        self.server.stdout.readline()
        message: Json = json.loads(self.server.stdout.read(int(header.split(b":")[1])))
        return message

    def change(self, method: str, file: Path, document: Json, **params: object) -> float:
        """Give the seconds until the first findings for the new text arrive."""
        self.version += 1
        document |= {"uri": file.resolve().as_uri(), "version": self.version}
        start = time.perf_counter()
        self.send(method=f"textDocument/{method}", params={"textDocument": document, **params})
        while self.receive().get("params", {}).get("version") != self.version:
            pass
        return time.perf_counter() - start

    def open(self, file: Path, text: str) -> float:
        return self.change("didOpen", file, {"languageId": "helm", "text": text})

    def replace_first_line(self, file: Path, text: str) -> float:
        lines = {"start": {"line": 0, "character": 0}, "end": {"line": 1, "character": 0}}
        changes = [{"range": lines, "text": text + "\n"}]
        return self.change("didChange", file, {}, contentChanges=changes)

    def mebibytes(self) -> float:
        size = subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.server.pid)])
        return int(size) / 1024

    def close(self) -> None:
        self.send(id=1, method="shutdown")
        self.send(method="exit")
        self.server.communicate()
