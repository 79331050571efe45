"""Writes a syntax tree back as HCL that leaves nothing to the parser's judgement.

Every operation is in parentheses, every splat is a `for`, and every string is quoted, so that
Terraform can say whether the tree means what its source did.
"""

import json
import re

from pipeline.hcl import syntax as s


def explicit(node):
    match node:
        case s.Literal(str(value)):
            return f'"{_text(value)}"'
        case s.Literal(None | bool() as value):
            return json.dumps(value)
        case s.Literal(value) | s.Name(value):
            return str(value)
        case s.Group(inner):
            return explicit(inner)
        case s.Template(parts) if _is_lone_interpolation(parts):
            return f'"${{""}}{_part(node, nested=False)}"'
        case s.Template():
            return f'"{_part(node, nested=False)}"'
        case s.GetAttr(target, name):
            return f"{explicit(target)}.{name}"
        case s.Index(target, key):
            return f"{explicit(target)}[{explicit(key)}]"
        case s.SplatItem():
            return "it"
        case s.Splat(source, each):
            return f"[for it in {explicit(source)} : {explicit(each)}]"
        case s.Call(name, args, expand):
            return f"{name}({', '.join(map(explicit, args))}{'...' * expand})"
        case s.Unary(operator, operand):
            return f"({operator}{explicit(operand)})"
        case s.Binary(operator, left, right):
            return f"({explicit(left)} {operator} {explicit(right)})"
        case s.Conditional(condition, then, otherwise):
            return f"({explicit(condition)} ? {explicit(then)} : {explicit(otherwise)})"
        case s.TupleOf(items):
            return f"[{', '.join(map(explicit, items))}]"
        case s.ObjectOf(items):
            return "{" + ", ".join(f"{_key(key)} = {explicit(v)}" for key, v in items) + "}"
        case s.For():
            return _for(node)
    raise TypeError(node)


def outline(body):
    """A document or block without its layout."""
    return (
        [(attribute.name, explicit(attribute.expr)) for attribute in body.attributes],
        [(block.type, block.labels, outline(block)) for block in body.blocks],
    )


def _is_lone_interpolation(parts):
    """Without company in its string, its value would not be converted to text."""
    written = [text for text in map(_part, parts) if text]
    return len(written) == 1 and written[0].startswith("${")


def _text(value):
    escaped = json.dumps(value, ensure_ascii=False)[1:-1]
    escaped = re.sub(
        r"\\.", lambda m: {r"\f": r"\u000c", r"\b": r"\u0008"}.get(m[0], m[0]), escaped
    )
    return re.sub(r"[$%](?=\{|\Z)", lambda m: f"\\u{ord(m[0]):04x}", escaped)


def _part(node, nested=True):
    match node:
        case s.Literal(str(value)):
            return _text(value)
        case s.Template(parts) if not nested:
            return "".join(map(_part, parts))
        case s.TemplateIf(condition, then, otherwise):
            yes, no = _part(then, nested=False), _part(otherwise, nested=False)
            return f"%{{if {explicit(condition)}}}{yes}%{{else}}{no}%{{endif}}"
        case s.TemplateFor():
            return f"%{{{_loop(node)}}}{_part(node.body, nested=False)}%{{endfor}}"
    return f"${{{explicit(node)}}}"


def _key(key):
    return explicit(key) if isinstance(key, s.Literal) else f"({explicit(key)})"


def _loop(node):
    names = ", ".join(filter(None, [node.key_name, node.value_name]))
    return f"for {names} in {explicit(node.collection)}"


def _for(node):
    result = explicit(node.value) + "..." * node.grouped
    if node.condition is not None:
        result += f" if {explicit(node.condition)}"
    if node.key is None:
        return f"[{_loop(node)} : {result}]"
    return f"{{{_loop(node)} : {explicit(node.key)} => {result}}}"
