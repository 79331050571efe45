"""What may be secret although nothing marks it sensitive: told by its name, or by how it looks.

Authors forget `sensitive`, not every provider's schema is known, and plans, reports and addresses
are widely read. So both tests err towards secrecy: `secret_id` counts, because in Vault it is a
password. Only a name that says what else it holds, such as `secret_names`, does not.
"""

from __future__ import annotations

import re
from functools import lru_cache

_SECRET_NAME = re.compile(
    r"password|passwd|passphrase|secret|token|credential|(private|api|access|shared)_?key"
    # These are also parts of harmless words, so they count only at the end of a name.
    r"|((?<!by)pass|pwd|psk)s?(_?(hash|string|value|data))?(?![\w-])",
    re.IGNORECASE,
)
_ABOUT_A_SECRET = re.compile(
    r"[\w-]+(?<![_-]by)[_-](names?|arns?|ttl|length)(?![\w-])", re.IGNORECASE
)
_IAM_MEMBER = re.compile(r"(?:user|group|serviceAccount|mailto):(?=[\w.+-]+@[\w-]+(?:\.[\w-]+)+$)")
_CREDENTIAL = re.compile(
    r":[^:/@]*@|[0-9a-fA-F]{24}|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}"
    r"|\b(?:AKIA|ASIA|AIza|gh[opsu]_|github_pat_|glpat-|xox\w-|sk[-_])"
)
_CLOUD_ID = re.compile(r"[a-z]+-(?:[0-9a-f]{8}|[0-9a-f]{17})")
_RUN = re.compile(r"[A-Za-z0-9]{12,}")
_SYLLABLE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_WORD = re.compile(r"""[^\s"',]+""")


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    """Return whether a name, or any name in a path such as `db.psk[0]`, suggests a secret."""
    return _SECRET_NAME.search(_ABOUT_A_SECRET.sub("", name)) is not None


def looks_like_credential(text: str) -> bool:
    """Return whether the text holds a known form of credential, or a long random-looking run."""
    if member := _IAM_MEMBER.match(text):
        text = text[member.end() :]
    runs = [] if _CLOUD_ID.fullmatch(text) else _RUN.findall(text)
    is_random = any(len(_SYLLABLE.findall(run)) * 3 > len(run) for run in runs)
    return is_random or _CREDENTIAL.search(text) is not None


def mask_credentials(text: str, mask: str) -> str:
    """Return the text with `mask` in place of each word that looks like a credential."""
    return _WORD.sub(lambda word: mask if looks_like_credential(word[0]) else word[0], text)
