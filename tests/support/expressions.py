"""Evaluates an expression outside any module, and prints values as `terraform console` does."""

from pipeline.hcl.parser import parse_expression
from pipeline.sources.tree import MemoryTree
from pipeline.terraform.evaluation.constant import evaluate_constant
from pipeline.terraform.evaluation.expressions import EvalContext
from pipeline.terraform.values.conversion import to_string
from pipeline.terraform.values.go_format import go_quote
from pipeline.terraform.values.model import Map, Sensitive, Seq, Unknown


def compute(text, tree=None, cwd=".", **variables):
    context = EvalContext({"var": Map(variables)}.__getitem__, tree=tree or MemoryTree({}), cwd=cwd)
    return evaluate_constant(parse_expression(text), context)


def show(value):
    match value:
        case Unknown() | Sensitive(Unknown()):
            return "(known after apply)"
        case Sensitive():
            return "(sensitive value)"
        case str():
            return go_quote(value)
        case Seq(items, kind):
            body = f"[ {''.join(f'{show(item)}, ' for item in items)}]" if items else "[]"
            return body if kind == "tuple" else f"to{kind}({body})"
        case Map(items, kind):
            pairs = "".join(f"{go_quote(key)} = {show(items[key])} " for key in sorted(items))
            body = f"{{ {pairs}}}" if items else "{}"
            return body if kind == "object" else f"tomap({body})"
    return "null" if value is None else to_string(value)
