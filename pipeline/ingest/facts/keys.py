"""The best key for each positional repetition by its source alone, and the key of its fix."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from pipeline.analysis.identity.count_factors import count_factors
from pipeline.analysis.identity.field_uses import FieldUse, field_uses, only_selects
from pipeline.analysis.identity.keys import (
    KeyRanking,
    field_rank,
    is_category,
    is_generated,
    is_label,
    is_setting,
    is_shared,
)
from pipeline.analysis.identity.lookups import looked_up_arguments
from pipeline.analysis.identity.positional import PositionAnalysis, drivers
from pipeline.analysis.identity.unfit_keys import (
    cuts_chunks,
    holds_position,
    is_chunked,
    is_known_with_document,
    may_be_null,
    trims_element,
)
from pipeline.fix.outcomes import ChosenKey, Target
from pipeline.ingest.facts.rows import Rows, repetition_id
from pipeline.terraform.configs.model import Body, Module
from pipeline.terraform.lineage.budget import Budget
from pipeline.terraform.lineage.repetitions import Dependence, Repetition, picked_part
from pipeline.terraform.lineage.shapes import ANYTHING
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.providers.quirks import VALIDATION_OPTIONS
from pipeline.terraform.values.name_fields import NameRank
from pipeline.terraform.values.secrets import is_secret_name

_OBSTACLES = ("after_apply", "sensitive", "maybe_secret", "position", "maybe_after_apply")
_CALL = re.compile(r"\bmodule\.[\w-]+")
# The cloud names its zones, so their IDs are known before any apply.
_ZONE_IDS = re.compile(r"(availability_zone|(^|[._])az)_ids?$")
_SCOPE = re.compile(r"(^|\.)namespace$|^\w+_(id|arn|name)$|^(location|region|project|zone)$")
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
        for_each=key.for_each,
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
    for use in (each for each, found in obstacles.items() if "after_apply" in found):
        if all(is_known_with_document(repetition, read) for read in reads if uses[read] == use):
            obstacles[use].remove("after_apply")

    counted = {place for each in drivers(repetition) for place in _places(each, positions)}
    is_length = not declaration.count or bool(count_factors(repetition.module, declaration).lists)

    def is_second_list(read: Dependence) -> bool:
        return is_length and counted.isdisjoint(_places(read, positions))

    def order(read: Dependence) -> tuple[object, ...]:
        use, ranking = uses[read], rankings[read.source]
        # Among the arguments that a field feeds, the advice names the one that makes it a key.
        alone = KeyRanking([use], []).rank(use.path)
        usable = is_second_list(read), ranking.only_describes(use.path), bool(obstacles[use])
        is_looked_up = (_name_in_block(read, positions) or "").startswith("data.")
        return *usable, ranking.rank(use.path), is_looked_up, alone, use.argument, use.path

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
    repeating = set(_dynamic_blocks(declaration.body))
    nullable = {each.path for read, each in own.items() if may_be_null(repetition, read, each)}
    nullable -= {each.path for read, each in own.items() if not may_be_null(repetition, read, each)}
    path = use.path if use.path or obstacles[use] else _label(best, ranking)
    obstacle = next((each for each in _OBSTACLES if each in obstacles[use]), None)
    if validated := _validation_key(best, positions):
        path, obstacle = (validated,), None
    is_as_read = all(read.path == each.path for read, each in own.items())
    is_collection = _is_collection(best, path) or use.argument in repeating
    # A method or a type tells instances apart only within the block that they belong to.
    is_partial = is_category(use.path) and bool(positions.leaders[repetition])
    identifies = bool(validated) or (ranking.identifies(use.path) and not is_partial)
    needs_more = is_shared(path) or any(
        _tells_apart(each, ranking) for each in own.values() if each.path not in ((), path)
    )
    rows.add(
        "key_facts",
        repetition_id=repetition_id(repetition.module, declaration, repetition.construct),
        fields=_listed([path]),
        argument=use.argument or None if use.path == path else None,
        only_selects=only_selects(declaration, use),
        identifies=identifies,
        is_enough=identifies and not (needs_more or is_collection or path in nullable),
        is_paired=use.argument != "name"
        and any(_completes(each, use) for read, each in uses.items() if read not in own),
        is_setting=is_collection or (not is_label(use.path) and _only_tunes(use)),
        obstacle=obstacle,
        is_validation=bool(validated),
        # Chunks that are read item by item are pairs or the like, which stay together.
        is_chunked=cuts_chunks(declaration)
        or (not any(read.path for read in own) and is_chunked(best.source)),
        is_trimmed=not path and trims_element(declaration),
        is_as_read=is_as_read and not (is_collection or _has_defaults(repetition, path)),
        is_read_whole=not any(read.path for read in own) and path == use.path,
        collection=_name_in_block(best, positions),
        is_counted=not (counted and is_second_list(best)),
        fed_arguments=" ".join(sorted({each.argument.partition(".")[0] for each in ranking.uses})),
        derived_arguments=" ".join(sorted(_derived_arguments(own))),
        nullable_fields=_listed(nullable),
        reference_fields=json.dumps(sorted(_references(own, positions))),
    )


def _listed(paths: Iterable[tuple[str, ...]]) -> str:
    return json.dumps(sorted(".".join(path) for path in paths if path))


def _derived_arguments(own: Mapping[Dependence, FieldUse]) -> set[str]:
    """Return the arguments that are made from an element, and not from its position as well."""
    tops = {read: use.argument.partition(".")[0] for read, use in own.items()}
    return set(tops.values()) - {top for read, top in tops.items() if holds_position(read)}


def _dynamic_blocks(body: Body, prefix: str = "") -> Iterator[str]:
    for block in body.blocks:
        if block.for_each:
            yield prefix + block.type
        yield from _dynamic_blocks(block.body, f"{prefix}{block.type}.")


def _name_in_block(read: Dependence, positions: PositionAnalysis) -> str | None:
    """Return the variable, local value or data source through which the block reads the list."""
    names = {(*via, origin.name)[0] for origin, via in positions.routes(read.source)}
    name = names.pop() if len(names) == 1 else ""
    return name if name.startswith(("var.", "local.", "data.")) else None


def _label(read: Dependence, ranking: KeyRanking) -> tuple[str, ...]:
    """Return the name field of an object that is passed on whole, or the empty path."""
    names = read.source.element.contents.names or ()
    labels = [(n,) for n in names if is_label((n,)) and not ranking.may_be_secret((n,))]
    return min(labels, key=lambda path: (field_rank(path), path), default=())


def _tells_apart(use: FieldUse, ranking: KeyRanking) -> bool:
    """Return whether two instances of one name may differ in this field.

    A name need only be unique within its namespace, and a record's within its type.
    """
    return (
        ranking.identifies(use.path)
        or use.path in ranking.identity
        or (use.replaces and bool(_SCOPE.search(use.argument)))
        or use.argument == "type"
    )


def _completes(other: FieldUse, use: FieldUse) -> bool:
    """Return whether another argument helps to identify the instance, as a grant's policy does."""
    is_fixed = other.in_identity or (other.replaces and other.is_required)
    return is_fixed and other.argument != use.argument


