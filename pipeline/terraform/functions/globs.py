"""The path patterns of `fileset`: `*`, `**`, `?`, `[a-z]` and `{a,b}`."""

from __future__ import annotations

import re
from collections.abc import Iterable

from pipeline.terraform.functions.regexps import compile_pattern, matches
from pipeline.terraform.values.model import EvalError

_TOKEN = re.compile(r"(?<![^/])\*\*(?:/|\Z)|\*+|\\.|\[(?:\\.|[^\]\\])+\]|.", re.DOTALL)


def matching(pattern: str, paths: Iterable[str]) -> list[str]:
    compiled = compile_pattern(f"(?s)^{_translate(pattern)}$")
    return [path for path in paths if next(matches(compiled, path), None)]


def _translate(pattern: str) -> str:
    parts, depth = [], 0
    for found in _TOKEN.finditer(pattern):
        token = found[0]
        if token == "**/":
            part = "(?:[^/]+/)*"
        elif token == "**" and found.end() == len(pattern) and pattern[-3:] in ("**", "/**"):
            part = ".*"
        elif token.startswith("*") or token == "?":
            part = "[^/]" if token == "?" else "[^/]*"
        elif token in ("[", "\\"):
            raise EvalError("invalid glob pattern")
        elif token.startswith("["):
            part = token.replace("[^", "[^/", 1) if token.startswith("[^") else token
        elif token == "{" or (depth and token in ",}"):
            depth += (token == "{") - (token == "}")
            part = {"{": "(?:", ",": "|", "}": ")"}[token]
        else:
            part = f"\\x{{{ord(token[-1]):x}}}"
        parts.append(part)
    return "".join(parts)
