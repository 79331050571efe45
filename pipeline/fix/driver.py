"""Offers each strategy the findings that are left, and keeps the rewrites that pass their check."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from traceback import extract_tb

from pipeline.fix.assumptions import about_assumed
from pipeline.fix.batches import Batches
from pipeline.fix.callers.widening import proposals_of
from pipeline.fix.callers.wider_usage import WiderUsage
from pipeline.fix.dependency_outputs import with_dependency_outputs
from pipeline.fix.editing import with_version_floors
from pipeline.fix.outcomes import Fixes, FixRequest, FixStatus, Flag, Outcome, Target
from pipeline.fix.proposals import Find, Offer, Propose, Refusal, Rewrite, Strategy
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.safety import Writable, check_own
from pipeline.fix.siblings import about_those_left, leaders_of, siblings_of, tied_to
from pipeline.fix.statements import scripts
from pipeline.fix.strategies.order import SIMPLIFIERS, STRATEGIES
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.syntax import Document
from pipeline.sources.tree import Unreadable
from pipeline.terraform.configs.overlay import RepoPath

_WHY = {
    Flag.BREAKING: "callers outside this repository must move their instances as they upgrade."
    " Audited ones get a patch, and the rest get their moves from tfaudit moves",
    Flag.STATE_MV: "environments give one position different keys, so no moved block serves them"
    " all. Stop automatic applies until a script has moved each state",
}
_WHY_WITHOUT_MOVES = {
    **_WHY,
    Flag.BREAKING: "callers outside this repository must change what they pass as they upgrade",
}
_RELEASE_FOLDER = re.compile(r"(^|/)(v\d+(\.\d+)*|\d+(\.\d+)+)$")
_IN_A_RELEASE = "Its folder is named like a release: if that has callers, fix a copy for the next."


@dataclass(frozen=True)
class _Progress:
    """The work of some strategies. `outcomes` also has findings that were not asked for."""

    files: Mapping[RepoPath, Document] = field(default_factory=dict)
    outcomes: Mapping[Target, Outcome] = field(default_factory=dict)
    applied: Sequence[Target] = ()
    scripts: Sequence[str] = ()

    def then(self, later: _Progress) -> _Progress:
        return _Progress(
            {**self.files, **later.files},
            {**self.outcomes, **later.outcomes},
            [*self.applied, *later.applied],
            [*self.scripts, *later.scripts],
        )

    def without_refusals(self) -> _Progress:
        return replace(self, outcomes={t: o for t, o in self.outcomes.items() if not o.reason})

    @property
    def refused(self) -> dict[Target, FixReason]:
        return {target: each.reason for target, each in self.outcomes.items() if each.reason}


def propose(
    usage: ModuleUsage, request: FixRequest, strategies: Sequence[Strategy] = STRATEGIES
) -> Fixes:
    """Return every fix for a group of modules, as one consistent set of new files."""
    try:
        whole = with_dependency_outputs(usage)
        done, found = _with_siblings(whole, request, strategies)
        left = found.difference(t for t, each in done.outcomes.items() if not each.reason)
        noted = {t: about_those_left(whole, o, left) for t, o in done.outcomes.items()}
        done = replace(done, outcomes=noted, files=_finished(whole, request, done.files))
    except Exception as error:  # An audit must keep its findings, whatever goes wrong here.
        why = _fault(error)
        targets = (target for strategy in strategies for target in strategy.find(usage))
        done = _Progress(outcomes={target: Outcome.declined(target, why) for target in targets})
    outcomes = [o for o in done.outcomes.values() if not o.reason or request.wants(o.target)]
    if secrets := usage.secrets:
        outcomes = [o._replace(note=secrets.hide(o.note, "(sensitive value)")) for o in outcomes]
    return Fixes(done.files, outcomes, done.applied, done.scripts)


def _finished(
    original: ModuleUsage, request: FixRequest, files: Mapping[RepoPath, Document]
) -> Mapping[RepoPath, Document]:
    """Return the fixed files in their plainest form that passes the check. An audit keeps none."""
    if not files or request.limits_checks:
        return files
    usage, unread = original, files
    for simplify in SIMPLIFIERS:
        usage = usage.edited(unread) if unread else usage
        batches = Batches(usage, request)
        unread = batches.files(batches.verified(list(simplify(original, usage))))
        files = {**files, **unread}
    return with_version_floors(files, original, Writable(original, request))


def _with_siblings(
    usage: ModuleUsage, request: FixRequest, strategies: Sequence[Strategy]
) -> tuple[_Progress, set[Target]]:
    """Return the fixes, widened to the other findings on a list where one cannot go alone.

    It may be declined without them or depend on them, or fixing them later would cost a second
    release or map.
    """
    done, found = _run(usage, request, strategies)
    costly = [target for target in done.applied if done.outcomes[target].brings_siblings]
    leading = [*costly, *filter(request.wants, done.refused)]
    unwanted = [target for target in found if not request.wants(target)]
    blocks = siblings_of(usage, leading) if leading and unwanted else set()
    blocks |= leaders_of(usage, costly)
    tied = tied_to(usage, done.applied) if unwanted else set()
    blocks |= tied
    more = {target for target in unwanted if (target.folder, target.address) in blocks}
    if more.issubset(done.applied):
        return done, found
    wider, _ = _run(usage, request.with_also(more), strategies)
    gained = set(wider.applied).difference(done.applied)
    is_better = bool(costly) or any(
        request.wants(each) or (each.folder, each.address) in tied for each in gained
    )
    return (wider if is_better and set(wider.applied).issuperset(done.applied) else done), found


def _run(
    original: ModuleUsage, request: FixRequest, strategies: Sequence[Strategy]
) -> tuple[_Progress, set[Target]]:
    """Return the strategies' work, and every finding of their kinds, wanted or not."""
    done = _Progress()
    seen: set[Target] = set()
    usage, unread = original, done.files
    waiting = list(strategies)
    while waiting:
        strategy = waiting.pop(0)
        found, refused = list(strategy.find(original)), done.refused
        targets = {t: refused.get(t) for t in found if t in refused or t not in seen}
        if strategy.lifted:
            # Only another fix can have ended such a reason.
            targets = {t: c for t, c in targets.items() if done.files and c in strategy.lifted}
        seen.update(found)
        done = done.then(vendored := _vendored(original, targets))
        targets = {t: code for t, code in targets.items() if t not in vendored.outcomes}
        if any(map(request.wants, targets)):
            # Tracing edited source is slow, so it waits for a strategy that has work to do.
            usage = usage.edited(unread) if unread else usage
            result = _apply(strategy, usage, request, Offer(targets, request.wants))
            if strategy.lifted:
                result = result.without_refusals()
                if result.applied:
                    waiting.insert(0, strategy)
            done, unread = done.then(result), result.files
    return done, seen


