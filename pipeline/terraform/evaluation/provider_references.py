"""Which provider configuration a resource or a module call names."""

from __future__ import annotations

from typing import NamedTuple

from pipeline.hcl.syntax import Expr, Index, ObjectOf, ungroup
from pipeline.terraform.configs.model import SourceFile
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.values.model import Value


class ProviderReference(NamedTuple):
    """`aws` or `aws.west`, and a key if the configuration has OpenTofu's `for_each`."""

    name: str
    key: Value = None


def provider_of(instance: Instance) -> ProviderReference:
    """Return the configuration that a resource uses, as its module knows it."""
    if chosen := instance.declaration.meta.arguments.get("provider"):
        return _reference(chosen.expr, chosen.file, instance)
    return ProviderReference(instance.declaration.type.partition("_")[0])


def passed_as(call: Instance, inner: ProviderReference) -> ProviderReference:
    """Return the caller's reference to a configuration that the called module uses."""
    argument = call.declaration.meta.arguments.get("providers")
    expr = ungroup(argument.expr) if argument else None
    if argument and isinstance(expr, ObjectOf):
        for name, outer in expr.items:
            if argument.file.text(name).strip('"()') == inner.name:
                return _reference(outer, argument.file, call)
    return inner


def _reference(expr: Expr, file: SourceFile, instance: Instance) -> ProviderReference:
    name = file.text(expr).strip('"()').partition("[")[0].strip()
    bare = ungroup(expr)
    key = instance.scope.attempt(bare.key) if isinstance(bare, Index) else None
    return ProviderReference(name, key)
