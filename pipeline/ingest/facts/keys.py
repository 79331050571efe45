"""The best key for each positional repetition by its source alone, and the key of its fix."""

from __future__ import annotations

import json
import re
from collections.abc import Collection

from pipeline.analysis.identity.counts import count_parts
from pipeline.analysis.identity.field_uses import FieldUse, field_uses
from pipeline.analysis.identity.keys import (
    KeyRanking,
    field_rank,
    is_category,
    is_generated,
    is_label,
    is_prose,
    is_setting,
)
from pipeline.analysis.identity.lookups import looked_up_arguments
from pipeline.analysis.identity.positional import PositionAnalysis, drivers
from pipeline.fix.outcomes import ChosenKey, Target
from pipeline.ingest.facts.rows import Rows, repetition_id
from pipeline.terraform.configs.model import Module
from pipeline.terraform.lineage.budget import Budget
from pipeline.terraform.lineage.repetitions import Dependence, Repetition, picked_part
from pipeline.terraform.lineage.shapes import ANYTHING
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.providers.quirks import VALIDATION_OPTIONS
from pipeline.terraform.values.secrets import is_secret_name

_OBSTACLES = ("after_apply", "sensitive", "maybe_secret", "maybe_after_apply")
_CALL = re.compile(r"\bmodule\.[\w-]+")
# The cloud names its zones, so their IDs are known before any apply.
_ZONE_IDS = re.compile(r"(availability_zone|(^|[._])az)_ids?$")
_UNNAMING = ("type", "policy", "policy_document", "content", "user_data", "yaml_body", "manifest")


def record(
    rows: Rows, positions: PositionAnalysis, catalogue: Catalogue, own: Collection[Module]
) -> None:
    for repetition, sources in positions.positional.items():
        reads = dict.fromkeys(
            source.dependence
            for source in sources
            if source.dependence.role == "pick" and source.block is None
        )
        if reads and repetition.module in own:
            looked_up = looked_up_arguments(repetition.declaration)
            direct = [read for read in reads if read.argument not in looked_up]
            _record(rows, repetition, direct or list(reads), positions, catalogue)


def record_chosen(rows: Rows, target: Target, key: ChosenKey, with_callers: bool) -> None:
    rows.add(
        "fix_key_facts",
        module_dir=target.folder,
        address=target.address,
        fields=json.dumps(sorted(key.fields)),
        is_map_key=key.is_map_key,
        is_added=key.is_added,
        with_callers=with_callers,
    )


def _record(
    rows: Rows,
    repetition: Repetition,
    reads: list[Dependence],
    positions: PositionAnalysis,
    catalogue: Catalogue,
) -> None:
    declaration = repetition.declaration
    schema = catalogue.resource(declaration.type) if declaration.type else None
    written = field_uses(reads, schema, as_written=not _is_product(reads))
    uses = dict(zip(reads, written, strict=True))
    rankings = {
        source: KeyRanking([use for read, use in uses.items() if read.source is source], [source])
        for source in {read.source for read in reads}
    }
    obstacles: dict[FieldUse, set[str]] = {use: set() for use in uses.values()}
    for read, use in uses.items():
        obstacles[use] |= _obstacles(read, use, rankings[read.source], positions)

    counted = {place for each in drivers(repetition) for place in _places(each, positions)}
    parts = count_parts(repetition.module, declaration)
    is_length = parts is None or parts.listed is not None

    def order(read: Dependence) -> tuple[object, ...]:
        use, ranking = uses[read], rankings[read.source]
        # Among the arguments that a field feeds, the advice names the one that makes it a key.
        alone = KeyRanking([use], []).rank(use.path)
        is_second_list = is_length and counted.isdisjoint(_places(read, positions))
        usable = is_second_list, ranking.only_describes(use.path), bool(obstacles[use])
        return *usable, ranking.rank(use.path), alone, use.argument, use.path

    best = min(reads, key=order)
    if not is_label(uses[best].path):
        # A field that only happens to be usable is no key. Say why the one that identifies is not.
        siblings = [read for read in reads if read.source is best.source]
        naming = [read for read in siblings if rankings[read.source].identifies(uses[read].path)]
        best = min(naming, key=order, default=best)
    use, ranking = uses[best], rankings[best.source]
    own = {
        read: each
        for read, each in uses.items()
        if _places(read, positions) == _places(best, positions)
    }
    usable = [each for each in own.values() if obstacles[each] <= {"maybe_after_apply"}]
    paths = [use.path] if obstacles[use] else _key_paths(use, usable, ranking, best)
    if "_record" in declaration.type and paths == [use.path] and use.path:
        # One name may have records of several types.
        paths += {each.path for each in usable if each.argument == "type" and each.path} - {
            use.path
        }
    obstacle = next((each for each in _OBSTACLES if each in obstacles[use]), None)
    if validated := _validation_key(best, positions):
        paths, obstacle = [(validated,)], None
    is_as_read = all(read.path == each.path for read, each in own.items())
    is_as_read = is_as_read and not any(_is_collection(best, path) for path in paths)
    # A method or a type tells instances apart only within the block that they belong to.
    is_partial = len(paths) == 1 and is_category(use.path) and bool(positions.leaders[repetition])
    rows.add(
        "key_facts",
        repetition_id=repetition_id(repetition.module, declaration, repetition.construct),
        fields=json.dumps(sorted(".".join(path) for path in paths if path)),
        argument=use.argument or None if use.path in paths else None,
        identifies=bool(validated) or (ranking.identifies(use.path) and not is_partial),
        is_setting=not is_label(use.path) and _only_tunes(use),
        obstacle=obstacle,
        is_validation=bool(validated),
        is_as_read=is_as_read and not _has_defaults(repetition, paths),
    )


