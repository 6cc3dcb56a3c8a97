#!/usr/bin/env python3
"""Time chartlint beside Helm, kustomize and kubeconform, as whole processes in one run.

The commands of a comparison take turns, and each one's time is the median of its runs.
Memory is the peak resident size, which is never less than that of this script.
The exit status is 1 when a figure misses its goal.
"""

import argparse
import gzip
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count, product
from pathlib import Path
from statistics import median

from editor_client import Editor

Command = Sequence[str | Path]

KUBERNETES = "1.33.0"
MANIFESTS = 10_000
# Ten times the work may take this many times as much, which leaves room for noise.
MOST_GROWTH = 12
# The server starts to explore after a shorter pause than this, in seconds.
TYPING_PAUSE = 0.5
# Memory counts as level if it grows by less than this factor after the first fifth of the edits.
LEVEL = 1.1
REMOTE_SCHEMA = re.compile(rb'"\$ref"\s*:\s*"[^#]')

DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
spec:
  replicas: 2
  selector:
    matchLabels:
      app: NAME
  template:
    metadata:
      labels:
        app: NAME
    spec:
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
      containers:
        - name: web
          image: example.com/web:1.0
          ports:
            - name: http
              containerPort: 8080
          envFrom:
            - configMapRef:
                name: NAME
            - secretRef:
                name: NAME
"""
SERVICE = """\
apiVersion: v1
kind: Service
metadata:
  name: NAME
spec:
  selector:
    app: NAME
  ports:
    - port: 80
      targetPort: http
"""
CONFIG_MAP = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: NAME
data:
  URL: http://NAME:80
"""
SECRET = """\
apiVersion: v1
kind: Secret
metadata:
  name: NAME
stringData:
  TOKEN: example
"""
OBJECTS = [DEPLOYMENT, SERVICE, CONFIG_MAP, SECRET]


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float
    status: int


