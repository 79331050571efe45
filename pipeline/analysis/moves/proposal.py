"""The moves for every environment that an edit reaches, each as a `moved` block or a command."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal, NamedTuple

from pipeline.analysis.environment_pairs import environment_pairs
from pipeline.analysis.hiding import without_secrets
from pipeline.analysis.module_groups import ModuleGroup, module_groups
from pipeline.analysis.moves.costs import carried_over, doubted_blocks
from pipeline.analysis.moves.grouping import grouped
from pipeline.analysis.moves.matching import AddressPair
from pipeline.analysis.moves.moved_state import Relocation
from pipeline.analysis.moves.obstacles import MoveObstacle, left_in, summarised, unseen_in
from pipeline.analysis.moves.ordering import in_order
from pipeline.analysis.moves.placement import BlockPlacement, MovedBlock, own_modules
from pipeline.analysis.moves.search import MoveSearch
from pipeline.analysis.project import Project
from pipeline.analysis.root_plans import RootPlan, TreeDiff
from pipeline.sources.tree import MemoryTree
from pipeline.terraform.configs.addresses import EVERY, Address, Step, names_of, spell
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.evaluation.environment import DEFAULT, Environment
from pipeline.terraform.plan.changes import Plan
from pipeline.terraform.plan.display import HIDDEN, show
from pipeline.terraform.plan.prediction import Prediction
from pipeline.terraform.roots.scripts import move_script
from pipeline.terraform.states.inferred import InferredState
from pipeline.terraform.states.secrets import Secrets
from pipeline.terraform.values.name_fields import by_name

_DOUBTED = "it is not moved, as the state or plan calls the values in the source into doubt"
_SECRET = "it is not moved, as a key holds a secret"
_UNSAYABLE = "its module's keys are not known, and no moved block can be added inside that module"


class OfferedMove(NamedTuple):
    """One move, as `terraform state mv` would make it."""

    source: Address
    target: Address
    by: Literal["moved", "state_mv"]


@dataclass(frozen=True)
class RootMoves:
    """The moves for the environment of the plan `without` them, and the `plan` with them.

    They can be run in their order. `script` makes those that are not by a `moved` block.
    `obstacles` say where no move helps, and `unseen` where there may be more to move.
    """

    without: RootPlan
    plan: Plan
    moves: tuple[OfferedMove, ...]
    script: str | None
    obstacles: tuple[str, ...]
    unseen: tuple[str, ...]

    def with_plan(self, plan: Plan) -> RootPlan:
        return replace(self.without, plan=plan)


@dataclass(frozen=True)
class MoveProposal:
    """The moves of each environment that the edit reaches, and the `moved` blocks of them all."""

    roots: tuple[RootMoves, ...] = ()
    blocks: tuple[MovedBlock, ...] = ()


def propose_moves(diff: TreeDiff, secrets: Secrets | None = None) -> MoveProposal:
    """Return the moves for the plans of an edit. Nothing in them holds one of the `secrets`."""
    if diff.projects is None:
        return MoveProposal()
    old, new = diff.projects
    searches = [(each, *_search(each, secrets)) for each in diff.plans if each.status == "kept"]
    own = [search for _, search, _ in searches if search]
    placement = BlockPlacement(new, _Environments(old, new, own).reaching)
    for search in own:
        if search.found.relocation:
            placement.add(search)
    roots = [_root_moves(*each, placement, new) for each in searches]
    return MoveProposal(
        tuple(_hidden(each, secrets) if secrets else each for each in roots),
        tuple(placement.blocks),
    )


def offered_with(diff: TreeDiff, secrets: Secrets | None = None) -> MoveProposal:
    """Return the moves to show beside a plan, which are none unless it has collateral changes."""
    if any(change.is_collateral for each in diff.plans for change in each.plan.changes):
        return propose_moves(diff, secrets)
    return MoveProposal()


def _search(
    planned: RootPlan, secrets: Secrets | None
) -> tuple[MoveSearch | None, list[MoveObstacle]]:
    """Return the search in an environment, with what it has to leave alone."""
    if planned.prediction is None:
        return None, []
    search = MoveSearch(planned.prediction)
    doubted = doubted_blocks(planned.plan, search.unmoved)
    left = [
        MoveObstacle(prior, _DOUBTED if names_of(prior) in doubted else _SECRET)
        for prior, target in search.found.relocation.items()
        if {names_of(prior), names_of(target)} & doubted
        or (secrets and secrets.holds(f"{spell(prior)} {spell(target)}"))
    ]
    return (search.without(names_of(each.address) for each in left) if left else search), left


def _root_moves(
    planned: RootPlan,
    search: MoveSearch | None,
    left: Sequence[MoveObstacle],
    placement: BlockPlacement,
    project: Project,
) -> RootMoves:
    spots = tuple(spot.reason for spot in planned.blind_spots)
    if search is None:
        return RootMoves(planned, planned.plan, (), None, (), spots)
    added = placement.statements(search)
    by_hand = search.by_hand(search.found.relocation, added)
    if unsayable := [prior for prior in by_hand if not _can_be_run(prior)]:
        search = search.without(map(names_of, unsayable))
        left = [*left, *(MoveObstacle(prior, _UNSAYABLE) for prior in unsayable)]
        by_hand = search.by_hand(search.found.relocation, added)
    found = search.found
    scripted = _commands(by_hand, list(search.natural))
    # Run as commands, the moves of the blocks too may strand what older blocks were moving.
    stated = {p: t for p, t in search.by_hand(found.relocation).items() if p not in by_hand}
    then = [by_hand.get(prior, prior) for prior in search.natural]
    moves = [OfferedMove(*pair, "state_mv") for pair in scripted]
    moves += [OfferedMove(*pair, "moved") for pair in _commands(stated, then)]
    plan = carried_over(planned.plan, search.unmoved, found.plan)
    obstacles, unseen = [*left, *found.obstacles], list(unseen_in(plan, found.plan))
    return RootMoves(
        planned,
        plan,
        tuple(moves),
        _script(search, scripted, project) if scripted else None,
        summarised([*obstacles, *left_in(plan, [*obstacles, *unseen])]),
        (*summarised(unseen), *spots),
    )


def _hidden(each: RootMoves, secrets: Secrets) -> RootMoves:
    plans = TreeDiff((each.without, each.with_plan(each.plan)), ())
    without, with_moves = without_secrets(plans, secrets).plans
    return replace(
        each,
        without=without,
        plan=with_moves.plan,
        obstacles=tuple(secrets.hide(line, HIDDEN) for line in each.obstacles),
        unseen=tuple(secrets.hide(line, HIDDEN) for line in each.unseen),
    )


def _has_unknown_keys(address: Address) -> bool:
    return any(step.key is EVERY for step in address)


def _can_be_run(address: Address) -> bool:
    """Return whether `state mv` can name it. It takes a whole resource, but no whole call."""
    return not _has_unknown_keys(address if address[-1].is_module else address[:-1])


def _commands(relocation: Relocation, existing: Sequence[Address]) -> list[AddressPair]:
    def whole(address: Address) -> Address:
        return tuple(Step(s.name) if s.key is EVERY and not s.is_module else s for s in address)

    ordered = in_order(grouped(relocation, existing, whole_blocks=False))
    return [(whole(source), whole(target)) for source, target in ordered]


def _script(search: MoveSearch, moves: Sequence[AddressPair], project: Project) -> str:
    after = search.prediction.after
    others = project.environments(after.environment.root)
    shifts = filter(None, (change.explanation.shift for change in search.unmoved.changes))
    return move_script(
        after.environment,
        after.loader,
        moves,
        "just before the edit is applied. Nothing may apply the old source in between",
        has_workspaces=any(each.workspace != DEFAULT for each in others),
        edit=[show(by_name(element)) for shift in shifts for element in shift],
    )


class _Environments:
    """All environments that a `moved` block would act in, whether or not the edit reaches them."""

    def __init__(self, old: Project, new: Project, planned: Sequence[MoveSearch]) -> None:
        self._old, self._new = old, new
        self._planned = planned
        self._in_group = cache(self._searches)
        self.reaching = cache(self._reaching)

    @cached_property
    def _groups(self) -> list[ModuleGroup]:
        return module_groups(self._new)

    def _reaching(self, folder: str) -> list[MoveSearch]:
        others = (s for group in self._groups if folder in group for s in self._in_group(group))
        return [
            search
            for search in (*self._planned, *others)
            if any(module.folder == folder for module in own_modules(search.prediction.after))
        ]

    def _searches(self, group: ModuleGroup) -> list[MoveSearch]:
        return [MoveSearch(prediction) for prediction in self._predictions(group)]

    def _predictions(self, group: ModuleGroup) -> Iterator[Prediction]:
        planned = (search.prediction.after.environment for search in self._planned)
        known = {(each.root, each.name) for each in planned}
        catalogue, bare = self._new.catalogue, Environment(".", "", ".")
        for was, now in environment_pairs(self._old, self._new, list(group)):
            if now and not now.lacks_source and (now.root, now.name) not in known:
                loader = self._old.loader if was else Loader(MemoryTree({}))
                before = InferredState(loader, was or bare, catalogue)
                yield Prediction(before, self._new.loader, now, catalogue)
