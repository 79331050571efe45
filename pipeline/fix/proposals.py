"""What a strategy is given, and what it answers with: a `Rewrite` or a `Refusal`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from pipeline.fix.outcomes import ChosenKey, Flag, Target
from pipeline.fix.placement import Placement
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import Reshaped
from pipeline.fix.source.splicing import FileSplice
from pipeline.fix.usage import ModuleUsage
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.values.model import Value

Part = TypeVar("Part")


class Offer(NamedTuple):
    """The findings that are put to a strategy, each with the reason why an earlier one refused it.

    A finding that `is_wanted` rejects need be looked at only if a wanted one depends on it.
    """

    targets: Mapping[Target, FixReason | None]
    is_wanted: Callable[[Target], bool]


@dataclass(frozen=True)
class JointSplices(Generic[Part]):
    """Splices that depend on the rest of the batch, as when one block's list names another block.

    `write` is called once for a batch, with the `part` of each rewrite that names that function.
    """

    write: Callable[[Sequence[Part]], Iterable[FileSplice]]
    part: Part


@dataclass(frozen=True, eq=False)
class Rewrite:
    """An edit that is taken or left as a whole, and what must be shown about it first."""

    targets: Sequence[Target]
    splices: Sequence[FileSplice] | JointSplices[Any]
    modules: Sequence[Module]
    """Those whose edited expressions must keep their values in every environment."""
    note: str = ""
    warning: str = ""
    """Ends the note, after any flags that are needed."""
    reshaped: Reshaped = field(default_factory=Reshaped)
    rekeyed: Sequence[tuple[Module, Declaration]] = ()
    """Blocks that take new keys. They must plan nothing, and no longer depend on a position."""
    keys: Mapping[Target, ChosenKey] = field(default_factory=dict)
    """Their new keys, which the findings' advice names."""
    placement: Placement = field(default_factory=Placement)
    """Their moves, which the driver writes down."""
    trial_inputs: Mapping[Environment, Mapping[str, Value]] = field(default_factory=dict)
    """What a caller would have to pass as well, in each trial. No source holds a trial's inputs."""
    followers: Mapping[Target, str] = field(default_factory=dict)
    """Findings that may end with the targets although their blocks stay, each with its note."""

    dropped_comments: Set[str] = frozenset()
    """Those of an earlier rewrite that it takes out again. No other comment may be lost."""
    brings_siblings: bool = False
    """Whether it adds a map that other findings on its list should share, wanted or not."""
    companions: Sequence[tuple[str, str]] = ()
    """For a preparation, the blocks by folder and address that must all be fixed, wanted or not."""

    @property
    def flags(self) -> frozenset[Flag]:
        return frozenset(self.placement.flags)


class Refusal(NamedTuple):
    """Findings that a strategy cannot fix, and why."""

    targets: Sequence[Target]
    why: Declined


Propose: TypeAlias = Callable[[ModuleUsage, Offer], Iterable[Rewrite | Refusal]]
Find: TypeAlias = Callable[[ModuleUsage], Iterable[Target]]


@dataclass(frozen=True)
class Strategy:
    """One kind of fix. `find` gives the findings of its kind, in the source before any fix.

    `propose` sees the source as earlier strategies left it. A finding that it passes over keeps
    the refusal that it had.

    `preparers` are offered what `propose` refuses. Their rewrites end no finding: they edit the
    source so that `propose` may succeed at a second try, and are kept only where it does.

    With `lifted`, it is offered only findings that were refused for those reasons, which another
    fix may have ended, and is offered them until it fixes no more.

    `remaining` is for rewrites that may not be enough. It gives the findings that are left in the
    rewritten source, and a rewrite is kept only if it has ended one.
    """

    find: Find
    propose: Propose
    preparers: Sequence[Propose] = ()
    remaining: Find | None = None
    lifted: Set[FixReason] = frozenset()
