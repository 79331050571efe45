from decimal import Decimal

import pytest

from pipeline.hcl.parser import parse_expression
from pipeline.terraform.evaluation.constant import evaluate_constant
from pipeline.terraform.values.conversion import convert
from pipeline.terraform.values.model import Cause, EvalError, Map, Reason, Sensitive, Seq, Unknown
from pipeline.terraform.values.operators import binary
from pipeline.terraform.values.types import parse_type
from pipeline.terraform.values.unknowns import MAX_REASONS, derived, reasons_in, symbol_of, unmark
from tests.support.expressions import compute, show

LACKED = Unknown("x", frozenset({Reason(Cause.INPUT, "var.x")}))


def constraint(text):
    return parse_type(parse_expression(text), evaluate_constant)


@pytest.mark.parametrize(
    ("type", "given", "expected"),
    [
        ('"list"', '[1, "a"]', 'tolist([ "1", "a", ])'),
        ('"map"', "{ a = 1 }", 'tomap({ "a" = 1 })'),
        ('"string"', "true", '"true"'),
        ("list", "[]", "tolist([])"),
        ("set(number)", '["10", 9, 10]', "toset([ 9, 10, ])"),
        ("tuple([string, bool])", '[1, "true"]', '[ "1", true, ]'),
        ("object({ a = string })", "{ a = 1, extra = 2 }", '{ "a" = "1" }'),
        ("object({ a = optional(string) })", "{}", '{ "a" = null }'),
        ("object({ a = optional(string, 1) })", "{ a = null }", '{ "a" = "1" }'),
        (
            "object({ a = optional(object({ b = optional(number, 2) }), {}) })",
            "{}",
            '{ "a" = { "b" = 2 } }',
        ),
        ("object({ a = optional(object({ b = optional(number, 2) })) })", "{}", '{ "a" = null }'),
        (
            "set(object({ a = optional(number, 1) }))",
            "[{}, { a = 1 }]",
            'toset([ { "a" = 1 }, ])',
        ),
        (
            "map(object({ a = any }))",
            '{ x = { a = 1 }, y = { a = "b" } }',
            'tomap({ "x" = { "a" = "1" } "y" = { "a" = "b" } })',
        ),
        ("list(string)", "[sensitive(1), 2]", 'tolist([ (sensitive value), "2", ])'),
        ("set(string)", "[sensitive(1), 2]", "(sensitive value)"),
        ("list(string)", "null", "null"),
    ],
)
def test_conversion(type, given, expected):
    assert show(convert(compute(given), constraint(type))) == expected


@pytest.mark.parametrize(
    ("type", "given"),
    [
        ("number", "true"),
        ("bool", "1"),
        ("list(string)", "{}"),
        ("map(any)", "{ a = 1, b = [] }"),
        ("object({ a = string })", "{}"),
        ("tuple([string])", "[]"),
    ],
)
def test_refused_conversion(type, given):
    with pytest.raises(EvalError):
        convert(compute(given), constraint(type))


@pytest.mark.parametrize("text", ["text", "list()", "optional(string)", "object([])", "1"])
def test_invalid_constraint(text):
    with pytest.raises(EvalError):
        constraint(text)


def test_an_unknown_keeps_its_symbol_only_where_conversion_keeps_its_value():
    def symbol(type):
        return convert(LACKED, constraint(type)).symbol

    assert symbol("string") == symbol("list(string)") == LACKED.symbol
    assert symbol("set(string)") != LACKED.symbol
    assert symbol("object({ a = optional(number, 1) })") != symbol(
        "object({ a = optional(number, 2) })"
    )


def test_symbols_tell_apart_what_python_takes_as_equal():
    values = [1, True, "1", Seq((1,)), Seq((True,)), Seq((1,), "list"), Map({"1": 1}), None, 0]
    assert len({symbol_of(value) for value in values}) == len(values)


def test_symbols_ignore_marks_key_order_and_spelling():
    plain = Map({"a": Decimal("1.5"), "b": 100})
    marked = Map({"b": Sensitive(Decimal("1E+2")), "a": Decimal("1.50")})
    assert symbol_of(plain) == symbol_of(marked)
    assert unmark(marked) == plain


def test_reasons_stay_few_but_keep_every_cause():
    many = [Unknown(n, frozenset({Reason(Cause.AFTER_APPLY, f"r[{n}]")})) for n in range(500)]
    reasons = reasons_in(derived("join", Seq((LACKED, *many))))
    assert len(reasons) == MAX_REASONS + 1
    assert {reason.cause for reason in reasons} == {Cause.INPUT, Cause.AFTER_APPLY}


def test_a_deciding_operand_settles_logic():
    assert binary("&&", LACKED, False) is False
    assert binary("&&", None, True) is binary("&&", True, None) is False
    assert binary("&&", False, Sensitive(True)) == Sensitive(False)
    assert binary("||", True, LACKED) is True
    assert binary("&&", True, LACKED).reasons == LACKED.reasons
