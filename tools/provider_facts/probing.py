"""Runs the probes over every type of a provider that has no result yet."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from contextlib import closing

from tools.provider_facts.fields import Field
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
    # Google's and Azure's import IDs are paths with fixed words, which tokens cannot find.
    kinds = ("plans", "imports") if provider == "aws" else ("plans",)
    # In seconds. Some AWS plans are slow by their size; a slow Azure plan is retrying the stub.
    timeout = 15 if provider == "aws" else 3
    with refusing_cloud() as endpoint:
        config = provider_config(provider, Field.root(schema["provider"]["block"]), endpoint)
        with closing(Plugin(workspace.binary(provider), config, endpoint, timeout)) as plugin:
            for kind in kinds:
                done = {type for type, _ in workspace.recorded(provider, kind)}
                wanted = sorted(types.keys() & again if again else types.keys() - done)
                for number, type in enumerate(wanted, 1):
                    print(f"{kind} {number}/{len(wanted)} {type}", file=sys.stderr)
                    result = (
                        probe_plans(plugin, type, Field.root(types[type]["block"]), seeds(type))
                        if kind == "plans"
                        else probe_imports(plugin, type)
                    )
                    workspace.record(provider, kind, type, result)
