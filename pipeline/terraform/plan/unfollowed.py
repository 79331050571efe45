"""Whether the outputs of a module that cannot be followed stay as they were.

They do if its inputs do. But an input may come from one of the module's own outputs, which is no
cycle to Terraform, as it sees inside. Such modules are assumed unchanged in a second prediction,
which is repeated without those that prove the assumption wrong.
"""

from __future__ import annotations

from collections.abc import Callable, Set

from pipeline.terraform.configs.addresses import Address
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.dependencies import upstream_of
from pipeline.terraform.evaluation.lookup import locate
from pipeline.terraform.plan.actions import PlannedActions


class UnfollowedModules:
    """The module calls that cannot be followed, and whether each is unchanged.

    `replan` starts the same prediction afresh. `changed` is given only within such a rerun.
    """

    def __init__(
        self,
        replan: Callable[[UnfollowedModules], PlannedActions],
        changed: Set[Address] | None = None,
    ) -> None:
        self._replan = replan
        self._changed = changed
        self._assumed: dict[Address, None] = {}
        self._is_unchanged: dict[Address, bool] = {}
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
        if call.address not in self._is_unchanged:
            self._decide(call.address)
        return self._is_unchanged[call.address]

    def _decide(self, first: Address) -> None:
        changed = {address for address, is_same in self._is_unchanged.items() if not is_same}
        while True:
            assuming = UnfollowedModules(self._replan, changed)
            verdicts = assuming._check_assumptions(first, self._replan(assuming))
            found = {address for address, is_same in verdicts.items() if not is_same}
            if found <= changed:
                self._is_unchanged |= {address: address not in changed for address in verdicts}
                return
            changed |= found

    def _check_assumptions(self, first: Address, actions: PlannedActions) -> dict[Address, bool]:
        """Return whether the inputs stay the same, for each call that the first relies on."""
        verdicts: dict[Address, bool] = {}
        self._assumed[first] = None
        while waiting := [address for address in self._assumed if address not in verdicts]:
            for address in waiting:
                call = locate(actions.after, address)
                verdicts[address] = isinstance(call, Instance) and actions.of(call).most is None
        return verdicts
