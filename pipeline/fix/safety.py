"""Reasons to decline that lie outside the block: what we cannot see, and who else shares it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from pipeline.conventions import Conventions
from pipeline.fix.outcomes import FixRequest
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.usage import ModuleUsage, describe
from pipeline.hcl.syntax import Literal, walk
from pipeline.sources.modules.versions import select_version
from pipeline.sources.tree import Tree, Unreadable, folder_of, overview
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.loader import VARIABLE_SUFFIXES, is_configuration
from pipeline.terraform.configs.model import Module, Problem, SourceFile
from pipeline.terraform.configs.references import attributes_read
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.providers.schema import ResourceType
from pipeline.terraform.roots.callers import possible_callers
from pipeline.terraform.roots.environments import has_backend

_WITH_MOVED_BLOCKS = [f"1.{minor}.{patch}" for minor in range(1, 30) for patch in range(15)]
_MOVING = frozenset({"moved", "import", "removed"})


def check_readable(usage: ModuleUsage, module: Module) -> None:
    problems = [problem for each in usage.with_callers(module) for problem in each.problems]
    problems = [problem for problem in problems if not _only_has_settings(usage, problem)]
    problems += [problem for each in usage.environments(module) for problem in each.problems]
    if problems and problems[0].status == "skipped" and problems[0].path.endswith(".hcl"):
        raise Declined(
            FixReason.NOT_UNDERSTOOD,
            f"{problems[0]}, so the list or the block's use may differ",
            "Convert it by hand, and read the plan",
        )
    if problems:
        raise Declined(
            FixReason.UNREAD_FILE,
            f"{problems[0].path} was not read in full, and may change the list or use the block",
            "`tfaudit run` says why in the table files",
        )
    for environment in usage.environments(module):
        if _is_entangled(environment, usage.loader.module(environment.module)):
            raise Declined(
                FixReason.NOT_UNDERSTOOD,
                f"The unit in {describe(environment)} adds code that changes or reads its source",
                "Move that code into the module, or convert the block by hand",
            )


def _is_entangled(environment: Environment, source: Module) -> bool:
    """Return whether a unit's added blocks replace, move or read what a fix may rewrite."""
    blocks = (*source.resources.values(), *source.calls.values())
    at_stake = {each.address for each in blocks if each.count or each.for_each}
    at_stake |= {each.address for each in source.locals.values()}
    read = (
        address
        for each in environment.added
        for _, argument in (*each.body.all_arguments(), *each.meta.all_arguments())
        for address, _ in attributes_read(argument.expr)
    )
    moves = any(each.kind in _MOVING for each in environment.added)
    return environment.replaces or moves or not at_stake.isdisjoint(read)


def _only_has_settings(usage: ModuleUsage, problem: Problem) -> bool:
    """Return whether a skipped file, such as a `versions.tf`, has only `terraform` blocks."""
    file = usage.loader.document(usage.loader.tree, problem.path)
    if problem.status == "failed" or isinstance(file, Problem):
        return False
    return all(block.type == "terraform" for block in file.document.blocks)


def check_versions(usage: ModuleUsage, module: Module) -> None:
    added = [b for e in usage.environments(module) for b in e.added if b.kind == "terraform"]
    for each in usage.with_callers(module):
        for block in (*each.of_kind("terraform"), *added):
            wanted = literal_string(block.body.arguments.get("required_version"))
            if wanted and select_version(_WITH_MOVED_BLOCKS, wanted) is None:
                raise Declined(
                    FixReason.TERRAFORM_VERSION,
                    f"{block.file.path} requires a Terraform that has no moved blocks",
                    "Upgrade to 1.1 or later first",
                )


def check_provider_version(usage: ModuleUsage, module: Module, type_: ResourceType | None) -> None:
    """Raise Declined unless the module allows the provider version that the facts are of."""
    if type_ is None or type_.version is None:
        return
    for wanted in _provider_versions(usage.with_callers(module), type_.name.partition("_")[0]):
        if select_version([type_.version], wanted) is None:
            raise Declined(
                FixReason.PROVIDER_VERSION,
                f"The module does not allow version {type_.version} of the provider, which the"
                " finding rests on",
                "Check the documentation of the version in use",
            )


def _provider_versions(modules: Sequence[Module], provider: str) -> Iterator[str]:
    for settings in (each for module in modules for each in module.of_kind("terraform")):
        for path, argument in settings.body.all_arguments():
            if path == f"required_providers.{provider}":
                texts = [node.value for node in walk(argument.expr) if isinstance(node, Literal)]
                yield from (t for t in texts if isinstance(t, str) and re.match(r"\s*[\d<>=~!]", t))


