"""Where each instance of the state ends up: `moved` blocks, and the moves Terraform implies."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from pipeline.terraform.configs.addresses import (
    EVERY,
    Address,
    Step,
    names_of,
    parse_address,
    spell,
)
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.tools import Tool
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.constant import evaluate_constant
from pipeline.terraform.evaluation.lookup import (
    Doubt,
    declaration_at,
    modules_along,
)
from pipeline.terraform.evaluation.root import MAX_MODULE_CALLS, Evaluation
from pipeline.terraform.states.prior import PriorInstance, PriorState
from pipeline.terraform.values.model import EvalError

Names = tuple[str, ...]


class MoveStatement(NamedTuple):
    """A `moved` block. It applies within every instance of the module that `within` leads to."""

    within: Names
    source: Address
    target: Address
    place: str

    @property
    def is_whole(self) -> bool:
        """Whether it names no key, and so moves all instances under their own keys."""
        return self.source[-1].key is None and self.target[-1].key is None

    @property
    def ends(self) -> tuple[Address, Address]:
        """The source and the target, with the key EVERY where they stand for a whole block."""
        if self.is_whole:
            return whole_block(self.source), whole_block(self.target)
        return self.source, self.target

    def selects(self, module: Address) -> bool:
        """Return whether either end is the module instance, or a resource directly in it."""
        within = [Step(name, EVERY) for name in self.within]
        for end in self.ends:
            steps = [*within, *(step for step in end if step.is_module)]
            if names_of(tuple(steps)) == names_of(module) and all(
                step.key in (EVERY, other.key) for step, other in zip(steps, module, strict=True)
            ):
                return True
        return False

    def apply(self, address: Address) -> tuple[Address, int]:
        """Return the new address, and how many of its steps the move names."""
        start, end = len(self.within), len(self.within) + len(self.source)
        last = (
            self.target[-1]._replace(key=address[end - 1].key) if self.is_whole else self.target[-1]
        )
        head = (*address[:start], *self.target[:-1], last)
        return (*head, *address[end:]), len(head)


class _Ends(NamedTuple):
    """What the `moved` blocks of one module name, and the calls that lead there."""

    named: set[Names]
    starts: set[Names]

    def overlap(self, names: Names) -> bool:
        within = (names[: end + 1] in self.named for end in range(len(names)))
        return names in self.starts or any(within)


def address_in(declaration: Declaration, name: str) -> Address | None:
    """Return the address in a block's `from` or `to`, or None if it is not valid."""
    argument = declaration.body.arguments.get(name)
    try:
        return parse_address(argument.expr, evaluate_constant) if argument else None
    except EvalError:
        return None


def _overlap(one: Names, other: Names) -> bool:
    return one[: len(other)] == other[: len(one)]


def whole_block(address: Address) -> Address:
    """Return the address with the key that stands for all instances of its last block."""
    return (*address[:-1], Step(address[-1].name, EVERY))


