"""Projects held in memory. `files` is the text of main.tf, or a dict of paths."""

from pipeline.analysis.project import open_project
from pipeline.analysis.settings import Settings
from pipeline.sources.modules.remote import ModulePackage, RemoteModule, Supplier
from pipeline.sources.tree import MemoryTree, Tree


def remote_to(library, supplier=Supplier.AUDITED):
    """Return a `remote` that answers every source with the top folder of this tree."""
    return lambda request: RemoteModule(library, ".", ModulePackage(request.source, None, supplier))


def project_of(files, settings=None, remote=None, *, repo="memory", links=None):
    """`files` may also be a tree."""
    if not isinstance(files, Tree):
        texts = {"main.tf": files} if isinstance(files, str) else files
        data = {path: text.encode(errors="surrogateescape") for path, text in texts.items()}
        files = MemoryTree(data, repo, links or {})
    return open_project(files, settings or Settings(), remote)
