"""Offers a provider import IDs of every shape, and records which get as far as the cloud."""

from __future__ import annotations

import re
from typing import Any

from tools.provider_facts.protocol import Provider

SEPARATORS = ",/:|_;#"
MAX_PARTS = 8
ARN = "arn:aws:service:us-east-1:123456789012:kind/tokena"

_USUAL_PARTS = 5
_MAX_FAILURES = 3
# How the AWS client words the failure of any call, here the stub's refusal.
_REACHED_CLOUD = re.compile(r"operation error|StatusCode: 400|status code: 400")
_NOT_SENT = re.compile(r"input member \w+ must not be empty|missing required field")
_TOKEN = re.compile(r"token[a-h]")


def tokens(count: int) -> list[str]:
    return [f"token{letter}" for letter in "abcdefgh"[:count]]


def with_part(count: int, position: int, part: str) -> list[str]:
    return [part if at == position else token for at, token in enumerate(tokens(count))]


def probe_imports(provider: Provider, type: str) -> dict[str, Any]:
    """The answer to each ID tried.

    That is its `error` (None if accepted), the attributes its tokens `filled`, and whether the
    request that followed was left `unsent` for lack of a parameter.
    """
    answers: dict[str, Any] = {}
    failure_limit = provider.failures + _MAX_FAILURES

    def accepts(id: str) -> bool:
        if id not in answers and provider.failures < failure_limit:
            answers[id] = _answer(provider, type, id)
        return id in answers and answers[id]["error"] is None

    def refusal(separator: str, count: int) -> str | None:
        id = separator.join(tokens(count))
        accepts(id)
        return signature(answers[id]["error"]) if id in answers else "untried"

    if accepts("tokena") or is_unsupported(answers["tokena"]["error"]):
        return answers
    accepts(ARN)
    usual = range(2, _USUAL_PARTS + 1)
    generic = signature(answers["tokena"]["error"])
    telling = [s for s in SEPARATORS if {refusal(s, count) for count in usual} != {generic}]
    for separator in telling or SEPARATORS:
        outcomes = {count: refusal(separator, count) for count in range(2, MAX_PARTS + 1)}
        for count, outcome in outcomes.items():
            if outcome != generic and outcome != outcomes.get(count - 1, generic):
                for position in range(count):
                    accepts(separator.join(with_part(count, position, "")))
                    if separator in ARN:
                        accepts(separator.join(with_part(count, position, ARN)))
    return answers


def is_unsupported(error: str | None) -> bool:
    return bool(error and re.search(r"(n't|not) support import|Import Not Implemented", error))


def signature(error: str | None) -> str | None:
    """An error without the ID that it echoes, so that refusals can be compared."""
    if error is None:
        return None
    echo = rf"(?:{_TOKEN.pattern})(?:[{SEPARATORS} \"]*{_TOKEN.pattern})*"
    return re.sub(r"\d+", "N", re.sub(echo, "ID", error.replace(ARN, "tokena")))


def _answer(provider: Provider, type: str, id: str) -> dict[str, Any]:
    reply = provider.import_and_read(type, id)
    error = "; ".join(each.text for each in reply.errors)
    filled = {
        name: value
        for name, value in (reply.state or {}).items()
        if isinstance(value, str) and _TOKEN.search(value)
    }
    accepted = not error or _REACHED_CLOUD.search(error)
    unsent = bool(_NOT_SENT.search(error))
    return {"error": None if accepted else error[:600], "filled": filled, "unsent": unsent}