def run(command: Command) -> Cost:
    environment = os.environ | {"KUBECONFIG": os.devnull}
    quiet = subprocess.DEVNULL
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=quiet, stderr=quiet, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise SystemExit(f"{' '.join(map(str, command))}: status {process.returncode}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(seconds, usage.ru_maxrss * unit / 2**20, process.returncode)


def side_by_side(commands: Sequence[Command], runs: int) -> list[Cost]:
    rounds = [[run(command) for command in commands] for _ in range(runs)]
    return [
        Cost(
            median(cost.seconds for cost in costs),
            max(cost.mebibytes for cost in costs),
            max(cost.status for cost in costs),
        )
        for costs in zip(*rounds, strict=True)
    ]


def report(figure: str, goal: str, is_met: bool) -> bool:
    print(f"{'ok  ' if is_met else 'MISS'} {figure} (goal: {goal})", flush=True)
    return is_met


def schema_flags(chart: Path) -> list[str]:
    """Helm would download a schema that another refers to, and so time the network."""
    schemas = [path.read_bytes() for path in chart.rglob("values.schema.json")]
    schemas += [gzip.decompress(path.read_bytes()) for path in chart.rglob("*.tgz")]
    return ["--skip-schema-validation"] if any(map(REMOTE_SCHEMA.search, schemas)) else []


@dataclass(frozen=True)
class Pair:
    chart: Path
    ours: Cost
    peer: Cost

    @property
    def speedup(self) -> float:
        return self.peer.seconds / self.ours.seconds


def summarise(title: str, pairs: Sequence[Pair]) -> tuple[float, float]:
    """Print the times, and give the median and the worst of the peer's time over chartlint's."""
    if not pairs:
        raise SystemExit(f"{title}: nothing to compare")
    ours = 1000 * median(pair.ours.seconds for pair in pairs)
    peer = 1000 * median(pair.peer.seconds for pair in pairs)
    print(f"{title}, {len(pairs)} inputs: median {ours:.1f} ms against {peer:.1f} ms")
    worst = sorted(pairs, key=lambda pair: pair.speedup)[:3]
    for pair in worst:
        times = f"{1000 * pair.ours.seconds:.1f} ms against {1000 * pair.peer.seconds:.1f} ms"
        print(f"     among the worst: {pair.chart.parent.name}/{pair.chart.name}, {times}")
    return median(pair.speedup for pair in pairs), worst[0].speedup


def corpus_charts(options: argparse.Namespace) -> list[Path]:
    return sorted(path.parent for path in options.corpus.glob(f"{options.only}/Chart.yaml"))


def time_render(options: argparse.Namespace) -> list[bool]:
    pairs = []
    for chart in corpus_charts(options):
        target: Command = [chart, "--kube-version", KUBERNETES]
        commands = [
            [options.chartlint, "render", *target],
            [options.helm, "template", *target, *schema_flags(chart)],
        ]
        ours, helm = side_by_side(commands, options.runs)
        if ours.status == helm.status == 0:
            pairs.append(Pair(chart, ours, helm))
    usual, worst = summarise("render against helm template, where both succeed", pairs)
    figure = f"{usual:.1f} times as fast on the median chart, {worst:.1f} on the worst"
    return [report(figure, "10 on the median", usual >= 10)]


def time_lint(options: argparse.Namespace) -> list[bool]:
    plain, exploring = [], []
    for chart in corpus_charts(options):
        commands = [
            [options.chartlint, chart, "--no-explore"],
            [options.chartlint, chart],
            [options.helm, "lint", chart, *schema_flags(chart)],
        ]
        without, default, helm = side_by_side(commands, options.runs)
        plain.append(Pair(chart, without, helm))
        exploring.append(Pair(chart, default, helm))
    usual, worst = summarise("--no-explore against helm lint", plain)
    figure = f"{usual:.1f} times as fast on the median chart, {worst:.1f} on the worst"
    results = [report(figure, "20 on the median", usual >= 20)]
    usual, worst = summarise("the default run against helm lint", exploring)
    largest = max(plain + exploring, key=lambda pair: pair.ours.mebibytes)
    peak = largest.ours.mebibytes
    return [
        *results,
        report(f"{1 / usual:.2f} times Helm's time on the median chart", "0.4", 1 / usual <= 0.4),
        report(f"{1 / worst:.2f} times Helm's time on the worst", "8", 1 / worst <= 8),
        report(f"peak memory {peak:.0f} MiB, on {largest.chart.name}", "300 MiB", peak < 300),
    ]


def time_upgrade(options: argparse.Namespace) -> list[bool]:
    if not options.pairs:
        print("no --pairs, so upgrades are not timed")
        return []
    ratios = []
    for pair in sorted(path.parent for path in options.pairs.glob("*/after")):
        command = [options.chartlint, pair / "after"]
        commands = [command, [*command, "--upgrade-from", pair / "before"]]
        plain, upgrading = side_by_side(commands, options.runs)
        ratios.append(upgrading.seconds / plain.seconds)
    if not ratios:
        raise SystemExit(f"{options.pairs}: no pair to compare")
    figure = (
        f"--upgrade-from takes {median(ratios):.2f} times the plain run on the median of "
        f"{len(ratios)} pairs, {max(ratios):.2f} on the worst"
    )
    return [report(figure, "2.5 on the median", median(ratios) <= 2.5)]


def time_kustomize(options: argparse.Namespace) -> list[bool]:
    if not options.roots:
        print("no --roots, so kustomizations are not timed")
        return []
    pairs = []
    for root in map(Path, options.roots.read_text().splitlines()):
        commands: list[Command] = [[options.chartlint, root], [options.kustomize, "build", root]]
        ours, kustomize = side_by_side(commands, options.runs)
        if kustomize.status == 0:
            pairs.append(Pair(root, ours, kustomize))
    usual, worst = summarise("the default run against kustomize build", pairs)
    figure = f"{usual:.1f} times as fast on the median root, {worst:.1f} on the worst"
    return [report(figure, "3 on the median", usual >= 3)]


def application(name: str) -> str:
    return "---\n".join(OBJECTS).replace("NAME", name)


def time_manifests(options: argparse.Namespace) -> list[bool]:
    with tempfile.TemporaryDirectory() as folder:
        for number in range(MANIFESTS):
            name, index = divmod(number, len(OBJECTS))
            Path(folder, f"{number}.yaml").write_text(OBJECTS[index].replace("NAME", f"app-{name}"))
        commands = [[options.chartlint, folder, "--k8s", KUBERNETES]]
        if options.kubeconform:
            flags = ["-strict", "-kubernetes-version", KUBERNETES, "-schema-location"]
            commands.append([options.kubeconform, *flags, options.schemas, folder])
        ours, *peers = side_by_side(commands, options.runs)
    if any(cost.status for cost in [ours, *peers]):
        raise SystemExit("a tool refuses the generated manifests: are the schemas complete?")
    print(f"{MANIFESTS} manifests: {ours.seconds:.2f} s, {ours.mebibytes:.0f} MiB")
    return [
        report(
            f"{peer.seconds / ours.seconds:.1f} times as fast as kubeconform's {peer.seconds:.2f} s",
            "8",
            peer.seconds >= 8 * ours.seconds,
        )
        for peer in peers
    ]


def write_chart(chart: Path, templates: Sequence[str], values: str) -> None:
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text(f"apiVersion: v2\nname: {chart.name}\nversion: 1.0.0\n")
    (chart / "values.yaml").write_text(values)
    for number, template in enumerate(templates):
        (chart / "templates" / f"{number}.yaml").write_text(template)


def many_templates(folder: Path, scale: int) -> None:
    names = [f"app{number}" for number in range(20 * scale)]
    templates = [
        "{{- if .Values.NAME.enabled }}\n".replace("NAME", name)
        + application("{{ .Release.Name }}-" + name)
        + "{{- end }}\n"
        for name in names
    ]
    write_chart(folder, templates, "".join(f"{name}:\n  enabled: true\n" for name in names))


def many_values(folder: Path, scale: int) -> None:
    values = "".join(f"  KEY_{number}: text-{number}\n" for number in range(2000 * scale))
    template = CONFIG_MAP.replace("NAME", "settings") + "{{ toYaml .Values.data | indent 2 }}\n"
    write_chart(folder, [application("web"), template], f"data:\n{values}")


def many_objects(folder: Path, scale: int) -> None:
    template = "{{- range until (int .Values.count) }}\n---\n" + application("app-{{ . }}")
    write_chart(folder, [template + "{{- end }}\n"], f"count: {50 * scale}\n")


def many_charts(folder: Path, scale: int) -> None:
    for number in range(10 * scale):
        many_templates(folder / f"chart{number}", 1)


def time_tenfold(options: argparse.Namespace) -> list[bool]:
    writers: dict[str, Callable[[Path, int], None]] = {
        "templates": many_templates,
        "values": many_values,
        "objects in one release": many_objects,
        "charts in one run": many_charts,
    }
    results = []
    for (what, write), flags in product(writers.items(), [["--no-explore"], []]):
        with tempfile.TemporaryDirectory() as folder:
            paths = {scale: Path(folder, f"times{scale}") for scale in (1, 10)}
            for scale, path in paths.items():
                write(path, scale)
            commands = [[options.chartlint, path, *flags] for path in paths.values()]
            small, large = side_by_side(commands, options.runs)
        if small.status or large.status:
            raise SystemExit(f"chartlint refuses the generated {what}")
        slower, larger = large.seconds / small.seconds, large.mebibytes / small.mebibytes
        figure = (
            f"ten times the {what}, {'not ' if flags else ''}exploring: "
            f"{slower:.1f} times the time ({1000 * large.seconds:.0f} ms), "
            f"{larger:.1f} times the memory ({large.mebibytes:.0f} MiB)"
        )
        results.append(report(figure, str(MOST_GROWTH), max(slower, larger) <= MOST_GROWTH))
    return results


def time_editor(options: argparse.Namespace) -> list[bool]:
    charts = [chart for chart in corpus_charts(options) if chart.name == options.edited]
    if not charts:
        print(f"no {options.edited} in the corpus, so the editor is not timed")
        return []
    chart, editor = charts[0], Editor(options.chartlint)
    [helm] = side_by_side([[options.helm, "lint", chart, *schema_flags(chart)]], options.runs)
    helpers = max(chart.glob("templates/**/_*.tpl"), key=lambda path: path.stat().st_size)
    values, numbers = chart / "values.yaml", count()
    lines = {
        helpers: '{{- define "typedNUMBER" }}{{ .Release.Name | quote }}{{ end }}',
        values: "typedNUMBER: {enabled: true}",
    }
    for file in lines:
        editor.open(file, "\n" + file.read_text())

    def type_line(file: Path, pause: float = 0) -> list[float]:
        line, waits = lines[file].replace("NUMBER", str(next(numbers))), []
        for end in range(len(line)):
            time.sleep(pause)
            waits.append(editor.replace_first_line(file, line[: end + 1]))
        return waits

    results = []
    for what, waits in {
        "in the helpers": type_line(helpers),
        "that interrupts exploring": type_line(helpers, TYPING_PAUSE),
        "in values.yaml": type_line(values),
    }.items():
        figure = (
            f"first findings after a keystroke {what}: {1000 * median(waits):.1f} ms, "
            f"{median(waits) / helm.seconds:.3f} of helm lint's {1000 * helm.seconds:.0f} ms"
        )
        results.append(report(figure, "0.1", median(waits) <= helm.seconds / 10))
    sizes, edits = [], 0
    for fifth in range(1, 6):
        while edits < options.edits * fifth // 5:
            edits += len(type_line(helpers) + type_line(values))
        sizes.append(editor.mebibytes())
    editor.close()
    figure = f"memory over {edits} edits: {', '.join(f'{it:.0f}' for it in sizes)} MiB"
    return [*results, report(figure, "level", max(sizes) <= LEVEL * sizes[0])]


PARTS = {
    "render": time_render,
    "lint": time_lint,
    "upgrade": time_upgrade,
    "kustomize": time_kustomize,
    "manifests": time_manifests,
    "tenfold": time_tenfold,
    "editor": time_editor,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("corpus", type=Path, help="a folder of charts")
    add("--chartlint", required=True, help="a release build")
    add("--helm", required=True, help="Helm 4.2")
    add("--kubeconform", help="without it, the manifests are timed alone")
    add("--schemas", help="kubeconform's -schema-location, on this machine")
    add("--pairs", type=Path, help="folders that each hold the charts `before` and `after`")
    add("--kustomize", default="kustomize", help="kustomize 5.8")
    add("--roots", type=Path, help="a file that lists folders to build, none with a remote base")
    add("--only", default="*/*", metavar="GLOB", help="the corpus's charts (default: */*)")
    add("--edited", default="kube-prometheus-stack", help="the chart to type in (%(default)s)")
    add("--edits", type=int, default=5000, help="the edits to watch memory over (%(default)s)")
    add("--runs", type=int, default=3, help="runs of each command (default: 3)")
    add("--part", choices=PARTS, action="append", help="default: all")
    options = parser.parse_args()
    if options.kubeconform and not (options.schemas or "").startswith(("/", ".")):
        parser.error("--kubeconform needs --schemas, a path that starts with / or .")
    results = [met for part in options.part or PARTS for met in PARTS[part](options)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
