"""Whether the outputs of a module that cannot be followed stay as they were.

They do if its inputs do. But an input may come from one of the module's own outputs, which is no
cycle to Terraform, as it sees inside. Such modules are assumed unchanged in a trial prediction,
and the trial is repeated without those that prove the assumption wrong.
"""

from __future__ import annotations

from collections.abc import Callable, Set

from pipeline.terraform.configs.addresses import Address
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.dependencies import upstream_of
from pipeline.terraform.evaluation.lookup import locate
from pipeline.terraform.plan.actions import PlannedActions


class Unfollowed:
    """`new_trial` starts the same prediction afresh. `changed` is given only within a trial."""

    def __init__(
        self, new_trial: Callable[[Unfollowed], PlannedActions], changed: Set[Address] | None = None
    ) -> None:
        self._new_trial = new_trial
        self._changed = changed
        self._assumed: dict[Address, None] = {}
        self._settled: dict[Address, bool] = {}
        self._feeds_itself: dict[ExpandedBlock, bool] = {}

    def is_unchanged(self, call: Instance, actions: PlannedActions) -> bool:
        if call.block not in self._feeds_itself:
            upstream = upstream_of(call.block)
            self._feeds_itself[call.block] = any(c.block in upstream for c in call.ancestry())
        if not self._feeds_itself[call.block]:
            return actions.of(call).most is None
        if self._changed is not None:
            self._assumed[call.address] = None
            return call.address not in self._changed
        if call.address not in self._settled:
            self._settle(call.address)
        return self._settled[call.address]

    def _settle(self, first: Address) -> None:
        changed = {address for address, is_same in self._settled.items() if not is_same}
        while True:
            trial = Unfollowed(self._new_trial, changed)
            verdicts = trial._judge(first, self._new_trial(trial))
            found = {address for address, is_same in verdicts.items() if not is_same}
            if found <= changed:
                self._settled |= {address: address not in changed for address in verdicts}
                return
            changed |= found

    def _judge(self, first: Address, actions: PlannedActions) -> dict[Address, bool]:
        """Whether each call's inputs stay the same, for all calls that the first relies on."""
        verdicts: dict[Address, bool] = {}
        self._assumed[first] = None
        while waiting := [address for address in self._assumed if address not in verdicts]:
            for address in waiting:
                call = locate(actions.after, address)
                verdicts[address] = isinstance(call, Instance) and actions.of(call).most is None
        return verdicts
