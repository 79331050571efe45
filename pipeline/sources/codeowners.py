"""Who owns a file, by the CODEOWNERS rules of GitHub and GitLab."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from pipeline.files import decode_text
from pipeline.sources.tree import Tree, Unreadable

_GITHUB_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_GITLAB_PLACES = ("CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_SECTION = re.compile(r"\^?\[(?P<name>[^\]]+)\](?:\[\d+\])?(?P<rest>\s.*)?")
_ENTRY = re.compile(r"(?P<pattern>(?:\\.|[^\s\\])+)(?P<rest>.*)")
_OWNER = re.compile(r"@@?[\w./-]+|[^@\s]+@[^@\s]+")


class _Rule(NamedTuple):
    line: int
    section: str
    steps: tuple[str, ...]
    owners: tuple[str, ...]
    excludes: bool


class CodeOwners:
    """The rules of one CODEOWNERS file.

    GitLab's dialect is used if `gitlab` is set or the text has sections.
    """

    def __init__(self, text: str, gitlab: bool = False) -> None:
        lines = [line.strip() for line in text.splitlines()]
        gitlab = gitlab or any(map(_SECTION.fullmatch, lines))
        # Filed under a name that a matching path must contain, so few rules are tried for each.
        self._rules: dict[str, list[_Rule]] = defaultdict(list)
        for rule in _rules(lines, gitlab):
            plain = [step for step in rule.steps if not re.search(r"[*?\[]", step)]
            self._rules[plain[-1] if plain else ""].append(rule)

    def of(self, path: str) -> list[str]:
        """Return the owners from each section's last match, sorted."""
        parts = path.split("/")
        candidates = sorted(rule for name in {"", *parts} for rule in self._rules.get(name, ()))
        matches = [rule for rule in candidates if _matches(rule.steps, parts)]
        excluded = {rule.section for rule in matches if rule.excludes}
        last = {rule.section: rule for rule in matches if rule.section not in excluded}
        return sorted({owner for rule in last.values() for owner in rule.owners})


def read_codeowners(tree: Tree, forge: str | None) -> CodeOwners:
    """Return the rules in the first place that the forge looks in, or else the other forge."""
    gitlab = forge == "gitlab"
    for place in _GITLAB_PLACES + _GITHUB_PLACES if gitlab else _GITHUB_PLACES + _GITLAB_PLACES:
        try:
            data = tree.read(place)
        except Unreadable:
            continue
        return CodeOwners(decode_text(data), gitlab or place.startswith(".gitlab/"))
    return CodeOwners("")


def _rules(lines: Sequence[str], gitlab: bool) -> Iterator[_Rule]:
    section = ""
    defaults: tuple[str, ...] = ()
    for number, line in enumerate(lines):
        if header := _SECTION.fullmatch(line):
            section, defaults = header["name"].lower(), _owners(header["rest"] or "")
        elif not line.startswith("#") and (entry := _ENTRY.match(line)):
            excludes = line.startswith("!")
            if gitlab or not excludes:  # GitHub has no negation, and skips such a line.
                steps = _steps(entry["pattern"].removeprefix("!"), gitlab)
                yield _Rule(number, section, steps, _owners(entry["rest"]) or defaults, excludes)


def _owners(text: str) -> tuple[str, ...]:
    words = re.split(r"[\s,]+", re.split(r"\s#", text)[0])
    return tuple(word for word in words if _OWNER.fullmatch(word))


def _steps(pattern: str, gitlab: bool) -> tuple[str, ...]:
    """Return a glob for each part of a path, where `**` stands for any number of parts."""
    pattern = re.sub(r"\\(.)", lambda m: f"[{m[1]}]" if m[1] in "*?[" else m[1], pattern)
    steps = [step for step in pattern.split("/") if step]
    # As in .gitignore, a slash inside a pattern anchors it on GitHub. On GitLab it does not.
    if not pattern.startswith("/") and (gitlab or len(steps) == 1):
        steps.insert(0, "**")
    if pattern.endswith(("/", "/**")):
        return (*steps, "*", "**")
    return tuple(steps) if pattern.endswith("/*") else (*steps, "**")


def _matches(steps: Sequence[str], parts: Sequence[str]) -> bool:
    reached = {0}
    for step in steps:
        if step == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(parts) and fnmatchcase(parts[n], step)}
        if not reached:
            return False
    return len(parts) in reached
