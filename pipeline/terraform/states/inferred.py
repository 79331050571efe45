"""The configuration before an edit, as the state that applying it would leave."""

from __future__ import annotations

from collections.abc import Sequence

from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.bodies import AttributePath, type_for
from pipeline.terraform.evaluation.edits import Edit
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.evaluation.state import (
    IDENTIFIERS,
    EmptyState,
    is_early,
    is_stored_input,
    label,
)
from pipeline.terraform.evaluation.symbols import IDENTIFIER, recipe
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.values.model import ANY, STRING, Cause, Reason, Unknown, Value
from pipeline.terraform.values.unknowns import unmark

# As good as IDs: no two instances draw the same.
_RANDOM = {
    "random_id": ("hex", "dec", "b64_std", "b64_url"),
    "random_password": ("result",),
    "random_uuid": ("result",),
}


class AppliedState(EmptyState):
    """What was known only after apply is now a symbol tied to its instance."""

    def delays(self, reader: Instance) -> list[Reason]:
        return []

    def computed(self, instance: Instance, path: AttributePath, member: Member | None) -> Value:
        schema = instance.block.schema
        if member and is_early(instance, member):
            return self.early(instance, path, member)
        if is_stored_input(instance, path):
            return unmark(instance.argument("input"))
        if schema and schema.id_copies and path == ("id",):
            return instance.attribute(schema.id_copies)
        reasons = frozenset([Reason(Cause.OUTSIDE, f"{label(instance, path)}, kept in the state")])
        if len(path) == 1 and path[0] in (
            *IDENTIFIERS,
            *_RANDOM.get(instance.declaration.type, ()),
        ):
            symbol = recipe(IDENTIFIER, (instance.declaration.type, path[0], instance.spelling))
            return Unknown(symbol, reasons, STRING, not_null=True)
        type_ = type_for(member) if member else ANY
        return Unknown(f"stored {instance.spelling} {path!r}", reasons, type_)


def applied(
    loader: Loader, environment: Environment, catalogue: Catalogue, edits: Sequence[Edit] = ()
) -> Evaluation:
    """The "before" of a prediction. It keeps what it has computed, so reuse it."""
    return Evaluation(loader, environment, catalogue, edits=edits, state=AppliedState())
