"""What the reports say about a rule. Of a user's own rule they know only the name."""

from __future__ import annotations

from functools import cache
from itertools import takewhile

from pipeline import bundled


@cache
def rule_summaries() -> dict[str, str]:
    """Return the first sentence of the comment that opens each built-in rule."""
    summaries = {}
    for path in sorted((bundled.SQL / "rules").glob("*.sql")):
        lines = path.read_text(encoding="utf-8").splitlines()
        comment = " ".join(line[2:].strip() for line in takewhile(_is_comment, lines))
        summaries[bundled.rule_name(path)] = comment.partition(". ")[0].rstrip(".") + "."
    return summaries


@cache
def rule_pages() -> dict[str, str]:
    return {path.stem: path.read_text(encoding="utf-8") for path in bundled.RULE_PAGES.glob("*.md")}


def _is_comment(line: str) -> bool:
    return line.startswith("--")
