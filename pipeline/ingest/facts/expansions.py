"""What evaluating each root with its real inputs says of repetitions and import IDs."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from pipeline.ingest.facts.rows import Rows, place, repetition_id
from pipeline.ingest.facts.tracing import expression_text
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.expansion import Expansion
from pipeline.terraform.evaluation.imports import imports_in
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.evaluation.symbols import parts_of
from pipeline.terraform.values.model import Cause, Unknown

_INSTANCE_KEY = re.compile(r'\[(?:"(?:[^"\\]|\\.)*"|[^\[\]]|\[[^\]]*\])*\]')


def record(rows: Rows, evaluations: Iterable[Evaluation], own: Collection[Module]) -> None:
    """Add each environment, how its repetitions expand, and its import IDs to the rows."""
    seen: set[tuple[Declaration, tuple[str, str | None], str]] = set()
    for evaluation in evaluations:
        root, environment = evaluation.environment.root, evaluation.environment.name
        rows.add(
            "environments",
            root=root,
            environment=environment,
            module_dir=evaluation.environment.module,
        )
        if (source := evaluation.environment.remote) and source.is_audited:
            rows.add(
                "unit_sources", root=root, target_repo=source.tree.repo, target_dir=source.folder
            )
        sizes: dict[tuple[Module, Declaration], set[int | None]] = defaultdict(set)
        live: dict[tuple[Module, Declaration], set[str]] = defaultdict(set)
        for instance in evaluation.modules():
            module = instance.module
            for declaration in (*module.resources.values(), *module.calls.values()):
                if not (declaration.count or declaration.for_each):
                    continue
                expansion = instance.block_for(declaration).expansion
                outcome = _outcome(expansion)
                if module in own:
                    keys = None if expansion.refusal else expansion.keys
                    sizes[module, declaration].add(None if keys is None else len(keys))
                    if keys is None or keys:
                        live[module, declaration].update(_calls_around(instance))
                # A library in another repository has its own rows, and lacks what stops a plan.
                is_wanted = module in own or (module.is_audited and expansion.unknown)
                if is_wanted and (declaration, outcome, root) not in seen:
                    seen.add((declaration, outcome, root))
                    key = repetition_id(module, declaration)
                    argument = declaration.count or declaration.for_each
                    text = expression_text(argument) if argument and module not in own else None
                    record_expansion(rows, key, expansion, evaluation.environment, text)
        for (module, declaration), found in sizes.items():
            most = None if None in found else max(size or 0 for size in found)
            key = repetition_id(module, declaration)
            rows.add("size_facts", repetition_id=key, root=root, most=most)
            for call in sorted(live[module, declaration]):
                rows.add("live_call_facts", repetition_id=key, root=root, address=call)
        _record_imports(rows, evaluation)


def _calls_around(instance: ModuleInstance) -> list[str]:
    return [each.call.declaration.address for each in instance.ancestry() if each.call]


def record_expansion(
    rows: Rows,
    key: str,
    expansion: Expansion,
    environment: Environment,
    expression: str | None = None,
) -> None:
    outcome, detail = _outcome(expansion)
    rows.add(
        "expansion_facts",
        repetition_id=key,
        outcome=outcome,
        detail=detail,
        root=environment.root,
        environment=environment.name,
        expression=expression,
    )


def _outcome(expansion: Expansion) -> tuple[str, str | None]:
    if expansion.refusal:
        return "refused", expansion.refusal.value
    if expansion.keys is not None:
        return "known" if expansion.keys else "empty", None
    late = sorted(r.subject for r in expansion.reasons if r.cause is Cause.AFTER_APPLY)
    if not late:
        return "unknown", min(reason.cause.value for reason in expansion.reasons)
    return "after apply" if len(late) == len(expansion.reasons) else "partly after apply", late[0]


def _record_imports(rows: Rows, evaluation: Evaluation) -> None:
    for found in imports_in(evaluation.root):
        names = _INSTANCE_KEY.sub("", found.declaration.address).split(".")
        if isinstance(found.id, str | Unknown) and len(names) > 1:
            parts = parts_of(found.id)
            rows.add(
                "import_facts",
                **place(evaluation.root.module, found.declaration),
                type=names[-2].strip(),
                import_id="".join(part if isinstance(part, str) else "${…}" for part in parts),
                known_start=found.id.prefix if isinstance(found.id, Unknown) else None,
            )
