"""The facts of one commit in a real repository."""

from pipeline.analysis.incidents.commits import examine
from pipeline.analysis.incidents.revisions import Revision
from pipeline.analysis.settings import Settings
from tests.support.git import GitRepo

NAMES = """
resource "terraform_data" "a" {
  count = length(local.names)
  input = local.names[count.index]
}
"""
KEYED_NAMES = """
resource "terraform_data" "a" {
  for_each = toset(local.names)
  input    = each.value
}
"""


def names(letters):
    return "locals {\n  names = " + listed(letters) + "\n}\n"


def listed(letters):
    return "[" + ", ".join(f'"{letter}"' for letter in letters) + "]"


def moved(source, target):
    return f"moved {{\n  from = {source}\n  to   = {target}\n}}\n"


def facts_of(folder, files, edit, remote=None):
    """What the commit that writes `edit` over `files` gives."""
    repo = GitRepo(folder, files)
    repo.commit(edit)
    before, after = (
        Revision(repo.git_dir, name, "repo", ".", Settings(), remote) for name in ("HEAD^", "HEAD")
    )
    return examine(before, after)


def cells(facts, table, *columns):
    return [tuple(row[column] for column in columns) for row in facts.get(table, ())]
