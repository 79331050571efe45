"""Finds the list behind a `count` or a numbering, under conditions or in other words."""

from __future__ import annotations

from pipeline.fix.moves import variables_behind
from pipeline.fix.source.expressions import (
    Code,
    code_of,
    defined,
    names_in,
    negated,
    parsed,
    signature,
    variable_at,
)
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.syntax import (
    Binary,
    Call,
    Conditional,
    Expr,
    For,
    Literal,
    ObjectOf,
    TupleOf,
    ungroup,
)
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import address_of

MAX_GATES = 8


def is_same(module: Module, one: Code, other: Code) -> bool:
    return signature(module, one) == signature(module, other)


def ungated(module: Module, code: Code, depth: int = 0) -> tuple[Code, list[Code]]:
    """Return `x` and the conditions, for `enabled ? x : 0` and `x * flag`."""
    meaning = defined(module, code)
    match meaning.expr:
        case Conditional(test, then, otherwise) if _is_nothing(otherwise):
            inner, gate = meaning.part(then), meaning.part(test)
        case Conditional(test, then, otherwise) if _is_nothing(then):
            inner, gate = meaning.part(otherwise), negated(meaning.part(test))
        case Binary("*", Literal(1), other) | Binary("*", other, Literal(1)):
            return meaning.part(other), []
        case Binary("*", left, right) if found := _switched(module, meaning, left, right):
            inner, gate = found
        case _:
            return code, []
    inner, gates = ungated(module, inner, depth + 1) if depth < MAX_GATES else (inner, [])
    return inner, [*_terms(gate), *gates]


def _switched(module: Module, product: Code, left: Expr, right: Expr) -> tuple[Code, Code] | None:
    for number, switch in ((left, right), (right, left)):
        meaning = defined(module, product.part(switch))
        match meaning.expr:
            case Conditional(test, Literal(1), Literal(0)):
                return product.part(number), meaning.part(test)
            case Conditional(test, Literal(0), Literal(1)):
                return product.part(number), negated(meaning.part(test))
    return None


def only_tests_for_items(module: Module, gate: Code, items: Code) -> bool:
    match gate.expr:
        case Binary(">" | "!=", left, Literal(0)):
            tested = defined(module, gate.part(left)).operand_of("length")
            measured = [items, *filter(None, [items.operand_of("keys")])]
            return tested is not None and any(is_same(module, tested, each) for each in measured)
        case Binary("!=", left, TupleOf(())):
            mappings = gate.part(left).operand_of("values"), items.operand_of("keys")
            return bool(mappings[0] and mappings[1] and is_same(module, mappings[0], mappings[1]))
    return False


def one_or_all(module: Module, number: Code) -> tuple[Code, Code] | None:
    """Return the condition and the other number, for `shared ? 1 : length(x)`."""
    meaning = defined(module, number)
    match meaning.expr:
        case Conditional(test, Literal(1), otherwise):
            return meaning.part(test), meaning.part(otherwise)
        case Conditional(test, then, Literal(1)):
            return negated(meaning.part(test)), meaning.part(then)
    return None


def is_written_size(module: Module, number: Code, items: Code) -> bool:
    match defined(module, number).expr, defined(module, items).expr:
        case Literal(int() | str() as size), TupleOf(elements):
            return str(size) == str(len(elements))
    return False


def is_no_setting(module: Module, number: Code) -> bool:
    """Return whether the number is written out, or is the greatest or least of some lengths."""
    number = defined(module, number)
    match number.expr:
        case Call("max" | "min", operands, False):
            return all(defined(module, number.part(each)).operand_of("length") for each in operands)
    return isinstance(number.expr, Literal)


def measured_by(module: Module, number: Code, items: Code) -> Code | None:
    """Return the list, if the number is its length in other words."""
    number, made = defined(module, number), defined(module, items)
    match number.expr, made.expr:
        case (Binary("+", a, b), Call("concat", (x, y))) | (
            Binary("*", a, b),
            Call("setproduct", (x, y)),
        ):
            lengths = [number.part(side).operand_of("length") for side in (a, b)]
            measured = [each.text for each in lengths if each]
            return items if measured == [made.part(x).text, made.part(y).text] else None
        case Call("try", (length, Literal(0))), _:
            tried = number.part(length).operand_of("length")
            if tried and is_same(module, tried, items):
                # `length` fails on a null, and so must what takes its place.
                may_be_null = variables_behind(module, [items.expr])
                listed = f"coalesce({items.text}, [])" if may_be_null else items.text
                is_plain = may_be_null and variable_at(module, items.text)
                return parsed(listed if is_plain else f"try({listed}, [])")
    return None


