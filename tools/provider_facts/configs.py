"""Builds configurations that a provider accepts, by reading its complaints."""

from __future__ import annotations

import re
from collections.abc import Mapping
from enum import Enum
from typing import Any

from tools.provider_facts import samples
from tools.provider_facts.fields import UNKNOWN, Field, FieldPath
from tools.provider_facts.protocol import Diagnostic, Provider

_ROUNDS = 24
_INDEX = re.compile(r"\[\d+\]|\[Value\(.*?\)\]")
_CONFLICT = re.compile(
    r"conflicts with|only one of .* can be|cannot be (specified|set|used)|attributes specified when"
    r"|cannot be configured together|must not be (set|specified)|[Ee]xactly one of"
)
_MISSING = re.compile(
    r"must be (specified|set|configured|provided)|required|must have a configuration value"
    r"|must contain at least|must (set|specify)|[Mm]issing|one of these"
)


class Variant(Enum):
    """Which of an argument's two sample values it holds; a collection can hold both."""

    FIRST = 0
    SECOND = 1
    BOTH = 2
    UNKNOWN = 3


# Every field that is set, blocks included.
Config = dict[FieldPath, Variant]


class Configurer:
    """Remembers, for one resource type, which sample values the provider has refused."""

    def __init__(
        self, provider: Provider, type: str, root: Field, seeds: Mapping[str, Any]
    ) -> None:
        self._provider, self._type, self._root = provider, type, root
        self._seeded = [tuple(name.split(".")) for name in seeds]
        self._pairs: dict[FieldPath, list[samples.Pair]] = {
            tuple(name.split(".")): [tuple(pair)] for name, pair in seeds.items()
        }
        self._refused: dict[FieldPath, list[samples.Pair]] = {}
        self._tolerated: set[Diagnostic] = set()

    def minimal(self) -> Config:
        config = self.adding({}, ())
        for path in self._seeded:
            config = self.adding(config, path)
        return self.settled(config, ())

    def adding(self, config: Config, path: FieldPath) -> Config:
        """With the field set, and the blocks around it, and whatever those require."""
        config = dict(config)
        for depth in range(len(path) + 1):
            self._require(config, path[:depth])
        children = self._root.at(path).children
        if path and not any(each[:-1] == path for each in config):
            # Providers treat an empty block as none at all.
            settable = [name for name, child in children.items() if child.settable]
            settable.sort(key=lambda name: bool(children[name].children))
            if settable and len(path) < 6:
                return self.adding(config, (*path, settable[0]))
        return config

    def settled(self, config: Config, keep: FieldPath) -> Config:
        """As near to valid as its errors lead. Planning does not validate, so near often does."""
        for _ in range(_ROUNDS):
            reply = self._provider.validate(self._type, self.render(config))
            errors = [each for each in reply.errors if each not in self._tolerated]
            mended = self.mended(config, errors, keep)
            if mended is None:
                self._tolerated.update(errors)
                break
            config = mended
        return config

    def mended(self, config: Config, errors: list[Diagnostic], keep: FieldPath) -> Config | None:
        """One step towards validity, or None when the errors suggest none."""
        refusals: dict[FieldPath, str] = {}
        for error in errors:
            named = self._named(config, error)
            present = [p for p in named if p in config]
            if _CONFLICT.search(error.text) and len(present) > 1:
                rivals = [p for p in present if p != keep[: len(p)]]
                if rivals := [p for p in rivals if not self._root.at(p).required]:
                    return without(config, rivals[-1])
            elif _MISSING.search(error.text) and (absent := [p for p in named if p not in config]):
                return self.adding(config, min(absent, key=self._is_deprecated))
            elif leaves := [p for p in present if not self._root.at(p).children]:
                refusals[leaves[0]] = f"{refusals.get(leaves[0], '')}\n{error.text}"
        resampled = [self.resample(path, text) for path, text in refusals.items()]
        return config if any(resampled) else None

    def resample(self, path: FieldPath, error: str = "") -> bool:
        """Move on to other values for the argument. With none left, go back to the first."""
        if path in self._seeded:
            return False
        pairs, refused = self._candidates(path), self._refused.setdefault(path, [])
        if pairs[0] in refused:
            return False
        refused.append(pairs[0])
        fresh = [p for p in samples.suggested(error, self._kind(path)) + pairs if p not in refused]
        self._pairs[path] = fresh or refused[:1]
        return bool(fresh)

    def render(self, config: Config) -> dict[str, Any]:
        return self._object(config, (), second=False)

    def _object(self, config: Config, path: FieldPath, second: bool) -> dict[str, Any]:
        present = [each for each in config if each[:-1] == path]
        values = {each[-1]: self._value(config, each, second) for each in present}
        return self._root.at(path).complete(values)

    def _value(self, config: Config, path: FieldPath, second: bool) -> Any:
        field, variant = self._root.at(path), config[path]
        if variant is Variant.UNKNOWN:
            return UNKNOWN
        picks = [False, True] if variant is Variant.BOTH else [second or variant is Variant.SECOND]
        if not (field.children or field.is_block):
            pair = self._candidates(path)[0]
            return samples.shaped(field.schema["type"], [pair[pick] for pick in picks])
        objects = [self._object(config, path, pick) for pick in picks]
        if field.kind == "map":
            return {f"key{at}": each for at, each in enumerate(objects)}
        return objects[0] if field.kind == "single" else objects

    def _require(self, config: Config, path: FieldPath) -> None:
        if path in config:
            return
        if path:
            config[path] = Variant.FIRST
        for name, child in self._root.at(path).children.items():
            if child.required:
                self._require(config, (*path, name))

    def _candidates(self, path: FieldPath) -> list[samples.Pair]:
        if path not in self._pairs:
            self._pairs[path] = samples.candidates(path[-1], self._kind(path))
        return self._pairs[path]

    def _kind(self, path: FieldPath) -> str:
        return samples.scalar_kind(self._root.at(path).schema["type"])

    def _is_deprecated(self, path: FieldPath) -> bool:
        return bool(self._root.at(path).schema.get("deprecated"))

    def _named(self, config: Config, error: Diagnostic) -> list[FieldPath]:
        """The fields an error is about: the one it points at, then those its text names."""
        pointed = self._existing(error.path)
        named = [pointed] if pointed else []
        for word in re.findall(r"[a-z][a-z0-9_.]*[a-z0-9]", _INDEX.sub("", error.text)):
            steps = tuple(step for step in word.split(".") if not step.isdigit())
            # An error inside a set points only at the set, and names its field in words.
            inner = [each[:-1] for each in config if pointed and each[: len(pointed)] == pointed]
            for parent in (*inner, pointed[:-1], ()):
                if self._existing((*parent, *steps)) == (*parent, *steps):
                    named.append((*parent, *steps))
                    break
        usable = (path for path in named if path != ("id",) and self._root.at(path).settable)
        return list(dict.fromkeys(usable))

    def _existing(self, path: FieldPath) -> FieldPath:
        field = self._root
        for depth, name in enumerate(path):
            if name not in field.children:
                return path[:depth]
            field = field.children[name]
        return path


def without(config: Config, path: FieldPath) -> Config:
    return {each: variant for each, variant in config.items() if each[: len(path)] != path}
