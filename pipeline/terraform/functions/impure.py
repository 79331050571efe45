"""Functions whose result differs on every run."""

from __future__ import annotations

from uuid import uuid4

from pipeline.terraform.functions.registry import function
from pipeline.terraform.values.model import NUMBER, STRING, Cause, Reason, Type, Unknown, Value
from pipeline.terraform.values.unknowns import summarise_all


def _register(name: str, *params: Type, rest: Type | None = None) -> None:
    @function(name, *params, rest=rest, needs="nothing")
    def fresh(*args: Value) -> Value:
        # No two results are known to be equal, so none shares a symbol.
        reasons = summarise_all(args).reasons | {Reason(Cause.IMPURE, name)}
        return Unknown(uuid4().bytes, reasons, STRING, not_null=True)


_register("uuid")
_register("timestamp")
_register("plantimestamp")
_register("bcrypt", STRING, rest=NUMBER)
