"""Arguments that force replacement, and that depend on the order of a list."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable

from pipeline.analysis.identity.orders import BlockOrder, ExternalOrders, OrderUse, block_orders
from pipeline.ingest.facts.rows import FactValue, Rows, place
from pipeline.ingest.facts.tracing import expression_text
from pipeline.terraform.configs.model import Module
from pipeline.terraform.lineage.contexts import Lineage
from pipeline.terraform.lineage.files import line_of
from pipeline.terraform.providers.quirks import DRAWS


def record(rows: Rows, lineage: Lineage, modules: Iterable[Module]) -> None:
    """Add the modules' uses of external orders, and their dynamic blocks that follow one."""
    external = ExternalOrders(lineage)
    for module in modules:
        uses = [place(module, block) | _use(use) for block, use in external.in_module(module)]
        # Marks come in sets, and facts must not depend on their order.
        for cells in sorted(uses, key=repr):
            rows.add("external_order_facts", **cells)
        for resource, order in block_orders(lineage.contexts[module]):
            for origin in _origins(order):
                cells = place(module, resource) | _block(order) | origin
                rows.add("block_order_facts", type=resource.type, **cells)


def _use(use: OrderUse) -> dict[str, FactValue]:
    listed, source = use.listed, use.listed.declaration
    return {
        "resource": use.address,
        "type": use.resource.type,
        "resource_repo": use.resource.file.repo,
        "resource_dir": posixpath.dirname(use.resource.file.path) or ".",
        "resource_address": use.resource.address,
        "is_draw": use.resource.type in DRAWS,
        "argument": use.argument,
        "input": use.input,
        "listing": f"{source.address}.{listed.attribute}",
        "listing_type": source.type,
        "listing_repo": source.file.repo,
        "listing_dir": listed.module.folder,
        "listing_path": source.file.path,
        "is_set": listed.is_set,
        "is_cut": listed.is_cut,
        "fixed_index": use.taken.index if use.taken else None,
        "index_path": use.taken.path if use.taken else None,
        "index_line": use.taken.line if use.taken else None,
    }


def _block(order: BlockOrder) -> dict[str, FactValue]:
    block = order.dynamic.block
    assert block.for_each
    return {
        "label": order.dynamic.path,
        "expression": expression_text(block.for_each),
        "has_static_twin": order.has_static_twin,
        "is_named": "name" in block.body.arguments,
        "argument": order.argument.removeprefix(f"{order.dynamic.path}."),
    }


def _origins(order: BlockOrder) -> list[dict[str, FactValue]]:
    places = [(origin.kind, origin.name, origin.path, line_of(origin)) for origin, _ in order.lists]
    if listed := order.listed:
        source = listed.declaration
        name = f"{source.address}.{listed.attribute}"
        places.insert(0, ("outside", name, source.file.path, source.line))
    columns = ("origin_kind", "origin_name", "origin_path", "origin_line", "origin_number")
    return [dict(zip(columns, (*each, at), strict=True)) for at, each in enumerate(places)]
