"""Verifies rewrites together, and bisects a batch that fails."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

from pipeline.fix.editing import edited_files
from pipeline.fix.outcomes import FixRequest
from pipeline.fix.proposals import Rewrite
from pipeline.fix.reasons import Declined, FixReason, declining_the_intricate
from pipeline.fix.safety import Writable
from pipeline.fix.unseen_inputs import check_not_data
from pipeline.fix.usage import ModuleUsage
from pipeline.fix.verification import Verifier
from pipeline.hcl.syntax import Document
from pipeline.terraform.configs.overlay import RepoPath

# A check reads the whole module, and it takes several to single out each rewrite that fails. Under
# a limit, checks times rewrites stay within the budget, which is enough for any 31 rewrites.
CHECK_BUDGET = 2000
MIN_CHECKS = 12


class Batches:
    """The checks of rewrites to one version of the source. `failed` says why each one did."""

    def __init__(self, usage: ModuleUsage, request: FixRequest) -> None:
        self._usage, self._request = usage, request
        self._writable = Writable(usage, request)
        self._verifier = Verifier(usage, self._edited)
        self._passed: dict[tuple[Rewrite, ...], dict[RepoPath, Document]] = {(): {}}
        self._checks_left = inf
        self.failed: dict[Rewrite, Declined] = {}

    def verified(self, rewrites: Sequence[Rewrite]) -> list[Rewrite]:
        """Return the rewrites that pass together.

        Most do at the first try, which costs one check for all.
        """
        if self._request.limits_checks and rewrites:
            self._checks_left = max(MIN_CHECKS, CHECK_BUDGET // len(rewrites))
        return list(self._bisected(tuple(rewrites), ()))

    def files(self, verified: Sequence[Rewrite]) -> dict[RepoPath, Document]:
        """Return the new files for a result of `verified`."""
        return self._passed[tuple(verified)]

    def _bisected(
        self, untried: tuple[Rewrite, ...], passed: tuple[Rewrite, ...]
    ) -> tuple[Rewrite, ...]:
        together = (*passed, *untried)
        if together in self._passed:
            return together
        if self._checks_left <= 0:
            self.failed |= dict.fromkeys(untried, _not_checked())
            return passed
        self._checks_left -= 1
        try:
            self._passed[together] = self._checked(together)
        except Declined as why:
            if len(untried) == 1:
                self.failed[untried[0]] = why
                return passed
        else:
            return together
        half = len(untried) // 2
        return self._bisected(untried[half:], self._bisected(untried[:half], passed))

    def _checked(self, rewrites: Sequence[Rewrite]) -> dict[RepoPath, Document]:
        with declining_the_intricate():
            files = self._edited(rewrites)
            self._verifier.check(rewrites, files)
        if not self._request.limits_checks:
            tree = self._usage.loader.tree
            check_not_data(tree, {at.path for at in files if at.repo == tree.repo})
        return files

    def _edited(self, rewrites: Sequence[Rewrite]) -> dict[RepoPath, Document]:
        return edited_files(rewrites, self._usage, self._writable)


def _not_checked() -> Declined:
    return Declined(
        FixReason.NOT_CHECKED,
        "So many blocks around it failed their check that the audit did not get to it",
        "Run tfaudit fix, which checks them all",
    )
