"""The part of the configuration that SQL judges by, as rows for sql/schema/config.sql."""

from __future__ import annotations

import re
from typing import Any

from pipeline.config import Config

_GLOB_PART = re.compile(r"\[!?[^\]]+\]|.", re.DOTALL)


def config_rows(config: Config) -> dict[str, list[dict[str, Any]]]:
    return {
        "config_owners": [
            {"ordinal": number, **owner.model_dump()} for number, owner in enumerate(config.owners)
        ],
        "config_waivers": [
            {"ordinal": number, **waiver.model_dump()}
            for number, waiver in enumerate(config.waivers, start=1)
        ],
        "config_severities": [
            {"rule": rule, "severity": severity} for rule, severity in config.severity.items()
        ],
        "config_exclusions": [exclusion.model_dump() for exclusion in config.exclude_paths],
        "config_low_priority_paths": [{"path": path} for path in config.low_priority_paths],
        "config_production_patterns": [
            {"pattern": _as_regex(glob.lower().removeprefix("!")), "negated": glob.startswith("!")}
            for glob in config.production_environments
        ],
    }


def _as_regex(glob: str) -> str:
    """Return a glob as a regular expression. DuckDB cannot read what `fnmatch.translate` gives."""

    def translate(part: str) -> str:
        if len(part) == 1:
            return {"*": ".*", "?": "."}.get(part, re.escape(part))
        members = "-".join(map(re.escape, part[1:-1].removeprefix("!").split("-")))
        return f"[^{members}]" if part.startswith("[!") else f"[{members}]"

    return "^" + "".join(map(translate, _GLOB_PART.findall(glob))) + "$"
