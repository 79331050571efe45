"""The options that make `tfaudit diff` a gate, and the audit that `--fail-on SEVERITY` needs."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.run import SeverityOption
from pipeline.errors import UserError

if TYPE_CHECKING:
    from pipeline.analysis.gate import BroughtFinding, Gate, Verdict
    from pipeline.analysis.root_plans import TreeDiff
    from pipeline.cli.comparing import Comparison
    from pipeline.config import Config


class FailOnOption(StrEnum):
    COLLATERAL = "collateral"
    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"
    INFO = "info"


FailOn = Annotated[
    list[FailOnOption] | None,
    typer.Option(
        metavar="collateral|SEVERITY",
        help="Exit with 1 if a change is due to a shift or a lost address, or if the edit brings "
        "a finding this severe. May be repeated.",
    ),
]
Accept = Annotated[
    list[str] | None,
    typer.Option(
        metavar="GLOB",
        help="Collateral changes to these addresses do not fail the gate. May be repeated.",
    ),
]


def gate_of(fail_on: Sequence[FailOnOption], accept: Sequence[str], strict: bool) -> Gate:
    from pipeline.analysis.gate import Gate

    if not all(pattern.strip() for pattern in accept):
        raise UserError("--accept needs an address, or a pattern such as 'aws_subnet.private*'")
    named = {each.value for each in fail_on}
    lowest = next((each.value for each in reversed(SeverityOption) if each.value in named), None)
    return Gate(FailOnOption.COLLATERAL in fail_on, lowest, strict, tuple(dict.fromkeys(accept)))


def judge(gate: Gate, config: Config, found: Comparison, shown: TreeDiff, now: datetime) -> Verdict:
    """Return the verdict on an edit, whose plans without their secrets are `shown`."""
    from pipeline.analysis.gate import Verdict

    if gate.severity is None:
        return Verdict(gate, shown)
    severities = SeverityOption(gate.severity).or_worse()
    return Verdict(gate, shown, _findings(config, found, severities, now))


def _findings(
    config: Config, found: Comparison, severities: Sequence[str], now: datetime
) -> list[BroughtFinding]:
    from pipeline.analysis.gate import BroughtFinding, reached_groups

    was, becomes = reached_groups(found.old, found.new)
    if not becomes:
        return []
    from pipeline.ingest.edit_facts import ingest_groups
    from pipeline.warehouse.edit_findings import brought_findings

    before = partial(ingest_groups, config, found.old, was) if was else None
    after = partial(ingest_groups, config, found.new, becomes)
    return list(map(BroughtFinding._make, brought_findings(config, before, after, severities, now)))
