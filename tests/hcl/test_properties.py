import json
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pipeline.hcl import syntax as s
from pipeline.hcl.json_syntax import parse_json, with_templates
from pipeline.hcl.parser import parse, parse_expression, parse_template
from tests.support.hcl_text import explicit

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=[HealthCheck.too_slow],
)

CASES = [p.read_bytes() for p in sorted(Path(__file__).parents[1].glob("cases/syntax/*.tf"))]
FRAGMENTS = rb'{ } [ ] ( ) " \ ${ %{ ~} $${ . .* [*] ... => :: <<-E /* # for %{else} \u'.split()
ATOMS = ["a", "b-1", "if", "é", "null", "1", "2.5e1", '"#"', '"$${\\""', "<<-E\n  x ${y}\n E\n"]
# Each _ is an operand; layout may go wherever there is a space.
SHAPES = [
    *(f"_ {operator} _" for operator in ("+", "-", "*", "/", "<=", "==", "&&", "||")),
    *("- _", "! _", "( _ )", "_ ? _ : _", "[ _ , _ , ]", "f ( _ , _ ... )", "p :: f ( _ )"),
    *("( _ ) . b", "a [ _ ] . 0 [ _ ]", "( _ ) [*] . b [ _ ]", "( _ ) . * . b [ _ ]"),
    *("{k=( _ )}", "[ for k , v in _ : _ if _ ]", "{ for v in _ : _ => _ ... }"),
    *('"a${ _ ~}\\t"', '"%{ if _ }a%{ else }${ _ }%{ endif }"'),
]
LAYOUTS = ["  ", "\t", "\n", "\r\n\r\n", " /* ) */ ", ' # "\n', " // ${\n"]


@st.composite
def token_lists(draw, depth=3):
    if depth == 0 or draw(st.integers(0, 5)) == 5:
        return [draw(st.sampled_from(ATOMS))]
    tokens = []
    for word in draw(st.sampled_from(SHAPES)).split():
        tokens += draw(token_lists(depth - 1)) if word == "_" else [word]
    return tokens


@st.composite
def damaged_files(draw):
    data = draw(st.sampled_from([*CASES, b'{"a": ["${b}", 1.5, {"\\u00e9": null}]}']))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(data)))
        fragment = draw(st.sampled_from(FRAGMENTS) | st.binary(max_size=2))
        data = data[:at] + fragment + data[at + draw(st.integers(0, 3)) :]
    return data


def standalone_nodes(node):
    """Leaves out what has no meaning away from its parent: bare keys, text and splat steps."""
    yield node
    parts = s.children(node)
    if type(node) is s.Splat:
        parts = [node.source]
    elif type(node) is s.ObjectOf:
        parts = parts[1::2]
    elif type(node) is s.Template:
        parts = [part for part in parts if type(part) not in (s.Literal, s.TemplateIf)]
    for part in parts:
        yield from standalone_nodes(part)


@seeded
@given(damaged_files() | st.binary(max_size=30))
def test_any_input_gives_a_tree_or_a_located_error(data):
    text = data.decode("utf-8", "surrogateescape")
    for read in (
        lambda: parse(data, legacy=True),
        lambda: with_templates(*parse_json(data)),
        lambda: parse_expression(text),
        lambda: parse_template(text),
    ):
        try:
            read()
        except s.HclError as error:
            assert 1 <= error.line <= data.count(b"\n") + 1


@seeded
@given(token_lists())
def test_a_range_holds_exactly_its_node(tokens):
    text = " /**/ ".join(["", *tokens, ""])
    for node in standalone_nodes(parse_expression(text)):
        again = parse_expression(text[node.start : node.end] + "\n")
        assert (again.start, again.end) == (0, node.end - node.start)
        assert explicit(again) == explicit(node)


@seeded
@given(token_lists(), st.lists(st.sampled_from(LAYOUTS), min_size=1, max_size=5))
def test_layout_and_comments_do_not_change_the_tree(tokens, gaps):
    spread = "".join(token + gaps[index % len(gaps)] for index, token in enumerate(tokens))
    (attribute,) = parse(f"\ufeff{gaps[0]}v = ({spread}){gaps[-1]}".encode()).attributes
    assert explicit(attribute.expr) == explicit(parse_expression(" ".join(tokens)))


@seeded
@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.text('a"\\\n/é\U0001f600'),
        lambda inner: st.lists(inner) | st.dictionaries(st.text('k"'), inner),
        max_leaves=6,
    ),
    st.booleans(),
)
def test_json_ranges_hold_the_values_that_the_json_module_reads(value, escaped):
    text, expr = parse_json(json.dumps(value, indent=1, ensure_ascii=escaped).encode())
    assert (expr.start, expr.end) == (0, len(text))
    for node in s.walk(expr):
        read = json.loads(text[node.start : node.end])
        assert node.value == read if type(node) is s.Literal else len(node.items) == len(read)
