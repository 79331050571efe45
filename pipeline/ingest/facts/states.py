"""What the folder of states adds to a group's facts.

All other facts are extracted first, from the source alone. Root modules are then evaluated again
with their states, and only what this file and `state_impacts.py` pick from that is recorded. So no
other recorder can come by a value from a state.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from pipeline.analysis.bucket.discretion import Discretion
from pipeline.analysis.bucket.matching import MatchStatus, StateMatch, match_states
from pipeline.analysis.bucket.outputs import OutputReader, OutputSources
from pipeline.analysis.bucket.pending_shifts import PendingShift, pending_shifts, places_along
from pipeline.analysis.calls.third_party import ThirdParty
from pipeline.analysis.identity.positional import PositionAnalysis
from pipeline.analysis.tracing import TracedGroup
from pipeline.ingest.facts import inputs
from pipeline.ingest.facts.calls import CallFacts
from pipeline.ingest.facts.evaluations import RootFacts
from pipeline.ingest.facts.impacts import Impacts
from pipeline.ingest.facts.rows import FactValue, Rows, Tables
from pipeline.ingest.facts.state_impacts import StateImpacts, replace_impacts
from pipeline.ingest.root_cache import RootCache
from pipeline.terraform.configs.addresses import names_of
from pipeline.terraform.evaluation.environment import DEFAULT, Environment
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.plan.changes import Action, Change, Why
from pipeline.terraform.plan.pending import is_unrelated, mismatches
from pipeline.terraform.states.reading import UnusableFile, read_state
from pipeline.terraform.states.recorded import RecordedState
from pipeline.terraform.states.secrets import Secrets

_ABSENT = (MatchStatus.NO_STATE, MatchStatus.NO_BACKEND)
_UNRELATED = "the root module declares none of its resources"


def record(rows: Rows, group: TracedGroup, root_cache: RootCache | None) -> None:
    """Add each environment's match, and put the impacts that rest on states in place."""
    project, found = group.project, Rows(rows.repo)
    if (states := project.states) is None or not group.environments:
        return
    discreetly = root_cache.recorder.discreetly if root_cache else nullcontext
    positions = PositionAnalysis(group.repetitions, project.conventions)
    third_party = ThirdParty(project.conventions, group.environments)
    impacts = Impacts(positions, CallFacts(group.lineage, positions, third_party))
    sources = OutputSources(project, states)
    recorder = _WithStates(
        sources, StateImpacts(rows, impacts, positions, third_party), third_party
    )
    folders = dict.fromkeys(each.root for each in group.environments)
    roots = RootFacts(
        group.lineage, impacts, set(group.modules), root_cache if len(folders) > 1 else None
    )

    def evaluate(matches: Sequence[StateMatch], reader: OutputReader) -> Tables:
        with discreetly():
            return recorder.evaluated(matches, reader)

    for root in folders:
        reader = OutputReader(sources, root)
        with discreetly():
            matches = match_states(project, states, root, reader.dependency)
        # As for all other facts, what a unit adds to its module is set aside.
        matches = [replace(m, environment=replace(m.environment, assembled=None)) for m in matches]
        _record_claims(rows, root, matches)
        environments = [each.environment for each in matches]
        given = _given(matches, reader)
        found.extend(roots.cached(environments, partial(evaluate, matches, reader), given))
    replace_impacts(rows, found.tables)


def _given(matches: Sequence[StateMatch], reader: OutputReader) -> object:
    """Return all that a root module's rows take from the matching, as plain data."""
    digest = reader.sources.states.digest
    own = [
        (
            each.status,
            each.reason,
            each.is_added,
            each.environment.replaces,
            each.backend,
            each.paths,
            each.path and digest(each.path),
        )
        for each in matches
    ]
    return own, {name: e if isinstance(e, str) else e.digest for name, e in reader.read.items()}


def _record_claims(rows: Rows, root: str, matches: Iterable[StateMatch]) -> None:
    strengths: dict[str, int] = defaultdict(int)
    for match in matches:
        for path in match.paths:
            strengths[path] = max(strengths[path], match.strength)
    for path, strength in strengths.items():
        rows.add("state_claims", root=root, path=path, strength=strength)