def _is_product(reads: list[Dependence]) -> bool:
    """Return whether the fields that are read come from plain values and from objects alike.

    Such elements are made from several lists, so only the names that the block reads fit them all.
    """
    kinds = {(read.source, bool(picked_part(read)[0])) for read in reads if read.path}
    return len(kinds) > len({source for source, _ in kinds})


def _only_tunes(use: FieldUse) -> bool:
    """Return whether it feeds a size, a type or a document, none of which names an instance."""
    name = use.argument.rpartition(".")[2]
    return not use.in_identity and (name in _UNNAMING or is_setting((name,)))


def _key_paths(
    best: FieldUse, usable: list[FieldUse], ranking: KeyRanking, read: Dependence
) -> list[tuple[str, ...]]:
    """Return the fields that make the key together. `best` ranks first, and is what `read` uses."""
    identity = {each.path for each in usable if each.in_identity and each.path}
    if len(identity) > 1:
        return sorted(identity)
    if not best.path:
        # An object that is passed on whole is no key, but its name is.
        names = read.source.element.contents.names or ()
        labels = [(n,) for n in names if is_label((n,)) and not ranking.may_be_secret((n,))]
        return [min(labels, key=lambda path: (field_rank(path), path), default=())]
    if ranking.identifies(best.path) or is_label(best.path):
        return [best.path]
    # A firewall rule has no name: only all that it says tells it from the others.
    return sorted(
        {best.path}.union(
            each.path
            for each in usable
            if each.path
            and not (is_prose(each.path[-1]) or is_setting(each.path))
            and not ranking.only_describes(each.path)
            and not _is_collection(read, each.path)
        )
    )


def _is_collection(read: Dependence, path: tuple[str, ...]) -> bool:
    """Return whether that field of the elements is known to be no string or number."""

    def kind() -> str:
        shape = read.source.element
        for name in path:
            shape = shape.attribute(name) or ANYTHING
        return shape.kind

    return Budget().attempt(kind) in ("list", "set", "map")


def _places(read: Dependence, positions: PositionAnalysis) -> set[tuple[str, int, str]]:
    return {(o.path, o.line, o.name) for o, _ in positions.routes(read.source)}


def _validation_key(read: Dependence, positions: PositionAnalysis) -> str | None:
    """Return the field that is known at plan time, if it reads a certificate's validations."""
    for origin, _ in positions.routes(read.source):
        names = origin.name.split(".")
        if options := VALIDATION_OPTIONS.get((names[0], *names[2:3])):
            return options.key
    return None


def _has_defaults(repetition: Repetition, paths: list[tuple[str, ...]]) -> bool:
    """Return whether the block reads one of the fields as if an element might lack it."""
    texts = [argument.text for _, argument in repetition.declaration.body.all_arguments()]
    guarded = [text for text in texts if "lookup(" in text or "try(" in text]
    return any(path[-1] in text for path in paths if path for text in guarded)


def _is_secret_at_some_calls_only(read: Dependence, positions: PositionAnalysis) -> bool:
    """Return whether nothing in the list's names suggests a secret but the labels of some calls.

    `module.api_with_token` beside `module.api` tells two calls apart, and not what the list holds.
    """
    routes = positions.routes(read.source)
    names = [name for origin, via in routes for name in (origin.name, *via)]
    labels = {is_secret_name(call) for name in names for call in _CALL.findall(name)}
    return len(labels) > 1 and not any(is_secret_name(_CALL.sub("", name)) for name in names)


def _obstacles(
    read: Dependence, use: FieldUse, ranking: KeyRanking, positions: PositionAnalysis
) -> set[str]:
    """Return what keeps a field from being a key."""
    taints = picked_part(read)[1]
    found = taints & {"after_apply", "sensitive"}
    if "impure" in taints:
        found.add("after_apply")
    if use.path and _is_secret_at_some_calls_only(read, positions):
        ranking = KeyRanking(ranking.uses, [])
    if ranking.may_be_secret(use.path):
        found.add("maybe_secret")
    for origin, _ in positions.shifting_routes(read.source):
        # We cannot see what every caller passes, and an ID is rarely known before apply.
        is_unseen = origin.kind in ("input", "outside") and not origin.name.startswith("data.")
        names = [".".join(use.path)] if use.path else [origin.name, use.argument]
        if is_unseen and any(is_generated(name) and not _ZONE_IDS.search(name) for name in names):
            found.add("maybe_after_apply")
    return found
