"""Checks edited source with the prediction engine: no plan, equal values, and the hazard gone.

Only what was edited is compared. If each edited expression keeps its value and each instance its
state, nothing that reads them can change.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import TypeAlias

from pipeline.analysis.identity.positional import positional, shifting_argument
from pipeline.fix.additions import failing_additions, paired
from pipeline.fix.callers.edited_source import EditedSource
from pipeline.fix.callers.wider_usage import WiderUsage
from pipeline.fix.moves import Renames
from pipeline.fix.other_repositories import OutsideEnvironment
from pipeline.fix.outcomes import Flag
from pipeline.fix.proposals import Rewrite
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.safety import is_overridden
from pipeline.fix.shared_inputs import check_not_shared
from pipeline.fix.source.expressions import Reshaped
from pipeline.fix.statements import renames_in
from pipeline.fix.understanding import check_understood
from pipeline.fix.unseen_inputs import check_not_hashed
from pipeline.fix.usage import ModuleUsage, describe
from pipeline.hcl.syntax import Document, TupleOf, ungroup
from pipeline.sources.tree import folder_of
from pipeline.terraform.configs.addresses import Address, Step
from pipeline.terraform.configs.dependencies import Dependencies
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.configs.overlay import RepoPath
from pipeline.terraform.configs.references import address_of
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.lookup import locate
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.lineage.contexts import Lineage
from pipeline.terraform.lineage.repetitions import repetitions
from pipeline.terraform.plan.changes import Action, BlockName, Change, Plan
from pipeline.terraform.plan.comparison import same
from pipeline.terraform.plan.prediction import Prediction
from pipeline.terraform.states.inferred import InferredState
from pipeline.terraform.states.recorded import RecordedState
from pipeline.terraform.values.model import Cause, Value
from pipeline.terraform.values.unknowns import reasons_in

_Blocks: TypeAlias = Sequence[tuple[Module, Declaration]]
_Files: TypeAlias = Mapping[RepoPath, Document]

_BY_HAND = "Convert it by hand, and read the plan"


class Verifier:
    """The check of a batch. It keeps the prior state of each environment for the next.

    `edit` returns the new files for some rewrites.
    """

    def __init__(self, usage: ModuleUsage, edit: Callable[[Sequence[Rewrite]], _Files]) -> None:
        self._usage, self._wider, self._edit = usage, WiderUsage(usage), cache(edit)
        self._renames = cache(renames_in)
        self._before: dict[tuple[Environment, Loader], InferredState] = {}
        self._passed: set[tuple[Environment, tuple[Rewrite, ...]]] = set()

    def check(self, rewrites: Sequence[Rewrite], files: _Files) -> None:
        """Raise Declined unless `files` bear out all that the rewrites claim."""
        usage, batch = self._usage, tuple(rewrites)
        source = EditedSource(usage, files)
        loader = source.loader(usage)
        rekeyed = [block for each in rewrites for block in each.rekeyed]
        own_paths = {at.path for at in files if at.repo == loader.tree.repo}
        folders = set(map(folder_of, own_paths)) if rekeyed else ()
        if any(
            set(loader.module(f).problems) - set(usage.loader.module(f).problems) for f in folders
        ):
            reason = "The rewritten module would not load"
            raise Declined(FixReason.INVALID_REWRITE, reason, _BY_HAND)
        for module in _modules_of(batch):
            for each in (usage, *self._callers_elsewhere(batch, module)):
                check_understood(each, module)
            check_not_hashed(usage, module, own_paths)
        _check_cycles(usage, loader, _modules_of(batch))
        sources, environments = {batch: source}, self._environments(batch)
        check_not_shared(usage, files, environments)
        for environment, those in environments.items():
            if (environment, those) not in self._passed:
                if those not in sources:
                    sources[those] = EditedSource(usage, self._edit(those))
                self._check_in(environment, those, sources[those])
                self._passed.add((environment, those))
            if isinstance(environment, OutsideEnvironment):
                self._check_upgrade(environment, those, source)
        if rekeyed:
            _check_hazards(usage, loader, rekeyed)

    def _callers_elsewhere(self, batch: Sequence[Rewrite], module: Module) -> Sequence[ModuleUsage]:
        is_theirs = any(module in r.modules and Flag.BREAKING in r.flags for r in batch)
        return self._wider.outside(module) if is_theirs else ()

    def _environments(self, batch: tuple[Rewrite, ...]) -> dict[Environment, tuple[Rewrite, ...]]:
        """Return each environment to check, with the rewrites that have their moves for it.

        A library's own inputs stand for callers that need do nothing, which a breaking fix has not.
        Nor are there such callers if all must pass a switch, and trials then stand for them.
        """
        usage = self._usage
        own = dict.fromkeys(each for m in _modules_of(batch) for each in usage.environments(m))
        more = dict.fromkeys(each for rewrite in batch for each in rewrite.placement.elsewhere)

        def covers(rewrite: Rewrite, environment: Environment) -> bool:
            if environment in rewrite.placement.elsewhere:
                return True
            if environment not in own or not usage.is_library(environment):
                return environment in own
            is_tried = any(map(usage.is_trial, rewrite.placement.elsewhere))
            is_left_out = is_tried and _awaits_inputs(usage, environment, rewrite.rekeyed)
            return not (Flag.BREAKING in rewrite.flags or is_left_out)

        found = {each: tuple(r for r in batch if covers(r, each)) for each in own | more}
        return {environment: those for environment, those in found.items() if those}

    def _check_in(
        self, environment: Environment, rewrites: tuple[Rewrite, ...], source: EditedSource
    ) -> None:
        owner = self._wider.owner(environment)
        before = self._applied(environment, owner.loader)
        prediction = source.prediction(before, environment, owner, rewrites)
        if only := _rekeyed_in(rewrites):
            plan = prediction.plan(only)
            if plan.changes or plan.errors:
                unedited = Prediction(before, owner.loader, environment, owner.catalogue)
                _check_against(plan, unedited.plan(only), environment)
        reshaped = Reshaped.union([each.reshaped for each in rewrites])
        comparison = _Comparison(environment, prediction.after, self._renames(rewrites), reshaped)
        for module in _modules_of(rewrites):
            comparison.check(owner.instances(before.configuration, module))

    def _check_upgrade(
        self, environment: OutsideEnvironment, rewrites: Sequence[Rewrite], source: EditedSource
    ) -> None:
        """Raise Declined unless the blocks plan nothing from the release that the caller has."""
        assert environment.repo
        owner, only = self._wider.owner(environment), _rekeyed_in(rewrites)
        pinned = self._usage.others.callers[environment.repo].project.loader
        before = self._applied(environment, pinned)
        plan = source.prediction(before, environment, owner, rewrites).plan(only)
        try:
            if plan.changes or plan.errors:
                unedited = Prediction(before, pinned, environment, owner.catalogue)
                _check_against(plan, unedited.plan(only), environment)
        except Declined:
            raise Declined(
                FixReason.CALLER_IN_OTHER_REPOSITORY,
                f"The caller in {describe(environment)} names a release from which the block would"
                " change",
                "Upgrade that caller to today's source and apply it, then run the fix again",
            ) from None

    def _applied(self, environment: Environment, loader: Loader) -> InferredState | RecordedState:
        if environment.state:
            return self._usage.recorded(environment)
        if (environment, loader) not in self._before:
            state = InferredState(loader, environment, self._usage.catalogue)
            self._before[environment, loader] = state
        return self._before[environment, loader]


def _awaits_inputs(usage: ModuleUsage, environment: Environment, blocks: _Blocks) -> bool:
    """Return whether a required input decides which instances one of the blocks has."""
    return any(
        reason.cause is Cause.INPUT
        for module, block in blocks
        for instance in usage.instances(usage.evaluation(environment), module)
        for reason in instance.block_for(block).expansion.reasons
    )


def _modules_of(rewrites: Iterable[Rewrite]) -> list[Module]:
    return list(dict.fromkeys(module for each in rewrites for module in each.modules))


def _rekeyed_in(rewrites: Iterable[Rewrite]) -> list[BlockName]:
    return [BlockName(m.folder, block.address) for each in rewrites for m, block in each.rekeyed]


def _check_against(plan: Plan, usual: Plan, environment: Environment) -> None:
    """Raise Declined if the plan has more than the unedited source's.

    Some changes, such as that of a timestamp, are in every plan.
    """

    def essence(change: Change) -> object:
        names = [difference.name for difference in change.differences]
        return change.moved_from or change.steps, change.action, names

    recurring = [essence(change) for change in usual.changes if change.differences]
    for change in plan.changes:
        if essence(change) not in recurring:
            verb = "may change" if change.action is Action.UNKNOWN else f"would {change.action}"
            raise Declined(
                FixReason.PLAN_NOT_EMPTY,
                f"The predicted plan for {describe(environment)} is not empty: it {verb}"
                f" {change.steps[-1].name}",
                _BY_HAND,
            )
    if len(plan.errors) > len(usual.errors):
        raise Declined(
            FixReason.PLAN_FAILS, f"The predicted plan for {describe(environment)} fails", _BY_HAND
        )


class _Comparison:
    def __init__(
        self,
        environment: Environment,
        after: Evaluation,
        renames: Renames,
        edit: Reshaped,
    ) -> None:
        self._environment, self._after, self._renames = environment, after, renames
        self._changed, self._readers = edit
        self._reading = {file for file, _ in edit.readers}

    def _counterpart(self, address: Address) -> Instance | None:
        moved = tuple(
            Step(step.name, self._renames.get((self._environment, address[: at + 1]), step.key))
            for at, step in enumerate(address)
        )
        found = locate(self._after, moved)
        return found if isinstance(found, Instance) else None

    def check(self, instances: Iterable[ModuleInstance]) -> None:
        for block in (each for old in instances for each in self._unequal(old)):
            raise Declined(
                FixReason.VALUE_MAY_CHANGE,
                f"The prediction cannot show that {block.address} keeps its value in"
                f" {describe(self._environment)}",
                _BY_HAND,
            )

    def _unequal(self, old: ModuleInstance) -> Iterator[Declaration]:
        call = self._counterpart(old.address) if old.call else None
        new = call.child if call else None if old.call else self._after.root
        if new is None:
            assert old.call
            yield old.call.declaration
            return
        yield from failing_additions(old, new)
        may_be_merged = is_overridden(old.module)
        for _, before, after in paired(_evaluated(old.module), _evaluated(new.module)):
            if after is None:
                # A fix takes out a named value only with the last of its readers.
                assert before.kind in ("variable", "local")
                continue
            is_edited = before.file is not after.file or may_be_merged
            is_edited = is_edited or before.file in self._reading
            if is_edited and not self._is_equal(old, before, new, after):
                yield before

    def _is_equal(
        self, old: ModuleInstance, before: Declaration, new: ModuleInstance, after: Declaration
    ) -> bool:
        body = self._at_stake(before.body.all_arguments(), after.body.all_arguments())
        meta = self._at_stake(_in_meta_blocks(before), _in_meta_blocks(after))
        if old.block(before.address) is None or before.kind == "import":
            pairs = [(a, b) for name, a, b in body if before.kind != "import" or name != "to"]
            return all(
                _same(old.scope.attempt(a.expr), new.scope.attempt(b.expr)) for a, b in pairs
            )
        repetitions = [(d.count or d.for_each) for d in (before, after)]
        if not body and not meta and len({each and each.text for each in repetitions}) == 1:
            return True
        block, other = old.block_for(before), new.block_for(after)
        unknowns = [each.expansion.unknown for each in (block, other)]
        if len(block.instances()) != len(other.instances()) or not same(*unknowns):
            return False
        names = {name.partition(".")[0] for name, _, _ in body}
        return all(
            (twin := self._counterpart(instance.address))
            and all(_same(instance.argument(name), twin.argument(name)) for name in names)
            and all(_same_around(instance, a, twin, b) for _, a, b in meta)
            for instance in block.instances()
        )

    def _at_stake(
        self, before: Iterator[tuple[str, Argument]], after: Iterator[tuple[str, Argument]]
    ) -> list[tuple[str, Argument, Argument]]:
        return [
            (name, a, b)
            for name, a, b in paired(before, after)
            if b and (a.file, a.start) not in self._changed
            if (a.file, a.start) in self._readers or (a.file is not b.file and a.text != b.text)
        ]


def _same(before: Value, after: Value) -> bool:
    """Return whether two values are equal, or both impure.

    A timestamp equals nothing, itself included.
    """
    return bool(same(before, after)) or _is_due_to(Cause.IMPURE, before, after)


def _same_around(old: Instance, before: Argument, new: Instance, after: Argument) -> bool:
    """Return whether an argument of a provisioner or condition keeps its value.

    There, `self` cannot be evaluated.
    """
    pairs = [(before.expr, after.expr)]
    match before.name, ungroup(before.expr), ungroup(after.expr):
        case "replace_triggered_by", TupleOf(triggers), TupleOf(others):
            # A whole block triggers alike whether it is a list or a map.
            paired = zip(triggers, others, strict=True)
            pairs = [(a, b) for a, b in paired if address_of(a) is None]
    values = ((old.scope.attempt(a), new.scope.attempt(b)) for a, b in pairs)
    return all(_same(*pair) or _is_due_to(Cause.ERROR, *pair) for pair in values)


def _is_due_to(cause: Cause, *values: Value) -> bool:
    return all(any(reason.cause is cause for reason in reasons_in(value)) for value in values)


def _evaluated(module: Module) -> list[tuple[str, Declaration]]:
    """Return the declarations by name. Those that have none, such as imports, go by their kind."""
    kept = (each for each in module.declarations if each.kind not in ("moved", "terraform"))
    return [(f"{each.kind} {each.name and each.address}", each) for each in kept]


def _in_meta_blocks(declaration: Declaration) -> Iterator[tuple[str, Argument]]:
    """Yield the arguments of provisioners, conditions and triggers."""
    return (each for each in declaration.meta.all_arguments() if "." in each[0])


def _check_cycles(usage: ModuleUsage, loader: Loader, modules: Sequence[Module]) -> None:
    """Raise Declined if the edit makes a cycle, as a computed key into a call's instances can."""
    above = {each for module in modules for each in usage.with_callers(module)}
    before, after = Dependencies(usage.loader), Dependencies(loader)
    for module in sorted(above, key=lambda each: each.folder):
        cycle = module.tree is usage.loader.tree and after.cycle_in(loader.module(module.folder))
        if cycle and not before.cycle_in(module):
            raise Declined(
                FixReason.PLAN_FAILS,
                f"The rewrite would make a cycle through {', '.join(cycle)}",
                "Convert it by hand, with a literal key wherever one instance is read",
            )


def _check_hazards(usage: ModuleUsage, loader: Loader, blocks: _Blocks) -> None:
    """Raise Declined if a block still takes its keys, or an argument, from a position."""
    converted = {(module.folder, block.address) for module, block in blocks}
    above = {each.folder for module, _ in blocks for each in usage.with_callers(module)}
    planned = [each for each in usage.group.environments if each.module in above]
    lineage = Lineage(loader, usage.catalogue, map(loader.module, sorted(above)), planned)
    found = repetitions(
        lineage, lambda m, block: m.tree is loader.tree and (m.folder, block.address) in converted
    )
    traced = [each for each in found if each.construct != "dynamic"]
    for each in positional(traced, usage.conventions):
        raise Declined(
            FixReason.KEY_HOLDS_INDEX,
            f"The keys of {each.declaration.address} would still hold a position",
            "Give each element a name that does not come from its place in the list",
        )
    for each in traced:
        if argument := shifting_argument(each, usage.conventions):
            raise Declined(
                FixReason.INDEX_AS_VALUE,
                f"The argument {argument} of {each.declaration.address} would still come from a"
                " position",
                "Store today's value with each element, and run the fix again",
            )
