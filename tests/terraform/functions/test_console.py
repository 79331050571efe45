"""Our result for each expression against Terraform 1.15's, recorded by tools/record_console.py."""

import re
from pathlib import Path

import pytest

from pipeline.sources.folder import FolderTree
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.tools import OPENTOFU_FUNCTIONS
from pipeline.terraform.functions.registry import FUNCTIONS
from pipeline.terraform.values.model import ANY, Cause, EvalError, Reason, Unknown
from pipeline.terraform.values.types import parse_type
from tests.support.expressions import compute, show

FOLDER = Path(__file__).parent / "console"
TREE = FolderTree(FOLDER, "console")
RECORDED = dict(
    line.split(" ==> ", 1)
    for path in sorted(FOLDER.glob("*.txt"))
    for line in path.read_text(encoding="utf-8").split("\n")
    if line
)
UNKNOWN = "(known after apply)"

DIFFERENCES = {
    # Terraform refuses these only if the null or unknown has no type, which we cannot tell.
    "coalescelist(null,[1])": "[ 1, ]",
    "tolist([null,{a=1}])": 'tolist([ null, { "a" = 1 }, ])',
    "tolist([null,[1]])": "tolist([ null, [ 1, ], ])",
    "tolist([var.any,{a=1}])": f'tolist([ {UNKNOWN}, {{ "a" = 1 }}, ])',
    # Terraform refuses these, and they have one obvious meaning.
    r'jsondecode("{\"a\":1,\"a\":\"x\"}")': '{ "a" = "x" }',
    'yamldecode("[a:b, {c:d}, http://x?y]")': '[ "a:b", { "c:d" = null }, "http://x?y", ]',
    'cidrsubnets("0.0.0.0/0",1,1)': 'tolist([ "0.0.0.0/1", "128.0.0.0/1", ])',
    'fileset("files","{sub/c,a}.txt")': 'toset([ "a.txt", "sub/c.txt", ])',
    # We decline to say.
    r'yamldecode("x: &x {a: 1}\nw: &w {a: 2, b: 2}\nz: {<<: [*x, *w]}")': UNKNOWN,
    r'regexall("\\p{Letter}", "a")': UNKNOWN,
    r'regexall("\\p{Nonsense}", "a")': UNKNOWN,
    "pow(2,64)": UNKNOWN,
    "pow(2,64) + 1": UNKNOWN,
    "pow(2,64) == 18446744073709551616": UNKNOWN,
    "pow(10,25)": UNKNOWN,
    "pow(3,40)": UNKNOWN,
    # Terraform's answer does not hold for every value that the unknown may take.
    "keys(merge(var.obj,{c=1}))": UNKNOWN,
    'reverse(toset([var.str,"a"]))': UNKNOWN,
    # Ours holds for every value.
    "length(tolist(var.tup))": "2",
    # Terraform skips what follows an untyped null, and the null's mark.
    "merge(null,[])": "error",
    "merge(sensitive(null),{b=2})": "(sensitive value)",
}


@pytest.fixture(scope="module")
def variables():
    def unknown(name, arguments):
        type = parse_type(arguments["type"].expr, None) if arguments else ANY
        return Unknown(name, frozenset({Reason(Cause.AFTER_APPLY, name)}), type)

    declared = Loader(TREE).module(".").variables
    return {name: unknown(name, block.body.arguments) for name, block in declared.items()}


@pytest.mark.parametrize("expression", RECORDED)
def test_agrees_with_terraform(expression, variables):
    try:
        ours = show(compute(expression, TREE, **variables))
    except EvalError:
        ours = "error"
    assert ours == DIFFERENCES.get(expression, RECORDED[expression])


def test_every_listed_difference_is_one():
    assert [e for e, ours in DIFFERENCES.items() if RECORDED[e] == ours] == []


def test_every_function_that_the_console_can_repeat_is_recorded():
    called = set(re.findall(r"([\w:]+)\(", " ".join(RECORDED)))
    impure = {"uuid", "timestamp", "plantimestamp", "bcrypt"}
    unrecorded = {"base64gzip", "rsadecrypt", "templatestring", "list", "map"}
    assert FUNCTIONS.keys() - called == impure | unrecorded | OPENTOFU_FUNCTIONS
