"""Findings in the groups and the order that sql/reporting/grouped_findings.sql gives them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from pipeline.report.records import SEVERITIES, CoverageGap, Finding


@dataclass(frozen=True, slots=True)
class FindingChain:
    head: Finding
    followers: tuple[Finding, ...]


@dataclass(frozen=True, slots=True)
class FindingGroup:
    """What one edit sets off. A finding with no collection is a group of its own."""

    chains: tuple[FindingChain, ...]

    @property
    def first(self) -> Finding:
        return self.chains[0].head

    @property
    def findings(self) -> list[Finding]:
        return [found for chain in self.chains for found in (chain.head, *chain.followers)]

    @property
    def severity(self) -> str:
        return min((found.severity for found in self.findings), key=SEVERITIES.index)


def group_findings(findings: Iterable[Finding]) -> list[FindingGroup]:
    """Return the findings in their groups. One whose head is left out heads a chain itself."""
    groups: dict[int, dict[str, list[Finding]]] = defaultdict(dict)
    for found in sorted(findings, key=attrgetter("position")):
        chains = groups[found.group_rank]
        if found.follows in chains:
            chains[found.follows].append(found)
        else:
            chains[found.fingerprint] = [found]
    return [
        FindingGroup(tuple(FindingChain(head, tuple(rest)) for head, *rest in chains.values()))
        for chains in groups.values()
    ]


def group_gaps(spots: Iterable[CoverageGap]) -> list[list[CoverageGap]]:
    """Return together those that are next to each other with one subject and one reason."""
    return [list(alike) for _, alike in groupby(spots, attrgetter("subject", "reason"))]
