"""Many stories told over the same few nights, since each run takes a second whatever it reads.

A story is a generator. It changes repositories of its own, and then yields what it adds
to that night's config: for each key, a list of TOML values.
"""

import shutil
from collections import defaultdict

from tests.support.cli import Audit


def configure_night(audit, stories):
    """A story that has ended keeps its last settings."""
    settings = defaultdict(list)
    for story, latest in stories.items():
        stories[story] = next(story, latest)
        for key, values in stories[story].items():
            settings[key] += values
    lines = (f"{key} = [{', '.join(values)}]" for key, values in settings.items())
    audit.configure("\n".join(['rules_dir = "rules"', *lines]))


def sources(*locations):
    return {"sources": [f'"{location}"' for location in locations]}


def snapshot(audit, folder):
    """An Audit of the warehouse as it is now."""
    kept = Audit(folder)
    kept.data_dir.mkdir()
    shutil.copy(audit.warehouse, kept.warehouse)
    return kept
