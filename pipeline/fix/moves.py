"""Where each instance goes, and which module's `moved` blocks can say so."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from pipeline.fix.code import addresses_in, arguments_of, block_at, local_at
from pipeline.fix.elements import Listing, unusable
from pipeline.fix.keys import Key, is_unique
from pipeline.fix.loops import Loop
from pipeline.fix.outcomes import Declined
from pipeline.fix.project import Site
from pipeline.hcl.syntax import Expr
from pipeline.terraform.environments import Environment
from pipeline.terraform.evaluation.addresses import EVERY, Address, Step
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.model import Declaration, Module
from pipeline.terraform.plan.moves import address_in

Renames: TypeAlias = Mapping[tuple[Environment, Address], str]
"""The new key of each instance, by its address today."""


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

    def ends(self, renames: Renames) -> tuple[Address, Address]:
        """From the host. A module instance that moves too has done so by then."""
        calls = [
            Step(step.name, renames.get((self.environment, self.source[: at + 1]), step.key))
            for at, step in enumerate(self.source[:-1])
        ][self.depth :]
        last = self.source[-1]
        return (*calls, last), (*calls, last._replace(key=self.key))


def moves_of(loop: Loop, key: Key, listings: Iterable[Listing], at_root: bool) -> list[Move]:
    moves = []
    for listing in listings:
        site = listing.site
        if not is_unique(key, listing):
            lacking = [each for each in listing.elements.values() if key.of(each) is None]
            raise unusable(site, "A key", lacking[0] if lacking else None)
        host, anchor = _host(loop, site, at_root)
        depth = len(host.address)
        for call in [each.call for each in site.module.lineage()][
            : len(site.module.address) - depth
        ]:
            if call and call.key is EVERY:
                what = f"Which instances {call.declaration.address} has"
                raise unusable(site, what, call.block.expansion.unknown)
        for old, element in listing.elements.items():
            source = (*site.module.address, Step(loop.declaration.address, old))
            new = str(key.of(element))
            moves.append(Move(site.environment, source, new, host.module, depth, anchor))
    return moves


def _host(loop: Loop, site: Site, at_root: bool) -> tuple[ModuleInstance, Declaration]:
    """The nearest module that is not handed the list by its caller."""
    module, anchor = site.module, loop.declaration
    exprs = [(loop.builder or loop.items).expr]
    while module.call and ((passed := variables_behind(module.module, exprs)) or at_root):
        anchor, module = module.call.declaration, module.call.block.parent
        given = [anchor.body.arguments.get(name) for name in passed]
        exprs = [each.expr for each in (*given, anchor.count, anchor.for_each) if each]
    return module, anchor


def variables_behind(module: Module, exprs: Iterable[Expr]) -> set[str]:
    """The names of the module's variables that the expressions may depend on."""
    pending = [address for expr in exprs for address in addresses_in(expr)]
    seen = set()
    while pending:
        if (address := pending.pop()) not in seen:
            seen.add(address)
            if found := local_at(module, address) or block_at(module, address):
                pending += [a for _, each in arguments_of(found) for a in addresses_in(each.expr)]
    return {address.removeprefix("var.") for address in seen if address.startswith("var.")}


def disputed_hosts(moves: Iterable[Move], renames: Renames) -> set[Module]:
    """Those where no set of `moved` blocks serves every environment."""
    targets: dict[tuple[Module, Address], Address] = {}
    sources: dict[tuple[Module, Address], Address] = {}
    disputed = set()
    for move in moves:
        source, target = move.ends(renames)
        is_agreed = targets.setdefault((move.host, source), target) == target
        if not is_agreed or sources.setdefault((move.host, target), source) != source:
            disputed.add(move.host)
    return disputed


def check_chains(moves: Sequence[Move], sites: Iterable[Site]) -> None:
    """Terraform follows one move with the next, and refuses two from or to the same address."""
    sources = {(m.environment, m.source) for m in moves if m.source[-1].key != m.key}
    targets = {(m.environment, _target(m)) for m in moves if m.source[-1].key != m.key}
    if {address for _, address in sources} & {address for _, address in targets}:
        raise Declined(
            "A new key equals the old key of another instance",
            "Give the block a new name as well as new keys, by hand",
        )
    for site in sites:
        for block, source, target in _existing(site.module):
            ends = (site.environment, source), (site.environment, target)
            if ends[0] in sources or ends[0] in targets or ends[1] in targets:
                raise Declined(
                    f"The moved block at {block.file.path}:{block.line} names one of the addresses",
                    "Remove it once it has been applied everywhere",
                )


def _target(move: Move) -> Address:
    return (*move.source[:-1], move.source[-1]._replace(key=move.key))


def _existing(instance: ModuleInstance) -> Iterator[tuple[Declaration, Address, Address]]:
    for module in instance.lineage():
        for block in module.module.of_kind("moved"):
            source, target = address_in(block, "from"), address_in(block, "to")
            if source and target:
                yield block, (*module.address, *source), (*module.address, *target)