def _references(own: Mapping[Dependence, FieldUse], positions: PositionAnalysis) -> set[str]:
    """Return the fields that a caller passes as IDs or ARNs, with "" for the whole element."""
    found, named = set(), {use.path for use in own.values() if use.argument == "display_name"}
    for read, use in own.items():
        routes = positions.routes(read.source)
        inputs = [n for o, via in routes for n in (*via, o.name) if n.startswith("var.")]
        names = [".".join(use.path), use.argument] if use.path else [*inputs, use.argument]
        # Some providers call a name that the author chooses an ID.
        is_name = use.argument.endswith("_id") and use.path in named
        is_called_name = field_rank(use.path) in (NameRank.NAME, NameRank.SOME_NAME)
        if inputs and any(map(_is_id, names)) and not (is_name or is_called_name):
            found.add(".".join(use.path))
    return found


def _is_id(name: str) -> bool:
    return is_generated(name) and not _ZONE_IDS.search(name)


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


def _has_defaults(repetition: Repetition, path: tuple[str, ...]) -> bool:
    """Return whether the block reads the field as if an element might lack it."""
    texts = [argument.text for _, argument in repetition.declaration.body.all_arguments()]
    guarded = [text for text in texts if "lookup(" in text or "try(" in text]
    return bool(path) and any(path[-1] in text for text in guarded)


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
    if holds_position(read):
        found.add("position")
    if not positions.routes(read.source) and _is_id(".".join(use.path) or use.argument):
        # Nothing is known of the list, as when its variable is in a file that could not be read.
        found.add("maybe_after_apply")
    for origin, _ in positions.shifting_routes(read.source):
        # We cannot see what every caller passes, and an ID is rarely known before apply.
        is_unseen = origin.kind in ("input", "outside") and not origin.name.startswith("data.")
        names = [".".join(use.path)] if use.path else [origin.name, use.argument]
        if is_unseen and any(map(_is_id, names)) and use.argument != "availability_zone":
            found.add("maybe_after_apply")
    return found
