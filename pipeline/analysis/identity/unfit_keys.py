"""The parts of an element that are no keys, whatever their names: null ones and positions."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from pipeline.analysis.identity.composition import parts_of
from pipeline.analysis.identity.counts import bare
from pipeline.analysis.identity.field_uses import FieldUse
from pipeline.hcl.syntax import Binary, Call, Expr, For, GetAttr, Literal, ObjectOf, walk
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.configs.references import traversal, unguarded
from pipeline.terraform.configs.selections import as_selection, selections_in
from pipeline.terraform.lineage.budget import Budget
from pipeline.terraform.lineage.files import is_document
from pipeline.terraform.lineage.marks import FromElement, Origin, Position, taints
from pipeline.terraform.lineage.repetitions import Dependence, Repetition
from pipeline.terraform.lineage.shapes import ANYTHING, NOTHING, Shape, TupleItems

_TRIMS = ("trimspace", "trim", "chomp")


def is_chunked(collection: Shape) -> bool:
    """Return whether the elements are the chunks of a list, whose members any edit shifts."""

    def has_chunks() -> bool:
        # A chunk has the very sources of the list of chunks.
        cut = (p for p in parts_of(collection) if p.sources and p.element.kind == "list")
        is_cut = any(part.element.sources is part.sources for part in cut)
        return (is_cut or _is_own_slice(collection.element)) and collection.element.kind == "list"

    return Budget().attempt(has_chunks) is True


def _is_own_slice(element: Shape) -> bool:
    """Return whether it is cut from a list at a place that a loop's number decides."""
    picks = (mark for mark in element.marks if type(mark) is FromElement and mark.by)
    return any(mark.source is source for mark in picks for source in element.sources)


def cuts_chunks(declaration: Declaration) -> bool:
    """Return whether each instance slices its own chunk from a list, at a multiple of its index."""
    starts = (each.key for each in selections_in(declaration) if each.function == "slice")
    return any(type(n) is Binary and n.operator == "*" for start in starts for n in walk(start))


def trims_element(declaration: Declaration) -> bool:
    """Return whether the block takes the spaces off the element that it reads by position."""
    picks = {id(each.expr) for each in selections_in(declaration)}
    exprs = [each.expr for _, each in declaration.body.all_arguments()]
    exprs += [declaration.for_each.expr] if declaration.for_each else []
    calls = (n for expr in exprs for n in walk(expr) if isinstance(n, Call) and n.name in _TRIMS)
    return any(
        id(text) in picks
        or traversal(text) == ["each", "value"]
        or _is_own_loop_value(text, declaration)
        for call in calls
        for text in map(bare, call.args[:1])
    )


def _is_own_loop_value(expr: Expr, declaration: Declaration) -> bool:
    loop = bare(declaration.for_each.expr) if declaration.for_each else None
    return isinstance(loop, For) and traversal(expr) == [loop.value_name]


def holds_position(read: Dependence) -> bool:
    """Return whether the part that is read is made from its element's index in some list."""

    def is_numbered() -> bool:
        marks = _field(read.source.element, read.path or ()).marks - read.source.marks
        return any(type(mark) is Position and mark.how == "index" for mark in marks)

    return Budget().attempt(is_numbered) is True


def is_known_with_document(repetition: Repetition, read: Dependence) -> bool:
    """Return whether only a decoded document that the block repeats over can make the part unknown.

    Such a document is unknown as a whole, so the part is known whenever the instances are.
    """

    def is_whole() -> bool:
        counted = (each.source for each in repetition.dependences if each.role == "driver")
        documents = {o for each in counted for o, _ in each.routes() if is_document(o)}
        late = taints(_field(read.source.element, read.path or ()).marks, "after_apply")
        return any(o in documents for o, _ in read.source.routes()) and late <= read.source.marks

    return Budget().attempt(is_whole) is True


def may_be_null(repetition: Repetition, read: Dependence, use: FieldUse) -> bool:
    """Return whether the source shows that an element may lack the field, or leave it null."""
    if not use.path:
        return False
    name, body = use.path[-1], repetition.declaration.body
    argument = body.arguments.get(use.argument)
    if use.is_required and argument and _is_all_of(name, bare(argument.expr)):
        return False
    exprs = [each.expr for _, each in body.all_arguments()]
    is_guarded = any(_guards(node, name) for expr in exprs for node in walk(expr))
    is_plain = any(_is_read(node, name) for expr in exprs for node in unguarded(expr))
    shown = partial(_is_shown_null, repetition, read.source, use.path)
    return (is_guarded and not is_plain) or Budget().attempt(shown) is True


def _is_shown_null(repetition: Repetition, collection: Shape, path: tuple[str, ...]) -> bool:
    routes, name, defined = collection.routes(), path[-1], repetition.module.locals
    variables = (origin.declaration for origin, _ in routes if origin.kind == "input")
    names = {each.removeprefix("local.") for _, via in routes for each in via}
    exprs = (defined[each].body.arguments["value"].expr for each in names & defined.keys())
    return (
        any(_is_optional(each, name) for each in variables if each)
        or any(_guards(n, name) and _falls_back_to_null(n) for expr in exprs for n in walk(expr))
        or any(_is_null(_field(each, path)) for each in _written_elements(collection))
    )


def _is_optional(variable: Declaration, name: str) -> bool:
    """Return whether the variable's type has an `optional()` of that name with a null default."""
    written = variable.body.arguments.get("type")
    for node in walk(written.expr) if written else ():
        for key, value in node.items if isinstance(node, ObjectOf) else ():
            if _is_text(key, name) and isinstance(value, Call) and value.name == "optional":
                return len(value.args) == 1 or _falls_back_to_null(value)
    return False


def _is_null(field: Shape) -> bool:
    """Return whether it is null, or a variable that is null by default."""
    if field.kind == "null":
        return field is not NOTHING
    origins = (each for each in field.sources if isinstance(each, Origin))
    defaults = (o.declaration.body.arguments.get("default") for o in origins if o.declaration)
    return any(default and default.text == "null" for default in defaults)


def _written_elements(collection: Shape) -> Iterator[Shape]:
    for part in parts_of(collection):
        yield from part.contents.items if isinstance(part.contents, TupleItems) else ()


def _field(element: Shape, path: tuple[str, ...]) -> Shape:
    for name in path:
        element = element.attribute(name) or ANYTHING
    return element


def _is_read(expr: Expr, name: str) -> bool:
    """Return whether the expression reads the field, and fails if there is none."""
    if isinstance(expr, GetAttr):
        return expr.name == name
    selection = as_selection(expr)
    return bool(selection and selection.is_one_element and _is_text(selection.key, name))


def _guards(expr: Expr, name: str) -> bool:
    """Return whether the expression reads the field, and has a fallback if there is none."""
    match expr:
        case Call("lookup", (_, key, _)):
            return _is_text(key, name)
        case Call("try", (*attempts, _)):
            return any(_is_read(node, name) for each in attempts for node in walk(each))
    return False


def _is_all_of(name: str, argument: Expr) -> bool:
    """Return whether the argument is null wherever the field is."""
    if isinstance(argument, Call) and _guards(argument, name):
        is_alone = argument.name == "lookup" or len(argument.args) == 2
        return is_alone and _falls_back_to_null(argument)
    return _is_read(argument, name)


def _falls_back_to_null(expr: Expr) -> bool:
    last = expr.args[-1] if isinstance(expr, Call) else None
    return isinstance(last, Literal) and last.value is None


def _is_text(expr: Expr, text: str) -> bool:
    return isinstance(found := bare(expr), Literal) and found.value == text