class _WithStates:
    def __init__(
        self, sources: OutputSources, impacts: StateImpacts, third_party: ThirdParty
    ) -> None:
        self._project, self._states = sources.project, sources.states
        self._impacts, self._third_party = impacts, third_party

    def evaluated(self, matches: Sequence[StateMatch], reader: OutputReader) -> Tables:
        rows = Rows(self._project.tree.repo)
        for match in matches:
            self._record(rows, match, reader)
        if any(match.path for match in matches):
            # Where workspaces are in use, `default` seldom is.
            listed = rows.tables["state_facts"]
            listed[:] = [
                e for e in listed if e["environment"] != DEFAULT or e["status"] not in _ABSENT
            ]
        for name, found in reader.read.items():
            inputs.record_state(rows, reader.root, name, found if isinstance(found, str) else None)
        return rows.tables

    def _record(self, rows: Rows, match: StateMatch, reader: OutputReader) -> None:
        environment = replace(match.environment, remote_outputs=reader.remote_states(match.backend))
        state, changes = None, list[Change]()
        if match.path:
            try:
                state, changes = self._open(match.path, environment)
            except UnusableFile as error:
                reason = f"{match.path}: {error.cause}"
                match = replace(match, status=MatchStatus.UNREADABLE, reason=reason)
        _record_match(rows, match, state)
        catalogue = self._project.catalogue
        own = [Secrets().add_state(state.file, catalogue)] if state else []
        # Evaluation is lazy, so which other states it has read is known only when a text is tested.
        discretion = Discretion(lambda: [*own, *reader.secrets])
        source = (
            state.configuration
            if state
            else Evaluation(self._project.loader, environment, catalogue)
        )
        if state or reader.secrets or _reads_remote_state(source):
            self._impacts.record(rows, source, changes, discretion)
        if state:
            positional = self._impacts.positional_blocks.measured
            for shift in pending_shifts(state, changes, self._third_party, positional):
                _record_shift(rows, environment, shift, discretion)
            blocks = {names_of(change.steps): change.steps for change in changes}
            for address in [*blocks.values(), *self._impacts.leaders(source, changes)]:
                for place in places_along(source, address, self._third_party):
                    rows.add("state_mismatches", **_where(environment), **_block(place))

    def _open(self, path: str, environment: Environment) -> tuple[RecordedState, list[Change]]:
        """Return the state, and where it does not match the source. Raises UnusableFile."""
        file = read_state(self._states.file(path))
        project = self._project
        state = RecordedState(project.loader, replace(environment, state=file), project.catalogue)
        changes = mismatches(state)
        is_renamed = any(change.why is Why.LOST_ADDRESS for change in changes)
        is_seen = not (environment.lacks_source or environment.replaces)
        if is_seen and not is_renamed and is_unrelated(file, state.configuration):
            raise UnusableFile(path, _UNRELATED)
        return state, changes if is_seen and state.configuration.root.module.is_complete else []


def _reads_remote_state(source: Evaluation) -> bool:
    modules = {each.module for each in source.modules()}
    return any(d.type == "terraform_remote_state" for m in modules for d in m.resources.values())


def _where(environment: Environment) -> dict[str, FactValue]:
    return {"root": environment.root, "environment": environment.name}


def _block(place: tuple[str, str, str]) -> dict[str, FactValue]:
    return dict(zip(("block_repo", "module_dir", "address"), place, strict=True))


def _record_match(rows: Rows, match: StateMatch, state: RecordedState | None) -> None:
    environment, kind = match.environment, match.backend.type
    rows.add(
        "state_facts",
        **_where(environment),
        workspace=environment.workspace,
        backend=kind if isinstance(kind, str) else None,
        path=match.paths[0]
        if match.status in (MatchStatus.MATCHED, MatchStatus.UNREADABLE)
        else None,
        status=match.status.value,
        reason=match.reason,
        instances=len(state.file.managed()) if state else None,
    )
    if match.is_added:
        rows.add("environments", **_where(environment), module_dir=environment.module)
    name = f"the state of {'workspace' if match.is_added else 'environment'} {environment.name}"
    inputs.record_state(rows, environment.root, name, match.reason)


def _record_shift(
    rows: Rows, environment: Environment, shift: PendingShift, discretion: Discretion
) -> None:
    def action(change: Change) -> Action:
        return Action.REPLACE if change.expected is Action.CREATE else change.action

    own = Counter(map(action, shift.changes))
    others = Counter(map(action, shift.downstream))
    replaced = [c for c in (*shift.changes, *shift.downstream) if action(c) is Action.REPLACE]
    first = shift.example
    before, after = map(discretion.name, shift.elements or (None, None))
    before, after = (before, after) if before and after else (None, None)
    was = first.explanation.related if first.expected is Action.CREATE else None
    rows.add(
        "pending_shift_facts",
        **_where(environment),
        **_block(shift.place),
        instance=discretion.address(first.steps),
        former_instance=discretion.address(was) if was else None,
        element_before=before,
        element_after=after,
        replaced=own[Action.REPLACE],
        updated=own[Action.UPDATE],
        undetermined=own[Action.UNKNOWN],
        downstream=others.total(),
        replaced_types=" ".join(sorted({c.declaration.type for c in replaced if c.declaration})),
        defaults=" ".join(shift.defaults) or None,
    )