class Moves:
    """The moves from a prior state to a configuration.

    Only instances that a `moved` block may concern are ever listed. `added` has the ends of
    further `moved` blocks, which are taken as written in their modules.
    """

    def __init__(
        self,
        before: PriorState,
        after: Evaluation,
        added: Mapping[Module, Sequence[tuple[Address, Address]]] | None = None,
    ) -> None:
        self._added = added or {}
        self._before = before
        self._after = after
        self._declared: dict[Module, list[tuple[Address, Address, str]]] = {}
        self._ends: dict[Module, _Ends] = {}
        self._touched: dict[Names, bool] = {}
        self._calls: dict[Address, Step] = {}
        self.errors: list[str] = []

    def destination(self, address: Address) -> Address:
        """Return where the prior instance at the address ends up."""
        if self._is_touched(names_of(address)):
            return self._destinations.get(address, address)
        return self._with_implied_calls(self._implied(address))

    def origin_of(self, address: Address) -> Address:
        """Return where a data source was, which moves only with the module around it."""
        if len(address) > 1 and self._is_touched(names_of(address)):
            return (*self._module_origins.get(address[:-1], address[:-1]), address[-1])
        return address

    @cached_property
    def _module_origins(self) -> dict[Address, Address]:
        moved = self._destinations.items()
        return {new[:-1]: old[:-1] for old, new in moved if old[-1] == new[-1]}

    def tool(self) -> Tool | None:
        """Return the program that makes the plan, if either side of the edit says which."""
        before = self._before.configuration
        return self._after.tool or (before.tool if before else None)

    def prior_of(self, instance: Instance) -> PriorInstance | Doubt | None:
        """Return the instance of the state that ends up at this one's address."""
        address = instance.address
        if self._is_touched(names_of(address)):
            if prior := self._by_destination.get(address):
                return prior
            found = self._before.find(address)
            return found if isinstance(found, Doubt) else self.doubt_about(address)
        if (found := self._before.find(address)) is not None:
            return found
        if (earlier := self._before_implied_calls(address)) != address:
            found = self._before.find(earlier)
        if found is None and instance.declaration.kind == "resource" and instance.key in (None, 0):
            key = 0 if instance.key is None else None
            implied = self._before.find((*earlier[:-1], earlier[-1]._replace(key=key)))
            if isinstance(implied, Doubt) or (
                implied and self.destination(implied.address) == address
            ):
                return implied
        return found

    def doubt_about(self, address: Address) -> Doubt | None:
        """Return why a move may concern the address in a way that we cannot follow, if one may."""
        names = names_of(address)
        if self._is_touched(names):
            for end in range(len(names)):
                if doubt := self._doubts.get(names[: end + 1]):
                    return doubt
        return None

    def _declared_in(self, module: Module) -> list[tuple[Address, Address, str]]:
        if module not in self._declared:
            self._declared[module] = [(*ends, "new") for ends in self._added.get(module, ())]
            for block in module.of_kind("moved"):
                source, target = address_in(block, "from"), address_in(block, "to")
                place = f"{block.file.path}:{block.line}"
                if source and target and source[-1].is_module == target[-1].is_module:
                    self._declared[module].append((source, target, place))
                else:
                    self.errors.append(f"invalid moved block ({place})")
        return self._declared[module]

    def _is_touched(self, names: Names) -> bool:
        if names not in self._touched:
            self._touched[names] = any(
                self._ends_in(module).overlap(names[depth:])
                for depth, module in enumerate(modules_along(self._after, names))
            )
        return self._touched[names]

    def _ends_in(self, module: Module) -> _Ends:
        if module not in self._ends:
            named = {names_of(end) for ends in self._declared_in(module) for end in ends[:2]}
            starts = {names[:end] for names in named for end in range(len(names))}
            self._ends[module] = _Ends(named, starts)
        return self._ends[module]

    @cached_property
    def statements(self) -> list[MoveStatement]:
        """The `moved` blocks of every module, whether or not it has instances."""
        moves: list[MoveStatement] = []
        waiting: list[tuple[Names, tuple[Module, ...]]] = [((), (self._after.root.module,))]
        for _ in range(MAX_MODULE_CALLS):
            if not waiting:
                break
            within, lineage = waiting.pop()
            moves += [MoveStatement(within, *ends) for ends in self._declared_in(lineage[-1])]
            for call in lineage[-1].calls.values():
                child = self._after.loader.child(lineage[-1], call)
                if isinstance(child, Module) and child not in lineage:
                    waiting.append(((*within, call.address), (*lineage, child)))
        return moves

    @cached_property
    def _named(self) -> set[Names]:
        return {
            (*m.within, *names_of(end)) for m in self.statements for end in (m.source, m.target)
        }

    @cached_property
    def _by_source(self) -> dict[tuple[Names, Address], MoveStatement]:
        return {
            (move.within, whole_block(move.source) if move.is_whole else move.source): move
            for move in reversed(self.statements)
        }

    @cached_property
    def _priors(self) -> list[PriorInstance]:
        on_the_way = {named[:end] for named in self._named for end in range(len(named))}

        def is_concerned(names: Names) -> bool:
            within = (names[: end + 1] in self._named for end in range(len(names)))
            return names in on_the_way or any(within)

        return list(self._before.instances(is_concerned))

    @cached_property
    def _destinations(self) -> dict[Address, Address]:
        prefixes = {p.address[: end + 1] for p in self._priors for end in range(len(p.address))}
        occupied = prefixes | {whole_block(prefix) for prefix in prefixes}
        routes = {p.address: list(self._route(p.address, occupied)) for p in self._priors}
        taken: set[Address] = set()
        destinations = {}
        for prior in sorted(routes, key=lambda prior: len(routes[prior])):
            free = [address for address in routes[prior] if address not in taken]
            destinations[prior] = free[-1] if free else prior
            taken.add(destinations[prior])
        return destinations

    @cached_property
    def _by_destination(self) -> dict[Address, PriorInstance]:
        priors = {prior.address: prior for prior in self._priors}
        return {new: priors[old] for old, new in self._destinations.items()}

    def _route(self, address: Address, occupied: set[Address]) -> Iterator[Address]:
        """Yield each address that an instance has in turn.

        Terraform skips a move to a taken one.
        """
        yield address
        if names_of(address) not in self._named:
            yield (address := self._implied(address))
        used: set[MoveStatement] = set()
        while move := next((m for m in self._matching(address) if m not in used), None):
            used.add(move)
            moved, named = move.apply(address)
            if (whole_block(moved[:named]) if move.is_whole else moved[:named]) not in occupied:
                yield (address := moved)
        if (implied := self._with_implied_calls(address)) != address:
            yield implied

    def _matching(self, address: Address) -> Iterator[MoveStatement]:
        """Yield the moves that apply, those within a module before the module's own."""
        names = names_of(address)
        for end in range(len(address), 0, -1):
            for start in range(end):
                for source in (address[start:end], whole_block(address[start:end])):
                    if move := self._by_source.get((names[:start], source)):
                        yield move

    def _implied(self, address: Address) -> Address:
        """Return the address after the move to or from index 0 that a change of `count` implies."""
        last = address[-1]
        if last.is_module or last.key not in (None, 0):
            return address
        declaration = declaration_at(self._after, names_of(address))
        if declaration is None or declaration.for_each:
            return address
        if last.key is None and declaration.count:
            return (*address[:-1], last._replace(key=0))
        return address if declaration.count else (*address[:-1], last._replace(key=None))

    def _with_implied_calls(self, address: Address) -> Address:
        """Return the address after the moves that OpenTofu implies for module calls too."""
        if not address[0].is_module:
            return address
        ends = range(1, len(address) + address[-1].is_module)
        return (*[self._implied_call(address[:end]) for end in ends], *address[len(ends) :])

    def _implied_call(self, module: Address) -> Step:
        """Return the last step of a prior module instance, with the key that it has now."""
        if module not in self._calls:
            step = module[-1]
            call = declaration_at(self._after, names_of(module)) if step.key in (None, 0) else None
            key = step.key if call is None or call.for_each else 0 if call.count else None
            is_moved = (
                key != step.key
                and self.tool() is Tool.OPENTOFU
                and self._before.find(module) is not None
                and not any(move.selects(module) for move in self.statements)
            )
            self._calls[module] = step._replace(key=key) if is_moved else step
        return self._calls[module]

    def _before_implied_calls(self, address: Address) -> Address:
        """Return the address that `_with_implied_calls` turns into this one."""
        earlier: Address = ()
        for step in address:
            other = step._replace(key=0 if step.key is None else None)
            is_moved = step.is_module and self._implied_call((*earlier, other)) == step
            earlier = (*earlier, other if is_moved else step)
        return earlier

    @cached_property
    def _doubts(self) -> dict[Names, Doubt]:
        """Both ends of each move that names a key we lack, or a part of a module we cannot see."""
        doubts: dict[Names, Doubt] = {}
        for prior in self._priors:
            if not prior.is_module and all(s.key is not EVERY for s in prior.address):
                continue
            for address in {prior.address, self._destinations[prior.address]}:
                for move in self.statements:
                    if _is_out_of_sight(move, address):
                        doubt = Doubt(
                            f"a moved block names a part of {spell(address)} that is not known"
                        )
                        ends = [
                            (*move.within, *names_of(end)) for end in (move.source, move.target)
                        ]
                        doubts |= dict.fromkeys(ends, doubt)
        return doubts


def _is_out_of_sight(move: MoveStatement, address: Address) -> bool:
    if not _overlap((*move.within, *names_of(move.source)), names_of(address)):
        return False
    steps = address[len(move.within) :]
    named = move.source[:-1] if move.is_whole else move.source
    is_deeper = len(move.source) > len(steps) > 0
    return is_deeper or any(step.key is EVERY for step in steps[: len(named)])
