"""Decides what happens to each instance of the edited configuration."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from pipeline.hcl.syntax import Expr
from pipeline.terraform.configs.addresses import Address, parse_address
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.evaluation.access import force, index
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.cells import Cell
from pipeline.terraform.evaluation.imports import imports_in
from pipeline.terraform.evaluation.lookup import (
    Doubt,
    first_unknown,
    unknown_keys,
    unknown_keys_along,
    unread_along,
)
from pipeline.terraform.evaluation.meter import Meter
from pipeline.terraform.evaluation.null_types import null_type, nulls_in
from pipeline.terraform.evaluation.provider_settings import ProviderSettings
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.plan.changes import Action, Difference
from pipeline.terraform.plan.comparison import same
from pipeline.terraform.plan.differences import differences, retyping
from pipeline.terraform.plan.documents import is_policy, is_same_policy
from pipeline.terraform.plan.lifecycle import (
    EVERYTHING,
    ignored_paths,
    lifecycle_list,
    steps_of,
    with_ignored_part,
)
from pipeline.terraform.plan.moves import Moves
from pipeline.terraform.plan.provider_configs import provider_differences
from pipeline.terraform.plan.provider_quirks import with_quirks
from pipeline.terraform.providers import quirks
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.states.prior import PriorInstance, PriorState
from pipeline.terraform.values.model import EvalError, Unknown, Value
from pipeline.terraform.values.unknowns import peel, symbol_of


@dataclass(frozen=True)
class PlannedAction:
    """What a plan does to one instance: `least` for certain, and `most` perhaps. None is nothing.

    `triggers` are the instances whose change may replace it through `replace_triggered_by`.
    """

    least: Action | None
    most: Action | None
    prior: PriorInstance | None = None
    differences: tuple[Difference, ...] = ()
    triggers: tuple[Instance, ...] = ()
    doubt: str | None = None


def _in_doubt(reason: str) -> PlannedAction:
    return PlannedAction(None, Action.REPLACE, doubt=reason)


class PlannedActions:
    """The action for each instance of the new configuration, decided when it is first asked for."""

    def __init__(self, before: PriorState, after: Evaluation) -> None:
        self.before = before
        self.after = after
        self.moves = Moves(before, after)
        self._providers = ProviderSettings()
        self._cells: dict[Instance, Cell[PlannedAction]] = {}
        self._ignored: dict[Declaration, dict[Value, list[list[Value]]]] = {}

    def of(self, instance: Instance) -> PlannedAction:
        """Return what the plan does to the instance."""
        if instance not in self._cells:
            self._cells[instance] = Cell(
                instance.declaration,
                lambda: self._decide(instance),
                lambda reason: _in_doubt(str(reason)),
            )
        return self.after.cells.peek(self._cells[instance])

    def ignored(self, instance: Instance, name: str) -> list[list[Value]]:
        """Return the paths within the argument whose changes are ignored."""
        if instance.declaration not in self._ignored:
            self._ignored[instance.declaration] = ignored_paths(instance.declaration)
        paths = self._ignored[instance.declaration]
        return paths.get(EVERYTHING) or paths.get(name, [])

    def kept_argument(self, prior: PriorInstance, instance: Instance, name: str) -> Value:
        """Return the argument as it is planned for an instance that is not replaced."""
        value, member = instance.argument(name), instance.member(name)
        is_untyped = member is not None and member.kind == "any"
        if member and is_policy(name, value) and is_same_policy(name, prior.argument(name), value):
            return prior.argument(name)
        for path in self.ignored(instance, name):
            value = with_ignored_part(prior.argument(name), value, path, is_untyped)
        return value

    def unread(self, address: Address) -> str | None:
        """Return why an instance at the address may be hidden from us, on either side."""
        return unread_along(self.after, address) or self.before.unread(address)

    def _decide(self, instance: Instance) -> PlannedAction:
        prior = self.moves.prior_of(instance)
        if isinstance(prior, Doubt):
            return _in_doubt(prior.reason)
        if prior is None:
            is_blank = instance.declaration.type in quirks.IMPORTED_WITHOUT_ARGUMENTS
            if is_blank and instance.address in self._imported:
                return self._imported_blank(instance)
            doubt = self._why_not_new(instance)
            return _in_doubt(doubt) if doubt else PlannedAction(Action.CREATE, Action.CREATE)
        planned = self.between(prior, instance)
        if prior.stored and prior.stored.is_tainted:
            return PlannedAction(Action.REPLACE, Action.REPLACE, prior, planned.differences)
        is_settled = planned.least is Action.REPLACE or planned.prior is None
        return planned if is_settled else self._triggered(instance, planned)

    def between(self, prior: PriorInstance, instance: Instance) -> PlannedAction:
        """Return the action if the instance had this prior, `replace_triggered_by` aside."""
        if (block := first_unknown(instance)) and _has_other_keys(prior, instance):
            return _in_doubt(f"{unknown_keys(block)}, and its source changes")
        if prior.type != instance.declaration.type:
            return _in_doubt("it moves from another type of resource, which its provider converts")
        if prior.has_listed_contents():
            return _in_doubt(f"{instance.spelling}: {instance.block.target}")
        return _action_for(prior, instance, tuple(self._differences(prior, instance)))

    def _imported_blank(self, instance: Instance) -> PlannedAction:
        """Return the action for an instance whose import brings its ID and nothing else."""
        found = tuple(
            difference
            for name in instance.block.argument_names
            if [] not in self.ignored(instance, name)
            for difference in differences(
                name, None, instance.argument(name), instance.member(name)
            )
        )
        return self._triggered(instance, _action_for(None, instance, found))

    def _why_not_new(self, instance: Instance) -> str | None:
        address = instance.address
        if block := first_unknown(instance):
            return unknown_keys(block)
        if address in self._imported or instance.declaration.address in self._imported:
            return "it is imported, and what exists is not in the source"
        return self.unread(address)

    @cached_property
    def _imported(self) -> set[Address | str]:
        """The imported addresses; where a key is not known, the block's within its module."""
        return {
            each.to or _resource_named(each.declaration) for each in imports_in(self.after.root)
        }

    def _differences(self, prior: PriorInstance, instance: Instance) -> Iterator[Difference]:
        if instance.declaration.kind == "module":
            for name in ("source", "version"):
                old = prior.call_argument(name)
                new = instance.block.constant(name)
                if symbol_of(old) != symbol_of(new):
                    yield Difference((name,), old, new, Action.UNKNOWN)
        for name in dict.fromkeys(
            [*instance.block.argument_names, *prior.names_compared(instance)]
        ):
            yield from self._in_argument(prior, instance, name)
        if prior.is_module or (settings := prior.provider_settings()) is None:
            return
        for found in provider_differences(settings, self._providers.of(instance), instance):
            if found.name == "provider" or [] not in self.ignored(instance, found.name):
                yield found

    def _in_argument(self, prior: PriorInstance, instance: Instance, name: str) -> list[Difference]:
        before, after = prior.compared(name, instance, self.kept_argument(prior, instance, name))
        member = _with_switch_applied(instance.member(name), prior, instance)
        found = list(with_quirks(differences(name, before, after, member), prior, instance))
        if found or member is None or member.kind != "any" or self.ignored(instance, name):
            return found
        return [retyping(name, after, member)] if _is_retyped(prior, instance, name) else []

    def _triggered(self, instance: Instance, planned: PlannedAction) -> PlannedAction:
        verdicts = [
            pair
            for expr in lifecycle_list(instance.declaration, "replace_triggered_by")
            for pair in self._triggers(expr, instance)
        ]
        if certain := tuple([trigger for trigger, is_certain in verdicts if is_certain]):
            return replace(
                planned, least=Action.REPLACE, most=Action.REPLACE, triggers=certain, doubt=None
            )
        if not verdicts:
            return planned
        doubt = f"{verdicts[0][0].spelling}, which triggers its replacement, may change"
        return replace(
            planned, most=Action.REPLACE, triggers=tuple(t for t, _ in verdicts), doubt=doubt
        )

    def _triggers(self, expr: Expr, instance: Instance) -> Iterator[tuple[Instance, bool]]:
        """Yield the named instances that may change the reference, and whether each surely does."""
        steps = steps_of(expr, instance.scope.evaluate)
        steps = steps[1:] if steps[:1] == ["resource"] else steps
        block, path = instance.block.parent.block(".".join(map(str, steps[:2]))), steps[2:]
        if block is None:
            return
        key = path.pop(0) if block.repeats and path else None
        is_exact = not block.expansion.unknown and not isinstance(key, Unknown)
        if key is None or not is_exact:
            watched = block.instances()
        else:
            chosen = block.element(key)
            watched = [chosen] if isinstance(chosen, Instance) else []
        for each in watched:
            if (verdict := self._changes(each, path)) is not False:
                yield each, bool(verdict and is_exact)

    def _changes(self, instance: Instance, path: list[Value]) -> bool | None:
        planned = self.of(instance)
        if planned.most in (None, Action.CREATE):
            return False
        if not path or planned.prior is None:
            return True if planned.least else None
        if any(list(each.path) == path and not each.doubt for each in planned.differences):
            return True
        meter = self.after.meter
        verdict = same(_part(planned.prior, path, meter), _part(instance, path, meter))
        return None if verdict is None else not verdict