def _vendored(usage: ModuleUsage, targets: Iterable[Target]) -> _Progress:
    outcomes = {}
    for target in targets:
        try:
            usage.once(check_own, usage.loader.module(target.folder))
        except Declined as why:
            outcomes[target] = Outcome.declined(target, why)
    return _Progress(outcomes=outcomes)


def _apply(strategy: Strategy, usage: ModuleUsage, request: FixRequest, offer: Offer) -> _Progress:
    first = _Attempt(strategy, usage, request, offer)
    if preparations := _preparations(strategy.preparers, usage, offer, first.refusals):
        return _with_preparations(first, preparations)
    return first.result


class _Attempt:
    """One strategy's proposals for one version of the source. Only `result` costs a check."""

    def __init__(
        self, strategy: Strategy, usage: ModuleUsage, request: FixRequest, offer: Offer
    ) -> None:
        self._strategy, self._usage, self._offer = strategy, usage, offer
        self.request, self.batches = request, Batches(usage, request)
        proposals = proposals_of(strategy.propose, usage, offer, request.flags)
        self.rewrites = [each for each in proposals if isinstance(each, Rewrite)]
        self.refusals = [each for each in proposals if isinstance(each, Refusal)]

    def again(self, files: Mapping[RepoPath, Document], prepared: Sequence[Rewrite]) -> _Attempt:
        """Return the attempt on the prepared source, with the companions wanted as well."""
        request = self.request.with_also({t for each in prepared for t in self.companions(each)})
        offer = self._offer._replace(is_wanted=request.wants)
        return _Attempt(self._strategy, self._usage.edited(files), request, offer)

    def companions(self, rewrite: Rewrite) -> list[Target]:
        return [t for t in self._offer.targets if (t.folder, t.address) in rewrite.companions]

    def allowed(self, rewrites: Iterable[Rewrite], *more: Flag) -> list[Rewrite]:
        """Return the rewrites whose flags were given, or are among `more`."""
        return [each for each in rewrites if each.flags <= {*self.request.flags, *more}]

    @cached_property
    def result(self) -> _Progress:
        # One that needs a flag is checked too, so that the flag is never asked for in vain.
        sound = self.batches.verified(self.rewrites)
        made = self._made(self.allowed(sound), self._strategy.remaining)
        waiting = self._waiting(sound)
        failed = [
            Refusal(r.targets, why) for r in self.rewrites if (why := self.batches.failed.get(r))
        ]
        outcomes = [
            Outcome.declined(target, refusal.why)
            for refusal in (*self.refusals, *failed)
            for target in refusal.targets
        ]
        outcomes += waiting
        printed = [r for r in self.allowed(sound, Flag.STATE_MV) if r not in self.batches.failed]
        others = _Progress(
            outcomes={o.target: o for o in outcomes},
            scripts=scripts(printed, WiderUsage(self._usage)),
        )
        return others.then(made)

    def _waiting(self, sound: Sequence[Rewrite]) -> list[Outcome]:
        """Return an offer for each finding that would end if its rewrite's flags were given."""
        held = [each for each in sound if not each.flags <= self.request.flags]
        offers = [(each.flags, _offered(each, target)) for each in held for target in each.targets]
        if not (remaining := self._strategy.remaining):
            return [offer for _, offer in offers]
        ended = {
            flags: self._made(self.allowed(sound, *flags), remaining).outcomes
            for flags in dict.fromkeys(each.flags for each in held)
        }
        return [offer for flags, offer in offers if offer.target in ended[flags]]

    def _made(self, rewrites: Sequence[Rewrite], remaining: Find | None) -> _Progress:
        def judged(batch: Sequence[Rewrite]) -> _Progress:
            files = self.batches.files(batch)
            outcomes = {t: _offered(r, t) for r in batch for t in r.followers}
            outcomes |= {t: _offered(r, t) for r in batch for t in r.targets}
            if remaining:
                left = {(t.rule, t.folder, t.address) for t in remaining(self._usage.edited(files))}
                outcomes = {
                    t: o for t, o in outcomes.items() if (t.rule, t.folder, t.address) not in left
                }
            return _Progress(files, outcomes, list(outcomes))

        return self.useful(rewrites, judged) or _Progress()

    def useful(
        self, rewrites: Sequence[Rewrite], judged: Callable[[Sequence[Rewrite]], _Progress]
    ) -> _Progress | None:
        """Return what comes of the rewrites that pass and end a wanted finding, if any do.

        Leaving one out may undo another, so the rest are checked and judged again.
        """
        while batch := self.batches.verified(rewrites):
            result = judged(batch)
            ended = set(filter(self.request.wants, result.applied))
            rewrites = [r for r in batch if not ended.isdisjoint([*r.targets, *r.followers])]
            if rewrites == batch:
                return result
        return None


