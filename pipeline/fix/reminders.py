"""What a patch leaves to the user: manuals, comments, samples, scripts, the Terraform version."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping

from pipeline.files import decode_text
from pipeline.fix.outdated_comments import is_rekeyed, outdated_comments
from pipeline.fix.source.expressions import block_at
from pipeline.fix.version_floor import least_minor, requires
from pipeline.hcl.syntax import Document
from pipeline.sources.tree import Tree, folder_of, join, text_or_empty
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.overlay import EditedLoader, RepoPath
from pipeline.terraform.roots.automation import terraform_in_images, terraform_in_jobs
from pipeline.terraform.roots.layout import layout_of

_MANUAL = re.compile(r"(?!change|history|release).*\.(md|adoc|rst)", re.IGNORECASE)
_SETTINGS = (".yaml", ".yml", ".json", ".py")
_TESTS_AND_SCRIPTS = (
    *("test.hcl", "test.json", ".go", ".rb", ".py", ".rego"),
    *(".sh", ".ps1", "Makefile", ".yaml", ".yml"),
)


def reminders(loader: Loader, files: Mapping[RepoPath, Document]) -> Iterator[str]:
    edited, tree = EditedLoader(loader, files), loader.tree
    own = {at.path: document.text for at, document in files.items() if at.repo == tree.repo}
    for folder in sorted(set(map(folder_of, own))):
        old, new = (_inputs(each.module(folder)) for each in (loader, edited))
        changed = [name for name in {**old, **new} if old.get(name) != new.get(name)]
        retyped = set(changed).intersection(old)
        manuals = (join(folder, name) for name in tree.names(folder) if _MANUAL.fullmatch(name))
        for path in sorted(manuals) if changed else ():
            words = _words(tree, path)
            if words.intersection(changed) or (words and words.issuperset(old)):
                names = " and ".join(f"var.{name}" for name in changed)
                yield f"warning: update {path} for {names}, with terraform-docs if you use it"
            for name, line in _examples_of(text_or_empty(tree, path), retyped):
                yield f"warning: the example at {path}:{line} sets {name}, whose type changes"
        for kind, path, line in outdated_comments(loader.module(folder), edited.module(folder)):
            yield f"warning: the {kind} at {path}:{line} may no longer be true"
        near = (join(at, n) for at in {folder, folder_of(folder)} for n in tree.names(at))
        settings = (p for p in near if p.endswith(_SETTINGS) or ".tfvars" in p)
        for other in sorted(p for p in settings if retyped and p not in own):
            for name in sorted(retyped & _words(tree, other)):
                yield f"warning: {other} names {name}, whose type changes"
        for name, beside in zip(list(new)[1:], new, strict=False):
            if name not in old and beside in old:
                paths = (join(folder, each) for each in tree.below(folder) if ".tfvars" in each)
                paths = (each for each in paths if layout_of(tree).owner_of(each) == folder)
                lacking = [p for p in paths if p not in own and beside in _words(tree, p)]
                yield from (f"warning: {p} sets {beside}, and now needs {name}" for p in lacking)
    yield from _old_addresses(loader, edited, own)
    minor = least_minor(own.values())
    modules = (loader.module(folder_of(path)) for path, text in own.items() if least_minor([text]))
    is_required = all(requires(module, minor) for module in modules)
    if not is_required and minor > least_minor(decode_text(tree.read(path)) for path in own):
        yield from _older_in_jobs(tree, minor)
        yield f"The patch needs Terraform 1.{minor} or later."


def _examples_of(manual: str, names: Collection[str]) -> Iterator[tuple[str, int]]:
    """Yield each name with the lines that assign to it. terraform-docs does not write those."""
    for number, line in enumerate(manual.splitlines(), 1):
        name, equals, _ = line.partition("=")
        if equals and name.strip() in names:
            yield name.strip(), number


def _older_in_jobs(tree: Tree, minor: int) -> list[str]:
    named = (*terraform_in_jobs(tree), *terraform_in_images(tree))
    releases = ((path, tuple(map(int, v.split(".")[:2]))) for path, v in named)
    old = {path: f"{found[0]}.{found[1]}" for path, found in releases if found < (1, minor)}
    return [f"warning: {path} sets up Terraform {v}, which is too old" for path, v in old.items()]


def _old_addresses(loader: Loader, edited: Loader, own: Collection[str]) -> Iterator[str]:
    """Yield a warning for each test or script that names an instance by a key that it loses."""
    rekeyed = [
        re.escape(block.address)
        for folder in set(map(folder_of, own))
        for block in _rekeyed(loader.module(folder), edited.module(folder))
    ]
    numbered = re.compile(rf'(?<![\w-])({"|".join(rekeyed)})(\[(\\?"?\d|\*|%d)|\.\*)')
    for path in loader.tree.paths() if rekeyed else ():
        if path.endswith(_TESTS_AND_SCRIPTS) and path not in own:
            found = numbered.finditer(text_or_empty(loader.tree, path))
            if names := " and ".join(sorted({each[1] for each in found})):
                yield f"warning: {path} names {names} by index, and the keys change"


def _rekeyed(old: Module, new: Module) -> Iterator[Declaration]:
    for block in (*old.resources.values(), *old.calls.values()):
        now = block_at(new, block.address)
        if now and is_rekeyed(block, now):
            yield block


def _words(tree: Tree, path: str) -> set[str]:
    return set(re.findall(r"[\w-]+", text_or_empty(tree, path).replace("\\", "")))


def _inputs(module: Module) -> dict[str, list[str]]:
    return {
        name: [argument.text for argument in variable.body.arguments.values()]
        for name, variable in module.variables.items()
    }