def _with_switch_applied(
    member: Member | None, prior: PriorInstance, instance: Instance
) -> Member | None:
    """Return the member with its effect decided, if that depends on another argument being true."""
    if member is None or member.replace_if is None:
        return member
    switches = [peel(each.argument(member.replace_if)) for each in (prior, instance)]
    if all(switch is True for switch in switches):
        return replace(member, on_change="replace")
    is_off = all(switch is False or switch is None for switch in switches)
    return replace(member, on_change="update") if is_off else member


def _resource_named(block: Declaration) -> str:
    try:
        return parse_address(block.body.arguments["to"].expr, lambda _: 0)[-1].name
    except (EvalError, KeyError):
        return ""


def _part(instance: PriorInstance | Instance, path: list[Value], meter: Meter) -> Value:
    value = instance.attribute(str(path[0]))
    for key in path[1:]:
        value = force(index(value, key, meter))
    return value


def _has_other_keys(prior: PriorInstance, instance: Instance) -> bool:
    """Return whether keys that are not known come from something else than they did."""
    sides = (prior.unknown_keys(), unknown_keys_along(instance))
    old, new = ([keys.value.symbol for keys in side] for side in sides)
    return old != new


def _is_retyped(prior: PriorInstance, instance: Instance, name: str) -> bool:
    """Return whether a null in an otherwise unchanged argument certainly has another type now."""
    for path in nulls_in(instance.argument(name)):
        old, new = prior.null_type(name, path), null_type(instance, name, path)
        if old and new and old != new:
            return True
    return False


