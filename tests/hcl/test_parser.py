"""confirmed.json holds what Terraform 1.15 said.

Each tree there, written out by `explicit`, had the value of its source in `terraform console`.
`terraform fmt` accepted or refused each file; the line given for a refusal is our own.
"""

import json
from decimal import Decimal
from pathlib import Path

import pytest

from pipeline.hcl import syntax as s
from pipeline.hcl.parser import parse, parse_expression, parse_template
from tests.support.hcl_text import explicit, outline

CASES = Path(__file__).parents[1] / "cases" / "syntax"
CONFIRMED = json.loads(Path(__file__).with_name("confirmed.json").read_text())


def encoded(text):
    return text.encode("utf-8", "surrogateescape")


def written(text, nodes):
    return [text[node.start : node.end] for node in nodes]


@pytest.mark.parametrize("path", sorted(CASES.glob("*.tf")), ids=lambda path: path.stem)
def test_syntax_case(path):
    document = parse(path.read_bytes())
    attributes, _ = outline(document.blocks[0])
    assert dict(attributes)["v"] == CONFIRMED["syntax_cases"][path.stem]
    assert encoded(document.text) == path.read_bytes()


@pytest.mark.parametrize(("source", "tree"), CONFIRMED["expressions"].items())
def test_awkward_expression(source, tree):
    assert outline(parse(encoded(f"v = {source}\n"))) == ([("v", tree)], [])


@pytest.mark.parametrize("source", CONFIRMED["accepted_files"], ids=ascii)
def test_accepts_what_terraform_accepts(source):
    assert parse(encoded(source)).text == source


@pytest.mark.parametrize(("source", "line"), CONFIRMED["refused_files"].items(), ids=ascii)
def test_refuses_what_terraform_refuses(source, line):
    with pytest.raises(s.HclError) as refusal:
        parse(encoded(source))
    assert refusal.value.line == line


def test_blocks_and_their_ranges():
    text = '\ufeff# é\r\nresource a "\\u0062" { # c\r\n\tx = 1 + 1 // d\r\n\tin { y = 2 }\r\n}'
    document = parse(text.encode())
    assert outline(document) == (
        [],
        [("resource", ("a", "b"), ([("x", "(1 + 1)")], [("in", (), ([("y", "2")], []))]))],
    )
    (block,) = document.blocks
    assert text[block.start : block.end] == text[text.index("resource") :]
    assert written(text, block.attributes + block.blocks) == ["x = 1 + 1", "in { y = 2 }"]
    assert [text[start:end] for start, end in document.comments] == ["# é", "# c", "// d"]


def test_comments_are_found_in_code_but_not_in_text():
    text = 'a = "# no ${1 /* one */}"\nb = <<E\n// no ${2 # two\n}\nE\n/* three\n*/'
    found = [text[start:end] for start, end in parse(text.encode()).comments]
    assert found == ["/* one */", "# two", "/* three\n*/"]


@pytest.mark.parametrize(
    ("text", "ranges"),
    [
        ("a[*].b[0]", ["a", "[*].b[0]", "[*].b", "[*]", "0"]),
        ("a.*.b[0]", ["a.*.b", "a", ".*.b", ".*", "0"]),
        ('"a\\n${~ b }"', ["a\\n", "b"]),
        ('"%{if a}b%{else}c%{endif}"', ["%{if a}b%{else}c%{endif}", "a", "b", "b", "c", "c"]),
        ("{ a = (1) }", ["a", "(1)", "1"]),
    ],
)
def test_ranges_of_parts(text, ranges):
    assert written(text, s.walk(parse_expression(text))) == [text, *ranges]


def test_heredoc_ends_with_its_marker():
    text = "a = <<-E\r\n  x${y}\r\n  E \r\n"
    (attribute,) = parse(text.encode()).attributes
    assert written(text, s.walk(attribute.expr)) == ["<<-E\r\n  x${y}\r\n  E", "  x", "y", "\r\n"]


def test_only_a_lone_interpolation_keeps_its_type():
    assert type(parse_expression('"${~ a ~}"')) is s.Group
    assert type(parse_expression('" ${~a}"')) is s.Template


@pytest.mark.parametrize(
    ("text", "value"),
    [("007", 7), ("1e3", 1000), ("2.0", 2), ("0.10", Decimal("0.1")), ("null", None)],
)
def test_whole_numbers_are_ints(text, value):
    found = parse_expression(text).value
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("", '""'),
        ('say "\\n" $${a} $', '"say \\"\\\\n\\" \\u0024{a} \\u0024"'),
        ("${a}", "a"),
        ("%{ for x in a ~}\n  ${x}\n%{ endfor ~}\n", '"%{for x in a}  ${x}\\n%{endfor}"'),
    ],
)
def test_template_file(text, tree):
    assert explicit(parse_template(text)) == tree


@pytest.mark.parametrize(
    ("text", "attributes"),
    [
        ("a = 1\na = 2", [("a", "1"), ("a", "2")]),
        ('"a/b" = 1, c = 2 d = 3,', [("a/b", "1"), ("c", "2"), ("d", "3")]),
        ('a = "x\ny"', [("a", '"x\\ny"')]),
        ("a = { b = 1 c { d = 2 } }", [("a", '{"b" = 1, "c" = {"d" = 2}}')]),
        ("a.b = { c4.2xlarge = 1 }", [("a.b", '{"c4.2xlarge" = 1}')]),
        ('a = "${var.18f == b.0.c}"', [("a", "(var.18f == b[0].c)")]),
        ('a = "%{Referer}i"', [("a", '"\\u0025{Referer}i"')]),
    ],
)
def test_legacy_syntax_is_read_only_on_request(text, attributes):
    assert outline(parse(text.encode(), legacy=True)) == (attributes, [])
    with pytest.raises(s.HclError):
        parse(text.encode())


def test_legacy_blocks():
    document = parse(b'"variable" "a"\n{ b = 1 c {} }', legacy=True)
    assert outline(document) == ([], [("variable", ("a",), ([("b", "1")], [("c", (), ([], []))]))])
