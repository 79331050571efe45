"""An extractor for testing the scheduler: each folder is a unit, and each line is a command.

`read PATH`, `list FOLDER`, `exists PATH` and `module SOURCE [VERSION]` look something up and
record the answer. `raise`, `die`, `hang` and `recurse` misbehave. Every extraction is
logged to the file that the variable EXTRACTION_LOG names.
"""

import os
import signal
import time

import polars as pl

from pipeline.ingest.extractor import Extractor
from pipeline.sources.modules.remote import ModuleRequest
from pipeline.sources.tree import Unreadable, folder_of, join


def groups(project):
    return sorted({(folder_of(path),) for path in project.tree.paths() if path.endswith(".tf")})


def extract(project, group, root_cache):
    tree, settings, remote = project.tree, project.settings, project.loader.remote
    with open(os.environ["EXTRACTION_LOG"], "a") as log:
        print(os.getpid(), f"{tree.repo}:{group[0]}", file=log)
    files, answers = [], []
    for path in (join(group[0], name) for name in tree.names(group[0]) if name.endswith(".tf")):
        try:
            lines, error = tree.read(path).decode().splitlines(), None
        except Unreadable as unreadable:
            lines, error = [], str(unreadable)
        status = "failed" if error else "parsed"
        files.append({"repo": tree.repo, "path": path, "status": status, "error": error})
        for line in lines:
            answer = _obey(tree, remote, settings, *line.split())
            answers.append({"repo": tree.repo, "path": path, "answer": answer})
    return {"files": pl.DataFrame(files), "answers": pl.DataFrame(answers)}


def _obey(tree, remote, settings, word, argument=None, version=None):
    match word:
        case "read":
            return tree.read(argument).decode() if tree.is_file(argument) else None
        case "list":
            return " ".join(tree.below(argument))
        case "exists":
            return str(tree.is_file(argument))
        case "module":
            found = remote(ModuleRequest(argument, version))
            return (
                None
                if isinstance(found, str)
                else found.tree.read(join(found.folder, "main.tf")).decode()
            )
        case "environments":
            return " ".join(environment.name for environment in settings.environments)
        case "raise":
            raise ValueError("asked to")
        case "die":
            os.kill(os.getpid(), signal.SIGKILL)
        case "hang":
            # In short naps, so that it can be stopped. A stop that stays pending hangs cProfile.
            for _ in range(12_000):
                time.sleep(0.05)
        case "recurse":
            return str(_depth(int(argument)))
    return word


def _depth(levels):
    # Through a builtin, so that each level takes room on the C stack too.
    return 1 + sum(map(_depth, [levels - 1])) if levels else 0


WORDS = Extractor(groups, extract, "words")
