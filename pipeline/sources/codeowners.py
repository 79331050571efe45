"""Who owns a file, by the CODEOWNERS rules of GitHub and GitLab.

The last matching line wins. The two differ in this:

                               GitHub and others       GitLab
    /net                       that file or folder     that file only; a folder needs /net/
    /net/**                    everything below        the files directly in it
    env/main.tf                from the top            at any depth
    [ab], ! and an escaped #   the line is skipped     a range, an exclusion and a #
    a word that is no owner    the line is skipped     the word is ignored
    # @name after the owners   a comment               one more owner
    sections                   none                    each has its own last match and defaults
"""

from __future__ import annotations

import logging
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
_ENTRY = re.compile(r"(?!#)(?P<pattern>(?:\\.|[^\s\\])+)(?P<rest>.*)")
_EMAIL = r"[^@\s,;]+@[\w.-]+"
_GITLAB_OWNER = re.compile(rf"@@?[\w./-]+|{_EMAIL}")
_GITHUB_OWNER = re.compile(rf"@[\w-]+(?:/[\w.-]+)?|{_EMAIL}")
_WARNINGS = 5

_log = logging.getLogger(__name__)


class _Rule(NamedTuple):
    line: int
    section: str
    steps: tuple[str, ...]
    owners: tuple[str, ...]
    excludes: bool


class CodeOwners:
    """The rules of one CODEOWNERS file.

    With no `forge`, sections or roles show the text to be GitLab's. `skipped` has the number of
    each line that GitHub finds invalid, and why.
    """

    def __init__(self, text: str, forge: str | None = None) -> None:
        lines = [line.strip() for line in text.splitlines()]
        if forge is None and any(_SECTION.fullmatch(line) or " @@" in line for line in lines):
            forge = "gitlab"
        self.skipped: list[tuple[int, str]] = []
        rules = _gitlab_rules(lines) if forge == "gitlab" else _github_rules(lines, self.skipped)
        # Filed under a name that a matching path must contain, so few rules are tried for each.
        self._rules: dict[str, list[_Rule]] = defaultdict(list)
        for rule in rules:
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
        owners = CodeOwners(decode_text(data), "gitlab" if place.startswith(".gitlab/") else forge)
        for line, why in owners.skipped[:_WARNINGS]:
            _log.warning(
                "warning: %s/%s:%d: skipped, as on GitHub: %s", tree.repo, place, line, why
            )
        return owners
    return CodeOwners("")


def _gitlab_rules(lines: Sequence[str]) -> Iterator[_Rule]:
    section = defaults = ""
    for number, line in enumerate(lines, 1):
        if header := _SECTION.fullmatch(line):
            section, defaults = header["name"].lower(), header["rest"] or ""
        elif entry := _ENTRY.match(line):
            pattern = entry["pattern"].removeprefix("!")
            steps = _steps(pattern, anywhere=not pattern.startswith("/"))
            if pattern.endswith("/"):
                steps += ("**", "*")
            elif steps[-1:] == ("**",):
                steps = (*steps[:-1], "*")  # It crosses folders only when a slash follows.
            # There are no inline comments: an owner after a `#` counts.
            words = re.split(r"[\s,#]+", entry["rest"] or defaults)
            owners = tuple(filter(_GITLAB_OWNER.fullmatch, words))
            yield _Rule(number, section, steps, owners, line.startswith("!"))


def _github_rules(lines: Sequence[str], skipped: list[tuple[int, str]]) -> Iterator[_Rule]:
    for number, line in enumerate(lines, 1):
        if not (entry := _ENTRY.match(line)):
            continue
        pattern, owners = entry["pattern"], tuple(entry["rest"].partition("#")[0].split())
        if why := _invalid_on_github(pattern, owners):
            skipped.append((number, why))
            continue
        # As in .gitignore, a slash inside a pattern anchors it, and a name may be a folder's.
        steps = _steps(pattern, anywhere="/" not in pattern.rstrip("/"))
        if pattern.endswith(("/", "/**")):
            steps += ("*", "**")
        elif not pattern.endswith("/*"):
            steps += ("**",)
        yield _Rule(number, "", steps, owners, False)


def _invalid_on_github(pattern: str, owners: Sequence[str]) -> str | None:
    if pattern.startswith(("!", "\\#")):
        return "a pattern cannot start with ! or \\#"
    if re.search(r"[\[\]]", re.sub(r"\\.", "", pattern)):
        return "a pattern cannot hold a [ ] range"
    if not all(map(_GITHUB_OWNER.fullmatch, owners)):
        return "owners are @user, @org/team or e-mail addresses, parted by spaces"
    return None


def _steps(pattern: str, *, anywhere: bool) -> tuple[str, ...]:
    """Return a glob for each part of a path, where `**` stands for any number of parts."""

    def as_glob(found: re.Match[str]) -> str:
        escaped = found[1]
        return "[!" if escaped is None else f"[{escaped}]" if escaped in "*?[" else escaped

    steps = tuple(filter(None, re.sub(r"\\(.)|\[\^", as_glob, pattern).split("/")))
    return ("**", *steps) if anywhere else steps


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
