"""Names that a resource type lacks, where the catalogue has the schema of the provider in use.

Another version of a provider may well have the name, so it is not judged by this one's schema.
"""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.hcl.syntax import Expr, GetAttr, Index, Splat, SplatItem, walk
from pipeline.sources.modules.versions import exact_version
from pipeline.terraform.configs.dependencies import evaluated_meta, named
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import (
    FreeNames,
    address_of,
    references,
    traversal,
    unguarded,
)
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.plan.lifecycle import EVERYTHING, ignored_paths
from pipeline.terraform.plan.static_errors import Fault, modules_from
from pipeline.terraform.providers.schema import ResourceType
from pipeline.terraform.roots.provider_versions import provider_versions

_BUILT_IN = "terraform"
# Terraform's own, which the loader leaves in the body.
_META_BLOCKS = frozenset({"_", "lifecycle"})


def schema_errors(evaluation: Evaluation) -> Iterator[Fault]:
    """Yield each argument, ignored name and attribute read that its type does not have."""
    catalogue, loader = evaluation.catalogue, evaluation.loader
    in_use = provider_versions(loader, evaluation.environment)
    versions = {name: exact_version(version) for name, (_, version) in in_use.items()}
    look_up = {"resource": catalogue.resource, "data": catalogue.data_source}
    for module in modules_from(loader, evaluation.root.module):
        types = {}
        for each in module.resources.values() if module.is_complete else ():
            found = look_up[each.kind](each.type) if each.kind in look_up else None
            if found and (
                found.provider == _BUILT_IN or found.version in (None, versions.get(found.provider))
            ):
                types[each.address] = found
                yield from _in_block(each, found)
        if types:
            yield from _in_reads(module, types, evaluation.free_names)


def _in_block(block: Declaration, schema: ResourceType) -> Iterator[Fault]:
    written = {*block.body.arguments, *(each.type for each in block.body.blocks)}
    for name in sorted(written - schema.members.keys() - _META_BLOCKS):
        yield block, f"{block.address} sets {name}, which its type does not have"
    for ignored in ignored_paths(block):
        if ignored != EVERYTHING and ignored not in schema.members:
            yield block, f"{block.address} ignores {ignored}, which its type does not have"


def _in_reads(
    module: Module, types: dict[str, ResourceType], free_names: FreeNames
) -> Iterator[Fault]:
    for each in named(module):
        for _, argument in (*each.body.all_arguments(), *evaluated_meta(each)):
            free = free_names.of(argument.expr)
            for node in unguarded(argument.expr) if free else ():
                for address, name in _attribute_read(module, node):
                    is_known = address in types and traversal(next(references(node)))[0] in free
                    if is_known and name not in types[address].members:
                        yield each, f"{address} has no attribute {name}"


def _attribute_read(module: Module, node: Expr) -> Iterator[tuple[str, str]]:
    """Yield the block and the attribute, if the node takes one straight from an instance."""
    match node:
        case GetAttr(Index(source, _), name):
            is_repeated = True
        case GetAttr(source, name):
            is_repeated = False
        case Splat(source, each):
            steps = (step for step in walk(each) if isinstance(step, GetAttr))
            names = [step.name for step in steps if isinstance(step.target, SplatItem)]
            if len(names) != 1:
                return
            name, is_repeated = names[0], True
        case _:
            return
    block = module.resources.get(address_of(source) or "")
    if block and is_repeated == bool(block.count or block.for_each):
        yield block.address, name
