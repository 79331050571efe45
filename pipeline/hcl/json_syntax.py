"""Parses HCL's JSON syntax into the same tree, with ranges, which the json module cannot give."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from pipeline.hcl import literals
from pipeline.hcl.lexer import KEYWORD_VALUES, Lexer, Token, new
from pipeline.hcl.limits import MAX_NESTING
from pipeline.hcl.parser import collector_paused, expression_from
from pipeline.hcl.refusals import SyntaxFault, decode, diagnose
from pipeline.hcl.syntax import Expr, Literal, ObjectOf, TupleOf

_TOKEN = re.compile(r'[ \t\r\n]*+("(?>[^"\\\n]++|\\.)*+"|[\w.+-]++|.|\Z)')
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_SURROGATE = re.compile("[\ud800-\udfff]")
# What is written for one character of a string's value.
_CHARACTER = re.compile(r"(?i:\\ud[89ab]..\\ud[c-f]..)|\\u....|\\.|.")


def parse_json(data: bytes) -> tuple[str, Expr]:
    """Return the decoded text and its value. Strings stay literal and repeated keys are kept."""
    text = decode(data)
    tokens = _tokens(text)
    try:
        with collector_paused():
            expr = _value(next(tokens), tokens, 0)
        _expect(next(tokens), "", "the end of the file")
    except SyntaxFault as refusal:
        raise diagnose(text, refusal) from None
    return text, expr


def with_templates(text: str, expr: Expr) -> Expr:
    """Return the value as Terraform reads it in an argument: every string and key is a template."""
    match expr:
        case Literal(str(value)) if "${" in value or "%{" in value:
            return _reparse(text, expr, Lexer.template)
        case TupleOf(items, start, end):
            return TupleOf(tuple([with_templates(text, item) for item in items]), start, end)
        case ObjectOf(pairs, start, end):
            parsed = [(with_templates(text, key), with_templates(text, v)) for key, v in pairs]
            return ObjectOf(tuple(parsed), start, end)
    return expr


def as_expression(text: str, literal: Expr) -> Expr:
    """Return the expression a string holds without `${}`, as in `depends_on` or a variable's
    `type`.
    """
    if not (isinstance(literal, Literal) and isinstance(literal.value, str)):
        raise SyntaxFault("expected a string that holds an expression", literal.start).located(text)
    return _reparse(text, literal, Lexer.expression)


def _tokens(text: str) -> Iterator[re.Match[str]]:
    """Return the tokens. The last is empty, and nothing reads past it."""
    return _TOKEN.finditer(text, 1 if text.startswith("\ufeff") else 0)


def _value(token: re.Match[str], tokens: Iterator[re.Match[str]], depth: int) -> Expr:
    word = token[1]
    start, end = token.span(1)
    if word.startswith('"'):
        return _string(token)
    if word in ("{", "["):
        if depth == MAX_NESTING:
            raise SyntaxFault(f"nesting is deeper than the limit of {MAX_NESTING} levels", start)
        return _collection(token, tokens, depth + 1)
    if word in KEYWORD_VALUES:
        return Literal(KEYWORD_VALUES[word], start, end)
    if _NUMBER.fullmatch(word):
        return Literal(literals.number(word, start), start, end)
    raise _unexpected(token, "a JSON value")


def _collection(opening: re.Match[str], tokens: Iterator[re.Match[str]], depth: int) -> Expr:
    is_object = opening[1] == "{"
    closing = "}" if is_object else "]"
    items: list[Any] = []
    while (token := next(tokens))[1] != closing:
        if items:
            _expect(token, ",", f'"," or "{closing}"')
            comma, token = token, next(tokens)
            if token[1] == closing:
                raise SyntaxFault("JSON does not allow a trailing comma", comma.start(1))
        if is_object:
            key = _string(token)
            _expect(next(tokens), ":", '":"')
            items.append((key, _value(next(tokens), tokens, depth)))
        else:
            items.append(_value(token, tokens, depth))
    return (ObjectOf if is_object else TupleOf)(tuple(items), opening.start(1), token.end())


def _string(token: re.Match[str]) -> Literal:
    word = token[1]
    start, end = token.span(1)
    if word == '"':
        raise SyntaxFault("a quoted string must be closed on the line where it starts", start)
    if not word.startswith('"'):
        raise _unexpected(token, "a name in double quotes")
    value = word[1:-1] if word.isprintable() and "\\" not in word else _unescaped(word, start)
    return new(Literal, (literals.normalised(value, start), start, end))


def _unescaped(word: str, start: int) -> str:
    """Return a string's value. As in Go, a stray byte or half a surrogate pair is U+FFFD."""
    try:
        return _SURROGATE.sub("\ufffd", json.loads(word))
    except json.JSONDecodeError as error:
        reason = "a string holds an invalid escape sequence or a control character"
        raise SyntaxFault(reason, start + error.pos) from None


def _expect(token: re.Match[str], word: str, description: str) -> None:
    if token[1] != word:
        raise _unexpected(token, description)


def _unexpected(token: re.Match[str], expected: str) -> SyntaxFault:
    word, start = token[1], token.start(1)
    if not word:
        return SyntaxFault(f"unexpected end of the file; expected {expected}", start)
    # Only punctuation is quoted. The column finds the rest, even in a file of one line.
    found = f'"{word}"' if word in "{}[]:,'/#=" else "string" if word[0] == '"' else "text"
    column = start - token.string.rfind("\n", 0, start)
    return SyntaxFault(f"unexpected {found} in column {column}; expected {expected}", start)


def _reparse(text: str, literal: Literal, scan: Callable[[Lexer], Iterator[Token]]) -> Expr:
    """Return a string's value parsed, with each token moved to where it is in the file."""
    start, end = literal.start, literal.end
    value = _unescaped(text[start:end], start)
    offsets = [found.start() for found in _CHARACTER.finditer(text, start + 1, end)]
    tokens = (
        (kind, new(type(token), (token[0], offsets[token[1]], offsets[token[2]])))
        for kind, token in scan(Lexer(value))
    )
    try:
        expr = expression_from(tokens, end - 1)
    except SyntaxFault as refusal:
        # A JSON string lies on one line, so its start locates any fault in it.
        raise SyntaxFault(refusal.reason, start).located(text) from None
    return expr._replace(start=start, end=end) if scan is Lexer.template else expr
