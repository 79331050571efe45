"""The impacts that rest on states, with nothing of a state in them but harmless names."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, TypeAlias

from pipeline.analysis.blast_radius.element_names import by_position
from pipeline.analysis.blast_radius.positional_blocks import PositionalBlocks
from pipeline.analysis.blast_radius.readers import Readers
from pipeline.analysis.blast_radius.shift_table import MAX_SHIFTS
from pipeline.analysis.bucket.discretion import Discretion
from pipeline.analysis.bucket.recorded_removals import RecordedRemoval, RecordedRemovals
from pipeline.analysis.calls.third_party import ThirdParty
from pipeline.analysis.identity.positional import PositionAnalysis
from pipeline.ingest.facts.impacts import Impacts, withdraw_impacts
from pipeline.ingest.facts.rows import FactValue, Rows, Tables, repetition_id
from pipeline.terraform.configs.addresses import Address, names_of
from pipeline.terraform.evaluation.blocks import ExpandedBlock
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.functions.data_files import logged
from pipeline.terraform.plan.changes import Action, Change

_TABLE = "impact_facts"
_Row: TypeAlias = dict[str, FactValue]


class StateImpacts:
    """The recorder of impacts with states, for a group whose impacts from source are in `rows`."""

    def __init__(
        self, rows: Rows, impacts: Impacts, positions: PositionAnalysis, third_party: ThirdParty
    ) -> None:
        self._third_party = third_party
        self._impacts, self._positions, self._readers = impacts, positions, Readers()
        self._from_source: dict[tuple[FactValue, ...], list[_Row]] = defaultdict(list)
        for row in rows.tables.get(_TABLE, ()):
            self._from_source[row["root"], row["repetition_id"]].append(row)

    @cached_property
    def positional_blocks(self) -> PositionalBlocks:
        return PositionalBlocks(self._positions)

    def record(
        self, rows: Rows, source: Evaluation, changes: Sequence[Change], discretion: Discretion
    ) -> None:
        """Add an environment's impacts. `changes` are where its state differs from the source."""
        planned, environment = Rows(rows.repo), source.environment
        with logged() as log:
            for _ in self._impacts.recording(planned, [source]):
                pass
        withdraw_impacts(planned, log)
        outcomes: dict[FactValue, list[_Row]] = defaultdict(list)
        for row in planned.tables.get(_TABLE, ()):
            outcomes[row["repetition_id"]].append(row)
        blocks, file = self._blocks(source, planned.tables), environment.state
        lagging = set(map(names_of, [*(c.steps for c in changes), *self.leaders(source, changes)]))
        for key in {**outcomes, **(blocks if file else {})}:
            found, own = outcomes.get(key, []), blocks.get(key, [])
            is_known = any(row["unknown_reason"] is None for row in found)
            is_real = bool(file and own) and lagging.isdisjoint(names_of(b.address) for b in own)
            is_real = is_real and is_known and self._exists(own)
            where = {
                "repetition_id": key,
                "root": environment.root,
                "environment": environment.name,
            }
            if file and not is_real and (removal := self._recorded(source, key, own)):
                found, is_real = [self._row(where, removal, discretion)], True
            elif not lagging.isdisjoint(names_of(b.address) for b in own):
                continue  # A plan would mix the removal with what is pending anyway.
            shown = _texts(self._from_source[environment.root, key])
            for row in found:
                rows.add(_TABLE, **_discreet(row, shown, discretion))
            if is_real:
                rows.add("state_impacts", **where)

    def leaders(self, source: Evaluation, changes: Sequence[Change]) -> Iterator[Address]:
        """Yield the positional blocks that a block with one of these changes depends on."""
        changed = {names_of(change.steps) for change in changes}
        changed = {names[: end + 1] for names in changed for end in range(len(names))}
        for block in self._measured(source) if changed else ():
            chain, seen = [block], set[tuple[ModuleInstance, str]]()
            for each in chain:
                readers = dict.fromkeys(reader for reader, _ in self._readers.of(each, seen))
                chain += [
                    r
                    for r in readers
                    if r.declaration in self.positional_blocks.measured and r not in chain
                ]
            if any(names_of(each.address) in changed for each in chain):
                yield block.address

    def _measured(self, source: Evaluation) -> Iterator[ExpandedBlock]:
        measured = self.positional_blocks.measured
        for instance in source.modules() if measured else ():
            for each in (*instance.module.resources.values(), *instance.module.calls.values()):
                if each in measured:
                    yield instance.block_for(each)

    def _blocks(self, source: Evaluation, planned: Tables) -> dict[FactValue, list[ExpandedBlock]]:
        """Return the blocks that each repetition, or list passed to a module, stands for."""
        passed: dict[FactValue, set[FactValue]] = defaultdict(set)
        for row in planned.get("call_shift_facts", ()):
            is_call = str(row["address"]).startswith("module.")
            passed[f"{row['address']}.{row['block']}" if is_call else row["block"]].add(
                row["repetition_id"]
            )
        blocks: dict[FactValue, list[ExpandedBlock]] = defaultdict(list)
        for block in self._measured(source):
            if not self._third_party.includes(block.parent.module):
                blocks[repetition_id(block.parent.module, block.declaration)].append(block)
                continue
            names = names_of(block.address)
            for start in range(len(names)):
                for key in sorted(passed.get(".".join(names[start:]), ()), key=str):
                    blocks[key].append(block)
        return blocks

    def _exists(self, blocks: Sequence[ExpandedBlock]) -> bool:
        """Return whether the state has an instance of any of the blocks."""
        file = blocks[0].evaluation.environment.state
        return file is not None and any(file.keys_of(block.address) for block in blocks)

    def _recorded(
        self, source: Evaluation, key: FactValue, blocks: Sequence[ExpandedBlock]
    ) -> RecordedRemoval | None:
        file = source.environment.state
        is_own = blocks and key == repetition_id(blocks[0].parent.module, blocks[0].declaration)
        return (
            RecordedRemovals(file, self.positional_blocks).of(blocks) if file and is_own else None
        )

    def _row(self, where: _Row, removal: RecordedRemoval, discretion: Discretion) -> _Row:
        names = [discretion.name(each.element) for each in removal.shifts]
        labels = [name or by_position(at) for at, name in enumerate(names)]
        shifts = [
            {
                "address": discretion.address(each.stored.address),
                "before": before,
                "after": after,
                "action": each.action.value,
                "argument": None,
                "needless": each.action is not Action.DELETE,
            }
            for each, before, after in zip(removal.shifts, labels, [*labels[1:], None], strict=True)
            if each.action
        ]
        figures: _Row = {
            "elements": len(labels),
            "removed_element": labels[0],
            "updated": removal.actions[Action.UPDATE],
            "replaced": removal.actions[Action.REPLACE],
            "destroyed": removal.actions[Action.DELETE],
            "undetermined": removal.actions[Action.UNKNOWN],
            "keyed_updated": 0,
            "keyed_replaced": 0,
            "replaced_types": " ".join(sorted(removal.replaced_types)) or None,
            "updated_types": " ".join(sorted(removal.updated_types)) or None,
            "shifts": json.dumps(shifts[:MAX_SHIFTS], ensure_ascii=False),
        }
        return where | {"unknown_reason": None} | figures


