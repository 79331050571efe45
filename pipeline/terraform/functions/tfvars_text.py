"""The functions of Terraform's built-in provider, which read and write its own syntax."""

from __future__ import annotations

import re
from itertools import groupby

from pipeline.hcl.parser import parse
from pipeline.hcl.syntax import HclError
from pipeline.terraform.functions.encoding import utf8
from pipeline.terraform.functions.limits import check_characters
from pipeline.terraform.functions.registry import Host, function
from pipeline.terraform.values.conversion import to_string
from pipeline.terraform.values.model import ANY, STRING, EvalError, Map, Seq, Value
from pipeline.terraform.values.unknowns import summarise

_IDENTIFIER = re.compile(r"[^\W\d][\w-]*")
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "\\": r"\\"}


@function("provider::terraform::decode_tfvars", STRING, hosted=True)
def _decode_tfvars(host: Host, text: str) -> Value:
    try:
        document = parse(utf8(text))
    except HclError as error:
        raise EvalError(f"invalid syntax on line {error.line}") from None
    if document.blocks:
        raise EvalError("blocks are not allowed")
    # A template that is one interpolation yields the expression's value, whatever its type.
    sources = {a.name: document.text[a.expr.start : a.expr.end] for a in document.attributes}
    return Map({name: host.render(f"${{{source}\n}}", {}) for name, source in sources.items()})


@function("provider::terraform::encode_tfvars", ANY, returns=STRING)
def _encode_tfvars(value: Value) -> Value:
    if not isinstance(value, Map) or not all(map(_IDENTIFIER.fullmatch, value.items)):
        raise EvalError("an object whose keys are variable names is required")
    check_characters(summarise(value).characters)
    return _reindented(_assignments(value, ""))


@function("provider::terraform::encode_expr", ANY, returns=STRING)
def _encode_expr(value: Value) -> Value:
    check_characters(summarise(value).characters)
    return _reindented(_expression(value, ""))


def _reindented(text: str) -> str:
    """Return the text indented.

    `terraform fmt` keeps the inner indentation on a line that closes and opens, as in `}, {`.
    """
    return re.sub(r"(?m)^ *\}.*\{$", r"  \g<0>", text)


def _expression(value: Value, indent: str) -> str:
    if isinstance(value, Seq):
        return f"[{', '.join(_expression(item, indent) for item in value.items)}]"
    if isinstance(value, Map):
        return f"{{\n{_assignments(value, indent + '  ')}{indent}}}" if value.items else "{}"
    if isinstance(value, str):
        text = "".join(map(_escape, value)).replace("${", "$${").replace("%{", "%%{")
        return f'"{text}"'
    return "null" if value is None else to_string(value)


def _escape(character: str) -> str:
    if character in _ESCAPES or character.isprintable():
        return _ESCAPES.get(character, character)
    code = ord(character)
    return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


def _assignments(value: Map, indent: str) -> str:
    """Return assignments, with the `=` of one-line neighbours aligned as by `terraform fmt`."""
    pairs = [
        (key if _IDENTIFIER.fullmatch(key) else _expression(key, ""), _expression(item, indent))
        for key, item in sorted(value.items.items())
    ]
    lines = []
    for is_long, group in groupby(pairs, lambda pair: "\n" in pair[1]):
        run = list(group)
        width = 0 if is_long else max(len(key) for key, _ in run)
        lines += [f"{indent}{key:<{width}} = {text}\n" for key, text in run]
    return "".join(lines)
