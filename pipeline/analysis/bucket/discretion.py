"""What of a state may be written down: instance keys and element names that are no secrets."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from pipeline.analysis.blast_radius.element_names import MAX_NAME
from pipeline.terraform.configs.addresses import Address, spell
from pipeline.terraform.states.secrets import Secrets
from pipeline.terraform.values.model import Value
from pipeline.terraform.values.name_fields import by_name
from pipeline.terraform.values.secrets import is_secret_name, looks_like_credential

_STRING_KEY = re.compile(r'\["((?:[^"\\]|\\.)*)"\]')
_NAME = re.compile(r"[\w.:/@*+-]+")
_HIDDEN_KEY = "[(sensitive)]"


class Discretion:
    """The test for texts that may come from some states, whose `secrets` are known."""

    def __init__(self, secrets: Callable[[], Sequence[Secrets]]) -> None:
        self._secrets = secrets

    def allows(self, text: str) -> bool:
        is_suspect = is_secret_name(text) or looks_like_credential(text)
        return not is_suspect and not any(each.holds(text) for each in self._secrets())

    def name(self, element: Value) -> str | None:
        """Return what to call an element, if anything may be shown."""
        name = by_name(element)
        if not isinstance(name, str) or len(name) > MAX_NAME or not _NAME.fullmatch(name):
            return None
        return name if self.allows(name) else None

    def address(self, address: Address) -> str:
        return self.with_hidden_keys(spell(address))

    def without_secrets(self, text: str) -> str:
        for secrets in self._secrets():
            text = secrets.hide(text, "(sensitive)")
        return text

    def with_hidden_keys(self, text: str) -> str:
        """Return a text with addresses in it, less the instance keys that may be secret."""
        return _STRING_KEY.sub(lambda key: key[0] if self.allows(key[1]) else _HIDDEN_KEY, text)