def check_callers(usage: ModuleUsage, module: Module) -> bool:
    """Raise Declined if the module may have a caller that was not found.

    Return whether that rests on a guess at an environment variable.
    """
    for other in usage.group.modules:
        if not other.is_complete and not usage.is_example(other.folder):
            raise Declined(
                FixReason.UNREAD_CALLER,
                f"{other.problems[0].path} could not be read, and may call this module",
                "`tfaudit run` says why in the table files",
            )
    callers = [
        caller
        for each in usage.with_callers(module)
        for caller in possible_callers(usage.loader.tree, each.folder)
        if not _is_example_file(usage, caller.path)
    ]
    for caller in callers:
        if caller.is_remote and not caller.is_guessed_away:
            raise Declined(
                FixReason.REMOTE_CALLER,
                f"{caller.path} may call this module through a remote source, so others may too",
                "Release it as a breaking change, and have each caller add its own moved blocks",
            )
        if not caller.is_guessed_away:
            raise Declined(
                FixReason.UNREAD_CALLER,
                f"{caller.path} may run this module, with inputs that are not known",
                "Convert it by hand, with moved blocks for each caller",
            )
    return bool(callers)


def _is_example_file(usage: ModuleUsage, path: str) -> bool:
    folder = folder_of(path)
    if usage.conventions.is_example(folder):
        return usage.is_example(folder)
    return usage.conventions.is_example_file(path)


def is_overridden(module: Module) -> bool:
    return any("override." in file.path for file in module.files)


def is_private(usage: ModuleUsage, module: Module, variable: str) -> bool:
    """Return whether nothing but the calls that we see sets the variable, so that its type may
    change.
    """
    callers = [caller for caller, _ in usage.lineage.callers.get(module, ())]
    if not callers or usage.is_published or has_backend(module):
        return False
    if any(usage.is_example(each.folder) for each in (module, *callers)):
        return False
    for environment in usage.environments(module):
        if environment.module == module.folder or usage.is_library(environment):
            return False
    try:
        if usage.once(check_callers, module):
            return False
    except Declined:
        return False
    rewritten = {file.path for each in (module, *callers) for file in each.files}
    examples = usage.conventions.examples
    return rewritten.issuperset(
        _other_setters(usage.loader.tree, module.folder, variable, *examples)
    )


@overview
def is_tested(tree: Tree, address: str) -> bool:
    """Return whether a test file, which no fix rewrites, may read what has this address."""
    paths = (path for path in tree.paths() if path.endswith(("test.hcl", "test.json")))
    return any(_mentions(tree, path, address) for path in paths)


@overview
def _other_setters(tree: Tree, folder: str, variable: str, *examples: str) -> list[str]:
    """Return the tests, examples, Terragrunt files and variables files that name the variable."""
    conventions = Conventions(examples)

    def may_set(path: str) -> bool:
        is_example = conventions.is_example_file(path) and is_configuration(path.rpartition("/")[2])
        is_input = path.startswith(f"{folder}/") and path.endswith(VARIABLE_SUFFIXES)
        return is_example or is_input or path.endswith((".hcl", "test.json"))

    return [path for path in filter(may_set, tree.paths()) if _mentions(tree, path, variable)]


def _mentions(tree: Tree, path: str, name: str) -> bool:
    word = re.compile(rb"(?<![\w-])%b(?![\w-])" % re.escape(name.encode()))
    try:
        return word.search(tree.read(path)) is not None
    except Unreadable:
        return True


class Writable:
    """Which files a fix may change."""

    def __init__(self, tree: Tree, request: FixRequest) -> None:
        self._tree, self._request = tree, request

    def check(self, file: SourceFile) -> None:
        """Raise Declined unless the file may change."""
        if file.repo != self._tree.repo:
            raise Declined(
                FixReason.OUTSIDE_FOLDER,
                f"{file.path} would have to change, and is in {file.repo}",
                "Run the fix in that repository",
            )
        real = self._tree.resolve(file.path)
        if file.is_json:
            raise Declined(
                FixReason.JSON_SYNTAX,
                f"{file.path} would have to change, and is in JSON syntax",
                "Change the program that writes the file",
            )
        if not self._request.covers(real):
            raise Declined(
                FixReason.OUTSIDE_FOLDER,
                f"{real} would have to change, and is outside the folder",
                "Run the fix on a folder that holds both",
            )
        if _links(self._tree)[real] + is_configuration(real.rpartition("/")[2]) > 1:
            raise Declined(
                FixReason.SHARED_FILE,
                f"{real} would have to change, and other modules share it through a symlink",
                "Give this module its own copy first",
            )


@overview
def _links(tree: Tree) -> Counter[str]:
    linked: Counter[str] = Counter()
    for path in tree.paths():
        with suppress(Unreadable):
            if is_configuration(path.rpartition("/")[2]) and tree.link_target(path):
                linked[tree.resolve(path)] += 1
    return linked
