"""Seeded properties of extraction, over random well-formed expressions."""

import re
from itertools import cycle

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pipeline.ingest.extract import extract
from pipeline.sources.tree import MemoryTree
from pipeline.terraform.lineage.functions import RULES
from tests.support.git import write_files
from tests.support.projects import project_of

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)

# Layout may go wherever there is a space. Each @ is an operand.
ATOMS = [
    *("0", "1", "2.5", "1e999", "true", "null", '""', '"id"', '"a,b"', '"data.json"', "[ ]", "{}"),
    *("var . names", "var . untyped", "local . a", "local . b", "local . listed", "k", "v"),
    *("count . index", "each . key", "each . value", "rule . value", "path . module"),
    *("terraform_data . listed", "terraform_data . keyed", "module . child", "timestamp ( )"),
]
SHAPES = [
    *(f"( @ {operator} @ )" for operator in ("+", "-", "*", "/", "%", "==", "<", "&&")),
    *("( - @ )", "( ! @ )", "( @ ? @ : @ )", "[ @ , @ ]", "{a=( @ ),( @ )=( @ )}", '"a${ @ }"'),
    *("( @ ) . id", "( @ ) . a", "( @ ) [ @ ]", "( @ ) [ 1 ]", "( @ ) [*] . id", "length ( @ )"),
    *("[ for k , v in @ : @ if @ ]", "{ for k , v in @ : @ => @ }", "{ for v in @ : @ => @ ... }"),
    *('"%{ for v in @ }${ @ }%{ endfor }"', "local . listed [ @ ]"),
]
CALLS = [
    f"{name} ( {arguments} )"
    for name in sorted(RULES)
    for arguments in ("", "@", "@ , @", "@ , @ , @", "@ ...")
]
LAYOUTS = ["", "\t", "\n", "\r\n\n", " /* id[0] */ ", " # count.index )\n", ' // "./child"\n']
MODULE = """
variable "names" {
  type    = list(string)
  default = ["a", "b", "c"]
}
variable "untyped" {}
locals {
  listed = <[ "ash" , "birch" , "cedar" ]>
  a      = <@>
  b      = <@>
}
resource "terraform_data" "listed" {
  count = <length ( local . listed )>
  input = <[ local . listed [ count . index ] , @ ]>
}
resource "terraform_data" "counted" {
  count = <@>
  input = <@>
}
resource "terraform_data" "keyed" {
  for_each = <@>
  input    = <@>
  dynamic "rule" {
    for_each = <@>
    content {
      port = <@>
      name = <rule . value . name>
    }
  }
}
module "child" {
  source = "./child"
  a      = <@>
}
output "pinned" { value = <terraform_data . listed [ 1 ]> }
output "id" { value = <terraform_data . listed [*] . id> }
"""
OTHER_FILES = {
    "child/main.tf": b'variable "a" {}\noutput "a" { value = var.a }',
    "data.json": b'{"a": ["x", "y"]}',
}
PLACES = re.compile(
    "line$|offset$|^expression$|^content_digest$|^note$|^gate$|^listed"
    "|^(counted|multiplied)_lists$|^switches$|^numbers$|^position_test$"
)


@st.composite
def expressions(draw, depth=3):
    if depth == 0 or draw(st.integers(0, 4)) == 0:
        return draw(st.sampled_from(ATOMS))
    shape = draw(st.sampled_from(SHAPES) | st.sampled_from(CALLS))
    return re.sub("@", lambda _: draw(expressions(depth - 1)), shape)


operand_lists = st.lists(expressions(), min_size=MODULE.count("@"), max_size=MODULE.count("@"))


def module(operands, layouts=("",)):
    operands, gaps = iter(operands), cycle(layouts)

    def lay_out(match):
        text = re.sub("@", lambda _: next(operands), match[1])
        return "(" + re.sub(" ", lambda _: " " + next(gaps), text) + ")"

    return re.sub("<(.*)>", lay_out, MODULE)


def facts(text):
    tree = MemoryTree(OTHER_FILES | {"main.tf": text.encode()})
    frames = extract(project_of(tree), (".", "child"))
    return {
        table: set(frame.drop(filter(PLACES.search, frame.columns)).rows())
        for table, frame in frames.items()
    }


@seeded
@given(operand_lists)
def test_no_expression_costs_a_block_its_facts(operands):
    found = facts(module(operands))
    assert {row[2] for row in found["files"]} == {"parsed"}
    assert len(found["repetition_facts"]) == 4
    assert any("local.listed" in row for row in found["origin_facts"])


@seeded
@given(operand_lists, st.lists(st.sampled_from(LAYOUTS), min_size=1, max_size=7))
def test_layout_and_comments_change_no_fact(operands, layouts):
    laid_out, plain = facts(module(operands, layouts)), facts(module(operands))
    # A fix that would lose a comment is declined.
    is_declined = any("comment-in-expression" in row for row in laid_out.get("fix_facts", ()))
    for table in laid_out.keys() | plain.keys():
        if not (is_declined and table.startswith("fix_")):
            assert laid_out.get(table) == plain.get(table), table


def test_layout_and_comments_change_no_finding(audit, tmp_path):
    operands = [
        *("{ for k , v in var . names : k => v }", "1", "1", "length ( var . names )"),
        *("var . names [ count . index ]", "local . a", "each . value", "var . names", "1", "1"),
    ]
    texts = {"plain": module(operands), "commented": module(operands, LAYOUTS)}
    audit.run(*(write_files(tmp_path / n, OTHER_FILES | {"main.tf": t}) for n, t in texts.items()))
    query = "SELECT rule, address, severity, confidence, score FROM findings WHERE repo = '{}'"
    plain, commented = (sorted(audit.rows(query.format(name))) for name in texts)
    assert {row[0] for row in plain} == {"index-drift", "positional-key", "pinned-index"}
    assert commented == plain
