"""What the console cannot show: reasons, symbols, limits, and the edge of the repository."""

from dataclasses import dataclass, field
from decimal import Decimal
from random import Random

import pytest

from pipeline.sources.tree import MemoryTree, Tree
from pipeline.terraform.functions import call
from pipeline.terraform.functions.registry import FUNCTIONS
from pipeline.terraform.values.model import (
    STRING,
    Cause,
    EvalError,
    Map,
    Reason,
    Sensitive,
    Seq,
    Type,
    Unknown,
)
from pipeline.terraform.values.unknowns import reasons_in, symbol_of
from tests.support.expressions import compute, show


@dataclass
class Host:
    tree: Tree = field(default_factory=lambda: MemoryTree({"a": b"x"}))
    cwd: str = "."
    steps: int = 0

    def render(self, template_text, variables):
        return template_text

    def spend(self, steps):
        self.steps += steps


def unknown(name, cause=Cause.INPUT, **known):
    return Unknown(name, frozenset({Reason(cause, name)}), **known)


def causes(value):
    return {reason.cause for reason in reasons_in(value)}


@pytest.mark.parametrize("text", ["uuid()", "timestamp()", "plantimestamp()", 'bcrypt("a", 4)'])
def test_impure_results_name_the_function_and_never_equal_each_other(text):
    first, second = compute(text), compute(text)
    assert first.reasons == {Reason(Cause.IMPURE, text.partition("(")[0])}
    assert first.symbol != second.symbol


@pytest.mark.parametrize(
    "text", ['provider::aws::arn_parse("a")', 'rsadecrypt("a", "b")', 'base64gzip("a")', "1 / 0"]
)
def test_what_we_cannot_compute_is_unknown_and_equals_itself(text):
    assert causes(compute(text)) == {Cause.UNSUPPORTED}
    assert compute(text).symbol == compute(text).symbol


def test_an_unknown_result_is_identified_by_its_function_and_operands():
    texts = ["upper(var.a)", "lower(var.a)", "upper(var.b)", "trim(var.a, 1)", "trim(var.a, 2)"]
    symbols = [compute(text, a=unknown("a"), b=unknown("b")).symbol for text in texts * 2]
    assert symbols[:5] == symbols[5:]
    assert len(set(symbols)) == 5


def test_reasons_gather_from_every_operand():
    value = compute("max(var.a, var.b)", a=unknown("a"), b=unknown("b", Cause.AFTER_APPLY))
    assert causes(value) == {Cause.INPUT, Cause.AFTER_APPLY}


def test_zipmap_keeps_its_keys_over_values_that_only_we_lack():
    text = 'zipmap(["a", "b"], var.ids)'
    lacked = compute(text, ids=unknown("ids", Cause.OUTSIDE))
    assert sorted(lacked.items) == ["a", "b"]
    assert lacked.items["a"].symbol != lacked.items["b"].symbol
    assert isinstance(compute(text, ids=unknown("ids", Cause.AFTER_APPLY)), Unknown)


def test_functions_from_before_terraform_0_15():
    assert show(compute('list("a", 1)')) == 'tolist([ "a", "1", ])'
    assert show(compute('map("a", 1, "b", 2)')) == 'tomap({ "a" = 1 "b" = 2 })'


