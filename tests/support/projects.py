"""Projects held in memory. `files` is the text of main.tf, or a dict of paths."""

from pipeline.analysis.project import open_project
from pipeline.analysis.settings import Settings
from pipeline.sources.tree import MemoryTree, Tree


def project_of(files, settings=None, remote=None, *, repo="memory", links=None):
    """`files` may also be a tree."""
    if not isinstance(files, Tree):
        texts = {"main.tf": files} if isinstance(files, str) else files
        data = {path: text.encode(errors="surrogateescape") for path, text in texts.items()}
        files = MemoryTree(data, repo, links or {})
    return open_project(files, settings or Settings(), remote)
