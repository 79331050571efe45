"""How much of each provider the catalogue covers."""

from __future__ import annotations

from collections.abc import Sequence

from pipeline.terraform.providers.schema import ResourceType

# Declared settable, but they are not arguments of the remote object.
_NOT_ARGUMENTS = ("id", "tags_all", "timeouts")


def answered(types: Sequence[ResourceType]) -> tuple[int, int]:
    """How many top-level arguments and blocks have an update-or-replace answer, of how many."""
    answers = [
        member.on_change != "unknown"
        for each in types
        for name, member in each.members.items()
        if member.is_argument and name not in _NOT_ARGUMENTS
    ]
    return sum(answers), len(answers)


def with_import_format(types: Sequence[ResourceType]) -> tuple[int, int]:
    return sum(bool(each.import_formats or each.import_patterns) for each in types), len(types)


def summary(types: Sequence[ResourceType], confirmed: int) -> str:
    lines = []
    for provider, version in sorted({(each.provider, each.version) for each in types}):
        own = [each for each in types if each.provider == provider]
        lines.append(
            f"{provider} {version}: {len(own)} types, {sum(not t.has_id for t in own)} without id; "
            f"update or replace {_share(*answered(own))}; "
            f"import format {_share(*with_import_format(own))}; "
            f"id copies {sum(each.id_copies is not None for each in own)}"
        )
    return "\n".join([*lines, f"answers confirmed by plans against moto: {confirmed}"])


def _share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / whole:.1%})"
