"""Which moves `moved` blocks can make, and in which module.

A `moved` block acts in every environment and for every caller of its module. So each is tried
in all of them, and kept only if Terraform accepts it there and it moves nothing astray.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from pipeline.analysis.calls.third_party import ThirdParty
from pipeline.analysis.moves.grouping import grouped
from pipeline.analysis.moves.matching import AddressPair
from pipeline.analysis.moves.search import MoveSearch, Statements
from pipeline.analysis.project import Project
from pipeline.sources.tree import Unreadable
from pipeline.terraform.configs.addresses import EVERY, Address, Step, names_of
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.loader import is_configuration, is_override_file
from pipeline.terraform.configs.local_values import through_locals
from pipeline.terraform.configs.meta_arguments import repetition_of
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.moved import allows_moved_blocks, is_in_moved_file
from pipeline.terraform.evaluation.lookup import locate, modules_along
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.plan.moves import Moves
from pipeline.terraform.plan.refusals import refused_moves
from pipeline.terraform.roots.callers import possible_callers


class MovedBlock(NamedTuple):
    """A `moved` block for the module in `folder`, to be written after the block `anchor`."""

    folder: str
    source: Address
    target: Address
    anchor: Declaration


class BlockPlacement:
    """The `moved` blocks for an edit. `users` gives the environments that reach a folder."""

    def __init__(self, project: Project, users: Callable[[str], Sequence[MoveSearch]]) -> None:
        self._project, self._users = project, users
        self._third_party = ThirdParty(project.conventions, ())
        self._blocks: dict[tuple[str, Address, Address], MovedBlock] = {}
        self._modules = cache(own_modules)
        self._links = cache(self._linked_files)

    @property
    def blocks(self) -> list[MovedBlock]:
        return list(self._blocks.values())

    def statements(self, search: MoveSearch, more: Iterable[MovedBlock] = ()) -> Statements:
        """Return the blocks so far, and `more`, by the modules of one environment."""
        by_folder: dict[str, dict[AddressPair, None]] = defaultdict(dict)
        for block in (*self._blocks.values(), *more):
            by_folder[block.folder][block.source, block.target] = None
        modules = self._modules(search.prediction.after)
        return {module: list(by_folder[module.folder]) for module in modules}

    def add(self, search: MoveSearch) -> None:
        """Add the blocks that make an environment's moves, for each block all of them or none."""
        after, existing = search.prediction.after, set(search.natural.values())
        moves = {search.natural[p]: target for p, target in search.found.relocation.items()}
        shifting = {
            names_of(source)
            for source, target in moves.items()
            if target in existing or locate(after, source) is not None
        }
        moves = {s: t for s, t in moves.items() if names_of(s) not in shifting}
        groups = grouped(moves, existing, whole_blocks=True)
        if self._try(search, list(groups), is_deep=True):
            return
        by_block: dict[object, list[AddressPair]] = defaultdict(list)
        for pair in groups:
            by_block[names_of(pair[0])].append(pair)
        for pairs in by_block.values():
            single = [(source, moves[source]) for pair in pairs for source in groups[pair]]
            forms = ((pairs, True), (pairs, False), (single, True), (single, False))
            any(self._try(search, form, is_deep) for form, is_deep in forms)

    def _try(self, search: MoveSearch, pairs: Sequence[AddressPair], is_deep: bool) -> bool:
        placed = [self._placed(search.prediction.after, pair, is_deep) for pair in pairs]
        if None in placed:
            return False
        new = {b[:3]: b for b in placed if b and b[:3] not in self._blocks}
        folders = dict.fromkeys(block.folder for block in new.values())
        users = dict.fromkeys([search, *(u for folder in folders for u in self._users(folder))])
        if new and not all(self._is_harmless(user, list(new.values())) for user in users):
            return False
        self._blocks |= new
        return True

    def _is_harmless(self, user: MoveSearch, new: Sequence[MovedBlock]) -> bool:
        before, after = user.prediction.before, user.prediction.after
        if not self._is_understood(after, new):
            return False
        was, now = user.prediction.actions.moves, Moves(before, after, self.statements(user, new))
        if set(refused_moves(now.statements, after)) - set(refused_moves(was.statements, after)):
            return False
        for prior, natural in user.natural.items():
            if now.doubt_about(prior) and not was.doubt_about(prior):
                return False
            arrival = now.destination(prior)
            if arrival != natural and arrival != user.found.relocation.get(prior):
                return False
        return True

    def _is_understood(self, after: Evaluation, new: Sequence[MovedBlock]) -> bool:
        """Return whether every `required_version` allows a Terraform that has such blocks."""
        modules = self._modules(after)
        is_across = any(
            module.package
            for block in new
            for host in modules
            if host.folder == block.folder
            for end in (block.source, block.target)
            for module in _called_along(after, host, end[:-1])
        )
        settings = (block for module in modules for block in module.of_kind("terraform"))
        wanted = (literal_string(each.body.arguments.get("required_version")) for each in settings)
        is_read = all(module.is_complete for module in modules)
        return is_read and all(
            allows_moved_blocks(each, into_packages=is_across) for each in wanted if each
        )

    def _placed(self, after: Evaluation, pair: AddressPair, is_deep: bool) -> MovedBlock | None:
        """Return the block in the innermost module where it suits any caller, or in the root."""
        source, target = pair
        shared = 0
        while shared < min(map(len, pair)) - 1 and source[shared] == target[shared]:
            shared += 1
        modules = modules_along(after, names_of(source[:shared]))
        for depth in range(len(modules) - 1 if is_deep else 0, -1, -1):
            host, ends = modules[depth], _as_written(source[depth:], target[depth:])
            if ends is None or (anchor := self._anchor(host, ends[1][0])) is None:
                continue
            is_general = _is_general(host, *ends)
            if is_general or not (depth or possible_callers(self._project.tree, host.folder)):
                return MovedBlock(host.folder, *ends, anchor)
        return None

    def _anchor(self, host: Module, step: Step) -> Declaration | None:
        """Return the block to write after, in a file that is ours and only this module's."""
        if host.package or self._third_party.includes(host):
            return None
        written = self._project.loader.module(host.folder).declarations
        blocks = [each for each in written if each.kind != "local"]
        blocks.sort(key=lambda b: (not is_in_moved_file(b), b.address != step.name, -b.start))
        for block in blocks:
            path = block.file.path
            is_plain = not block.file.is_json and not is_override_file(path.rpartition("/")[2])
            if is_plain and path not in self._links():
                return block
        return None

    def _linked_files(self) -> set[str]:
        tree, found = self._project.tree, set()
        for path in tree.paths():
            try:
                if is_configuration(path.rpartition("/")[2]) and tree.resolve(path) != path:
                    found |= {path, tree.resolve(path)}
            except Unreadable:
                continue
        return found


