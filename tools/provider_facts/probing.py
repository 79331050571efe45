"""Runs the probes over every type of a provider that has no result yet."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import Any

from tools.provider_facts.fields import Field
from tools.provider_facts.import_paths import NO_SUCH_PATH, probe_paths
from tools.provider_facts.import_probe import probe_imports
from tools.provider_facts.overrides import seeds
from tools.provider_facts.plan_probe import probe_plans
from tools.provider_facts.plugin import Plugin
from tools.provider_facts.stub import provider_config, refusing_cloud
from tools.provider_facts.workspace import Workspace


def probe(workspace: Workspace, provider: str, again: Sequence[str]) -> None:
    """With `again`, probe just those types, whether or not they have results."""
    (schema,) = json.loads(workspace.schema(provider).read_bytes())["provider_schemas"].values()
    types = schema["resource_schemas"]
    # In seconds. Some AWS plans are slow by their size; a slow Azure plan is retrying the stub.
    timeout = 15 if provider == "aws" else 3
    with refusing_cloud() as endpoint:
        config = provider_config(provider, Field.root(schema["provider"]["block"]), endpoint)
        with closing(Plugin(workspace.binary(provider), config, endpoint, timeout)) as plugin:
            for kind, run in _probes(provider, plugin, types).items():
                done = {type for type, _ in workspace.recorded(provider, kind)}
                wanted = sorted(types.keys() & again if again else types.keys() - done)
                for number, type in enumerate(wanted, 1):
                    print(f"{kind} {number}/{len(wanted)} {type}", file=sys.stderr)
                    workspace.record(provider, kind, type, run(type))


def _probes(
    provider: str, plugin: Plugin, types: Mapping[str, Any]
) -> dict[str, Callable[[str], Any]]:
    def plans(type: str) -> Any:
        return probe_plans(plugin, type, Field.root(types[type]["block"]), seeds(type))

    if provider == "aws":
        return {"plans": plans, "imports": partial(probe_imports, plugin)}
    if path := NO_SUCH_PATH.get(provider):
        return {"paths": partial(probe_paths, plugin, no_such_path=path), "plans": plans}
    return {"plans": plans}
