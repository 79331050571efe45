"""Groups findings by the collection behind them, with each chain under its head."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pipeline.report.records import SEVERITIES, Finding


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
    """Return the findings in groups, in the order of each group's first member.

    A head that is left out frees its chain.
    """
    known = {found.fingerprint: found for found in findings}
    groups: dict[object, dict[str, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for found in known.values():
        head = _head(found, known)
        followers = groups[_collection(head)][head.fingerprint]
        if found is not head:
            followers.append(found)
    return [
        FindingGroup(
            tuple(FindingChain(known[head], tuple(followers)) for head, followers in chains.items())
        )
        for chains in groups.values()
    ]


def _head(finding: Finding, known: Mapping[str, Finding]) -> Finding:
    """Return the first finding of a chain.

    Blocks that follow each other in a circle have no head, so each stands alone.
    """
    passed = set()
    head = finding
    while head.head_fingerprint and head.head_fingerprint in known:
        passed.add(head.fingerprint)
        head = known[head.head_fingerprint]
        if head.fingerprint in passed:
            return finding
    return head


def _collection(finding: Finding) -> object:
    if finding.collection is None:
        return finding.fingerprint
    place = (finding.collection_repo, finding.collection_path, finding.collection_line)
    return (finding.collection, *place)
