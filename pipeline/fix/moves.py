"""Where each instance goes, and which module's `moved` blocks can say so."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from pipeline.fix.generated import is_generated
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import addresses_behind
from pipeline.fix.usage import ModuleUsage, ModuleUse, describe
from pipeline.hcl.syntax import Expr
from pipeline.terraform.configs.addresses import Address, Step
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.moved import is_in_moved_file
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.plan.moves import address_in

PLACEHOLDER = re.compile(r"<[A-Za-z][\w -]*>|CHANGE_?ME|REPLACE_?ME")

Renames: TypeAlias = Mapping[tuple[Environment, Address], str]
"""The new key of each instance, by its address today."""
_Ends: TypeAlias = dict[tuple[Environment, Address], Declaration]


class Move(NamedTuple):
    """The instance at `source` takes `key`. It is stated in `host`, `depth` calls below the root,
    after the block `anchor`.
    """

    environment: Environment
    source: Address
    key: str
    host: Module
    depth: int
    anchor: Declaration

    @property
    def changes_state(self) -> bool:
        """Whether an address in the state changes. Data sources are read again under new keys."""
        last = self.source[-1]
        return last.key != self.key and not last.name.startswith(("data.", "ephemeral."))

    def ends(self, renames: Renames) -> tuple[Address, Address]:
        """Return the old and the new address, as the host names them.

        A module instance that moves too has done so by then.
        """
        calls = [
            Step(step.name, renames.get((self.environment, self.source[: at + 1]), step.key))
            for at, step in enumerate(self.source[:-1])
        ][self.depth :]
        last = self.source[-1]
        return (*calls, last), (*calls, last._replace(key=self.key))


def host_of(
    use: ModuleUse, block: Declaration, exprs: Sequence[Expr], at_root: bool
) -> tuple[ModuleInstance, Declaration]:
    """Return the module that states the block's moves, and the block there that they follow.

    It is the nearest that is not handed what `exprs` read by its caller, or else the root.
    """
    module, anchor = use.module, block
    while module.call and ((passed := variables_behind(module.module, exprs)) or at_root):
        anchor, module = module.call.declaration, module.call.block.parent
        exprs = _given(anchor, passed)
    return module, _last_in_moved_file(module.module) or anchor


def _last_in_moved_file(module: Module) -> Declaration | None:
    for block in filter(is_in_moved_file, reversed(module.declarations)):
        if not (module.tree.link_target(block.file.path) or is_generated(block.file)):
            return block
    return None


def _given(call: Declaration, variables: Iterable[str]) -> list[Expr]:
    given = [call.body.arguments.get(name) for name in variables]
    return [each.expr for each in (*given, call.count, call.for_each) if each]


def variables_behind(module: Module, exprs: Iterable[Expr]) -> set[str]:
    """Return the names of the module's variables that the expressions may depend on."""
    behind = addresses_behind(module, exprs)
    return {address.removeprefix("var.") for address in behind if address.startswith("var.")}


class MovedBlocks:
    """The `moved` blocks that some moves need. No set of them serves a `disputed` host."""

    def __init__(self, moves: Iterable[Move], renames: Renames) -> None:
        self._renames = renames
        self._targets: dict[tuple[Module, Address], Address] = {}
        self._sources: dict[tuple[Module, Address], Address] = {}
        self.disputed: set[Module] = set()
        self.add(moves)

    def add(self, moves: Iterable[Move]) -> None:
        for move in moves:
            if self.contradicts(move):
                self.disputed.add(move.host)
            source, target = move.ends(self._renames)
            self._targets.setdefault((move.host, source), target)
            self._sources.setdefault((move.host, target), source)

    def contradicts(self, move: Move) -> bool:
        source, target = move.ends(self._renames)
        is_agreed = self._targets.get((move.host, source), target) == target
        return not is_agreed or self._sources.get((move.host, target), source) != source

    def states(self, move: Move) -> bool:
        source, target = move.ends(self._renames)
        return self._targets.get((move.host, source)) == target


def disputed_hosts(moves: Iterable[Move], renames: Renames) -> set[Module]:
    return MovedBlocks(moves, renames).disputed


def suppliers(usage: ModuleUsage, module: Module, exprs: Iterable[Expr]) -> dict[str, set[str]]:
    """Return the variables by which modules take the list from their callers, by folder."""
    pending = [(module, frozenset(variables_behind(module, exprs)))]
    seen = set(pending)
    for called, passed in pending:
        for caller, call in usage.lineage.callers.get(called, ()) if passed else ():
            step = caller, usage.once(_passed_on, (caller, call, passed))
            if step not in seen:
                seen.add(step)
                pending.append(step)
    found: dict[str, set[str]] = {}
    for called, passed in pending:
        if passed and called.tree is usage.loader.tree:
            found.setdefault(called.folder, set()).update(passed)
    return found


def _passed_on(_: ModuleUsage, about: tuple[Module, Declaration, frozenset[str]]) -> frozenset[str]:
    """Return the caller's variables that may reach these inputs of its call."""
    caller, call, inputs = about
    return frozenset(variables_behind(caller, _given(call, inputs)))


def check_chains(usage: ModuleUsage, module: Module, moves: Sequence[Move]) -> None:
    """Raise Declined if the moves clash with each other or with existing `moved` blocks.

    Terraform follows one move with the next, and refuses two from or to the same address.
    """
    sources = {(m.environment, m.source) for m in moves if m.source[-1].key != m.key}
    targets = {(m.environment, _target(m)) for m in moves if m.source[-1].key != m.key}
    if {address for _, address in sources} & {address for _, address in targets}:
        raise Declined(
            FixReason.KEY_COLLISION,
            "A new key equals the old key of another instance",
            "Give the block a new name as well as new keys, by hand",
        )
    earlier_sources, earlier_targets = usage.once(_existing, module)
    clashes = [earlier_sources.get(end) for end in (*sources, *targets)]
    clashes += [earlier_targets.get(end) for end in targets]
    if places := [(block.file.path, block.line) for block in clashes if block]:
        path, line = min(places)
        raise Declined(
            FixReason.EXISTING_MOVED_BLOCK,
            f"The moved block at {path}:{line} names one of the addresses",
            "Remove it once it has been applied everywhere",
        )


def check_no_placeholder(moves: Iterable[Move]) -> None:
    """Raise Declined if a key is blank or like `<project-id>`, which each deployment fills in."""
    for move in (each for each in moves if not each.key or PLACEHOLDER.search(each.key)):
        raise Declined(
            FixReason.UNKNOWN_CALLERS,
            f"A key in {describe(move.environment)} is blank or holds a placeholder, so whatever"
            " is applied would need other moves",
            "Fill it in first, or mark the folder as an example with low_priority_paths",
        )


def _target(move: Move) -> Address:
    return (*move.source[:-1], move.source[-1]._replace(key=move.key))


def _existing(usage: ModuleUsage, module: Module) -> tuple[_Ends, _Ends]:
    """Return the sources and the targets of the `moved` blocks in the module and above it."""
    sources: _Ends = {}
    targets: _Ends = {}
    above = {(s.environment, each) for s in usage.uses(module) for each in s.module.ancestry()}
    for environment, instance in above:
        added = [] if instance.call else [b for b in environment.added if b.kind == "moved"]
        for block in (*instance.module.of_kind("moved"), *added):
            source, target = address_in(block, "from"), address_in(block, "to")
            if source and target:
                sources[environment, (*instance.address, *source)] = block
                targets[environment, (*instance.address, *target)] = block
    return sources, targets
