"""Takes the secrets of a state or plan file out of all that `diff` prints."""

from __future__ import annotations

import re
from dataclasses import replace

from pipeline.analysis.root_plans import RootPlan, TreeDiff
from pipeline.terraform.configs.addresses import Address
from pipeline.terraform.evaluation.symbols import OperationSymbol, operation_symbol
from pipeline.terraform.plan.changes import Change, Difference, Plan, Shift
from pipeline.terraform.plan.display import HIDDEN
from pipeline.terraform.states.secrets import Secrets
from pipeline.terraform.values.conversion import to_string
from pipeline.terraform.values.model import Map, Reason, Sensitive, Seq, Unknown, Value
from pipeline.terraform.values.secrets import mask_credentials
from pipeline.terraform.values.unknowns import mark

_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')


def without_secrets(diff: TreeDiff, secrets: Secrets) -> TreeDiff:
    """Return the plans with each secret hidden: in values, keys, reasons and errors."""
    return replace(diff, plans=tuple(map(_Hider(secrets).root, diff.plans)))


class _Hider:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._seen: dict[int, tuple[Value, Value]] = {}

    def root(self, each: RootPlan) -> RootPlan:
        plan = Plan(
            tuple(map(self._change, each.plan.changes)), tuple(map(self._text, each.plan.errors))
        )
        spots = tuple(spot._replace(reason=self._text(spot.reason)) for spot in each.blind_spots)
        assumptions = tuple(map(self._text, each.assumptions))
        return replace(each, plan=plan, blind_spots=spots, assumptions=assumptions)

    def _change(self, change: Change) -> Change:
        why = change.explanation
        return replace(
            change,
            steps=self._address(change.steps),
            moved_from=change.moved_from and self._address(change.moved_from),
            reason=change.reason and self._text(change.reason),
            differences=tuple(map(self._difference, change.differences)),
            explanation=why._replace(
                related=why.related and self._address(why.related),
                shift=why.shift and Shift(*map(self._value, why.shift)),
            ),
        )

    def _difference(self, difference: Difference) -> Difference:
        name, *rest = difference.path
        return difference._replace(
            path=(name, *(self._key(step) if isinstance(step, str) else step for step in rest)),
            before=self._value(difference.before),
            after=self._value(difference.after),
            doubt=difference.doubt and self._text(difference.doubt),
        )

    def _address(self, address: Address) -> Address:
        return tuple(
            step._replace(key=self._key(step.key)) if isinstance(step.key, str) else step
            for step in address
        )

    def _key(self, key: str) -> str:
        return HIDDEN if self._secrets.holds(key) else key

    def _text(self, message: str) -> str:
        """Return a message, in which a quoted value may be cut short or a part of a secret."""

        def hide(quoted: re.Match[str]) -> str:
            is_secret = self._secrets.holds(quoted[0]) or self._secrets.starts_one(quoted[0][1:-1])
            return HIDDEN if is_secret else mask_credentials(quoted[0], HIDDEN)

        return self._secrets.hide(_QUOTED.sub(hide, message), HIDDEN)

    def _value(self, value: Value) -> Value:
        if value is None or isinstance(value, bool | Sensitive):
            return value
        # Values share parts. Each is kept, so that its id is not given to another.
        if id(value) not in self._seen:
            self._seen[id(value)] = value, self._hidden(value)
        return self._seen[id(value)][1]

    def _hidden(self, value: Value) -> Value:
        if isinstance(value, Seq):
            return Seq(tuple(map(self._value, value.items)), value.kind, value.element)
        if isinstance(value, Map):
            if any(map(self._secrets.holds, value.items)):
                return mark(value)
            return Map(
                {k: self._value(v) for k, v in value.items.items()}, value.kind, value.element
            )
        if isinstance(value, Unknown):
            symbol = value.symbol
            if isinstance(symbol, OperationSymbol):
                symbol = operation_symbol(symbol.operation, [*map(self._value, symbol.operands)])
            reasons = frozenset(Reason(r.cause, self._text(r.subject)) for r in value.reasons)
            return replace(value, symbol=symbol, reasons=reasons)
        text = to_string(value)
        return mark(value) if self._secrets.holds(text) or self._secrets.has_part(text) else value