def _action_for(
    prior: PriorInstance | None, instance: Instance, found: tuple[Difference, ...]
) -> PlannedAction:
    """Return the action that the differences add up to."""
    if not found:
        return PlannedAction(None, None, prior)
    certain = [difference for difference in found if difference.doubt is None]
    if any(difference.effect is Action.REPLACE for difference in certain):
        return PlannedAction(Action.REPLACE, Action.REPLACE, prior, found)
    risky = [difference for difference in found if difference.effect is not Action.UPDATE]
    risky.sort(key=lambda difference: (difference.name != "provider", bool(difference.doubt)))
    least = Action.UPDATE if certain else None
    most = Action.REPLACE if risky else Action.UPDATE
    doubt = None if least is most else _doubt(instance, (risky or found)[0])
    return PlannedAction(least, most, prior, found, doubt=doubt)


def _doubt(instance: Instance, difference: Difference) -> str:
    name, declaration = difference.spelling, instance.declaration
    if declaration.kind == "module":
        return (
            f"{name} {'may change' if difference.doubt else 'changes'}, and {instance.block.target}"
        )
    if difference.doubt:
        return f"{name} may change: {difference.doubt}"
    if instance.block.schema is None:
        return f"{name} changes, and there are no provider facts for {declaration.type}"
    return f"{name} changes, and it is not known whether that replaces the instance"
