"""The rows of `impact_facts` for a repository given as text."""

import json
from collections import Counter

from pipeline.analysis.module_groups import module_groups
from pipeline.ingest.extract import extract
from pipeline.sources.tree import MemoryTree
from tests.support.projects import project_of

USERS = """
resource "terraform_data" "user" {
  count            = length(local.all)
  triggers_replace = local.all[count.index]
}
"""


def tree_of(files, repo="estate"):
    texts = {"main.tf": files} if isinstance(files, str) else files
    return MemoryTree({path: text.encode() for path, text in texts.items()}, repo)


def impacts(files, address=None, remote=None, settings=None):
    """With `address`, only that block's."""
    project = project_of(tree_of(files), settings, remote)
    frames = [extract(project, group) for group in module_groups(project)]
    rows = [row for f in frames if "impact_facts" in f for row in f["impact_facts"].to_dicts()]
    return [row for row in rows if not address or f":{address}:" in row["repetition_id"]]


def impact(files, address="terraform_data.user", **options):
    (row,) = impacts(files, address, **options)
    return row


def figures(row, *names):
    return tuple(row[name] for name in names or ("updated", "replaced", "destroyed"))


def shifts(row):
    return [tuple(shift.values())[:4] for shift in json.loads(row["shifts"])]


def totals(actions):
    """A plan's actions as updated, replaced and destroyed."""
    counts = Counter(actions)
    return (
        counts["update"],
        counts["replace"] + counts["create"],
        counts["delete"] - counts["create"],
    )