def test_templatestring_renders_a_reference():
    assert compute("templatestring(var.t, { n = 1 })", t="${n + 1}") == "2"


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(30)
)
THOUSAND = Seq(tuple(range(1000)))
LONG = "a" * 100_000


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("setproduct", [THOUSAND] * 3),
        ("format", ["%999999999999999999999d", 1]),
        ("format", ["%.2000000f", 1]),
        ("format", ["%[1]s" * 1000, LONG]),
        ("formatlist", ["%d%s", THOUSAND, LONG]),
        ("replace", [LONG, "a", LONG]),
        ("replace", [LONG, "/a/", LONG]),
        ("replace", [LONG, "/.+/", "$0" * 1000]),
        ("join", [LONG, THOUSAND]),
        ("indent", [10**15, "a\nb"]),
        ("split", ["", "a" * 2_000_000]),
        ("jsonencode", [Seq((LONG,) * 1000)]),
        ("pow", [10, 10**9]),
        ("tonumber", ["1e999999999"]),
        ("ceil", [Decimal("1e999999999")]),
        ("parseint", ["9" * 10_000, 10]),
        ("yamldecode", [ALIAS_BOMB]),
        ("yamldecode", ["[" * 500 + "]" * 500]),
        ("jsondecode", ["[" * 100_000 + "]" * 100_000]),
        ("jsondecode", ["9" * 10_000]),
        ("regex", ["[ab]{1000}c", "a" * 1_000_000]),
        ("regex", ["(" * 500 + ")" * 500, "a"]),
        ("regex", ["a{1000}" * 1000, "a"]),
        ("regexall", ["a*b|a", "a" * 1_000_000]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_past_a_limit_the_result_is_unknown(name, args):
    assert causes(call(name, args, Host())) == {Cause.LIMIT}


def test_a_stray_byte_is_one_character_to_a_regular_expression():
    assert call("regexall", [".", "é\udce9a"], Host()).items == ("é", "\udce9", "a")
    assert call("replace", ["caf\udce9 網", "/\udce9|網/", "<$0>"], Host()) == "caf<\udce9> <網>"


def test_an_invalid_regular_expression_prints_nothing(capfd):
    with pytest.raises(EvalError, match="invalid regular expression"):
        call("regex", ["(unclosed", "a"], Host())
    assert capfd.readouterr() == ("", "")


def test_many_matches_in_a_long_string_stay_within_the_limits():
    text = ("é" * 199 + ",") * 5000
    assert call("replace", [text, "/,/", ";"], Host()) == text.replace(",", ";")


def test_a_value_doubled_sixty_times_is_refused_without_being_walked():
    value = Seq(("a",))
    for _ in range(60):
        value = Seq((value, value))
    for name in ("flatten", "jsonencode", "toset", "distinct"):
        assert causes(call(name, [value], Host())) == {Cause.LIMIT}
    assert call("length", [value], Host()) == 2


def test_work_is_charged_but_a_lookup_is_not():
    host = Host()
    for name, args in [("element", [THOUSAND, 5]), ("index", [THOUSAND, 999])]:
        call(name, args, host)
    assert host.steps == 0
    call("reverse", [THOUSAND], host)
    assert host.steps > 100


AWKWARD = [
    *(None, True, 0, -1, 2, 10**30, Decimal("0.5"), Decimal("1e5000"), Decimal("1e-5000")),
    *("", "a", "hunter2", "\udce9", "\0", "%d", "/(/", "[", "1e9", "10.0.0.0/8", "~", "../.."),
    *("0001-01-01T00:00:00+23:59", "-9h", "- a", '{"a": 1e9999}', "utf-8"),
    *(Seq(()), Seq((None,)), Seq(("hunter2", 1)), Seq((Seq(()), Map({}))), Seq(("a",), "set")),
    *(Map({}), Map({"hunter2": None}), Map({"a": "b"}, "map"), Map({"a": Seq((None,))})),
    *(unknown("x"), unknown("s", type=STRING), unknown("l", type=Type("list", STRING))),
    *(Seq((unknown("x"), "a")), Seq((unknown("x"), unknown("y")), "set"), Map({"a": unknown("x")})),
    *(Sensitive("hunter2"), Sensitive(None), Sensitive(unknown("x")), Seq((Sensitive("hunter2"),))),
]


@pytest.mark.parametrize("name", sorted(FUNCTIONS))
def test_any_arguments_give_a_value_or_an_error_that_quotes_none_of_them(name):
    spec, random = FUNCTIONS[name], Random(name)
    for _ in range(400):
        count = len(spec.params) + (random.randrange(3) if spec.rest else 0)
        try:
            result = call(name, random.choices(AWKWARD, k=count), Host())
        except EvalError as error:
            assert "hunter2" not in str(error)
        else:
            assert symbol_of(result) is not None
            assert not isinstance(result, Unknown) or result.reasons


FILES = {
    "root/main.tf": b"",
    "root/data/a.json": b'\xef\xbb\xbf{"a": 1}\r\n',
    "root/data/a.yaml": b"\xef\xbb\xbf# caf\xe9\r\na: 1\r\n",
    "root/data/a.csv": b"\xef\xbb\xbfa\r\n1\r\n",
    "root/wide.json": '{"a": 1}'.encode("utf-16"),
    "root/big.zip": b"version https://git-lfs.github.com/spec/v1\noid sha256:1\n",
    "top.txt": b"top",
}
TREE = MemoryTree(FILES, links={"root/out": "../../elsewhere", "root/in": "../top.txt"})


def in_root(text, tree=TREE, **variables):
    return compute(text, tree, "root", **variables)


@pytest.mark.parametrize(
    "text",
    [
        'jsondecode(file("data/a.json")).a',
        'yamldecode(file("data/a.yaml")).a',
        'tonumber(csvdecode(file("data/a.csv"))[0].a)',
    ],
)
def test_data_files_are_read_as_people_save_them(text):
    assert in_root(text) == 1


def test_utf16_is_refused_by_name():
    with pytest.raises(EvalError, match="UTF-16"):
        in_root('file("wide.json")')


@pytest.mark.parametrize("text", ['file("../top.txt")', 'file("in")', 'file(abspath("in"))'])
def test_files_anywhere_in_the_repository_are_read(text):
    assert in_root(text) == "top"


@pytest.mark.parametrize(
    "text",
    [
        'file("../../elsewhere")',
        'file("/top.txt")',
        'file("~/top.txt")',
        'file("out")',
        'file("generated.json")',
        'filesha256("big.zip")',
        'fileexists("../../elsewhere")',
        'fileset("../..", "*")',
        'fileset(".", "../../*")',
        'fileset("generated", "*")',
        'templatefile("generated.tftpl", {})',
        'abspath(".")',
        'basename(abspath(".."))',
    ],
)
def test_what_is_not_in_the_repository_is_unknown(text):
    assert causes(in_root(text)) == {Cause.OUTSIDE}


def test_folder_names_inside_the_checkout_are_known():
    assert in_root('basename(abspath("."))') == "root"
    assert in_root('basename(dirname(abspath("data")))') == "root"


def test_a_sensitive_path_stays_out_of_the_reason():
    assert "hunter2" not in str(reasons_in(in_root('file(sensitive("hunter2"))')))


@pytest.mark.parametrize(
    ("text", "edited", "same"),
    [
        ('filesha256("big.zip")', "root/big.zip", False),
        ('file("data/${var.name}.json")', "root/data/a.json", False),
        ('file("data/${var.name}.json")', "root/wide.json", True),
        ("file(var.name)", "root/main.tf", True),
        ('templatefile("in", var.name)', "top.txt", False),
    ],
)
def test_an_unknown_file_result_changes_with_the_files_it_may_come_from(text, edited, same):
    after = MemoryTree({**FILES, edited: FILES[edited] + b" "}, links={"root/in": "../top.txt"})
    one, other = (in_root(text, tree, name=unknown("name")) for tree in (TREE, after))
    assert show(one) == "(known after apply)"
    assert (one.symbol == other.symbol) is same
