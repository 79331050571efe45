"""What a prediction says."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from pipeline.terraform.configs.addresses import Address, spell
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.values.model import Value


class Action(StrEnum):
    """What a plan does to an instance."""

    CREATE = "create"
    UPDATE = "update"
    REPLACE = "replace"
    DELETE = "delete"
    FORGET = "forget"
    UNKNOWN = "unknown"


class Why(StrEnum):
    """Why an instance changes. `RECURRING` is a change that every plan shows, edit or not."""

    INTENDED = "intended"
    SHIFTED = "shifted"
    LOST_ADDRESS = "lost-address"
    DOWNSTREAM = "downstream"
    RECURRING = "recurring"

    @property
    def is_collateral(self) -> bool:
        return self in (Why.SHIFTED, Why.LOST_ADDRESS, Why.DOWNSTREAM)


class Difference(NamedTuple):
    """One changed argument. `path` starts with its name. Values keep their sensitive marks.

    `effect` is UPDATE, REPLACE or UNKNOWN. `doubt` says why the values may yet be equal. With
    `only_marks` they are, but one is sensitive, which Terraform records by an update.
    """

    path: tuple[str | int, ...]
    before: Value
    after: Value
    effect: Action
    doubt: str | None = None
    only_marks: bool = False

    @property
    def name(self) -> str:
        return str(self.path[0])

    @property
    def spelling(self) -> str:
        steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path]
        return "".join(steps).removeprefix(".")


class Shift(NamedTuple):
    """The element that an instance stood for, and the one it now stands for."""

    before: Value
    after: Value


class Explanation(NamedTuple):
    """Why an instance changes, with the evidence.

    `related` is the other address of a lost one, or the instance that this one follows.
    """

    why: Why
    related: Address | None = None
    shift: Shift | None = None


INTENDED = Explanation(Why.INTENDED)


@dataclass(frozen=True)
class Change:
    """One instance that the plan touches, or one call of a module that cannot be followed.

    Where `action` is UNKNOWN, `reason` says why, and `expected` is what happens to the instance as
    far as we can tell: None if it may well stay as it is, UPDATE if it is at least updated.
    Otherwise `expected` is `action`. `folder` is that of the module holding `declaration`.
    Both are None for a prior instance whose block no source has. `deposed` is the key of
    an object that a replacement left behind. `note` is what only a state or a plan file tells.
    """

    steps: Address
    action: Action
    expected: Action | None
    declaration: Declaration | None
    folder: str | None
    explanation: Explanation = INTENDED
    differences: tuple[Difference, ...] = ()
    reason: str | None = None
    moved_from: Address | None = None
    deposed: str | None = None
    note: str | None = None

    @property
    def address(self) -> str:
        return spell(self.steps)

    @property
    def why(self) -> Why:
        return self.explanation.why

    @property
    def is_collateral(self) -> bool:
        return self.why.is_collateral

    @property
    def is_surely_collateral(self) -> bool:
        """Whether it is collateral and does happen, even if the action is not known."""
        return self.is_collateral and self.expected is not None


@dataclass(frozen=True)
class Plan:
    """The predicted changes, and the `errors` for which Terraform would refuse to plan at all."""

    changes: tuple[Change, ...] = ()
    errors: tuple[str, ...] = ()

    def count(self, *actions: Action) -> int:
        return sum(change.action in actions for change in self.changes)


class Output(NamedTuple):
    """A root module's output, null where it is absent. `is_same` is None where we cannot tell."""

    name: str
    before: Value
    after: Value
    is_same: bool | None


class BlockName(NamedTuple):
    """A block in the source: its module's folder and its address within that module."""

    folder: str
    address: str
