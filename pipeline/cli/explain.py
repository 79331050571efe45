"""`tfaudit explain`: a rule's page."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from pipeline import bundled
from pipeline.errors import UserError


def explain(
    rule: Annotated[
        str | None, typer.Argument(metavar="RULE", help="Leave out to list the rules.")
    ] = None,
) -> None:
    """Explain a rule: an example, why it matters, and the fix."""
    rules = bundled.rule_names()
    if rule is None:
        print("\n".join(rules))
        return
    name = rule.lower().replace("_", "-")
    if name not in rules:
        raise UserError(f"there is no built-in rule {rule!r}. The rules: {', '.join(rules)}")
    page = (bundled.RULE_PAGES / f"{name}.md").read_text(encoding="utf-8")
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(page))
    else:
        print(page, end="")
