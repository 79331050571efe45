"""The provider catalogue as tables that SQL can join against."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.providers.schema import ImportFormat, Member, ResourceType

_TYPES = {
    "type": pl.String,
    "provider": pl.String,
    "provider_version": pl.String,
    "has_id": pl.Boolean,
    "id_copies": pl.String,
    "identity": pl.List(pl.String),
    "import_format": pl.String,
    "imports_arn": pl.Boolean,
    "regional": pl.Boolean,
    "holds": pl.String,
}
_ARGUMENTS = {
    "type": pl.String,
    "argument": pl.String,
    "on_change": pl.String,
    "required": pl.Boolean,
    "sensitive": pl.Boolean,
    "known_at_plan": pl.Boolean,
    "computed": pl.Boolean,
    "is_block": pl.Boolean,
    "kind": pl.String,
}
_IMPORT_FORMATS = {
    "type": pl.String,
    "separator": pl.String,
    "parts": pl.List(pl.String),
    "may_be_empty": pl.List(pl.Int32),
    "open_ended": pl.Boolean,
}
_IMPORT_PATTERNS = {"type": pl.String, "pattern": pl.String, "format": pl.String}
_KNOWN_AT_PLAN = {"known": True, "early": True, "partial": False, "unknown": False}


def provider_frames(catalogue: Catalogue) -> dict[str, pl.DataFrame]:
    types = catalogue.outlines()
    arguments = (
        _argument_row(each.name, name, member)
        for each in types
        for name, member in each.members.items()
        if _is_real_argument(name, member)
    )
    formats = (
        (each.name, form.separator, list(form.parts), list(form.may_be_empty), form.open_ended)
        for each in types
        for form in each.import_formats
    )
    patterns = ((t.name, form.regex, form.shown) for t in types for form in t.import_patterns)
    return {
        "provider_types": _frame(map(_type_row, types), _TYPES),
        "provider_arguments": _frame(arguments, _ARGUMENTS),
        "provider_import_formats": _frame(formats, _IMPORT_FORMATS),
        "provider_import_patterns": _frame(patterns, _IMPORT_PATTERNS),
    }


def _is_real_argument(name: str, member: Member) -> bool:
    # The older plugin SDK declares every `id` optional, though none can be set.
    return member.is_argument and not (name == "id" and member.computed)


def _type_row(resource: ResourceType) -> tuple[Any, ...]:
    forms = [*map(_shown, resource.import_formats), *(p.shown for p in resource.import_patterns)]
    return (
        resource.name,
        resource.provider,
        resource.version,
        resource.has_id,
        resource.id_copies,
        list(resource.identity),
        " or ".join(forms) or None,
        resource.imports_arn,
        resource.regional,
        resource.holds,
    )


def _shown(form: ImportFormat) -> str:
    # Names have underscores of their own.
    parts = [f"<{part}>" for part in form.parts] if form.separator == "_" else form.parts
    return (form.separator or "").join(parts)


def _argument_row(resource: str, name: str, member: Member) -> tuple[Any, ...]:
    return (
        resource,
        name,
        member.on_change,
        member.required,
        member.sensitive,
        _KNOWN_AT_PLAN.get(member.at_create),
        member.computed,
        member.nesting is not None,
        member.kind,
    )


def _frame(rows: Iterable[tuple[Any, ...]], schema: Mapping[str, Any]) -> pl.DataFrame:
    return pl.DataFrame(list(rows), schema=schema, orient="row")
