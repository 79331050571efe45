"""The resolver for `diff` and `fix`, which find the audited repositories without fetching them."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from pathlib import Path

from pipeline.config import Config
from pipeline.sources.gather import known_sources
from pipeline.sources.git import find_git_dir
from pipeline.sources.modules.addresses import parse_module_source
from pipeline.sources.modules.clones import Clones
from pipeline.sources.modules.remote import Supplier
from pipeline.sources.modules.resolver import ModuleResolver, OutsideModules
from pipeline.sources.snapshot import origin_of, take_snapshot
from pipeline.sources.source import Source


class AuditedModules(ModuleResolver):
    """The modules that a run would follow, for a command that works on one `checkout`.

    Only the clones that a call may name are opened, since an organisation can have thousands.
    """

    def __init__(self, config: Config, checkout: Path) -> None:
        self._sources, self._data_dir = known_sources(config), config.data_dir
        self._checkout = Source(checkout.resolve().name.removesuffix(".git"), checkout.resolve())
        super().__init__((), outside=OutsideModules.of(config, [*self._sources, self._checkout]))
        self._opened: dict[tuple[Source, ...], Clones] = {}

    def names(self) -> list[str]:
        """Return the name of the checkout's folder, then any that it is audited under."""
        identities = {self._checkout.identity}
        if self._sources and (found := find_git_dir(Path(self._checkout.identity))):
            origin = origin_of(found[0]) if found[1] == "." else None
            identities |= {origin.identity} if origin else set()
        return [self._checkout.name, *(s.name for s in self._sources if s.identity in identities)]

    def _audited(self, source: str) -> Iterator[Clones]:
        """Yield the audited repositories, then the checkout, which may call its own modules."""
        if address := parse_module_source(source):
            name = posixpath.basename(address.path)
            sources = [each for each in self._sources if _may_be_named(each, name)]
            yield self._open(*sources)
            yield self._open(self._checkout)

    def _open(self, *sources: Source) -> Clones:
        if sources not in self._opened:
            snapshots = (take_snapshot(each, self._data_dir) for each in sources)
            self._opened[sources] = Clones(filter(None, snapshots), Supplier.AUDITED)
        return self._opened[sources]


def _may_be_named(source: Source, name: str) -> bool:
    """Return False if the repository cannot have that name. A folder's origin can be anything."""
    if isinstance(source.location, Path):
        return True
    names = (source.location.path, source.name, *source.former_names)
    return any(each.lower().endswith(name) for each in names)