def own_modules(evaluation: Evaluation) -> list[Module]:
    """Return the root module and those that it calls, as far as they are in its repository."""
    modules = [evaluation.root.module]
    for module in modules:
        for call in module.calls.values():
            child = evaluation.loader.child(module, call)
            if isinstance(child, Module) and not child.package and child not in modules:
                modules.append(child)
    return [module for module in modules if not module.package]


def _called_along(after: Evaluation, module: Module, calls: Address) -> Iterator[Module]:
    for step in calls:
        call = module.calls.get(step.name.removeprefix("module."))
        if not isinstance(child := after.loader.child(module, call) if call else None, Module):
            return
        yield (module := child)


def _as_written(source: Address, target: Address) -> AddressPair | None:
    """Return the ends as a `moved` block has them, or None if they need a key that is not known."""
    if source[-1].key is EVERY and target[-1].key is EVERY:
        source, target = ((*end[:-1], Step(end[-1].name)) for end in (source, target))
    return None if any(step.key is EVERY for step in (*source, *target)) else (source, target)


def _is_general(host: Module, source: Address, target: Address) -> bool:
    """Return whether the move holds whatever the module is given."""
    if all(step.key is None for step in source) and all(step.key in (None, 0) for step in target):
        return True
    block = host.resources.get(target[0].name) or host.calls.get(target[0].name.partition(".")[2])
    repetition = repetition_of(block) if block and len(target) == 1 else None
    if repetition is None:
        return False
    read = through_locals(host, [repetition.expr])
    return all(address.startswith("local.") for address in read)