def replace_impacts(rows: Rows, found: Tables) -> None:
    """Add the facts that rest on states, with their impacts in place of those from source alone."""

    def key(row: _Row) -> tuple[FactValue, ...]:
        return row["repetition_id"], row["root"], row["environment"]

    replaced = set(map(key, found.get(_TABLE, ())))
    replaced |= {(each, None, None) for each, _, _ in replaced}
    rows.extend(found)
    if replaced:
        own = rows.tables[_TABLE][: -len(found[_TABLE])]
        kept = [*(row for row in own if key(row) not in replaced), *found[_TABLE]]
        # An impact from a state alone lacks the columns about a written collection.
        columns = dict.fromkeys(column for row in kept for column in row)
        rows.tables[_TABLE] = [columns | row for row in kept]


def _shifts(row: _Row) -> list[dict[str, Any]]:
    return list(json.loads(str(row["shifts"] or "[]")))


def _texts(rows: Sequence[_Row]) -> set[FactValue]:
    """Return the names and values that some impacts show."""
    shifts = (each for row in rows for each in _shifts(row))
    shown = {each[side] for each in shifts for side in ("before", "after")}
    return shown | {row["removed_element"] for row in rows}


def _discreet(row: _Row, shown: set[FactValue], discretion: Discretion) -> _Row:
    """Return an impact with only those texts that are harmless names, or `shown` by the source."""

    def kept(text: FactValue, otherwise: str, *, is_name: bool = True) -> FactValue:
        is_kept = text is None or text in shown or (is_name and discretion.allows(str(text)))
        return text if is_kept else otherwise

    if row["unknown_reason"]:
        reason = discretion.with_hidden_keys(str(row["unknown_reason"]))
        return row | {"unknown_reason": discretion.without_secrets(reason)}
    shifts = _shifts(row)
    for each in shifts:
        is_name = not each.get("argument")
        noun = "element" if is_name else "value"
        each["address"] = discretion.with_hidden_keys(each["address"])
        each["before"] = kept(each["before"], f"its {noun}", is_name=is_name)
        each["after"] = kept(each["after"], f"another {noun}", is_name=is_name)
    return row | {
        "removed_element": kept(row["removed_element"], "one element"),
        "shifts": json.dumps(shifts, ensure_ascii=False),
    }
