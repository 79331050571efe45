"""One environment as it stands, and the what-if plans made against it so far."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from pipeline.analysis.blast_radius.breakage import Breakage
from pipeline.analysis.blast_radius.instance_reads import InstanceReads
from pipeline.analysis.blast_radius.matching import Matcher, Words, stands_for
from pipeline.analysis.blast_radius.positional_blocks import PositionalBlocks
from pipeline.analysis.blast_radius.what_if import WhatIfPlan
from pipeline.analysis.blast_radius.written_collections import (
    CollectionValue,
    ElementEdit,
    WrittenCollection,
    files_of,
)
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.environment import Input
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.states.recorded import prior_state
from pipeline.terraform.values.model import Value


class _Inputs(Mapping[str, Input]):
    """A root's inputs. `asked` has the names that were looked up, whether given or not."""

    def __init__(self, inputs: Mapping[str, Input]) -> None:
        self._inputs = inputs
        self.asked: set[str] = set()

    def __getitem__(self, name: str) -> Input:
        self.asked.add(name)
        return self._inputs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._inputs)

    def __len__(self) -> int:
        return len(self._inputs)


class Baseline:
    """A root module as applied. `contents` has each written collection that `before` evaluates."""

    def __init__(self, planned: Evaluation, positional_blocks: PositionalBlocks) -> None:
        self.positional_blocks = positional_blocks
        self.contents: dict[WrittenCollection, CollectionValue] = {}
        self.matcher = cache(Matcher)
        self.words = cache(self._words)
        self.reads = InstanceReads()
        self._plans: dict[frozenset[ElementEdit], WhatIfPlan] = {}
        written = positional_blocks.written_collections
        self.inputs = _Inputs(written.editable(planned.environment, planned.root.module))
        environment = replace(planned.environment, variables=self.inputs)
        modules = list(dict.fromkeys(instance.module for instance in planned.modules()))
        watching = written.watching(files_of(modules, [planned.environment]), self._note)
        self._state = prior_state(planned.loader, environment, planned.catalogue, watching)
        self.before = self._state.configuration
        self._breakage = Breakage(self.before)

    def _note(self, written: WrittenCollection, value: Value) -> None:
        """Keep the collection's value, and add it to the trace of whatever is being evaluated."""
        if written not in self.contents:
            self.contents[written] = CollectionValue(written, value)
        self.before.meter.trace.add(written)

    def _words(self, instance: Instance) -> Words:
        positional = self.positional_blocks.of(instance.declaration)
        return stands_for(instance, positional) if positional else ()

    def plan_with(self, element_edits: Sequence[ElementEdit]) -> WhatIfPlan:
        """Return the plan for these edits. Blocks that read one collection share it."""
        key = frozenset(element_edits)
        if key not in self._plans:
            edits = self.positional_blocks.written_collections.edits(element_edits)
            edited = {each.written for each in element_edits}
            self._plans[key] = WhatIfPlan(
                self._state, edits, edited, self.positional_blocks, self._breakage
            )
        return self._plans[key]
