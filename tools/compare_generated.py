#!/usr/bin/env python3
"""Give generated templates and YAML to real Helm and to `chartlint render`, and list what differs.

Both must print the same, or both must refuse. The exit status is 1 when they differ.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

VALUES = "{i: 3, f: 1.5, s: 'a b', e: '', t: true, l: [b, 1, null], m: {a: 1, b: {c: x}}, z: null}"
# By kind: Str, Int, List, Map, and Other.
CONSTANTS = {
    "S": ['""', '"a"', '"A b-cD_é"', '" 1.50 "', '"a,b"', '"7"', '"a: 1"', '"a\\nb"', ".Values.s"],
    "I": ["0", "1", "2", "-1", "7"],
    "L": [".Values.l", "(list)", "(list 1 2 2)", '(list "b" "a" "")', "(list (list 1) (dict))"],
    "M": [".Values.m", "(dict)", '(dict "a" "" "b" (dict "d" 2))'],
    "O": [".Values.i", ".Values.f", ".Values.z", ".Values.no", "true", "false", "2.5", "1e6"],
}
# The kinds of the arguments and of the result. `A` is any kind.
FUNCTIONS = {
    "S>S": "upper lower title untitle trim nospace initials swapcase snakecase camelcase kebabcase "
    "b64enc b64dec sha1sum base dir ext clean regexQuoteMeta urlquery html js",
    "SS>S": "trimAll trimPrefix trimSuffix regexFind",
    "SSS>S": "replace regexReplaceAll",
    "IS>S": "trunc abbrev repeat indent nindent wrap",
    "IIS>S": "substr abbrevboth",
    "A>S": "toString quote squote toYaml toJson toPrettyJson kindOf typeOf print",
    "AA>S": "cat print println",
    "SA>S": "join",
    "A>O": "int int64 float64 empty not ceil floor add1",
    "AA>O": "add sub mul div mod max min addf mulf eq ne lt ge and or default coalesce deepEqual",
    "SS>O": "contains hasPrefix regexMatch",
    "AL>O": "has",
    "L>I": "len",
    "L>L": "rest initial reverse uniq compact sortAlpha toStrings",
    "L>O": "first last",
    "LA>L": "append prepend without",
    "LL>L": "concat",
    "LI>O": "index slice",
    "SS>L": "splitList",
    "I>L": "until",
    "MS>O": "get hasKey index",
    "MS>M": "pick omit",
    "S>M": "fromJson",
    "SA>M": "dict",
}
VERBS = ["%v", "%s", "%d", "%q", "%5.1f", "%-4v|", "%t", "%x", "%+v", "%03d", "%T", "%s %s"]
YAML_WORDS = [
    *["a", "b c", "1", "0x1F", "010", "1e3", "1_0", "-.5", "yes", "No", "~", "2001-01-01", "é"],
    *["a: ", "b: ", "c:", ": ", "- ", "? ", "\n", "\n", "\n ", "\n  ", "\n    ", " ", "\t", " #c"],
    *["[", "]", "{", "}", ", ", '"', "'", '"x\\ty"', "&x ", "*x", "<<: ", "!!str ", "!!int "],
    *["|\n  ", ">\n  ", "|-\n ", ">+\n  ", "\n\n", "\n---\n"],
]
# Helm's words for an error are its own, so only the fact is compared.
READ_YAML = """
{{- range $name, $_ := .Files.Glob "cases/*" }}{{ $value := $.Files.Get $name | fromYaml }}
# {{ $name }} {{ if hasKey $value "Error" }}refused{{ else }}{{ toYaml $value | toJson }}{{ end }}
{{- end }}"""


def expression(dice: random.Random, kind: str, depth: int) -> str:
    if kind == "A" or dice.random() < 0.03:
        kind = dice.choice("SILMO")
    if depth == 0 or dice.random() < 0.2:
        return dice.choice(CONSTANTS[kind])
    if kind == "S" and dice.random() < 0.15:
        return f'(printf "{dice.choice(VERBS)}" {expression(dice, "A", depth - 1)})'
    signature = dice.choice([known for known in FUNCTIONS if known.endswith(kind)])
    name = dice.choice(FUNCTIONS[signature].split())
    *first, last = [expression(dice, wanted, depth - 1) for wanted in signature[:-2]]
    call = " ".join([name, *first])
    return f"({last} | {call})" if dice.random() < 0.3 else f"({call} {last})"


def template(dice: random.Random) -> str:
    value = expression(dice, "A", 3)
    forms = [
        "{{ VALUE }}",
        "{{ toJson VALUE }}",
        "a {{- if VALUE -}} b {{ else }} c {{ end }}",
        "{{ with $x := VALUE }}{{ . }}{{ else }}{{ $x }}{{ end }}",
        "{{ range $k, $v := VALUE }}{{ $k }}={{ $v }}{{ if $v }}{{ break }}{{ end }};{{ end }}",
    ]
    return dice.choice(forms).replace("VALUE", value)


def yaml_text(dice: random.Random) -> str:
    return (
        "k:"
        + dice.choice([" ", "\n ", "\n"])
        + "".join(dice.choices(YAML_WORDS, k=dice.randint(1, 9)))
    )


def render(command: Sequence[str], text: str, files: Sequence[str] = ()) -> list[str] | None:
    """The lines that start with `# cases/`, or None if it fails."""
    with tempfile.TemporaryDirectory() as folder:
        chart = Path(folder)
        for name in ("templates", "cases"):
            (chart / name).mkdir()
        (chart / "Chart.yaml").write_text("{apiVersion: v2, name: c, version: 1.0.0}")
        (chart / "values.yaml").write_text(VALUES)
        (chart / "templates" / "all.yaml").write_text(text)
        for number, content in enumerate(files):
            (chart / "cases" / f"{number:07}").write_text(content)
        run = subprocess.run([*command, folder], capture_output=True, check=False)
    lines = run.stdout.decode(errors="replace").split("\n")
    return None if run.returncode else [line for line in lines if line.startswith("# cases/")]


def outputs(command: Sequence[str], cases: Sequence[str]) -> Iterator[str]:
    """What each case prints. A batch that fails is halved."""
    text = "".join(
        f'{{{{ define "{number}" }}}}{case}{{{{ end }}}}\n# cases/ {{{{ include "{number}" . | quote }}}}\n'
        for number, case in enumerate(cases)
    )
    lines = render(command, text) if cases else []
    if lines is not None:
        yield from lines
    elif len(cases) == 1:
        yield "refused"
    else:
        yield from outputs(command, cases[: len(cases) // 2])
        yield from outputs(command, cases[len(cases) // 2 :])


def differences(cases: Sequence[str], helm: Sequence[str], ours: Sequence[str]) -> int:
    differing = [row for row in zip(cases, helm, ours, strict=True) if row[1] != row[2]]
    for case, theirs, own in differing:
        print(f"{case!r}\n  Helm:      {theirs}\n  chartlint: {own}")
    refused = sum(answer.endswith("refused") for answer in helm)
    print(f"{len(differing)} of {len(cases)} differ; Helm refuses {refused}", flush=True)
    return len(differing)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--chartlint", required=True)
    parser.add_argument("--helm", required=True, help="Helm 4.2")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--templates", type=int, default=1000, help="how many (default: 1000)")
    parser.add_argument("--yaml", type=int, default=20_000, help="how many (default: 20000)")
    options = parser.parse_args()
    dice = random.Random(options.seed)
    helm, chartlint = [options.helm, "template"], [options.chartlint, "render"]

    texts = [yaml_text(dice) for _ in range(options.yaml)]
    theirs, ours = (render(command, READ_YAML, texts) or [] for command in (helm, chartlint))
    count = differences(texts, theirs, ours)

    # Helm starts slowly, so what chartlint accepts goes to it in one batch.
    cases = [template(dice) for _ in range(options.templates)]
    answers = dict(zip(cases, outputs(chartlint, cases), strict=True))
    accepted = [case for case, answer in answers.items() if answer != "refused"]
    refused = [case for case, answer in answers.items() if answer == "refused"]
    theirs = [*outputs(helm, accepted), *(next(outputs(helm, [case])) for case in refused)]
    cases = accepted + refused
    count += differences(cases, theirs, [answers[case] for case in cases])
    return 1 if count else 0


if __name__ == "__main__":
    sys.exit(main())
