"""The LALR table that Lark builds from python-hcl2's grammar, and its cache on disk.

The cache is JSON behind a checksum, so reading it runs no code and imports neither package.
"""

from __future__ import annotations

import contextlib
import hashlib
import importlib.util
import json
import os
from pathlib import Path
from typing import TypedDict

from pipeline.files import write_json

# Change this when `ParseTable` or `_compile` changes.
_FORMAT = "1"
_cache_folder: Path | None = None


class ParseTable(TypedDict):
    """The compiled grammar.

    `states[n][symbol]` is the state to shift to or, if negative, `~` the rule to reduce by.
    """

    states: list[dict[str, int]]
    # The symbol a rule yields, the name of what it builds, and the symbols it consumes.
    rules: list[tuple[str, str, list[str]]]
    starts: dict[str, int]
    ends: dict[str, int]


def use_cache(folder: Path | str | None) -> None:
    """Keep the compiled grammar in `folder`. None means the user's cache directory."""
    global _cache_folder
    _cache_folder = None if folder is None else Path(folder)


def load_table(legacy: bool) -> ParseTable:
    grammar = _grammar(legacy)
    # Lark's __init__.py states its version; asking importlib.metadata takes longer than the load.
    key = _checksum(_FORMAT + grammar + _package_file("lark", "__init__.py"))
    path = _folder() / f"hcl-grammar-{key[:20]}.json"
    table = _read(path)
    if table is None:
        table = _compile(grammar)
        _write(path, table)
    return table


def _grammar(legacy: bool) -> str:
    # The package allows a newline or comment in some of the places where Terraform does. Our
    # lexer drops them in all of those places, so the grammar need not mention them.
    package = _package_file("hcl2", "hcl2.lark").replace("new_line_or_comment?", "")
    names = ["amendments.lark", "legacy.lark"] if legacy else ["amendments.lark"]
    return "\n".join([package, *(Path(__file__).with_name(n).read_text("utf-8") for n in names)])


def _package_file(package: str, name: str) -> str:
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    return Path(spec.origin).with_name(name).read_text("utf-8")


def _compile(grammar: str) -> ParseTable:
    from lark import Lark
    from lark.parsers.lalr_analysis import Shift

    lark = Lark(grammar, parser="lalr", lexer="basic", start=["start", "expression"])
    table = lark.parse_interactive("", start="start").parser_state.parse_conf.parse_table
    numbers = {rule: number for number, rule in enumerate(lark.rules)}
    return ParseTable(
        states=[
            {
                str(symbol): target if action is Shift else ~numbers[target]
                for symbol, (action, target) in table.states[state].items()
            }
            for state in range(len(table.states))
        ],
        rules=[
            (
                str(rule.origin.name),
                str(rule.alias or rule.origin.name),
                [str(symbol.name) for symbol in rule.expansion],
            )
            for rule in lark.rules
        ],
        starts=dict(table.start_states),
        ends=dict(table.end_states),
    )


def _folder() -> Path:
    if _cache_folder is not None:
        return _cache_folder
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "tfaudit")


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _read(path: Path) -> ParseTable | None:
    try:
        checksum, payload = json.loads(path.read_bytes())
        table: ParseTable | None = json.loads(payload) if checksum == _checksum(payload) else None
    except (OSError, ValueError, TypeError, AttributeError):
        return None
    return table


def _write(path: Path, table: ParseTable) -> None:
    """Cache the table if possible. Otherwise the next process only has to compile again."""
    payload = json.dumps(table, separators=(",", ":"))
    with contextlib.suppress(OSError):
        write_json(path, [_checksum(payload), payload])
