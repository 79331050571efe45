"""What the inputs of calls do inside third-party modules."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from pipeline.analysis.calls.call_tracing import CallTracing
from pipeline.analysis.calls.entries import CallPlace
from pipeline.analysis.calls.key_faults import InputFault, input_faults
from pipeline.analysis.calls.passed_lists import PassedList, PassedLists, ShiftedBlocks
from pipeline.analysis.calls.third_party import ThirdParty
from pipeline.analysis.identity.inherited_lists import InheritedLists
from pipeline.analysis.identity.positional import PositionAnalysis
from pipeline.analysis.identity.spreads import spreads
from pipeline.ingest.facts import expansions, tracing
from pipeline.ingest.facts.rows import FactValue, Rows
from pipeline.ingest.facts.taints import record_taints
from pipeline.sources.modules.addresses import split_source, without_secrets
from pipeline.terraform.configs.addresses import names_of
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.evaluation.blocks import ExpandedBlock
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.lineage.contexts import Lineage
from pipeline.terraform.lineage.marks import Route


def passed_list_id(passed: PassedList) -> str:
    """Return what stands for the list where other facts have a `repetition_id`."""
    return ":".join([*passed.call, passed.construct, f"{passed.decides} by {passed.name}"])


class CallFacts:
    """The recorder of facts about the calls in one group of modules."""

    def __init__(
        self, lineage: Lineage, positions: PositionAnalysis, third_party: ThirdParty
    ) -> None:
        self.third_party = third_party
        self._lineage, self._positions, self._tracing = lineage, positions, CallTracing(lineage)
        self.passed_lists = PassedLists(self._tracing, positions, third_party)
        self._inherited = InheritedLists(positions, lineage.catalogue)
        self._gaps_within = cache(self._unfollowed_within)

    def record_modules(self, rows: Rows, modules: Iterable[Module]) -> None:
        """Add what needs no evaluation: vendored folders, and what goes out of sight."""
        for module in modules:
            for call in module.calls.values():
                for gap in self._gaps_within(self._lineage.loader.child(module, call)):
                    rows.add(
                        "inner_call_gaps", module_dir=module.folder, address=call.address, **gap
                    )
            if self.third_party.includes(module):
                rows.add("vendored_modules", module_dir=module.folder)
                continue
            context = self._lineage.contexts[module]
            for call in module.calls.values():
                if isinstance(self._lineage.loader.child(module, call), str):
                    for passed, routes in self.passed_lists.keyed_by_position(context, call):
                        behind = [b for each in routes for b in self._inherited.callers_lists(each)]
                        _record_list(rows, passed, [*routes, *behind], "index")
                        _record_use(rows, passed, input=passed.name, is_keyed_by_caller=True)

    def record_shifted(
        self,
        rows: Rows,
        passed: PassedList,
        shifted: ShiftedBlocks,
        blocks: Sequence[ExpandedBlock],
    ) -> None:
        """Add the list, and how each of these blocks uses it."""
        for block in blocks:
            declaration, entry = block.declaration, self.third_party.entry(block.parent)
            assert entry
            for use in shifted.uses[block]:
                _record_list(rows, passed, shifted.routes, use.how)
                _record_use(
                    rows,
                    passed,
                    input=use.input,
                    is_keyed_by_caller=use.is_keyed_by_caller,
                    block=self._inner_address(block),
                    type=declaration.type or None,
                    argument=use.argument,
                    follows=use.follows,
                    is_spread=declaration in self._spreads,
                    keyed_input=self.passed_lists.keyed_input(
                        entry.module, use.input, [declaration.type]
                    ),
                    root=block.evaluation.environment.root,
                )

    def record_faults(self, rows: Rows, evaluation: Evaluation) -> None:
        """Add the inputs that keep a block from being planned in this environment."""
        for fault in input_faults(evaluation, self._tracing, self.third_party):
            self._record_fault(rows, fault)

    def basis(self, modules: Sequence[Module]) -> object:
        """Return what the rows of a root module take from the rest of the group, as plain data."""
        return [
            [each in self._spreads for each in module.declarations]
            for module in modules
            if self.third_party.includes(module)
        ], list(map(self.third_party.includes, modules))

    def _unfollowed_within(self, called: Module | str) -> list[dict[str, FactValue]]:
        """Return the calls in a module that is not audited, at any depth, that lead nowhere."""
        loader, found = self._lineage.loader, []
        pending = [(called, "")] if isinstance(called, Module) and not called.is_audited else []
        seen = {called}
        for module, prefix in pending:
            for call in module.calls.values():
                child, address = loader.child(module, call), prefix + call.address
                if isinstance(child, str):
                    named = loader.source_of(module, call)
                    source = None if isinstance(named, str) else without_secrets(named.source)
                    package: FactValue = source and split_source(source).package
                    found.append({"inner_address": address, "package": package, "reason": child})
                elif not child.is_audited and child not in seen:
                    seen.add(child)
                    pending.append((child, f"{address}."))
        return found

    def _record_fault(self, rows: Rows, fault: InputFault) -> None:
        block, environment = fault.block, fault.block.evaluation.environment
        inner, construct = self._inner_address(block), fault.repetition.construct
        key = ":".join([*fault.call, construct, f"{inner} from {fault.input}"])
        rows.add(
            "call_key_facts",
            repetition_id=key,
            **_place(fault.call),
            input=fault.input,
            block=inner,
            construct=construct,
        )
        expansions.record_expansion(rows, key, block.expansion, environment)
        record_taints(rows, key, fault.repetition)

    def _inner_address(self, block: ExpandedBlock) -> str:
        """Return the block's address within the called module, without instance keys."""
        entry = self.third_party.entry(block.parent)
        assert entry
        return ".".join(names_of(block.address)[len(entry.instance.address) :])

    @cached_property
    def _spreads(self) -> set[Declaration]:
        return {each.declaration for each in spreads(self._positions)}


def _place(call: CallPlace) -> dict[str, FactValue]:
    return {"call_repo": call.repo, "module_dir": call.folder, "address": call.address}


def _record_list(rows: Rows, passed: PassedList, routes: Iterable[Route], how: str) -> None:
    key = passed_list_id(passed)
    rows.add(
        "dependence_facts",
        repetition_id=key,
        source_number=0,
        role="pick" if passed.decides == "identity" else "value",
        how=how,
        position_decides=passed.decides,
        argument=None,
        counted_at=None,
        written=None,
        is_sorted=False,
        paired_with=None,
    )
    for route in routes:
        tracing.record_origin(rows, key, 0, route, can_shift=True)


def _record_use(rows: Rows, passed: PassedList, **use: FactValue) -> None:
    columns = ("input", "is_keyed_by_caller", "block", "type", "argument", "follows", "is_spread")
    rows.add(
        "call_shift_facts",
        repetition_id=passed_list_id(passed),
        **_place(passed.call),
        name=passed.name,
        construct=passed.construct,
        position_decides=passed.decides,
        **dict.fromkeys((*columns, "keyed_input", "root")) | use,
    )
