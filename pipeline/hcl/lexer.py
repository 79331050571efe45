"""The pre-pass: text to the terminals of the grammar, with offsets into the original.

It settles what a context-free grammar cannot: which newlines matter, where a heredoc ends and
what is literal text. Comments are set aside and heredocs become strings.

A token is a terminal's name and a tuple that ends with its start and end: a finished `Name` or
`Literal`, or else `(text, start, end)`.
"""

from __future__ import annotations

import re
from collections.abc import Generator, Iterator
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from pipeline.hcl import literals
from pipeline.hcl.limits import MAX_NESTING
from pipeline.hcl.refusals import SyntaxFault
from pipeline.hcl.syntax import Literal, Name

Token: TypeAlias = tuple[str, tuple[Any, ...]]
# Yields tokens and returns the offset it stopped at.
Scan: TypeAlias = Generator[Token, None, int]

# What Go counts as white space.
SPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)
KEYWORD_VALUES = {"true": True, "false": False, "null": None}

_ASCII_NAME = r"[A-Za-z_][A-Za-z0-9_-]*+(?![^\0-\x7f])"
_ANY_NAME = r"(?:[A-Za-z_]|[^\0-\x7f])(?:[A-Za-z0-9_-]|[^\0-\x7f])*+"


@cache
def _token_pattern(legacy: bool) -> re.Pattern[str]:
    name = attribute = _ASCII_NAME
    if legacy:
        # Terraform 0.11 allows `c4.large = 1` and `var.2nd`.
        name = rf"(?<![\w.-])[A-Za-z_][\w.-]*+(?=[ \t]*+=(?![=>]))|{name}"
        attribute = rf"[0-9]*+{attribute}"
    return re.compile(
        rf"""[ \t]*+(?:
          ({name})
        | (\r?\n[ \t\n]*+)
        | (=[=>]?|[,?+*%-]|::?|!=?|>=?|<(?!<)=?|&&|\|\||/(?![/*])|\.\.\.|\.(?!{attribute}))
        | ("[ !\#&-\[\]-~]*+")
        | (\.{attribute})
        | ([(\[{{])
        | ([)\]}}]|~\}})
        | ([0-9](?>\.*+(?:[0-9]|[eE][+-]?[0-9]))*+)
        | ((?:\#|//)[^\n]*+|/\*(?s:.*?)\*/)
        | ("|<<-?{_ANY_NAME}\r?\n)
        | ({_ANY_NAME})
        | (/\*|<<|(?s:.)|\Z)
        )""",
        re.VERBOSE | re.ASCII,
    )


# The groups of that pattern, commonest first.
(_NAME, _NEWLINE, _SYMBOL, _PLAIN_STRING, _DOT_NAME, _OPEN, _CLOSE) = range(1, 8)
(_NUMBER, _COMMENT, _TEMPLATE, _WIDE_NAME, _OTHER) = range(8, 13)

# A group under `*+` is atomic too: before Python 3.11.5, its last failed try was not undone.
_QUOTED_TEXT = re.compile(r'(?>[^"\\$%\r\n]++|\\[^\r\n]|\$\$\{|%%\{|[$%](?!\{))*+')
# May span lines, and `%{` is text unless a directive follows.
_LEGACY_QUOTED_TEXT = re.compile(
    r'(?>[^"\\$%]++|\\[^\r\n]|\$\$\{|%%\{|\$(?!\{)'
    r"|%(?!\{~?\s*+(?:if|for|else|endif|endfor)\b))*+"
)
_UNQUOTED_TEXT = re.compile(r"(?>[^$%]++|\$\$\{|%%\{|[$%](?!\{))*+")
_HEREDOC_LINE = re.compile(r"(?>[^$%\r\n]++|\$\$\{|%%\{|[$%](?!\{))*+(?:\r?\n)?")
_SEQUENCE_START = re.compile(r"[$%]\{~?")

