"""Finds the SQL and the rule pages: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent

SQL = _ROOT / "sql"
RULE_PAGES = _ROOT / "docs" / "rules"


def rule_name(path: Path) -> str:
    """Return the name of the rule in a file: `index-drift` for `index_drift.sql`."""
    return path.stem.replace("_", "-")


def rule_names() -> list[str]:
    return sorted(rule_name(path) for path in (SQL / "rules").glob("*.sql"))
