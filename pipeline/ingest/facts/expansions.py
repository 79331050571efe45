"""What evaluating each root with its real inputs says of repetitions and import IDs."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from pipeline.ingest.facts.rows import Rows, place, repetition_id
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.evaluation.expansion import Expansion
from pipeline.terraform.evaluation.imports import imports_in
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.evaluation.symbols import parts_of
from pipeline.terraform.values.model import Cause, Unknown

_INSTANCE_KEY = re.compile(r'\[(?:"(?:[^"\\]|\\.)*"|[^\[\]]|\[[^\]]*\])*\]')


def record(rows: Rows, evaluations: Iterable[Evaluation], own: Collection[Module]) -> None:
    """Add each environment, how its repetitions expand, and its import IDs to the rows."""
    seen: set[tuple[Declaration, str, str | None, str]] = set()
    for evaluation in evaluations:
        root, environment = evaluation.environment.root, evaluation.environment.name
        rows.add(
            "environments",
            root=root,
            environment=environment,
            module_dir=evaluation.environment.module,
        )
        for instance in evaluation.modules():
            module = instance.module
            for declaration in (*module.resources.values(), *module.calls.values()):
                if module not in own or not (declaration.count or declaration.for_each):
                    continue
                outcome, detail = _outcome(instance.block_for(declaration).expansion)
                if (declaration, outcome, detail, root) not in seen:
                    seen.add((declaration, outcome, detail, root))
                    rows.add(
                        "expansion_facts",
                        repetition_id=repetition_id(module, declaration),
                        outcome=outcome,
                        detail=detail,
                        root=root,
                        environment=environment,
                    )
        _record_imports(rows, evaluation)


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
