"""A converted block's `for_each`, as the advice of its finding quotes it."""

from __future__ import annotations

from pipeline.fix.reasons import Declined
from pipeline.fix.strategies.for_each.chains import Chain
from pipeline.fix.strategies.for_each.expressions import ForEachExpressions
from pipeline.fix.strategies.for_each.loop import Loop
from pipeline.fix.strategies.frozen.writer import MapWriter
from pipeline.terraform.values.secrets import is_secret_name, looks_like_credential

MAX_LENGTH = 200


class _Inline(ForEachExpressions):
    """Spells out what the fix would put in a local value for several readers."""

    @property
    def _needs_a_name(self) -> bool:
        return False

    def _named(self, gated: str) -> None:
        return None


def quoted_for_each(chain: Chain, loop: Loop) -> str | None:
    """Return the expression, if it is short, no secret, and needs no other edit to work."""
    freezing, writer = chain.freezings[loop], MapWriter()
    own = _Inline(chain, loop, lambda code, _: code.text, writer)
    if own.inherits_keys or freezing.table or freezing.indexes or loop.declaration.file.is_json:
        return None
    if loop.single:
        # The fix keeps whichever element is first, where a person can name the one that is meant.
        return None
    try:
        text = own.for_each(None)
    except Declined:
        return None
    needs_more = any(writer.splices()) or any(x.declaration.address in text for x in chain.loops)
    may_be_secret = looks_like_credential(text) or ('"' in text and is_secret_name(text))
    if (secrets := chain.usage.secrets) and secrets.hide(text, "") != text:
        return None
    return text if len(text) <= MAX_LENGTH and not (needs_more or may_be_secret) else None
