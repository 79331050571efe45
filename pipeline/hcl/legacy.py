"""Tells a file that is written for Terraform 0.11 from a newer one that has a mistake."""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.hcl.syntax import Block, Document, Expr, Literal, ObjectOf, TupleOf, Unary


def is_written_for_0_11(document: Document) -> bool:
    """Return whether the file has blocks that interpolate, and no expression outside quotes."""
    text = document.text
    return (
        not document.attributes
        and is_all_quoted(document)
        and any(text.startswith('"${', value.start) for value in _values(document))
    )


def is_all_quoted(document: Document) -> bool:
    """Return whether the file's blocks have no expression outside quotes."""
    text = document.text
    return all(
        _is_number_or_literal(each) or text[each.start] in '"<' for each in _values(document)
    )


def _values(document: Document) -> Iterator[Expr]:
    """Yield the values of all arguments, with lists and maps taken apart."""
    blocks: list[Block] = list(document.blocks)
    pending: list[Expr] = []
    for block in blocks:
        blocks += block.blocks
        pending += [attribute.expr for attribute in block.attributes]
    for expr in pending:
        if isinstance(expr, TupleOf):
            pending += expr.items
        elif isinstance(expr, ObjectOf):
            pending += [value for _, value in expr.items]
        else:
            yield expr


def _is_number_or_literal(expr: Expr) -> bool:
    return isinstance(expr.operand if isinstance(expr, Unary) else expr, Literal)
