"""Puts schemas, probe results and overrides together into the shipped catalogue."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from pipeline.terraform.providers.archive import pack
from pipeline.terraform.providers.catalogue import SHIPPED
from pipeline.terraform.providers.schema import ResourceType
from pipeline.terraform.providers.schema_json import read_schema
from tools.provider_facts import figures, overrides
from tools.provider_facts.identities import with_identity, with_import_facts
from tools.provider_facts.import_paths import with_import_patterns
from tools.provider_facts.isolation import ToolError
from tools.provider_facts.moto_facts import confirmed_answers, id_copies
from tools.provider_facts.verdicts import with_plan_facts
from tools.provider_facts.workspace import BUILTIN, PROVIDERS, Workspace


def build(workspace: Workspace) -> str:
    """Write the catalogue, and return its figures."""
    versions = {provider: workspace.version(provider) for provider in (*PROVIDERS, BUILTIN)}
    resources: dict[str, ResourceType] = {}
    data_sources: list[ResourceType] = []
    for provider, version in versions.items():
        path = workspace.schema(provider)
        declared = read_schema(str(path), path.read_bytes())
        types = [(each.mode, replace(each.build(), version=version)) for each in declared]
        data_sources += [each for mode, each in types if mode == "data"]
        managed = {each.name: each for mode, each in types if mode == "resource"}
        resources |= {each.name: each for each in _with_facts(workspace, provider, managed)}
    if stale := sorted(overrides.named_types() - resources.keys()):
        raise ToolError(f"overrides.toml or holds.toml names unknown types: {', '.join(stale)}")
    confirmed = confirmed_answers(dict(workspace.recorded("aws", "moto")), resources)
    SHIPPED.write_bytes(pack(resources.values(), data_sources, versions))
    return figures.summary(list(resources.values()), confirmed)


def _with_facts(
    workspace: Workspace, provider: str, types: dict[str, ResourceType]
) -> Iterator[ResourceType]:
    # Keyed by type, so that a type probed again keeps only its latest result.
    plans = dict(workspace.recorded(provider, "plans"))
    imports = dict(workspace.recorded(provider, "imports"))
    paths = dict(workspace.recorded(provider, "paths"))
    copies = id_copies(dict(workspace.recorded(provider, "moto")))
    for name, resource in types.items():
        resource = replace(resource, id_copies=copies.get(name))
        if name in plans:
            resource = with_plan_facts(resource, plans[name])
        if name in imports:
            resource = with_import_facts(resource, imports[name])
        if name in paths:
            resource = with_import_patterns(resource, paths[name])
        yield with_identity(overrides.corrected(resource))
