"""The sources of one run, from the command line or else from the configuration."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from pipeline.config import Config, ConfigError
from pipeline.sources.discovery import discover
from pipeline.sources.source import Source, SourceError, check_names, parse_source


def gather_sources(
    config: Config,
    arguments: Sequence[str],
    data_dir: Path,
    sleep: Callable[[float], None] = time.sleep,
) -> list[Source]:
    """Sorted by name. A source that the configuration also lists keeps the names given there."""
    try:
        stated = [parse_source(s.location, s.name, s.former_names) for s in config.sources]
        if arguments:
            by_identity = {source.identity: source for source in stated}
            sources = [
                replace(by_identity.get(source.identity, source), location=source.location)
                for source in map(parse_source, arguments)
            ]
        else:
            sources = stated
            for query in config.discovery:
                sources = _merge(sources, discover(query, data_dir, config.timeouts.api, sleep))
        check_names(sources)
    except SourceError as error:
        raise ConfigError(str(error)) from None
    if not sources:
        found_none = config.discovery and "discovery found no repository that matches"
        raise ConfigError(f"nothing to audit: {found_none or 'name a source, or configure some'}")
    return sorted(sources, key=lambda source: source.name)


def _merge(sources: Sequence[Source], found: Sequence[Source]) -> list[Source]:
    new = {source.identity: source for source in found}
    merged = []
    for source in sources:
        twin = new.pop(source.identity, None)
        merged.append(replace(source, forge=twin.forge) if twin else source)
    return merged + list(new.values())
