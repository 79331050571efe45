"""Why a fix is declined."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import NamedTuple

from pipeline.hcl.syntax import HclError


class FixReason(StrEnum):
    """The code of a reason to decline, published as `fix_reason`. docs/fix-reasons.md has each."""

    # What could not be seen
    UNREAD_FILE = "unread-file"
    NOT_UNDERSTOOD = "not-understood"
    UNREAD_CALLER = "unread-caller"
    UNKNOWN_CALLERS = "unknown-callers"
    REMOTE_CALLER = "remote-caller"
    CALLER_IN_OTHER_REPOSITORY = "caller-in-other-repository"
    STATE_MISMATCH = "state-mismatch"
    NO_INSTANCES = "no-instances"
    UNKNOWN_COLLECTION = "unknown-collection"
    UNKNOWN_MODULE_INSTANCES = "unknown-module-instances"

    # Keys
    UNKNOWN_KEY = "unknown-key"
    SENSITIVE_KEY = "sensitive-key"
    DUPLICATE_ELEMENTS = "duplicate-elements"
    NO_KEY = "no-key"
    KEY_HOLDS_INDEX = "key-holds-index"

    # The block
    INDEX_AS_VALUE = "index-as-value"
    PARALLEL_LIST = "parallel-list"
    PAIRED_BLOCK = "paired-block"
    FOLLOWS_UNFIXED_BLOCK = "follows-unfixed-block"
    STILL_REPLACED = "still-replaced"
    COUNT_NOT_LENGTH = "count-not-length"
    EACH_VALUE_TAKEN = "each-value-taken"
    MIXED_TYPES = "mixed-types"
    INVALID_BLOCK = "invalid-block"
    STATIC_REFERENCE = "static-reference"

    # Moves
    TERRAFORM_VERSION = "terraform-version"
    KEY_COLLISION = "key-collision"
    EXISTING_MOVED_BLOCK = "existing-moved-block"
    CONFLICTING_MOVES = "conflicting-moves"
    ROOT_IS_CALLED = "root-is-called"
    IMPORT_BY_INDEX = "import-by-index"

    # Source that cannot be rewritten
    THIRD_PARTY_MODULE = "third-party-module"
    JSON_SYNTAX = "json-syntax"
    GENERATED_FILE = "generated-file"
    OVERRIDE_FILE = "override-file"
    OUTSIDE_FOLDER = "outside-folder"
    SHARED_FILE = "shared-file"
    COMMENT_IN_EXPRESSION = "comment-in-expression"
    MULTILINE_COLLECTION = "multiline-collection"
    ONE_LINE_BLOCK = "one-line-block"
    TOO_COMPLEX = "too-complex"

    # The check of the rewrite
    INVALID_REWRITE = "invalid-rewrite"
    PLAN_NOT_EMPTY = "plan-not-empty"
    PLAN_FAILS = "plan-fails"
    VALUE_MAY_CHANGE = "value-may-change"
    NOT_CHECKED = "not-checked"
    INTERNAL_ERROR = "internal-error"

    # missing-id and import-id-format
    NO_IDENTIFIER = "no-identifier"
    FALLBACK_IN_USE = "fallback-in-use"
    PROVIDER_VERSION = "provider-version"
    IMPORT_ID_PARTS = "import-id-parts"


class OutdatedFile(NamedTuple):
    """A file that rules out moved blocks. The `obstacle` is a clause that says how."""

    path: str
    obstacle: str


class Declined(Exception):
    """The reason why no fix is safe. It reaches the warehouse, so it never quotes a value.

    It `awaits_apply` if it is for a value that a resource gives, and may give only once applied.
    """

    def __init__(
        self,
        code: FixReason,
        reason: str,
        advice: str,
        *,
        awaits_apply: bool = False,
        outdated: OutdatedFile | None = None,
    ) -> None:
        super().__init__(f"{reason}. {advice}.")
        self.code = code
        self.awaits_apply = awaits_apply
        self.outdated = outdated


def needs_upgrade(path: str, obstacle: str, least_minor: int = 1) -> Declined:
    """Return the reason to decline for a file that holds Terraform below that release of 1."""
    return Declined(
        FixReason.TERRAFORM_VERSION,
        obstacle,
        f"Upgrade to 1.{least_minor} or later first",
        outdated=OutdatedFile(path, obstacle),
    )


@contextmanager
def declining_the_intricate() -> Iterator[None]:
    """Raise Declined where code that a fix puts together does not parse, or nests too deeply."""
    try:
        yield
    except (HclError, RecursionError):
        raise Declined(
            FixReason.TOO_COMPLEX,
            "Its expressions are too intricate to rewrite",
            "Convert it by hand",
        ) from None
