"""Which root modules claim each state, which only the whole organisation's facts can tell."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from pipeline.ingest.store import Store, StoredPart
from pipeline.sources.state_folder import Claim, StateFolder

_PART = "states"


class StateClaims:
    """The claims of each repository's root modules, at first as the last ingest found them.

    So only a new dispute costs a second extraction, and a repository that cannot be read tonight
    does not leave its states to its rivals.
    """

    def __init__(self, store: Store, repos: Sequence[str]) -> None:
        self._store = store
        stored = part.note if (part := store.load(_PART, "")) else {}
        self._by_repo: dict[str, Sequence[tuple[str, str, int]]] = {
            repo: stored[repo] for repo in repos if repo in stored
        }

    def known_to(self, states: StateFolder | None) -> StateFolder | None:
        """Return the folder, told which of its files are contested."""
        return states and replace(states, contested=self._contested())

    def update(self, parts: Mapping[str, StoredPart]) -> bool:
        """Take the claims from these repositories' facts. Return whether the disputes changed."""
        before = self._contested()
        for repo, part in parts.items():
            file = part.files.get("state_claims")
            frame = pl.read_parquet(file, glob=False) if file else None
            self._by_repo[repo] = [] if frame is None else frame["path", "root", "strength"].rows()
        return self._contested() != before

    def save(self, states: StateFolder) -> StoredPart:
        """Store the claims, and the list of states as facts."""
        claimed = {path for claims in self._by_repo.values() for path, _, _ in claims}
        files = [
            (path.encode(errors="backslashreplace").decode(), path in claimed)
            for path in states.paths
            if path in claimed or states.is_state(path)
        ]
        frames = {
            "state_file_facts": pl.DataFrame(files, ["path", "is_claimed"], orient="row"),
            "state_folders": pl.DataFrame({"files": [len(files)]}),
        }
        return self._store.save(_PART, "", frames, self._by_repo)

    def _contested(self) -> dict[str, list[Claim]]:
        claims: dict[str, list[Claim]] = defaultdict(list)
        for repo, found in self._by_repo.items():
            for path, root, strength in found:
                claims[path].append(Claim(repo, root, strength))
        return {path: sorted(each) for path, each in claims.items() if len(each) > 1}