def _preparations(
    preparers: Iterable[Propose], usage: ModuleUsage, offer: Offer, refusals: Iterable[Refusal]
) -> list[Rewrite]:
    """Return the preparers' rewrites. Each is offered what those before it did not take."""
    left = {target: refusal.why.code for refusal in refusals for target in refusal.targets}
    found: list[Rewrite] = []
    for prepare in preparers:
        proposals = prepare(usage, offer._replace(targets=left))
        found += [each for each in proposals if isinstance(each, Rewrite)]
        taken = {target for rewrite in found for target in rewrite.targets}
        left = {target: code for target, code in left.items() if target not in taken}
    return found


def _with_preparations(first: _Attempt, preparations: Sequence[Rewrite]) -> _Progress:
    """Return the result of a second try on prepared source, or else that of the first.

    The second try is of all the findings, so that all the strategy's rewrites are spliced
    together. It counts only if it costs no finding the fix that the first had for it.
    """
    tries: list[_Progress] = []
    retried: dict[Target, Outcome] = {}

    def judged(batch: Sequence[Rewrite]) -> _Progress:
        files = first.batches.files(batch)
        second = first.again(files, batch).result
        retried.update(
            {t: second.outcomes[t] for p in batch for t in p.targets if t in second.outcomes}
        )
        tries.append(_Progress(files).then(_flagged(second, batch, first)))
        return tries[-1]

    result = first.useful(preparations, judged) or first.result
    kept = set(result.applied)
    hoped_for = (target for rewrite in first.allowed(first.rewrites) for target in rewrite.targets)
    if not (kept.issuperset(hoped_for) or kept.issuperset(first.result.applied)):
        return first.result
    outcomes = dict(result.outcomes)
    for preparation in preparations:
        for target in filter(outcomes.__contains__, preparation.targets):
            # A preparation that waits for a flag is left out of the files, but is on offer.
            tried = tries[0].outcomes.get(target) if tries else None
            if outcomes[target].reason and tried and tried.status is FixStatus.NEEDS_FLAG:
                outcomes[target] = tried
            if not (outcome := outcomes[target]).reason:
                note = _joined(outcome.note, preparation.warning)
                key = outcome.key._replace(is_added=True, for_each=None) if outcome.key else None
                outcomes[target] = outcome._replace(note=note, key=key)
            elif why := first.batches.failed.get(preparation):
                outcomes[target] = outcome.despite(Outcome.declined(target, why))
            elif target in retried:
                outcomes[target] = outcome.despite(retried[target])
    return replace(result, outcomes=outcomes)


