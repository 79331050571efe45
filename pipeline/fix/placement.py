"""Decides how the moves of a rewrite reach every state, and what the user must vouch for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pipeline.fix.moves import Move, MovedBlocks, check_chains, disputed_hosts, suppliers
from pipeline.fix.outcomes import Flag
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.safety import check_callers, check_versions
from pipeline.fix.unseen_inputs import check_variables_files
from pipeline.fix.usage import ModuleUsage, ModuleUse, Scenario
from pipeline.hcl.syntax import Expr
from pipeline.terraform.configs.addresses import names_of
from pipeline.terraform.configs.model import Declaration, Module


class Rekeying(NamedTuple):
    """Blocks of one module that take new keys from the elements of `collections`.

    `moves_in(use, at_root)` returns their moves in one use, or raises Declined. The flag is that of
    `host_of`.
    """

    module: Module
    blocks: Sequence[Declaration]
    collections: Sequence[Expr]
    moves_in: Callable[[ModuleUse, bool], list[Move]]


@dataclass(eq=False)
class Placement:
    """The moves of a rewrite, by how each is made.

    `moves` become `moved` blocks, unless they are of a data source. `scripted` ones need
    `terraform state mv`. A caller that we cannot see would lack its moves if it calls a folder in
    `exposed`.
    """

    moves: list[Move] = field(default_factory=list)
    scripted: list[Move] = field(default_factory=list)
    flags: set[Flag] = field(default_factory=set)
    exposed: set[str] = field(default_factory=set)

    @property
    def all_moves(self) -> list[Move]:
        return [*self.moves, *self.scripted]

    def describe(self) -> str:
        """Return where the moves are written, as the end of a sentence."""
        hosts = sorted({move.anchor.file.path for move in self.moves if move.changes_state})
        more = f" and {len(hosts) - 1} more" if len(hosts) > 1 else ""
        return f", with moved blocks in {hosts[0]}{more}" if hosts else ""


def place(usage: ModuleUsage, rekeying: Rekeying) -> Placement:
    """Return the placement that serves every environment, or raise Declined."""
    module, placement = rekeying.module, Placement()
    at_root = _place_known(usage, rekeying, placement)
    _try_scenarios(usage, rekeying, placement, at_root)
    check_chains(usage, module, placement.all_moves)
    _check_hosts(placement, usage.uses(module))
    usage.once(check_versions, module)
    supplied = suppliers(usage, module, rekeying.collections)
    check_variables_files(usage, supplied)
    placement.exposed.update(supplied)
    # Moves that are not the module's own reach only the callers that we see.
    if (placement.exposed or placement.scripted) and usage.once(check_callers, module):
        placement.flags.add(Flag.ASSUME_DEFAULTS)
    return placement


def _place_known(usage: ModuleUsage, rekeying: Rekeying, placement: Placement) -> bool:
    """Add the moves of the environments as written. Return whether root modules state them."""

    def moves(at_root: bool) -> list[Move]:
        found = [m for use in usage.uses(rekeying.module) for m in rekeying.moves_in(use, at_root)]
        order = [block.address for block in rekeying.blocks]
        return sorted(found, key=lambda move: order.index(move.source[-1].name))

    at_root = bool(disputed_hosts(known := moves(False), {}))
    known = moves(True) if at_root else known
    disputed = disputed_hosts(known, {})
    if any(usage.is_library(move.environment) for move in known if move.host in disputed):
        raise unseen_callers()
    placement.moves = [move for move in known if move.host not in disputed]
    placement.scripted = [move for move in known if move.host in disputed]
    if placement.scripted:
        placement.flags.add(Flag.STATE_MV)
    if at_root:
        placement.exposed |= {each.folder for each in usage.with_callers(rekeying.module)}
    return at_root


def _try_scenarios(
    usage: ModuleUsage, rekeying: Rekeying, placement: Placement, at_root: bool
) -> None:
    """Add the moves or flags that overridden defaults and another workspace call for."""
    known, stated = set(placement.all_moves), MovedBlocks(placement.moves, {})

    def further_moves(use: ModuleUse) -> list[Move] | None:
        try:
            return [move for move in rekeying.moves_in(use, at_root) if move not in known]
        except Declined:
            return None

    for use in usage.uses(rekeying.module, Scenario.NO_DEFAULTS):
        more = further_moves(use)
        if more is None or (more and placement.scripted) or any(map(stated.contradicts, more)):
            if usage.is_library(use.environment):
                raise unseen_callers()
            placement.flags.add(Flag.ASSUME_DEFAULTS)
        else:
            # A block that only a default switches off gets its moves too: they do no harm.
            placement.moves += more
            known.update(more)
            stated.add(more)
    for use in usage.uses(rekeying.module, Scenario.OTHER_WORKSPACE):
        # Source that looks its workspace up fails in any other, and so needs no moves there.
        if not all(map(stated.states, further_moves(use) or ())):
            placement.flags.add(Flag.ASSUME_DEFAULTS)


def _check_hosts(placement: Placement, uses: Sequence[ModuleUse]) -> None:
    stated = {(move.host, names_of(move.source[move.depth : -1])) for move in placement.all_moves}
    for use in uses:
        calls = names_of(use.module.address)
        above = [m for m in use.module.ancestry() if (m.module, calls[len(m.address) :]) in stated]
        if len(above) > 1:
            raise Declined(
                FixReason.ROOT_IS_CALLED,
                f"{above[0].module.folder} is both applied and called, so its own moved blocks"
                " would also act on its callers' instances",
                "Split it into a root module and a module that the root calls",
            )


def unseen_callers() -> Declined:
    return Declined(
        FixReason.UNKNOWN_CALLERS,
        "The list comes from callers that are not in this repository",
        "Release it as a breaking change, and have each caller add its own moved blocks",
    )


def no_instances(usage: ModuleUsage, module: Module) -> Declined:
    if all(map(usage.is_library, usage.environments(module))):
        return unseen_callers()
    return Declined(
        FixReason.NO_INSTANCES,
        "It has no instances in any known environment, so there is no list to check keys against",
        "State the environment that uses it in tfaudit.toml, or change it by hand if none does",
    )
