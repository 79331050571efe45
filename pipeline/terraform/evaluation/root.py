"""A root module evaluated in one environment."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.configs.tools import Tool
from pipeline.terraform.evaluation.attributes import FirstPlanAttributes
from pipeline.terraform.evaluation.blocks import ExpandedBlock
from pipeline.terraform.evaluation.cells import Cells
from pipeline.terraform.evaluation.census import Census
from pipeline.terraform.evaluation.common import common_to
from pipeline.terraform.evaluation.edits import Edit, Edits
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.meter import (
    MAX_INSTANCES,
    MAX_INSTANCES_PER_BLOCK,
    LimitReached,
    Meter,
)
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.values.model import Type

MAX_MODULE_CALLS = 20_000


class Evaluation:
    """A root module in one environment.

    Nothing is computed until it is asked for, and nothing that is asked for raises:

    for module in Evaluation(loader, environment, catalogue).modules():
        for block in module.blocks():
            block.expansion.keys, block.expansion.reasons, block.expansion.refusal
    """

    def __init__(
        self,
        loader: Loader,
        environment: Environment,
        catalogue: Catalogue,
        *,
        edits: Sequence[Edit] = (),
        attributes: FirstPlanAttributes | None = None,
    ) -> None:
        self.loader = loader
        self.environment = environment
        self.catalogue = catalogue
        self.common = common_to(loader)
        self.edits = Edits(edits, self.common.literals)
        self.attributes = attributes or FirstPlanAttributes()
        self.meter = Meter()
        self.cells = Cells(self.meter, self.common.runaways)
        self.free_names = self.common.free_names
        self.edited_types: dict[Declaration, Type] = {}
        self._instances: Counter[Declaration] = Counter()
        self._census = Census(self.cells)
        self.oversized: set[ExpandedBlock] = set()
        self._total = 0
        self._calls_followed = 0
        self.root = ModuleInstance(self, environment.root_module(loader), None)

    @cached_property
    def tool(self) -> Tool | None:
        """The program that runs the root module, if anything says which."""
        return self.environment.tool(self.loader)

    def modules(self) -> Iterator[ModuleInstance]:
        """Yield every module instance, callers first.

        One stands for all where keys are not known.
        """
        waiting = [self.root]
        while waiting:
            yield (module := waiting.pop())
            calls = [module.block_for(call) for call in module.module.calls.values()]
            children = [instance.child for call in calls for instance in call.instances()]
            waiting += [child for child in reversed(children) if child]

    def count_instances(self, block: ExpandedBlock, number: int) -> None:
        """Count a block's new instances.

        Raises LimitReached, counting none, if they are too many. A block that is past its own
        limit joins `oversized`.
        """
        declaration = block.declaration
        is_past = self._instances[declaration] + number > MAX_INSTANCES_PER_BLOCK
        if is_past or self._census.has_too_many(block, number):
            self.oversized.add(block)
            raise LimitReached(f"a block has more than {MAX_INSTANCES_PER_BLOCK:,} instances")
        if self._total + number > MAX_INSTANCES:
            raise LimitReached(f"the root module has more than {MAX_INSTANCES:,} instances")
        self._instances[declaration] += number
        self._total += number

    def may_follow_call(self) -> bool:
        """Count a module call, and return whether it is within the limit.

        Modules that each call the next twice multiply without any `count`.
        """
        self._calls_followed += 1
        return self._calls_followed <= MAX_MODULE_CALLS