def _flagged(second: _Progress, preparations: Iterable[Rewrite], first: _Attempt) -> _Progress:
    """Return a second try in which each fix also needs the flags of its preparation.

    If one of a preparation's companions has no fix, none of its findings has.
    """
    outcomes, waiting = dict(second.outcomes), set()
    for preparation in preparations:
        companions = first.companions(preparation)
        is_partial = any(each not in outcomes or outcomes[each].reason for each in companions)
        for target in dict.fromkeys([*preparation.targets, *companions]):
            if is_partial:
                outcomes.pop(target, None)
            elif preparation.flags and (outcome := outcomes.get(target)) and not outcome.reason:
                more = (flag for flag in preparation.flags if f"Needs {flag}:" not in outcome.note)
                note = _joined(outcome.note, *_needs(more, _WHY))
                outcomes[target] = outcome._replace(status=FixStatus.NEEDS_FLAG, note=note)
            if is_partial or not preparation.flags <= first.request.flags:
                waiting.add(target)
    applied = [target for target in second.applied if target not in waiting]
    return replace(second, outcomes=outcomes, applied=applied)


def _needs(flags: Iterable[Flag], why: Mapping[Flag, str]) -> list[str]:
    return [f"Needs {flag}: {why[flag]}." for flag in sorted(flags)]


def _offered(rewrite: Rewrite, target: Target) -> Outcome:
    why = _WHY if rewrite.placement.all_moves else _WHY_WITHOUT_MOVES
    assumed = about_assumed(rewrite.placement.assumed, rewrite.placement.scripts)
    why = {**why, Flag.ASSUME_DEFAULTS: assumed}
    needs = _needs(rewrite.flags, why)
    if Flag.BREAKING in rewrite.flags and _RELEASE_FOLDER.search(target.folder):
        needs.append(_IN_A_RELEASE)
    note = _joined(rewrite.followers.get(target, rewrite.note), *needs, rewrite.warning)
    status = FixStatus.NEEDS_FLAG if rewrite.flags else FixStatus.AVAILABLE
    exposed = frozenset(rewrite.placement.exposed)
    brings_siblings = rewrite.brings_siblings or Flag.BREAKING in rewrite.flags
    return Outcome(target, status, note, None, exposed, rewrite.keys.get(target), brings_siblings)


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _fault(error: Exception) -> Declined:
    """Return the reason to decline for an error, by its kind and place.

    The message of an arbitrary error may quote a secret.
    """
    if isinstance(error, Unreadable):
        advice = "Make it readable, and run the fix again"
        return Declined(FixReason.UNREAD_FILE, str(error), advice)
    frame = extract_tb(error.__traceback__)[-1]
    fault = f"{type(error).__name__} in {frame.name}, {Path(frame.filename).name}:{frame.lineno}"
    reason = f"tfaudit failed while working out the fix ({fault})"
    return Declined(FixReason.INTERNAL_ERROR, reason, "Please report it")
