"""Edits are keyed by repository and path."""

import pytest

from pipeline.hcl.parser import parse
from pipeline.sources.tree import MemoryTree
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.overlay import EditedLoader, RepoPath
from tests.support.projects import remote_to


@pytest.mark.parametrize(
    ("called", "edited", "expected"),
    [
        ("lib", "lib", ([], ["new"])),
        ("lib", "app", (["new"], ["old"])),
        ("app", "app", (["new"], ["old"])),
    ],
)
def test_an_edit_reaches_only_its_repository_and_no_release_of_the_own(called, edited, expected):
    call = b'module "m" { source = "example/m/aws" }\n'
    remote = MemoryTree({"main.tf": b"locals { old = 1 }\n"}, called)
    base = Loader(MemoryTree({"main.tf": call}, "app"), remote_to(remote))
    text = b"locals { new = 1 }\n" + call * (edited == "app")
    loader = EditedLoader(base, {RepoPath(edited, "main.tf"): parse(text)})
    root = loader.module(".")
    assert (list(root.locals), list(loader.child(root, root.calls["m"]).locals)) == expected
