"""One commit in, its facts out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from pipeline.analysis.incidents.changed_files import Changes
from pipeline.analysis.incidents.migrations import Loss, Migration, losses, migrations
from pipeline.analysis.incidents.remote_calls import inner_suspects
from pipeline.analysis.incidents.revisions import Revision
from pipeline.analysis.incidents.scenarios import PriorBlock, Scenarios
from pipeline.analysis.incidents.shifts import CollectionEdit, edits_of
from pipeline.analysis.incidents.suspects import ChangedCall, Reach
from pipeline.terraform.configs.addresses import Step
from pipeline.terraform.configs.moved import moved_block
from pipeline.terraform.plan.changes import BlockName
from pipeline.terraform.roots.scripts import move_command

FactRow: TypeAlias = dict[str, str | int | None]
Facts: TypeAlias = dict[str, list[FactRow]]

GAPS = "history_gaps"


def examine(before: Revision, after: Revision) -> Facts:
    """Return rows by table, without the columns that name the commit. Raises `Unreadable`."""
    changes, scenarios = Changes(before, after), Scenarios(before, after)
    facts: Facts = defaultdict(list)
    for table, row in (*_shift_rows(changes, scenarios), *_migration_rows(changes, scenarios)):
        facts[table].append(row)
    for folder in sorted(changes.code_folders):
        if after.outline(folder).has_unparsed:
            scenarios.modules(folder)
    failed = {problem for problem in scenarios.problems if problem.status == "failed"}
    changes.require(problem.path for problem in failed)
    return facts | gap(min(map(str, failed))) if failed else dict(facts)


def gap(reason: str) -> Facts:
    """Return the facts of a commit that may hold incidents that we could not see."""
    return {GAPS: [{"reason": reason}]}


def _shift_rows(changes: Changes, scenarios: Scenarios) -> Iterator[tuple[str, FactRow]]:
    reach = Reach(changes)
    found = {name: edits_of(name, origins, scenarios) for name, origins in reach.suspects()}
    for call in reach.remote_calls():
        # Where the call's own instances shift, those inside go with them.
        if not any(edit.moved for edit in found.get(call.name, ())):
            found.setdefault(call.name, []).extend(_edits_inside(call, changes.after, scenarios))
    for name, edits in found.items():
        if edits:
            yield "collection_edits", {"module_dir": name.folder, "address": name.address}
        for edit in edits:
            if edit.moved:
                yield (
                    "shift_facts",
                    _block(name, scenarios) | _where(edit.prior_block) | _shift(edit),
                )


def _edits_inside(
    changed: ChangedCall, after: Revision, scenarios: Scenarios
) -> list[CollectionEdit]:
    module = after.loader.module(changed.name.folder)
    if (call := module.calls.get(changed.name.address.removeprefix("module."))) is None:
        scenarios.modules(module.folder)  # Its file does not parse, which is a gap.
        return []
    routes = list(inner_suspects(after.loader, module, call, changed.arguments))
    return edits_of(changed.name, changed.origins, scenarios, routes) if routes else []


def _shift(edit: CollectionEdit) -> FactRow:
    was, now = next(iter(edit.moved.items()))
    return {
        "collection": edit.collection,
        "instances": len(edit.moved) if edit.is_certain else None,
        "old_position": str(Step("", was)),
        "new_position": str(Step("", now)),
        "inner_block": ".".join(edit.route) or None,
    }


def _migration_rows(changes: Changes, scenarios: Scenarios) -> Iterator[tuple[str, FactRow]]:
    for folder in sorted(changes.code_folders):
        outlines = changes.before.outline(folder), changes.after.outline(folder)
        for migration in migrations(folder, *outlines):
            for loss in losses(migration, scenarios):
                yield from _loss_rows(migration, loss, scenarios)


def _loss_rows(
    migration: Migration, loss: Loss, scenarios: Scenarios
) -> Iterator[tuple[str, FactRow]]:
    name = BlockName(migration.folder, migration.new.address)
    place = _block(name, scenarios) | _where(loss.prior_block)
    switch: FactRow = {
        "former_address": migration.old.address,
        "construct": "count" if migration.new.count else "for_each",
        "instances": loss.instances,
    }
    yield "migration_facts", place | switch
    for step, (source, target) in enumerate(loss.moves):
        assert loss.prior_block
        after = loss.prior_block.scenario.after
        move: FactRow = {
            "step": step,
            "moved_block": moved_block(source, target),
            "state_mv": move_command(after.environment, after.loader, source, target),
        }
        yield "missing_moves", place | move


def _block(name: BlockName, scenarios: Scenarios) -> FactRow:
    module = scenarios.modules(name.folder)[1]
    block = module.resources.get(name.address) or module.calls.get(name.address.partition(".")[2])
    path = block.file.path if block else None
    return {"module_dir": name.folder, "path": path, "address": name.address}


def _where(prior_block: PriorBlock | None) -> FactRow:
    return {
        "root": prior_block and prior_block.scenario.root,
        "environment": prior_block and prior_block.scenario.environment,
    }
