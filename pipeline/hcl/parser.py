"""Parses HCL's native syntax. Everything here raises only `HclError`."""

from __future__ import annotations

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pipeline.hcl.builders import BodyItems, check_depth
from pipeline.hcl.grammar import use_cache
from pipeline.hcl.legacy import is_written_for_0_11
from pipeline.hcl.lexer import Lexer, Token
from pipeline.hcl.machine import machine
from pipeline.hcl.refusals import SyntaxFault, check_size, decode, diagnose
from pipeline.hcl.syntax import Document, Expr

__all__ = ["parse", "parse_expression", "parse_template", "use_cache"]


def parse(data: bytes, *, legacy: bool = False) -> Document:
    """Return a file's syntax tree.

    A file that is plainly written for Terraform 0.11 may use most of that syntax, and repeat
    attributes. With `legacy`, any file may.
    """
    text = decode(data)
    try:
        # What today's Terraform accepts keeps today's meaning.
        return _document(text, legacy=False)
    except SyntaxFault as fault:
        refusal = fault
    if legacy or '"${' in text:
        try:
            document = _document(text, legacy=True)
        except SyntaxFault as fault:
            refusal = fault if legacy else refusal
        else:
            if legacy or is_written_for_0_11(document):
                return document
    raise diagnose(text, refusal)


def parse_expression(text: str) -> Expr:
    """Return one expression. As inside parentheses, newlines do not end it."""
    return _parse_text(text, Lexer(text).expression())


def parse_template(text: str) -> Expr:
    """Return the body of a template file."""
    return _parse_text(text, Lexer(text).template())


def expression_from(tokens: Iterable[Token], end: int) -> Expr:
    """Return the expression that tokens make. For this package alone: it raises `SyntaxFault`."""
    expr: Expr = machine(False).run("expression", tokens, end)
    check_depth(expr)
    return expr


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector.

    A tree holds no cycles, so looking for them while it grows is wasted.
    """
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _document(text: str, *, legacy: bool) -> Document:
    lexer = Lexer(text, legacy=legacy)
    with collector_paused():
        body: BodyItems = machine(legacy).run("start", lexer.file(), len(text))
    return Document(text, body.attributes, body.blocks, tuple(lexer.comments), legacy)


def _parse_text(text: str, tokens: Iterable[Token]) -> Expr:
    check_size(text)
    try:
        return expression_from(tokens, len(text))
    except SyntaxFault as refusal:
        raise refusal.located(text) from None


def encoded(text: str) -> bytes:
    """Return the bytes that `parse` read as this text."""
    return text.encode(errors="surrogateescape")
