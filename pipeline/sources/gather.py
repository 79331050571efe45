"""The sources of one run, from the command line or else from the configuration."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pipeline.config import Config, ConfigError
from pipeline.files import write_json
from pipeline.sources.discovery import discover
from pipeline.sources.source import Source, SourceError, check_names, parse_source

_LAST_RUN = "sources.json"


def gather_sources(
    config: Config,
    arguments: Sequence[str],
    data_dir: Path,
    sleep: Callable[[float], None] = time.sleep,
) -> list[Source]:
    """Return the sources by name. One that the config also lists keeps the names given there."""
    stated = _stated(config)
    try:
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


def remember_sources(sources: Sequence[Source], data_dir: Path) -> None:
    """Note a run's sources, without credentials, for `known_sources`."""
    write_json(data_dir / _LAST_RUN, [(s.shown, s.name, s.former_names) for s in sources])


def known_sources(config: Config) -> list[Source]:
    """Return the config's sources, and any others of the last run. No forge is asked."""
    sources = _stated(config)
    with suppress(FileNotFoundError, NotADirectoryError, ValueError, SourceError):
        last_run = json.loads((config.data_dir / _LAST_RUN).read_bytes())
        sources += [parse_source(place, name, tuple(former)) for place, name, former in last_run]
    distinct, taken = [], set[str]()
    for source in sources:
        if taken.isdisjoint(claims := (source.name, source.identity)):
            distinct.append(source)
            taken.update(claims)
    return distinct


def _stated(config: Config) -> list[Source]:
    try:
        return [parse_source(s.location, s.name, s.former_names) for s in config.sources]
    except SourceError as error:
        raise ConfigError(str(error)) from None


def _merge(sources: Sequence[Source], found: Sequence[Source]) -> list[Source]:
    new = {source.identity: source for source in found}
    merged = []
    for source in sources:
        twin = new.pop(source.identity, None)
        merged.append(replace(source, forge=twin.forge) if twin else source)
    return merged + list(new.values())
