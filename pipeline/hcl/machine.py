"""Runs the grammar's LALR table over tokens, building our nodes as rules are reduced.

Lark's own driver makes an object of every token and a tree of every rule, and climbs the nine
levels of operator precedence for each operand. This one remembers where each climb ends.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice
from sys import intern
from typing import Any, TypeAlias

from pipeline.hcl.builders import Builder, Values, builder_for, check_unfinished
from pipeline.hcl.grammar import load_table
from pipeline.hcl.lexer import TERMINALS, Token
from pipeline.hcl.refusals import SyntaxFault
from pipeline.hcl.syntax import Name

# The symbol it yields, how many values it takes, and its builder.
_Reduction: TypeAlias = tuple[str, int, Builder | None]

_END = "$END"
_BATCH = 20_000
_CLOSERS = ("RPAR", "RSQB", "RBRACE")
_KEYWORDS = {word: word.upper() for word in ("if", "in", "for", "else", "endif", "endfor")}
_DESCRIPTIONS = {terminal: f'"{text}"' for text, terminal in TERMINALS.items()} | {
    "NEWLINE": "the end of the line",
    "DBLQUOTE": "a string",
    "PLAIN_STRING": "a string",
    "INT_LITERAL": "a number",
    "DOT_NAME": '"."',
    _END: "the end of the text",
}
# What a message offers as able to come next: operators nearly always could, so they are left out.
_SUGGESTIONS = {"IN": '"in"'} | {
    kind: _DESCRIPTIONS[kind]
    for kind in ("EQ", "FOR_OBJECT_ARROW", "COLON", "COMMA", "NEWLINE", "LBRACE", *_CLOSERS)
}


class Machine:
    def __init__(self, legacy: bool) -> None:
        table = load_table(legacy)
        reductions = [_reduction(*rule, legacy=legacy) for rule in table["rules"]]
        self._actions: list[dict[str, Any]] = [
            {intern(symbol): to if to >= 0 else reductions[~to] for symbol, to in state.items()}
            for state in table["states"]
        ]
        self._starts = table["starts"]
        for state in table["ends"].values():
            self._actions[state][_END] = state
        self._climbs: dict[tuple[int, int, str], int] = {}

    def run(self, start: str, tokens: Iterable[Token], end: int) -> Any:
        """Return the value of the rule `start`. `end` is the offset after the last token."""
        actions, climbs = self._actions, self._climbs
        state = self._starts[start]
        # The states under the current one, each with the value that was pushed on it.
        states: list[int] = []
        values: Values = []
        for kind, value in chain.from_iterable(_batches(iter(tokens), values, end)):
            while type(action := actions[state].get(kind)) is not int:
                if action is None:
                    kind = self._reread(states, state, kind, value)
                    continue
                symbol, size, build = action
                if build is None:
                    key = (states[-1], state, kind)
                    state = climbs.get(key) or self._climb(key)
                    continue
                if size > 1:
                    values[-size:] = (build(values[-size:]),)
                    del states[1 - size :]
                elif size:
                    values[-1] = build(values[-1:])
                else:
                    values.append(build([]))
                    states.append(state)
                state = actions[states[-1]][symbol]
            states.append(state)
            values.append(value)
            state = action
        return values[0]

    def _climb(self, key: tuple[int, int, str]) -> int:
        """Return the state after a run of rules that only pass a value on."""
        under, state, kind = key
        while type(action := self._actions[state].get(kind)) is tuple and action[2] is None:
            state = self._actions[under][action[0]]
        self._climbs[key] = state
        return state

    def _reread(self, states: list[int], state: int, kind: str, value: tuple[Any, ...]) -> str:
        """Return the kind that a token has in this place.

        HCL reserves no words: a name is a keyword only where it cannot be a name.
        """
        if type(value) is Name and value.name in _KEYWORDS:
            other = _KEYWORDS[value.name] if kind == "NAME" else "NAME"
            if other in self._actions[state]:
                return other
        expected = self._expected([*states, state])
        raise SyntaxFault(f"unexpected {_describe(kind, value)}; expected {expected}", value[-2])

    def _expected(self, states: list[int]) -> str:
        if self._allows(states, "INT_LITERAL") and self._allows(states, "LPAR"):
            return "an expression"
        if self._allows(states, "ENDIF") and not self._allows(states, "NAME"):
            return "if, else, endif, for or endfor"
        choices = [text for kind, text in _SUGGESTIONS.items() if self._allows(states, kind)]
        if self._allows(states, "NAME"):
            choices = ["a name", *(text for text in choices if text != '"in"')]
        if not choices and self._allows(states, "COLONS"):
            return "the arguments of a call"
        return " or ".join(choices) or _DESCRIPTIONS[_END]

    def _allows(self, states: list[int], kind: str) -> bool:
        stack = states.copy()
        while type(action := self._actions[stack[-1]].get(kind)) is tuple:
            symbol, size, _ = action
            del stack[len(stack) - size :]
            stack.append(self._actions[stack[-1]][symbol])
        return action is not None


@cache
def machine(legacy: bool) -> Machine:
    return Machine(legacy)


def _batches(tokens: Iterator[Token], stack: Values, end: int) -> Iterator[Iterable[Token]]:
    """Yield the tokens and an end marker in batches: checking the stack for each is too costly."""
    for first in tokens:
        check_unfinished(stack, first[1][-2])
        yield chain([first], islice(tokens, _BATCH))
    yield [(_END, ("", end, end))]


def _describe(kind: str, value: tuple[Any, ...]) -> str:
    if type(value) is Name:
        # Any other word may be a secret whose quotes were lost.
        return f'"{value.name}"' if value.name in _KEYWORDS else "name"
    return _DESCRIPTIONS.get(kind, "value").removeprefix("the ").removeprefix("a ")


def _is_repetition(symbol: str) -> bool:
    """Return whether this is a left-recursive rule that Lark made for `x*` or `x+`."""
    return symbol.startswith("__")


def _reduction(symbol: str, name: str, expansion: list[str], *, legacy: bool) -> _Reduction:
    size = len(expansion)
    if _is_repetition(symbol):
        return intern(symbol), size, _extend if expansion[0] == symbol else list
    build = builder_for(name, size, legacy=legacy)
    for index, inner in enumerate(expansion):
        if build and _is_repetition(inner):
            build = _spliced(build, index)
    return intern(symbol), size, build


def _extend(values: Values) -> Values:
    repeated: Values = values[0]
    repeated += values[1:]
    return repeated


def _spliced(build: Builder, index: int) -> Builder:
    def build_flat(values: Values) -> Any:
        values[index : index + 1] = values[index]
        return build(values)

    return build_flat
