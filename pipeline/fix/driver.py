"""Every fix for a project, as one consistent set of new files."""

from __future__ import annotations

from pathlib import Path
from traceback import extract_tb

from pipeline.fix.outcomes import FixRequest, FixStatus, Outcome
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.strategies.corrections import correct, correctable
from pipeline.fix.strategies.for_each.strategy import Fixes, positional_blocks, targets_among
from pipeline.fix.strategies.named_elements.strategy import convert
from pipeline.fix.strategies.pinned_map.strategy import Pinner, pools_among
from pipeline.fix.usage import ModuleUsage
from pipeline.sources.tree import Unreadable


def propose(usage: ModuleUsage, request: FixRequest) -> Fixes:
    """The small fixes come first: until they are made, there is no plan to keep empty."""
    try:
        small = correct(usage, request)
        corrected = usage.edited(small.files) if small.files else usage
        large = _pinned(corrected, request, convert(corrected, request))
    except Exception as error:  # An audit must keep its findings, whatever goes wrong here.
        return _failed(usage, request, error)
    return Fixes(
        small.files | large.files,
        small.outcomes + large.outcomes,
        small.applied + large.applied,
        large.scripts,
    )


def _pinned(usage: ModuleUsage, request: FixRequest, converted: Fixes) -> Fixes:
    """A pool is pinned only if it could not be given keys."""
    if not pools_among(usage, converted.refused):
        return converted
    edited = usage.edited(converted.files) if converted.files else usage
    pinned = Pinner(edited, request).pin(pools_among(edited, converted.refused)).located(usage)
    outcomes = {each.target: each for each in (*converted.outcomes, *pinned.outcomes)}
    return Fixes(
        converted.files | pinned.files,
        list(outcomes.values()),
        converted.applied + pinned.applied,
        converted.scripts,
    )


def _failed(usage: ModuleUsage, request: FixRequest, error: Exception) -> Fixes:
    """An arbitrary error's message may quote a secret, so its kind and place stand for it."""
    frame = extract_tb(error.__traceback__)[-1]
    fault = f"{type(error).__name__} in {frame.name}, {Path(frame.filename).name}:{frame.lineno}"
    why = Declined(
        FixReason.INTERNAL_ERROR,
        f"tfaudit failed while working out the fix ({fault})",
        "Please report it",
    )
    if isinstance(error, Unreadable):
        why = Declined(FixReason.UNREAD_FILE, str(error), "Make it readable, and run the fix again")
    targets = correctable(usage)
    for module, blocks in positional_blocks(usage).items():
        targets += targets_among(module, blocks).values()
    return Fixes(
        outcomes=[Outcome(t, FixStatus.DECLINED, str(why)) for t in targets if request.wants(t)]
    )
