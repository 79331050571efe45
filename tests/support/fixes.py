"""Runs the fixes on files held in memory.

result = fixed(NAMES + resource("user", "count = length(local.names)", "input = ..."))
result.added         # the new lines, without moved blocks or comments, and with single spaces
result.moves         # [(path, from, to)]
result.status("terraform_data.user"), result.note("terraform_data.user")
"""

import re
from dataclasses import dataclass

from pipeline.analysis.module_groups import module_groups
from pipeline.analysis.tracing import trace_group
from pipeline.fix.driver import propose
from pipeline.fix.outcomes import Fixes, FixRequest
from pipeline.fix.usage import ModuleUsage
from tests.support.projects import project_of

MOVED = re.compile(r"\nmoved \{\n  from = (.*)\n  to   = (.*)\n\}\n")


def block(header, *lines):
    return "".join([f"{header} {{\n", *(f"  {line}\n" for line in lines), "}\n\n"])


def resource(name, *lines):
    return block(f'resource "terraform_data" "{name}"', *lines)


def output(value, name="o"):
    return block(f'output "{name}"', f"value = {value}")


def counted(items, name="user"):
    return resource(name, f"count = length({items})", f"input = {items}[count.index]")


NAMES = block("locals", 'names = ["cy", "ada", "bo"]')
USERS = NAMES + counted("local.names")
TEAM = block('variable "names"', "type = list(string)") + counted("var.names")


@dataclass(frozen=True)
class Fixed:
    before: dict[str, str]
    fixes: Fixes

    @property
    def after(self):
        return self.before | {at.path: new.text for at, new in self.fixes.files.items()}

    @property
    def added(self):
        def lines(files):
            text = MOVED.sub("", "".join(files.values()))
            return [" ".join(line.split()) for line in text.splitlines()]

        return [
            line for line in lines(self.after) if line not in lines(self.before) and line[:1] != "#"
        ]

    @property
    def moves(self):
        return [
            (path, *found)
            for path, text in self.after.items()
            for found in MOVED.findall(text)
            if found not in MOVED.findall(self.before[path])
        ]

    def _outcome(self, address):
        (found,) = [each for each in self.fixes.outcomes if each.target.address == address]
        return found

    def status(self, address="terraform_data.user"):
        return self._outcome(address).status

    def reason(self, address="terraform_data.user"):
        return self._outcome(address).reason

    def note(self, address="terraform_data.user"):
        return self._outcome(address).note


def fixed(files, *flags, links=None, repo="memory", limits_checks=False, only=None, settings=None):
    """Also checks that a second run changes nothing."""
    files = {"main.tf": files} if isinstance(files, str) else files
    request = FixRequest(
        frozenset(flags), lambda t: only in (None, t.address), limits_checks=limits_checks
    )
    result = Fixed(files, _propose(files, request, links or {}, repo, settings))
    if result.fixes.files and not limits_checks:
        assert not _propose(result.after, request, links or {}, repo, settings).files
    return result


def _propose(files, request, links, repo, settings):
    project = project_of(files, settings, repo=repo, links=links)
    folders = sorted(folder for group in module_groups(project) for folder in group)
    return propose(ModuleUsage(trace_group(project, folders)), request)