def unwrapped(code: Code) -> Code:
    """Return the `x` of `flatten([x])` or `split(",", join(",", x))`, idioms of old Terraform."""
    match code.expr:
        case Call("flatten", (TupleOf((inner,)) | inner,), False):
            return code.part(inner)
        case Call("split", (Literal(at), Call("join", (Literal(by), inner), False))) if at == by:
            return code.part(inner)
    return code


def without_fallback(items: Code) -> Code:
    """Return the `x` of `coalesce(x, [])` or `try(x, [])`."""
    match items.expr:
        case Call("try" | "coalesce", (first, TupleOf(()))):
            return without_fallback(items.part(first))
    return items


def passed_length(
    usage: ModuleUsage, module: Module, number: Code, items: Code, depth: int = 0
) -> Declaration | None:
    """Return the variable `number`, if every call sets it to the length of the variable `items`."""
    counter, listed = (
        variable_at(module, address_of(defined(module, each).expr)) for each in (number, items)
    )
    calls = usage.lineage.callers.get(module)
    # A module that only examples call stands as a root, for the callers that are out of sight.
    roots = (*usage.group.environments, *usage.environments(module))
    is_root = any(each.module == module.folder for each in roots)
    if not (counter and listed and calls) or is_root or depth > MAX_GATES:
        return None
    defaults = [
        code_of(d) for each in (counter, listed) if (d := each.body.arguments.get("default"))
    ]
    if len(defaults) == 2 and not is_written_size(module, *defaults):
        return None  # The next caller may leave both alone.
    for caller, call in calls:
        size, given = (
            call.body.arguments.get(each.name) or each.body.arguments.get("default")
            for each in (counter, listed)
        )
        if not (size and given):
            return None
        pair = code_of(size), code_of(given)
        measured = defined(caller, pair[0]).operand_of("length")
        if not (
            (measured and is_same(caller, measured, pair[1]))
            or is_written_size(caller, *pair)
            or passed_length(usage, caller, *pair, depth + 1)
        ):
            return None
    return counter


def numbered_list(code: Code) -> Code | None:
    """Return the list, if the code only numbers its elements without a plain `for i, x in list`."""

    def counted(expr: Expr) -> Code | None:
        length = code.part(expr).operand_of("range")
        return length.operand_of("length") if length else None

    def is_name(expr: Expr, name: str | None) -> bool:
        return code.part(expr).text in (name, f"tostring({name})")

    match code.expr:
        case Call("zipmap", (numbers, values)) if found := counted(numbers):
            return found if found.text == code.part(values).text else None
        case Call("toset", (Call("formatlist", (Literal("%s" | "%d" | "%v"), numbers), False),)):
            return counted(numbers)
        case Call("toset", (For(index, name, over, None, value, None),)):
            if is_name(value, index):
                return code.part(over)
            return counted(over) if is_name(value, name) else None
        case For(None, name, over, key, value, None) if key and (found := counted(over)):
            is_element = code.part(value).text == f"{found.text}[{name}]"
            return found if is_name(key, name) and is_element else None
    return None


def only_numbers(code: Code) -> Code | None:
    """Return the list, if the code is `{ for i, x in list : i => x }` with any key made of `i`."""
    match code.expr:
        case For(str(), name, over, key, value, None, False) if key:
            is_plain = code.part(value).text == name and name not in names_in([key])
            return code.part(over) if is_plain else None
    return None


def _is_nothing(expr: Expr) -> bool:
    match ungroup(expr):
        case Literal(0 | "0") | ObjectOf(()) | TupleOf(()):
            return True
        case Call("toset" | "tomap", (operand,)):
            return _is_nothing(operand)
    return False


def _terms(test: Code) -> list[Code]:
    match test.expr:
        case Binary("&&", left, right):
            return [*_terms(test.part(left)), *_terms(test.part(right))]
    return [test]
