"""The facts from evaluating a group's root modules, cached where no change can reach them."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cache, partial

from pipeline.analysis.identity.positional import PositionAnalysis
from pipeline.ingest.facts import expansions, inputs
from pipeline.ingest.facts.calls import CallFacts
from pipeline.ingest.facts.impacts import Impacts, withdraw_impacts
from pipeline.ingest.facts.rows import Rows, Tables
from pipeline.ingest.root_cache import RootCache
from pipeline.sources.tree import Tree
from pipeline.terraform.configs.model import Module
from pipeline.terraform.configs.tools import pinned_tool
from pipeline.terraform.evaluation.common import common_to
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.functions.data_files import logged
from pipeline.terraform.lineage.contexts import Lineage


def record(
    rows: Rows,
    lineage: Lineage,
    planned: Sequence[Environment],
    positions: PositionAnalysis,
    calls: CallFacts,
    own: Collection[Module],
    root_cache: RootCache | None,
) -> None:
    """Add the facts of every environment to the rows.

    Environments of one root module share work, so they are evaluated or cached together.
    """
    groups: dict[str, list[Environment]] = defaultdict(list)
    for environment in planned:
        groups[environment.module].append(environment)
    impacts = Impacts(positions, calls)
    roots = RootFacts(lineage, impacts, own, root_cache if len(groups) > 1 else None)
    for group in groups.values():
        rows.extend(roots.cached(group, partial(roots.evaluated, group)))
    impacts.record_absent(rows, own)


class RootFacts:
    """The rows of root modules, from the cache where it has them."""

    def __init__(
        self,
        lineage: Lineage,
        impacts: Impacts,
        own: Collection[Module],
        root_cache: RootCache | None,
    ) -> None:
        self._root_cache = root_cache
        self._loader, self._catalogue = lineage.loader, lineage.catalogue
        self._impacts, self._own = impacts, own
        self._content = cache(_content)

    def evaluated(self, group: Sequence[Environment]) -> Tables:
        rows = Rows(self._loader.tree.repo)
        evaluations = (Evaluation(self._loader, each, self._catalogue) for each in group)
        with logged() as log:
            expansions.record(rows, self._impacts.recording(rows, evaluations), self._own)
        inputs.record_evaluated(rows, group, log)
        withdraw_impacts(rows, log)
        return rows.tables

    def cached(
        self, group: Sequence[Environment], evaluate: Callable[[], Tables], further: object = None
    ) -> Tables:
        """Return what `evaluate` makes of one module's environments and of `further` plain data."""
        root_cache = self._root_cache
        # After a runaway, what a root may spend depends on the roots before it.
        runaways = common_to(self._loader).runaways
        if runaways or root_cache is None:
            return evaluate()
        basis, trees = self._basis(group)
        key = hashlib.sha256(ascii((basis, further)).encode()).hexdigest()
        if (tables := root_cache.find(key, trees)) is None:
            tables = evaluate()
            if not runaways:
                root_cache.keep(key, trees, tables)
        return tables

    def _basis(self, group: Sequence[Environment]) -> tuple[object, list[Tree]]:
        """Return all that evaluation is given, and the trees in which it may read files.

        That is the code it can reach, its inputs, and lineage.
        """
        loader = self._loader
        numbers = {group[0].root_module(loader): 0}
        modules, calls = list(numbers), list[int | str]()
        for module in modules:
            for child in (loader.child(module, call) for call in module.calls.values()):
                if isinstance(child, Module) and child not in numbers:
                    numbers[child] = len(modules)
                    modules.append(child)
                calls.append(child if isinstance(child, str) else numbers[child])
        trees = list(dict.fromkeys([loader.tree, *(module.tree for module in modules)]))
        code = [(self._content(m), m in self._own, trees.index(m.tree)) for m in modules]
        given = [
            (_inputs(each), each.is_terragrunt, each.stated_tool or pinned_tool(loader, each.root))
            for each in group
        ]
        return (code, calls, given, self._impacts.basis(modules, group)), trees


def _content(module: Module) -> object:
    files = [(file.path, module.tree.digest(file.path)) for file in module.files]
    return module.tree.repo, module.folder, module.package, files, module.problems


def _inputs(environment: Environment) -> object:
    variables = [
        (name, given.value, given.path, given.line, given.argument and given.argument.expr)
        for name, given in environment.variables.items()
    ]
    return environment.root, environment.name, environment.workspace, variables