TERMINALS = {
    "=": "EQ",
    "==": "DOUBLE_EQ",
    "!=": "NEQ",
    "<": "LT",
    ">": "GT",
    "<=": "LEQ",
    ">=": "GEQ",
    "+": "PLUS",
    "-": "MINUS",
    "*": "ASTERISK",
    "/": "SLASH",
    "%": "PERCENT",
    "&&": "DOUBLE_AMP",
    "||": "DOUBLE_PIPE",
    "!": "NOT",
    "?": "QMARK",
    ":": "COLON",
    "::": "COLONS",
    ",": "COMMA",
    ".": "DOT",
    "...": "ELLIPSIS",
    "=>": "FOR_OBJECT_ARROW",
    "(": "LPAR",
    ")": "RPAR",
    "[": "LSQB",
    "]": "RSQB",
    "{": "LBRACE",
    "}": "RBRACE",
}
_BEFORE_BLOCK = frozenset({"NAME", "PLAIN_STRING", "DBLQUOTE", "NEWLINE"})

# What the innermost bracket holds. Newlines end items in the first two.
_BODY, _OBJECT, _EXPRESSION = range(3)

# Skips the keyword handling in a named tuple's constructor, which doubles its cost.
new = tuple.__new__


class _Bracket(NamedTuple):
    text: str
    start: int
    outer_mode: int


