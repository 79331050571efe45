"""What the probes ask of a provider. Kept apart from gRPC so that tests can play the provider."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol

from tools.provider_facts.fields import FieldPath


@dataclass(frozen=True, slots=True)
class Diagnostic:
    text: str
    path: FieldPath = ()


@dataclass(frozen=True, slots=True)
class Reply:
    state: Any = None
    requires_replace: tuple[FieldPath, ...] = ()
    errors: tuple[Diagnostic, ...] = ()


class Provider(Protocol):
    """`failures` counts the calls that ended in a panic or a timeout."""

    failures: int

    def validate(self, type: str, config: Any) -> Reply: ...

    def plan(self, type: str, prior: Any, proposed: Any, config: Any) -> Reply: ...

    def import_id(self, type: str, id: str) -> Reply: ...

    def import_and_read(self, type: str, id: str) -> Reply: ...
