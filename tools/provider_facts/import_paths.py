"""The import IDs of Google and Azure, which are paths with fixed words that tokens cannot find.

Both providers say what they expect when they refuse an ID. A pattern read from that complaint is
kept only if every ID that the provider accepted matches it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pipeline.terraform.providers.schema import ImportPattern, ResourceType
from tools.provider_facts.import_probe import tokens
from tools.provider_facts.protocol import Provider
from tools.provider_facts.samples import AZURE_ID

Refusals = Mapping[str, str | None]
"""The provider's complaint about each ID tried, or None if it took the ID."""

NO_SUCH_PATH = {"google": "/", "azurerm": f"/subscriptions/{AZURE_ID}/nothing"}

# Forms that a type may take by a second parser, of which its complaint says nothing.
_OTHER_FORMS = (
    *("/".join(tokens(count)) for count in range(1, 5)),
    *(separator.join(tokens(count)) for separator in ": " for count in (2, 3)),
    "https://tokena.blob.core.windows.net/tokenb",
)
_REGEXES = re.compile(r"doesn't match any of the accepted formats: \[(.*)\]$")
_WORDS = re.compile(r"Wrong number of parts .*; expected '([^']+)'")
_EXAMPLE = re.compile(r"that matched \(containing \d+ segments\):\s+> (\S+)")
_SEGMENT = re.compile(r"\* Segment \d+ - this (.*)")
_FIXED = re.compile(r"literal value|name of the Resource Provider")
_ABOUT_THE_PATH = re.compile(
    rf"{_REGEXES.pattern}|{_WORDS.pattern}|parsing|unexpected segment|ID was missing"
)


def probe_paths(provider: Provider, type: str, no_such_path: str) -> dict[str, str | None]:
    """Return the refusals of a path that no type has, of what that asks for, and of its kin."""
    refusals: dict[str, str | None] = {}

    def ask(id: str) -> str:
        complaint = "; ".join(each.text for each in provider.import_id(type, id).errors)
        refusals[id] = complaint if _ABOUT_THE_PATH.search(complaint) else None
        return complaint

    complaint = ask(no_such_path)
    failures = provider.failures
    segments = _segments(complaint)
    if segments or _quoted_patterns(complaint):
        for id in (*_near_misses(segments), *_OTHER_FORMS):
            if provider.failures > failures:
                return {}
            ask(id)
    return refusals


def with_import_patterns(resource: ResourceType, refusals: Refusals) -> ResourceType:
    complaint = next(iter(refusals.values()), None) or ""
    patterns = _quoted_patterns(complaint) or _segment_patterns(_segments(complaint), refusals)
    accepted = [id for id, refusal in refusals.items() if refusal is None]
    if all(any(re.search(each.regex, id) for each in patterns) for id in accepted):
        return replace(resource, import_patterns=patterns)
    return resource


def _quoted_patterns(complaint: str) -> tuple[ImportPattern, ...]:
    """Return the regular expressions that Google lists, or the words that its IAM types name."""
    if found := _WORDS.search(complaint):
        required = [word for word in found[1].split() if not word.startswith("[")]
        return (ImportPattern(r"\s+".join([r"\S+"] * len(required)), f'"{found[1]}"'),)
    if found := _REGEXES.search(complaint):
        # Spaces also occur within a class, and between the groups of one expression.
        regexes = re.split(r" (?=\^)" if found[1].startswith("^") else r" (?![^\[]*\])", found[1])
        return tuple(ImportPattern(each, _shown(each)) for each in regexes)
    return ()


def _shown(regex: str) -> str:
    named = re.sub(r"\(\?P<(\w+)>(?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)", r"<\1>", regex)
    return re.sub(r"\(\.\+\)|\(\[\^/\]\+\)", "<name>", named).strip("^$").replace("\\", "")


def _segments(complaint: str) -> list[tuple[str, bool]]:
    """Return the segments of Azure's example, each with whether it is a fixed word."""
    examples, described = _EXAMPLE.findall(complaint), _SEGMENT.findall(complaint)
    words = examples[0].strip("/").split("/") if len(examples) == 1 else []
    if len(words) != len(described) or any("scope" in each.lower().split() for each in described):
        return []
    return [(word, bool(_FIXED.search(text))) for word, text in zip(words, described, strict=True)]


def _path(segments: list[tuple[str, bool]], miscased: int | None = None) -> str:
    words = (word.swapcase() if at == miscased else word for at, (word, _) in enumerate(segments))
    return "/" + "/".join(words)


def _near_misses(segments: list[tuple[str, bool]]) -> Iterator[str]:
    if segments:
        example = _path(segments)
        yield from (example, f"{example}/more/tokena", example.rsplit("/", 2)[0])
        yield from (_path(segments, at) for at, (_, fixed) in enumerate(segments) if fixed)


def _segment_patterns(
    segments: list[tuple[str, bool]], refusals: Refusals
) -> tuple[ImportPattern, ...]:
    # An association's ID is two paths, and the complaint is about the first alone.
    if not segments or refusals[_path(segments)] is not None:
        return ()
    regex, shown = [], []
    for at, (word, fixed) in enumerate(segments):
        if not fixed:
            regex.append("[^/]+")
        else:
            any_case = refusals[_path(segments, at)] is None
            regex.append(f"(?i:{re.escape(word)})" if any_case else re.escape(word))
        shown.append(word if fixed else "<id>" if at == 1 else f"<{word}>")
    return (ImportPattern(f"^/?{'/'.join(regex)}/?$", "/" + "/".join(shown)),)
