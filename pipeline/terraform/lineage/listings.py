"""Which attributes list several things in an order that a data source or a provider decides."""

from __future__ import annotations

import re

from pipeline.hcl.syntax import Expr, ObjectOf, TupleOf
from pipeline.terraform.configs.model import Argument, Declaration, Module, SourceFile
from pipeline.terraform.providers import quirks
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.providers.schema import Member

_PLURAL = re.compile(r"(?<!s)(?<!statu)(?<!alia)(?<!dn)(?<!tl)(?<!redi)(?<!_rd)(?<!_ef)s$|_set$")
_EXACT_FILTER = re.compile(
    r"(?i)(?:tag:|group-|display_?)?name|cidr-?(?:block)?|.*subnet-id|default|association\.main"
)
_DECIDING_ARGUMENT = re.compile(r"(?:display_)?name|name_regex|sort_\w+|order_by|most_recent|limit")


def may_have_listings(module: Module, catalogue: Catalogue) -> bool:
    """Return whether the module's text may read a listing of its own. Cheaper than tracing."""
    for block in module.resources.values():
        if block.kind == "data" and _PLURAL.search(block.type):
            return True
        schema = catalogue.data_source(block.type) if block.kind == "data" else None
        names = [n for n, member in schema.members.items() if _is_set(member)] if schema else []
        names += [str(name) for type_, name in quirks.VALIDATION_OPTIONS if type_ == block.type]
        if any(f".{name}" in file.code for name in names for file in module.files):
            return True
    return False


def _is_set(member: Member) -> bool:
    return member.kind == "set" and member.computed and not member.members


def is_listing(declaration: Declaration, name: str, member: Member) -> bool:
    """Return whether an attribute that the configuration leaves unset is such a list.

    Most lists that a provider fills in are not: they wrap one object, as `identity[0]` does, or
    are fixed for the life of the object, as name servers and DKIM tokens are.
    """
    if quirk := quirks.VALIDATION_OPTIONS.get((declaration.type, name)):
        return _has_other_domains(declaration, quirk)
    if any(block.type == name for block in declaration.body.blocks):
        return False
    if declaration.kind != "data" or (declaration.type, name) in quirks.FIXED_LISTS:
        return False
    if not _PLURAL.search(declaration.type):
        return _is_set(member)
    return member.kind in ("list", "set", "any") and name != "id" and not _is_decided(declaration)


def _has_other_domains(certificate: Declaration, quirk: quirks.ValidationOptions) -> bool:
    """Return whether it may need a second record. `*.a.test` has the same record as `a.test`."""
    arguments = certificate.body.arguments
    others, own = arguments.get(quirk.other_domains), arguments.get(quirk.domain)
    if others is None or own is None:
        return False
    if not isinstance(others.expr, TupleOf):
        return True
    names = [own.text, *map(others.file.text, others.expr.items)]
    return len({re.sub(r'\*\.|["{}$]', "", name) for name in names}) > 1


def _is_decided(search: Declaration) -> bool:
    """Return whether a search is for one thing, or says itself how to order what it finds."""
    singular = search.type.rpartition("_")[2].removesuffix("s")
    if search.type in quirks.SINGLE_RESULTS or re.split("[-_]", search.name)[-1] == singular:
        return True
    for name, argument in search.body.arguments.items():
        if _DECIDING_ARGUMENT.fullmatch(name) or _has_name_tag(argument):
            return True
    filters = [block.body.arguments for block in search.body.blocks if block.type == "filter"]
    return any(_is_exact(f["name"], f["values"]) for f in filters if {"name", "values"} <= set(f))


def _has_name_tag(argument: Argument) -> bool:
    items = argument.expr.items if isinstance(argument.expr, ObjectOf) else ()
    return any(
        argument.file.text(key).strip('"') == "Name" and _is_one(v, argument.file)
        for key, v in items
    )


def _is_exact(name: Argument, values: Argument) -> bool:
    items = values.expr.items if isinstance(values.expr, TupleOf) else ()
    is_naming = _EXACT_FILTER.fullmatch(name.text.strip('"')) is not None
    return is_naming and len(items) == 1 and _is_one(items[0], values.file)


def _is_one(name: Expr, file: SourceFile) -> bool:
    """Return whether a name has no open end. Names that share a start differ in how they end."""
    return not file.text(name).endswith(('*"', '?"'))
