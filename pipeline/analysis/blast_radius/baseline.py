"""One environment as it stands, and the trials made on it so far."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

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
from pipeline.terraform.states.inferred import applied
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
    """Every collection that `before` evaluates joins `listings`, and its site joins the trace."""

    def __init__(self, planned: Evaluation, subjects: PositionalBlocks) -> None:
        self.subjects = subjects
        self.listings: dict[WrittenCollection, CollectionValue] = {}
        self.matcher = cache(Matcher)
        self.words = cache(self._words)
        self._trials: dict[frozenset[ElementEdit], WhatIfPlan] = {}
        self.inputs = _Inputs(subjects.sites.editable(planned.environment, planned.root.module))
        environment = replace(planned.environment, variables=self.inputs)
        modules = list(dict.fromkeys(instance.module for instance in planned.modules()))
        watching = subjects.sites.watching(files_of(modules, [planned.environment]), self._note)
        self.before = applied(planned.loader, environment, planned.catalogue, watching)

    def _note(self, site: WrittenCollection, value: Value) -> None:
        if site not in self.listings:
            self.listings[site] = CollectionValue(site, value)
        self.before.meter.trace.add(site)

    def _words(self, instance: Instance) -> Words:
        subject = self.subjects.of(instance.declaration)
        return stands_for(instance, subject) if subject else ()

    def trial(self, rewrites: Sequence[ElementEdit]) -> WhatIfPlan:
        key = frozenset(rewrites)
        if key not in self._trials:
            edits, sites = self.subjects.sites.edits(rewrites), {each.site for each in rewrites}
            self._trials[key] = WhatIfPlan(self.before, edits, sites, self.subjects)
        return self._trials[key]
