"""What providers do that no schema records. `quirks.toml` has the facts, and what each means."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.terraform.configs.model import Body, Declaration
from pipeline.terraform.providers.schema import ResourceType
from pipeline.terraform.values.conversion import to_string
from pipeline.terraform.values.model import Map, Seq, Value

FILE = Path(__file__).with_name("quirks.toml")
_TABLE = tomllib.loads(FILE.read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Spelling:
    """The ways in which a provider lets one value of an argument be written."""

    argument: str
    why: str
    ignore_case: bool = False
    ignore_spaces: bool = False
    optional_suffix: str = ""
    synonyms: Mapping[str, str] = field(default_factory=dict)

    def normal(self, text: str) -> str:
        """Return the one form that all spellings of the value share."""
        text = text.lower() if self.ignore_case else text
        text = text.replace(" ", "") if self.ignore_spaces else text
        text = text.removesuffix(self.optional_suffix)
        return self.synonyms.get(text, text)


@dataclass(frozen=True)
class ValidationOptions:
    """An attribute that the provider derives from a certificate's domains while it plans."""

    attribute: str
    when: Mapping[str, str]
    domain: str
    other_domains: str
    key: str
    after_apply: Sequence[str]
    why: str

    def value(
        self, argument: Callable[[str], Value], unknown: Callable[[str, str], Value]
    ) -> Seq | None:
        """Return the set, if the domains are known. `unknown` gives a domain's other fields."""
        others = argument(self.other_domains) or Seq(())
        if not isinstance(others, Seq) or any(argument(k) != v for k, v in self.when.items()):
            return None
        domains = [argument(self.domain), *others.items]
        names = [domain for domain in domains if isinstance(domain, str)]
        if len(names) < len(domains):
            return None
        options = [
            Map({self.key: name} | {each: unknown(name, each) for each in self.after_apply})
            for name in sorted(set(names))
        ]
        return Seq(tuple(options), "set")


@dataclass(frozen=True)
class Policies:
    """How to recognise an argument that holds a policy, which is compared by meaning."""

    argument_suffix: str
    version_key: str
    versions: Sequence[str]
    rendered_by: Sequence[str]
    defaults: Mapping[str, str]
    why: str


@dataclass(frozen=True)
class GeneratedNames:
    """How a provider names an object when it is given only the start of the name."""

    suffix: str
    pattern: str
    why: str

    def may_include(self, name: str) -> bool:
        """Return whether the provider may have generated the name."""
        return re.fullmatch(self.pattern, name) is not None


@dataclass(frozen=True)
class DefaultTags:
    """The provider setting whose tags are merged into those of its resources."""

    setting: str
    argument: str
    attribute: str
    why: str


@dataclass(frozen=True)
class InlineVolumes:
    """The nested blocks that give a server a volume, and the argument that deletes one with it."""

    blocks: Sequence[str]
    deletes: str
    why: str

    def bodies_in(self, declaration: Declaration) -> list[Body]:
        """Return the resource's volumes. One left to a variable does not count."""
        return [
            block.body
            for block in declaration.body.blocks
            if block.type in self.blocks and not (block.for_each and "var." in block.for_each.text)
        ]


@dataclass(frozen=True)
class DataGuard:
    """An argument that, with `value`, spares the data of an instance that is destroyed."""

    argument: str
    value: bool
    outcome: str
    why: str
    by_default: Sequence[str] = ()


def _names(kind: str) -> tuple[str, ...]:
    return tuple(name for entry in _TABLE[kind] for name in entry["names"])


def _values(kind: str) -> dict[str, str]:
    return {name: value for entry in _TABLE[kind] for name, value in entry["values"].items()}


def _path(dotted: str) -> tuple[Hashable, ...]:
    """Return "TYPE.ATTRIBUTE" as a tuple, to be compared with a type and an attribute's path."""
    return tuple(dotted.split("."))


IDENTIFIERS = _names("identifiers")
ALWAYS_GENERATED = _names("always_generated")
UNIQUE_ATTRIBUTES = frozenset(map(_path, _names("unique_attributes")))
RESERVED_IDENTIFIERS = _names("reserved_identifiers")
RANDOM_IDS = _names("random_ids")
LOCAL_FILES = _names("local_files")
NEVER_NULL = frozenset(map(_path, _names("never_null")))
STORED_ARGUMENTS = {_path(name): source for name, source in _values("stored_arguments").items()}
TRIGGER_ARGUMENTS = _values("trigger_arguments")
EXPIRING_DATA = _values("expiring_data")
MERGED_ATTRIBUTES = _values("merged_attributes")
SHARED_ATTRIBUTES = {_path(name): source for name, source in _values("shared_attributes").items()}
RENDERED_ATTRIBUTES = frozenset(map(_path, _names("rendered_attributes")))
IMPORTED_WITHOUT_ARGUMENTS = _names("imported_without_arguments")
VALIDATION_OPTIONS = {
    _path(entry["attribute"]): ValidationOptions(**entry) for entry in _TABLE["validation_options"]
}
SINGLE_RESULTS = _names("single_results")
SORTED_RESULTS = _names("sorted_results")
DOCUMENT_LISTS = {_path(entry["attribute"]): entry["text"] for entry in _TABLE["document_lists"]}
FIXED_LISTS = frozenset(map(_path, _names("fixed_lists")))
NUMBERED_OUTPUTS = _names("numbered_outputs")
NUMBERED_LISTS = frozenset(map(_path, _names("numbered_lists")))
KEPT_ON_DESTROY: Mapping[str, Value] = _values("kept_on_destroy")
ADOPTING_TYPES = frozenset(_TABLE["adopting_types"]["names"])
_DESTROYS_ADOPTED = _TABLE["adopting_types"]["unless"]
INLINE_VOLUMES = InlineVolumes(**_TABLE["inline_volumes"])
DATA_GUARDS = tuple(DataGuard(**entry) for entry in _TABLE["data_guards"])
DRAWS = _names("draws")
WRITE_ONLY_SUFFIXES = _names("write_only_suffixes")
ORDERED_BLOCKS = _names("ordered_blocks")
IMPLIED_BLOCKS = {_path(entry["block"]): entry["arguments"] for entry in _TABLE["implied_blocks"]}
OPAQUE_TEXT = _names("opaque_text")
TRIGGERS_IGNORING_NULL = frozenset(map(_path, _names("triggers_ignoring_null")))
SPELLINGS = {entry["argument"]: Spelling(**entry) for entry in _TABLE["spellings"]}
POLICIES = Policies(**_TABLE["policies"])
GENERATED_NAMES = GeneratedNames(**_TABLE["generated_names"])
HARMLESS_SETTINGS = _names("harmless_settings")
HARMLESS_SETTING_PREFIXES = _names("harmless_setting_prefixes")
PUBLIC_SETTINGS = _names("public_settings")
DEFAULT_TAGS = DefaultTags(**_TABLE["default_tags"])


def is_kept_on_destroy(declaration: Declaration, argument: Callable[[str], Value]) -> bool:
    """Return whether an instance with these arguments leaves its remote object when destroyed."""
    if declaration.type in ADOPTING_TYPES:
        is_set = _DESTROYS_ADOPTED in declaration.body.arguments
        return not is_set or argument(_DESTROYS_ADOPTED) in (False, "false")
    return any(argument(name) in (kept, to_string(kept)) for name, kept in KEPT_ON_DESTROY.items())


def takes_empty_map_for_null(schema: ResourceType | None) -> bool:
    """Return whether the type uses the older plugin SDK, known by an `id` that may be set."""
    identifier = schema.members.get("id") if schema else None
    return identifier is not None and identifier.optional
