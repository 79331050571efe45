"""Reasons to decline that lie outside the block: what we cannot see, and who else shares it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress

from pipeline.analysis.calls.third_party import ThirdParty
from pipeline.conventions import Conventions
from pipeline.fix.generated import check_not_generated
from pipeline.fix.outcomes import FixRequest
from pipeline.fix.reasons import Declined, FixReason, needs_upgrade
from pipeline.fix.recorded import disagreement
from pipeline.fix.tested import mentions
from pipeline.fix.usage import ModuleUsage, describe
from pipeline.hcl.syntax import Literal, walk
from pipeline.sources.modules.versions import select_version
from pipeline.sources.tree import Tree, Unreadable, folder_of, overview
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.loader import VARIABLE_SUFFIXES, is_configuration
from pipeline.terraform.configs.mentions import mentions_in
from pipeline.terraform.configs.model import Module, Problem, SourceFile
from pipeline.terraform.configs.moved import allows_moved_blocks
from pipeline.terraform.configs.references import attributes_read
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.providers.schema import ResourceType
from pipeline.terraform.roots.automation import script_that_sets, terraform_that_runs
from pipeline.terraform.roots.callers import PossibleCaller, possible_callers
from pipeline.terraform.roots.environments import has_backend
from pipeline.terraform.roots.stray_files import encrypted_file

_MOVING = frozenset({"import", "removed"})


def check_readable(usage: ModuleUsage, module: Module) -> None:
    found = ((each, problem) for each in usage.with_callers(module) for problem in each.problems)
    problems = [problem for each, problem in found if not _is_irrelevant(usage, each, problem)]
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
        if environment.state:
            usage.once(_check_state, environment)
        if _is_entangled(environment, environment.root_module(usage.loader)):
            raise Declined(
                FixReason.NOT_UNDERSTOOD,
                f"The unit in {describe(environment)} adds code that changes or reads its source",
                "Move that code into the module, or convert the block by hand",
            )


def _check_state(usage: ModuleUsage, environment: Environment) -> None:
    if found := disagreement(usage.recorded(environment)):
        what, advice = found
        reason = f"The state does not match the source of {describe(environment)}: {what}"
        raise Declined(FixReason.STATE_MISMATCH, reason, advice)


def check_no_part_of_secret(usage: ModuleUsage, keys: Iterable[str]) -> None:
    """Raise Declined if a key that the source does not spell out was cut out of a secret."""
    parts = [key for key in keys if usage.secrets and usage.secrets.has_part(key)]
    files = [file for module in usage.group.modules for file in module.files] if parts else []
    if any(all(key not in file.document.text for file in files) for key in parts):
        raise _secret_key()


def check_no_secret(usage: ModuleUsage, texts: Iterable[str]) -> None:
    """Raise Declined if one of the texts, which a fix would write, is secret in the state."""
    if usage.secrets and any(map(usage.secrets.holds, texts)):
        raise _secret_key()


def _secret_key() -> Declined:
    return Declined(
        FixReason.SENSITIVE_KEY,
        "A key would hold a value that is secret in the state, and keys show in every plan",
        "Give each element a name that is no secret",
    )


def _is_entangled(environment: Environment, source: Module) -> bool:
    """Return whether a unit's added blocks replace, import or read what a fix may rewrite."""
    blocks = (*source.resources.values(), *source.calls.values())
    at_stake = {each.address for each in blocks if each.count or each.for_each}
    at_stake |= {each.address for each in source.locals.values()}
    read = (
        address
        for each in environment.added
        if each.kind != "moved"  # `check_chains` looks at these.
        for _, argument in (*each.body.all_arguments(), *each.meta.all_arguments())
        for address, _ in attributes_read(argument.expr)
    )
    moves = any(each.kind in _MOVING for each in environment.added)
    return environment.replaces or moves or not at_stake.isdisjoint(read)


def _is_irrelevant(usage: ModuleUsage, module: Module, problem: Problem) -> bool:
    """Return whether a skipped file has only settings, and blocks that are gone."""
    file = usage.loader.document(module.tree, problem.path)
    if problem.status == "failed" or isinstance(file, Problem):
        return False
    return all(block.type in ("terraform", "removed") for block in file.document.blocks)


