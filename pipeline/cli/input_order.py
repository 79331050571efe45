"""The order of `--var` and `--var-file` among each other. As in Terraform, the last one wins."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import typer
from typer.core import TyperCommand

_KEY = "tfaudit.input_order"


class TakesInputs(TyperCommand):
    """A command that notes the order, which the two lists of values do not show."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(args=[*args])
        ctx.meta[_KEY] = [name for each in given for name in each.opts]
        return super().parse_args(ctx, args)


def files_before_each_variable(context: typer.Context) -> Sequence[int]:
    """Return, for each `--var`, how many `--var-file` come before it."""
    names: list[str] = context.meta[_KEY]
    return [names[:at].count("--var-file") for at, name in enumerate(names) if name == "--var"]
