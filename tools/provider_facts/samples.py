"""Pairs of different values to try for an argument, likeliest to be valid first."""

from __future__ import annotations

import json
import re
from typing import Any

Pair = tuple[Any, Any]

AWS_PROVIDER: dict[str, Any] = {
    "region": "us-east-1",
    "max_retries": 1,
    "s3_use_path_style": True,
    "skip_credentials_validation": True,
    "skip_metadata_api_check": "true",
    "skip_requesting_account_id": True,
}
GOOGLE_PROVIDER = {"project": "probe-project", "region": "us-central1", "zone": "us-central1-a"}
AZURE_ID = "00000000-0000-0000-0000-000000000000"

_GROUP = f"/subscriptions/{AZURE_ID}/resourceGroups/group"


def _numbered(template: str) -> Pair:
    return template.replace("#", "1"), template.replace("#", "2")


def _policy(action: str) -> str:
    statement = {"Effect": "Allow", "Action": action, "Resource": "*"}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


_PLAIN = _numbered("sample#")
_TIMES = _numbered("203#-01-01T00:00:00Z")
# By the argument's name. Every pair is tried in the end; a match only moves it to the front.
_STRINGS: tuple[tuple[str, Pair], ...] = (
    (r"arns?$|role$", _numbered("arn:aws:iam::123456789012:role/sample#")),
    (r"(account|owner|catalog)(_ids?)?$", _numbered("12345678901#")),
    (r"(policy|json|document|definition|pattern)$", (_policy("s3:Get*"), _policy("s3:Put*"))),
    (r"ipv6.*(cidr|prefix)", _numbered("2001:db8:#00::/56")),
    (r"cidr|ip_range|address_(prefix|space)", _numbered("10.#.0.0/16")),
    (r"(^|_)ips?$|ip_address", _numbered("10.0.0.#")),
    (r"(url|uri|endpoint)s?$", _numbered("https://example.com/sample#")),
    (r"email", _numbered("sample#@example.com")),
    (r"domain|host_?name|fqdn", _numbered("sample#.example.com")),
    (r"((^|_)(date|time|timestamp|at)|expiry)$", _TIMES),
    (r"^(create|read|update|delete)$", _numbered("#0m")),
    (r"(tenant|principal|object|client)_id$", _numbered(AZURE_ID[:-1] + "#")),
    (r"version$", _numbered("#.0")),
    (r"base64", ("b25l", "dHdv")),
    (r"duration|interval|frequency", _numbered("PT#H")),
    (r"regions?$", ("us-west-1", "us-west-2")),
    (r"maintenance_window$", _numbered("sun:0#:00-sun:05:00")),
    (r"count$|size$", _numbered("#")),
)
_NUMBERS: tuple[Pair, ...] = ((1, 2), (10, 20), (60, 120), (300, 600), (1024, 2048), (0, 1))

_CHOICES = re.compile(r"(?:one of:?|[Vv]alid [Vv]alues(?: are)?:?)\s*\[([^\]]+)\]")
_RANGE = re.compile(r"(?:range \(|between )(-?\d+)(?:\.\d+)?(?: - | and )(-?\d+)")
_MINIMUM = re.compile(r"at least \(?(\d+)")
_AZURE_EXAMPLE = re.compile(r"^> (/\S+)", re.MULTILINE)


def candidates(name: str, kind: str) -> list[Pair]:
    if kind == "bool":
        return [(True, False)]
    if kind == "number":
        return list(_NUMBERS)
    suited = [pair for pattern, pair in _STRINGS if re.search(pattern, name)]
    return list(dict.fromkeys([*suited, _PLAIN, *(pair for _, pair in _STRINGS)]))


def suggested(error: str, kind: str) -> list[Pair]:
    """The values that a validation error asks for."""
    if lists := _CHOICES.findall(error):
        # Of two wordings of one list, only the quoted one survives values with spaces.
        listed = max(lists, key=lambda each: '"' in each)
        words = re.findall(r'"([^"]*)"', listed.replace('\\"', "")) or listed.split()
        choices: list[Any] = [word.rstrip(",") for word in words if word]
        if kind == "number":
            choices = [int(word) for word in choices if word.isdigit()]
        return list(zip(choices, choices[1:] + choices[:1], strict=True))[:4]
    if "RFC3339" in error:
        return [_TIMES]
    if found := _AZURE_EXAMPLE.search(error):
        return [_numbered(found[1] + "#")]
    if "resource group" in error and "ID" in error:
        return [_numbered(_GROUP + "#")]
    found = _RANGE.search(error) or _MINIMUM.search(error)
    if found is None:
        return []
    low = max(int(found[1]), 1)
    if kind == "number":
        return [(low, low + 1)]
    return [_numbered("s" * (min(low, 256) - 1) + "#")] if "length" in error else []


def scalar_kind(type: Any) -> str:
    """The type at the bottom of nested collections."""
    return (
        type if isinstance(type, str) else scalar_kind(type[1]) if type[0] in _NESTS else "string"
    )


_NESTS = ("list", "set", "map")


def shaped(type: Any, scalars: list[Any]) -> Any:
    """A value of the type, with one element for each scalar if it is a collection."""
    match type:
        case ["list" | "set", element]:
            return [shaped(element, [each]) for each in scalars]
        case ["map", element]:
            return {f"key{at}": shaped(element, [each]) for at, each in enumerate(scalars)}
        case ["object", fields, *_]:
            return dict.fromkeys(fields)
        case "dynamic":
            return [b'"string"', scalars[0]]
    return scalars[0]