def check_versions(usage: ModuleUsage, module: Module, *, is_across_packages: bool = False) -> None:
    """Raise Declined unless `required_version`, version files and CI jobs allow the moves."""
    least = 3 if is_across_packages else 1
    for environment in usage.environments(module):
        root = environment.root_module(usage.loader)
        pin = terraform_that_runs(usage.loader.tree, environment.root, root)
        if pin and not allows_moved_blocks(pin[1], into_packages=is_across_packages):
            reason = f"{pin[0]} pins Terraform {pin[1]}, which cannot make the moves"
            raise needs_upgrade(pin[0], reason, least)
    added = [b for e in usage.environments(module) for b in e.added if b.kind == "terraform"]
    for each in usage.with_callers(module):
        for block in (*each.of_kind("terraform"), *added):
            wanted = literal_string(block.body.arguments.get("required_version"))
            if wanted and not allows_moved_blocks(wanted, into_packages=is_across_packages):
                where = f" of {block.file.repo}" if is_across_packages else ""
                into = " into a remote module" if is_across_packages else ""
                raise needs_upgrade(
                    block.file.path,
                    f"{block.file.path}{where} requires a Terraform that has no moved blocks{into}",
                    least,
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


def unfollowed_callers(usage: ModuleUsage, module: Module) -> list[PossibleCaller]:
    """Return what may call the module by a remote source, or unless a guess at `get_env` holds.

    Raises Declined if it may have any other caller that was not evaluated.
    """
    tree = usage.loader.tree
    on_the_way = {each.folder for each in usage.with_callers(module) if each.tree is tree}
    for other in usage.group.modules:
        is_doubtful = not other.is_complete and not usage.roles.is_example(other.folder)
        if is_doubtful and _may_call(other, on_the_way):
            raise Declined(
                FixReason.UNREAD_CALLER,
                f"{other.problems[0].path} could not be read, and may call this module",
                "`tfaudit run` says why in the table files",
            )
    callers = [
        caller
        for folder in sorted(on_the_way)
        for caller in possible_callers(tree, folder)
        if not _is_example_file(usage, caller.path)
    ]
    for caller in callers:
        if not (caller.is_remote or caller.is_guessed_away):
            raise Declined(
                FixReason.UNREAD_CALLER,
                f"{caller.path} may run this module, with inputs that are not known",
                "Convert it by hand, with moved blocks for each caller",
            )
    return callers


def _may_call(module: Module, folders: set[str]) -> bool:
    """Return whether the text of a module that does not parse could name one of the folders."""
    try:
        texts = [module.tree.read(problem.path) for problem in module.problems]
    except Unreadable:
        return True
    mentions = mentions_in(module.tree, module.folder)
    is_wide = any(b"\0" in text for text in texts)  # UTF-16, in which no pattern matches
    return (
        is_wide
        or bool(mentions.names)
        or not folders.isdisjoint({module.folder, *mentions.folders})
    )


def remote_caller(caller: PossibleCaller) -> Declined:
    return Declined(
        FixReason.REMOTE_CALLER,
        f"{caller.path} may call this module through a remote source, so others may too",
        "Release it as a breaking change, and give each caller its moves with tfaudit moves",
    )


def _is_example_file(usage: ModuleUsage, path: str) -> bool:
    folder = folder_of(path)
    if usage.conventions.is_example(folder):
        return usage.roles.is_example(folder)
    return usage.conventions.is_example_file(path)


def is_overridden(module: Module) -> bool:
    """Return whether an override file may change more than the module's settings."""
    blocks = (b for file in module.files if "override." in file.path for b in file.document.blocks)
    return any(block.type not in ("terraform", "provider") for block in blocks)


def is_private(usage: ModuleUsage, module: Module, variable: str) -> bool:
    """Return whether nothing but the calls that we see sets the variable, so that its type may
    change.
    """
    callers = [caller for caller, _ in usage.lineage.callers.get(module, ())]
    if not callers or usage.roles.is_published or has_backend(module):
        return False
    if any(usage.roles.is_example(each.folder) for each in (module, *callers)):
        return False
    for environment in usage.environments(module):
        if environment.module == module.folder or usage.is_library(environment):
            return False
    rewritten = {file.path for each in callers for file in each.files}
    return _has_no_other_setter(usage, module, variable, rewritten)


def is_set_only_in(usage: ModuleUsage, root: Module, variable: str, paths: Set[str]) -> bool:
    """Return whether the module is only ever a root, and just these files set the variable."""
    environments = usage.environments(root)
    if usage.lineage.callers.get(root) or usage.roles.is_published or not environments:
        return False
    tree = usage.loader.tree
    if script_that_sets(tree, root.folder, variable) or encrypted_file(tree, root.folder):
        return False
    is_applied = not any(map(usage.is_library, environments))
    return is_applied and _has_no_other_setter(usage, root, variable, paths)


def _has_no_other_setter(
    usage: ModuleUsage, module: Module, variable: str, paths: Set[str]
) -> bool:
    try:
        if usage.once(unfollowed_callers, module):
            return False
    except Declined:
        return False
    rewritten = {*paths, *(file.path for file in module.files)}
    examples = usage.conventions.examples
    return rewritten.issuperset(
        _other_setters(usage.loader.tree, module.folder, variable, *examples)
    )


@overview
def _other_setters(tree: Tree, folder: str, variable: str, *examples: str) -> list[str]:
    """Return the tests, examples, Terragrunt files and variables files that name the variable."""
    in_examples = _example_files(tree, *examples)

    def may_set(path: str) -> bool:
        is_below = folder == "." or path.startswith(f"{folder}/")
        is_input = is_below and path.endswith(VARIABLE_SUFFIXES)
        return path in in_examples or is_input or path.endswith((".hcl", "test.json"))

    return [path for path in filter(may_set, tree.paths()) if mentions(tree, path, variable)]


@overview
def _example_files(tree: Tree, *examples: str) -> set[str]:
    paths = filter(Conventions(examples).is_example_file, tree.paths())
    return {path for path in paths if is_configuration(path.rpartition("/")[2])}


def check_own(usage: ModuleUsage, module: Module) -> None:
    """Raise Declined if the module is a vendored copy, whose next update would undo a fix."""
    if usage.once(_third_party, None).includes(module):
        raise Declined(
            FixReason.THIRD_PARTY_MODULE,
            f"{module.folder} is a vendored third-party module, which tfaudit fix does not edit",
            "Fix it upstream, or rule the folder out of vendored_paths if you maintain it",
        )


def _third_party(usage: ModuleUsage, _: None) -> ThirdParty:
    return ThirdParty(usage.conventions, usage.group.environments)


class Writable:
    """Which files a fix may change: those in the folder, and those of callers elsewhere."""

    def __init__(self, usage: ModuleUsage, request: FixRequest) -> None:
        self._usage, self._request = usage, request

    def check(self, file: SourceFile) -> None:
        """Raise Declined unless the file may change."""
        usage = self._usage
        caller = usage.others.callers.get(file.repo)
        if not caller and file.repo != usage.loader.tree.repo:
            raise Declined(
                FixReason.OUTSIDE_FOLDER,
                f"{file.path} would have to change, and is in {file.repo}",
                "Run the fix in that repository",
            )
        loader = caller.project.loader if caller else usage.loader
        real = loader.tree.resolve(file.path)
        if is_configuration(file.path.rpartition("/")[2]):
            check_own(usage, loader.module(folder_of(file.path)))
        if file.is_json:
            raise Declined(
                FixReason.JSON_SYNTAX,
                f"{file.path} would have to change, and is in JSON syntax",
                "Change the program that writes the file",
            )
        check_not_generated(file)
        if not caller and not self._request.covers(real):
            raise Declined(
                FixReason.OUTSIDE_FOLDER,
                f"{real} would have to change, and is outside the folder",
                "Run the fix on a folder that holds both",
            )
        if not caller and real in self._request.taken:
            raise Declined(
                FixReason.SHARED_FILE,
                f"{real} would have to change, and the fix of another module changes it",
                "Write that fix, and run the fix again",
            )
        if _links(loader.tree)[real] + is_configuration(real.rpartition("/")[2]) > 1:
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
