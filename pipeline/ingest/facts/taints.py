"""The unknown, impure and sensitive values that reach a `count` or `for_each`."""

from __future__ import annotations

from pipeline.analysis.identity.impure_calls import impure_call
from pipeline.analysis.identity.passed_taints import passings
from pipeline.analysis.identity.written_keys import has_written_keys
from pipeline.ingest.facts.rows import Rows, repetition_of
from pipeline.terraform.lineage.contexts import Lineage
from pipeline.terraform.lineage.repetitions import Repetition


def record_taints(rows: Rows, key: str, repetition: Repetition) -> None:
    if not repetition.taints:
        return
    in_keys = repetition.key_marks if repetition.construct == "for_each" else frozenset()
    is_written = has_written_keys(repetition.module, repetition.argument.expr)
    for taint in repetition.taints:
        declaration, obstacle = taint.declaration, taint.obstacle
        call = None
        if taint.kind == "impure":
            call = impure_call(repetition.module, repetition.argument, taint.subject)
        if taint.kind != "gap":
            rows.add(
                "taint_facts",
                repetition_id=key,
                kind=taint.kind,
                subject=taint.subject,
                in_keys=taint in in_keys,
                has_written_keys=is_written,
                doubtful=taint.doubtful,
                upstream_repo=taint.module.tree.repo if taint.module else None,
                upstream_dir=taint.module.folder if taint.module else None,
                upstream_path=declaration.file.path if declaration else None,
                upstream_line=declaration.line if declaration else None,
                upstream=declaration.address if declaration else None,
                upstream_type=declaration.type if declaration else None,
                upstream_repetition_id=repetition_of(taint.module, declaration),
                of_one_instance=taint.of_one,
                obstacle=obstacle.kind if obstacle else None,
                obstacle_path=obstacle.path if obstacle else None,
                obstacle_line=obstacle.line if obstacle else None,
                obstacle_address=obstacle.address if obstacle else None,
                awaited=" ".join(obstacle.names) if obstacle else None,
                called_in=call.holder if call else None,
                called_when=call.when if call else None,
            )


def record_passings(rows: Rows, key: str, lineage: Lineage, repetition: Repetition) -> None:
    """Add the arguments of the calls that pass such a value in."""
    found = {
        (taint.declaration.file.path, taint.declaration.address, taint.subject): taint
        for taint in repetition.taints
        if taint.doubtful and taint.declaration and taint.kind != "sensitive"
    }
    for (upstream_path, upstream, subject), taint in sorted(found.items()):
        for caller, call, argument in passings(lineage, repetition, taint):
            if caller.is_audited:
                rows.add(
                    "passed_taint_facts",
                    repetition_id=key,
                    upstream_path=upstream_path,
                    upstream=upstream,
                    subject=subject,
                    caller_repo=caller.tree.repo,
                    caller_dir=caller.folder,
                    path=argument.file.path,
                    line=argument.line,
                    address=call.address,
                    argument=argument.name,
                )
