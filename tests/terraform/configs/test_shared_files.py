"""Loaders share the declarations of remote files, but no two modules of one loader do."""

from pipeline.sources.modules.remote import ModulePackage, RemoteModule, Supplier
from pipeline.sources.tree import MemoryTree
from pipeline.terraform.configs.loader import Loader

CALLS = b'module "a" { source = "x/a/aws" }\nmodule "b" { source = "x/b/aws" }\n'


def called(shared, text=b"locals { v = 1 }\n"):
    def remote(request):
        package = ModulePackage(request.source, None, Supplier.MIRROR)
        return RemoteModule(MemoryTree({"main.tf": text}, "library"), ".", package)

    loader = Loader(MemoryTree({"main.tf": CALLS}), remote, remote_files=shared)
    root = loader.module(".")
    return [loader.child(root, call) for call in root.calls.values()]


def test_a_later_loader_reuses_a_file_while_its_content_stands():
    shared = {}
    first = called(shared)[0].locals["v"]
    assert called(shared)[0].locals["v"] is first
    assert list(called(shared, b"locals { w = 1 }\n")[0].locals) == ["w"]


def test_two_versions_with_the_same_file_have_their_own_blocks():
    one, other = called({})
    assert one.locals["v"] is not other.locals["v"]


def test_a_refused_file_is_a_problem_for_every_loader():
    shared = {}
    for _ in range(2):
        (problem,) = called(shared, b"v = 1\n")[0].problems
        assert problem.reason == "`v` is set outside any block"
