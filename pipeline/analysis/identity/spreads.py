"""Which positional blocks are spreads: pools whose instances a list only assigns or places.

A spread has a size of its own, so its instances have no natural key and keep their indexes.
"""

from __future__ import annotations

import re

from pipeline.analysis.identity.counts import count_parts, numbered_arguments, single_list_arguments
from pipeline.analysis.identity.positional import ElementSource, PositionAnalysis, drivers
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.configs.references import collections_in
from pipeline.terraform.lineage.repetitions import Repetition

_PLACEMENT = re.compile(r"(^|[._])(zone|subnet_id|subnetwork)$")
_ONE_FOR_EACH_PLACE = re.compile("association|attachment|iam|mount")
_SINGULAR = re.compile(r"var\.(\w+?)(s?|s?_(ids|arns|names|list))")
_LINK = re.compile(r"_(association|attachment|member|membership|permission|rule)$")


def spreads(analysis: PositionAnalysis) -> set[Repetition]:
    """Return the pools that are assigned round-robin from a list, or placed in zones or subnets.

    A block that only follows spreads is one too. One that follows any other positional block is
    not, unless it is placed round-robin or reaches that block only through one that is.
    """
    pools = {each for each in analysis.positional if _is_pool(analysis, each)}
    placed = placed_round_robin(analysis)

    def follows_only_pools(repetition: Repetition) -> bool:
        leaders = analysis.leaders[repetition]
        direct = {source.block for source in analysis.positional[repetition]}
        beyond = {far for near in placed.intersection(leaders) for far in analysis.leaders[near]}
        return all(
            leader in pools or (leader in beyond and leader.declaration not in direct)
            for leader in leaders
        )

    return {each for each in pools if each in placed or follows_only_pools(each)}


def placed_round_robin(analysis: PositionAnalysis) -> set[Repetition]:
    """Return the pools whose only use of a position is to cycle through zones or subnets.

    Servers that cycle through the subnets of a block are not tied to that block's instances.
    """
    return {
        repetition
        for repetition, sources in analysis.positional.items()
        if not drivers(repetition)
        and all(_wraps(source) and _places(repetition, source) for source in sources)
    }


def _is_pool(analysis: PositionAnalysis, repetition: Repetition) -> bool:
    """Return whether no list gives the block its size, or anything but a rotation or a place."""
    sources = analysis.positional[repetition]
    # A key feeds no argument, so it says nothing of what its list is used for.
    uses = [source for source in sources if source.block or source.dependence.role != "key"]
    return (
        bool(uses)
        and all(source.block or _wraps(source) or _places(repetition, source) for source in uses)
        and all(source.block for source in analysis.sources(drivers(repetition)))
        and not any(_is_counted_beside(repetition, source) for source in sources)
        and not _is_one_for_each_element(repetition, sources)
    )


def _wraps(source: ElementSource) -> bool:
    return source.dependence.how == "wrapped"


def _places(repetition: Repetition, source: ElementSource) -> bool:
    is_placement = _PLACEMENT.search(source.dependence.argument or "") is not None
    return is_placement and not _ONE_FOR_EACH_PLACE.search(repetition.declaration.type)


def _is_counted_beside(repetition: Repetition, source: ElementSource) -> bool:
    """Return whether the count is a variable that is named or described as the list's length."""
    listed = next((name for name in source.via if not name.startswith("local.")), "")
    parts = count_parts(repetition.module, repetition.declaration)
    if not (name := _SINGULAR.fullmatch(listed)):
        return False
    size = parts.size.file.text(parts.size.expr) if parts else repetition.argument.text
    stems = f"({name[1]}s?|{listed.removeprefix('var.').removesuffix('s')}s?)"
    if re.search(rf"var\.(num(ber)?_(of_)?)?{stems}(_(count|length|len|num))?\b", size):
        return True
    variables = repetition.module.variables
    sizes = collections_in(parts.size.expr) if parts else ()
    return any(
        _describes_length(variables[each[4:]], listed[4:])
        for each in sizes
        if each.startswith("var.") and each[4:] in variables
    )


def _describes_length(variable: Declaration, listed: str) -> bool:
    """Return whether its description is like "the number of entries in var.rules"."""
    description = variable.body.arguments.get("description")
    length = r"(length|size|(number|count) of (entries|elements|items|values))"
    pattern = rf"(?i)\b{length} (of|in) (the )?(list )?\W?(var\.)?{re.escape(listed)}\b"
    return description is not None and re.search(pattern, description.text) is not None


def _is_one_for_each_element(repetition: Repetition, sources: list[ElementSource]) -> bool:
    """Return whether it is a link to one list's element, and a second would be a duplicate."""
    declaration = repetition.declaration
    return (
        _LINK.search(declaration.type) is not None
        and not any(source.block for source in sources)
        and len({source.dependence.source for source in sources}) == 1
        and single_list_arguments(declaration) == numbered_arguments(declaration, set())
    )
