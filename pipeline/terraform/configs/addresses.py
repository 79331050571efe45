"""Addresses of module and resource instances, and how Terraform spells them."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple, TypeAlias

from pipeline.hcl.syntax import Expr, GetAttr, Index, Name, ungroup
from pipeline.terraform.values.model import EvalError, Value


class Every(Enum):
    """The key of the one instance that stands for all, where a block's keys are not known."""

    KEY = "*"


EVERY = Every.KEY
InstanceKey: TypeAlias = int | str | Every | None

_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", '"': '\\"', "\\": "\\\\"}


class Step(NamedTuple):
    """One module call or resource in an address, with its instance key.

    `name` is the block's address within its module: `module.vpc`, `aws_subnet.a`.
    """

    name: str
    key: InstanceKey = None

    def __str__(self) -> str:
        if self.key is None:
            return self.name
        if isinstance(self.key, str):
            return f"{self.name}[{quote(self.key)}]"
        return f"{self.name}[{'*' if self.key is EVERY else self.key}]"

    @property
    def is_module(self) -> bool:
        return self.name.startswith("module.")


Address: TypeAlias = tuple[Step, ...]


def spell(address: Address) -> str:
    return ".".join(map(str, address))


def names_of(address: Address) -> tuple[str, ...]:
    """Return the block that the address belongs to, whatever the keys."""
    return tuple([step.name for step in address])


def sort_key(address: Address) -> list[tuple[bool, str, bool, int, str]]:
    """Return a key that sorts resources before modules, and indexes as numbers."""
    return [(step.is_module, step.name, *_key_order(step.key)) for step in address]


def _key_order(key: InstanceKey) -> tuple[bool, int, str]:
    return (False, key, "") if isinstance(key, int) else (key is not None, -1, str(key))


def quote(text: str) -> str:
    """Return the text as a string literal of the configuration language."""
    escaped = "".join(map(_escape, text)).replace("${", "$${").replace("%{", "%%{")
    return f'"{escaped}"'


def _escape(character: str) -> str:
    if character in _ESCAPES or character.isprintable():
        return _ESCAPES.get(character, character)
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def parse_address(expr: Expr, evaluate_key: Callable[[Expr], Value]) -> Address:
    """Return the address that `from` or `to` names. Raises EvalError."""
    steps: list[Step] = []
    words: list[str] = []
    for token in _tokens(ungroup(expr), evaluate_key):
        if isinstance(token, str):
            words.append(token)
            if len(words) == (3 if words[0] in ("data", "resource") else 2):
                steps.append(Step(".".join(words).removeprefix("resource.")))
                words = []
        elif words or not steps or steps[-1].key is not None:
            raise EvalError("an instance key must follow a module or resource name")
        else:
            steps[-1] = steps[-1]._replace(key=token[0])
    if words or not all(step.is_module for step in steps[:-1]):
        raise EvalError("this is not the address of a module or resource")
    return tuple(steps)


def _tokens(expr: Expr, evaluate_key: Callable[[Expr], Value]) -> list[str | tuple[int | str]]:
    if isinstance(expr, Name):
        return [expr.name]
    if isinstance(expr, GetAttr):
        return [*_tokens(expr.target, evaluate_key), expr.name]
    if not isinstance(expr, Index):
        raise EvalError("this is not the address of a module or resource")
    key = evaluate_key(expr.key)
    if isinstance(key, bool) or not isinstance(key, int | str):
        raise EvalError("an instance key must be a known string or whole number")
    return [*_tokens(expr.target, evaluate_key), (key,)]
