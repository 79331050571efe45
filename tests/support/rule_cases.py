"""The cases in tests/cases/rules. A `#:` comment gives a block's pattern and expected finding."""

import re
from dataclasses import dataclass, field
from pathlib import Path

CASES = Path(__file__).parents[1] / "cases" / "rules"
MARK = re.compile(r"\s*#: (.*)$")


@dataclass
class Expected:
    rules: list = field(default_factory=list)
    findings: set = field(default_factory=set)
    patterns: dict = field(default_factory=dict)


def case_names():
    return sorted(folder.name for folder in CASES.iterdir())


def expected(case):
    found = Expected()
    for file in (CASES / case).rglob("*.tf"):
        path = file.relative_to(CASES / case).as_posix()
        for number, line in enumerate(file.read_text().splitlines(), 1):
            mark = MARK.search(line)
            fields = dict(pair.split("=") for pair in mark[1].split()) if mark else {}
            found.rules += fields["judges"].split(",") if "judges" in fields else []
            if "pattern" in fields:
                found.patterns[path, number] = fields["pattern"]
            if "expect" in fields:
                found.findings.add((path, file, number, fields["expect"]))
    found.findings = {
        (path, _address(file, line), rule) for path, file, line, rule in found.findings
    }
    return found


def _address(file, number):
    header, following = file.read_text().splitlines()[number - 1 : number + 1]
    kind, labels = header.split()[0], re.findall(r'"([^"]+)"', header)
    if kind == "import":
        return following.split("=")[1].strip()
    return ".".join(labels if kind == "resource" else [kind, *labels])