class Lexer:
    """The tokens of one text, to be read once. `comments` fills as they are consumed."""

    def __init__(self, text: str, *, legacy: bool = False) -> None:
        self.comments: list[tuple[int, int]] = []
        self._text = text
        self._token = _token_pattern(legacy)
        self._quoted_text = _LEGACY_QUOTED_TEXT if legacy else _QUOTED_TEXT
        self._open: list[_Bracket] = []

    def file(self) -> Iterator[Token]:
        return self._code(1 if self._text.startswith("\ufeff") else 0, _BODY)

    def expression(self) -> Iterator[Token]:
        return self._code(0, _EXPRESSION)

    def template(self) -> Iterator[Token]:
        text = self._text
        yield "DBLQUOTE", ("", 0, 0)
        position = 1 if text.startswith("\ufeff") else 0
        while position < len(text):
            end = _end_of(_UNQUOTED_TEXT, text, position)
            if end > position:
                yield self._unquoted(position, end)
            position = (yield from self._sequence(end)) if end < len(text) else end
        yield "DBLQUOTE", ("", position, position)

    def _code(self, position: int, mode: int) -> Scan:
        """Yield tokens up to the end of the text, or the brace that ends the current `${` or `%{`.

        Every token passes through this loop, so the common ones are handled without a call.
        """
        text, brackets, match = self._text, self._open, self._token.match
        floor = len(brackets)
        kind = "NEWLINE"
        value: tuple[Any, ...]
        while True:
            found = match(text, position)
            assert found and found.lastindex, "the last group matches anything"
            group = found.lastindex
            word: str = found[group]
            start, position = found.span(group)
            if group == _NAME:
                if word in KEYWORD_VALUES:
                    kind, value = "NAME", new(Literal, (KEYWORD_VALUES[word], start, position))
                elif word == "for" and mode != _BODY and kind in ("LSQB", "LBRACE"):
                    kind, value, mode = "FOR", Name(word, start, position), _EXPRESSION
                else:
                    kind, value = "NAME", new(Name, (word, start, position))
            elif group == _NEWLINE:
                if mode == _EXPRESSION or kind == "NEWLINE":
                    continue
                if mode == _OBJECT and kind in ("LBRACE", "COMMA"):
                    continue
                kind, value = "NEWLINE", ("\n", start, start)
            elif group == _SYMBOL:
                kind, value = TERMINALS[word], (word, start, position)
            elif group == _PLAIN_STRING:
                kind, value = "PLAIN_STRING", new(Literal, (word[1:-1], start, position))
            elif group == _DOT_NAME:
                kind, value = "DOT_NAME", (word[1:], start, position)
            elif group == _OPEN:
                self._push(word, start, mode)
                if word != "{":
                    mode = _EXPRESSION
                elif mode != _BODY or kind not in _BEFORE_BLOCK:
                    mode = _OBJECT
                kind, value = TERMINALS[word], (word, start, position)
            elif group == _CLOSE:
                if len(brackets) == floor and floor and word[-1] == "}":
                    yield "RBRACE", (word, start, position)
                    return position
                if len(brackets) == floor or word == "~}":
                    raise SyntaxFault(f'"{word}" has nothing to close', start)
                mode = brackets.pop().outer_mode
                kind, value = TERMINALS[word], (word, start, position)
            elif group == _COMMENT:
                self.comments.append((start, position - word.endswith("\r")))
                continue
            elif group == _TEMPLATE:
                scan = self._quoted(start) if word == '"' else self._heredoc(word, start)
                kind, position = "DBLQUOTE", (yield from scan)
                continue
            elif word:
                kind, value = _rare_token(group, word, start, after_dot=kind == "DOT")
            else:
                break
            yield kind, value
        if brackets:
            raise SyntaxFault(f'"{brackets[-1].text}" is never closed', brackets[-1].start)
        if mode == _BODY and kind != "NEWLINE":
            yield "NEWLINE", ("", position, position)
        return position

    def _push(self, bracket: str, start: int, mode: int) -> None:
        if len(self._open) == MAX_NESTING:
            raise SyntaxFault(f"nesting is deeper than the limit of {MAX_NESTING} levels", start)
        self._open.append(new(_Bracket, (bracket, start, mode)))

    def _sequence(self, start: int) -> Scan:
        """Yield a whole `${...}` or `%{...}`. The opening and closing tokens keep their `~`."""
        end = _end_of(_SEQUENCE_START, self._text, start)
        opening = self._text[start:end]
        yield "INTERP_START" if opening[0] == "$" else "DIRECTIVE_START", (opening, start, end)
        self._push(opening, start, _EXPRESSION)
        end = yield from self._code(end, _EXPRESSION)
        self._open.pop()
        return end

    def _quoted(self, start: int) -> Scan:
        text = self._text
        position = start + 1
        yield "DBLQUOTE", ('"', start, position)
        while True:
            end = _end_of(self._quoted_text, text, position)
            if end > position:
                value = literals.quoted_text(text[position:end], position)
                yield "STRING_CHARS", new(Literal, (value, position, end))
            if text.startswith('"', end):
                yield "DBLQUOTE", ('"', end, end + 1)
                return end + 1
            if not text.startswith(("$", "%"), end):
                raise SyntaxFault("a quoted string must be closed on the line where it starts", end)
            position = yield from self._sequence(end)

    def _heredoc(self, opening: str, start: int) -> Scan:
        text = self._text
        marker = opening.lstrip("<-").rstrip("\r\n")
        literals.name(marker, start)
        position = run = start + len(opening)
        yield "DBLQUOTE", (opening, start, position)
        while position < len(text):
            end = _end_of(_HEREDOC_LINE, text, position)
            line = text[position:end]
            if not line.endswith("\n"):
                if end == len(text):
                    break
                if text[end] == "\r":
                    raise literals.invalid_character("\r", end)
                if end > run:
                    yield self._unquoted(run, end)
                end = run = yield from self._sequence(end)
            elif marker in line and text[position - 1] == "\n" and line.strip(SPACE) == marker:
                if position > run:
                    yield self._unquoted(run, position)
                yield "DBLQUOTE", (marker, position, position + len(line.rstrip(SPACE)))
                return end - 1
            position = end
        raise SyntaxFault("the heredoc is never closed by its marker and a newline", start)

    def _unquoted(self, start: int, end: int) -> Token:
        value = literals.unquoted_text(self._text[start:end], start)
        return "STRING_CHARS", Literal(value, start, end)


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _rare_token(group: int, word: str, start: int, *, after_dot: bool) -> Token:
    end = start + len(word)
    if group == _NUMBER:
        if after_dot and "." in word:
            raise SyntaxFault("legacy indexes cannot be chained: write .0.1 as [0][1]", start)
        return "INT_LITERAL", Literal(literals.number(word, start), start, end)
    if group == _WIDE_NAME:
        return "NAME", Name(literals.name(word, start), start, end)
    if word == "/*":
        raise SyntaxFault("the comment is never closed by */", start)
    if word == "<<":
        raise SyntaxFault("a heredoc must start with <<MARKER at the end of a line", start)
    raise literals.invalid_character(word, start)
