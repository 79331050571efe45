"""Expressions together with their text, and the few ways in which a fix puts them together."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.splicing import Splice
from pipeline.hcl.parser import parse_expression
from pipeline.hcl.syntax import (
    Binary,
    Call,
    Conditional,
    Expr,
    For,
    GetAttr,
    Index,
    Literal,
    Name,
    Unary,
    ungroup,
    walk,
)
from pipeline.terraform.configs.local_values import local_at
from pipeline.terraform.configs.model import Argument, Declaration, Module, NestedBlock, SourceFile
from pipeline.terraform.configs.references import address_of, outline

MAX_COPIED = 100
_NEEDS_ITS_LINES = re.compile(r"#|//|/\*|<<|[^=!<>]=[^=>]")
_RESERVED = frozenset(
    {"count", "data", "each", "ephemeral", "local", "module", "path", "resource", "self", "var"}
    | {"terraform", "for", "in", "if", "null", "true", "false"}
)
_SINGULARS = (("ies$", "y"), ("(ss|x|ch|sh|alias)es$", r"\1"), ("([^su])s$", r"\1"))
_NO_PLURALS = frozenset(
    {"aws", "k8s", "dns", "tls", "https", "ecs", "eks", "aks", "efs", "ebs", "rds", "kms", "sns"}
    | {"sqs", "ses", "gcs", "nfs", "os", "redis", "postgres", "kubernetes", "jenkins", "alias"}
    | {"this", "is", "as", "has", "its", "always", "kinesis", "cors", "ops", "devops", "windows"}
    | {"atlantis", "analysis", "basis", "chassis", "canvas", "atlas", "series", "nats", "saas"}
)
_OPPOSITES = {"==": "!=", "!=": "=="}


class Code(NamedTuple):
    """An expression with `source`, the text that its ranges point into."""

    expr: Expr
    source: str

    @property
    def text(self) -> str:
        return self.source[self.expr.start : self.expr.end]

    def part(self, expr: Expr) -> Code:
        """Return an operand, without the parentheses or legacy quotes around it."""
        return Code(ungroup(expr), self.source)

    def operand_of(self, *functions: str) -> Code | None:
        """Return the only argument, if this calls one of the functions."""
        match self.expr:
            case Call(name, (operand,), False) if name in functions:
                return self.part(operand)
        return None


class Reshaped(NamedTuple):
    """The arguments that an edit reshapes, by file and offset.

    Only the `changed` ones may take another value. `readers` must keep theirs although what they
    read has changed.
    """

    changed: frozenset[tuple[SourceFile, int]] = frozenset()
    readers: frozenset[tuple[SourceFile, int]] = frozenset()

    @staticmethod
    def of(changed: Iterable[Argument], readers: Iterable[Argument] = ()) -> Reshaped:
        return Reshaped(
            *(frozenset((a.file, a.start) for a in each) for each in (changed, readers))
        )

    @staticmethod
    def union(edits: Collection[Reshaped]) -> Reshaped:
        return Reshaped(
            frozenset(at for edit in edits for at in edit.changed),
            frozenset(at for edit in edits for at in edit.readers),
        )


def code_of(argument: Argument) -> Code:
    return Code(ungroup(argument.expr), argument.file.document.text)


def parsed(text: str) -> Code:
    return Code(ungroup(parse_expression(f"({text})")), f"({text})")


def arguments_of(declaration: Declaration) -> Iterator[tuple[str, Argument]]:
    yield from declaration.meta.all_arguments()
    yield from declaration.body.all_arguments()


def may_read(declaration: Declaration, word: str) -> Iterator[tuple[str, Argument]]:
    """Yield the arguments worth searching for a value of that name.

    JSON may spell it with escapes.
    """
    for name, argument in arguments_of(declaration):
        if name != "depends_on" and (argument.file.is_json or word in argument.text):
            yield name, argument


def dynamics_in(declaration: Declaration) -> Iterator[NestedBlock]:
    blocks = list(declaration.body.blocks)
    for block in blocks:
        blocks += block.body.blocks
        if block.iterator:
            yield block


def steps_of(expr: Expr) -> list[str] | None:
    """Return the names in a reference. A number among them is a position, and no name."""
    match expr:
        case Name(name):
            return [name]
        case GetAttr(target, name) | Index(target, Literal(str(name))):
            before = steps_of(target)
            return [*before, name] if before and name.isprintable() and not name.isdigit() else None
    return None


def addresses_in(expr: Expr) -> list[str]:
    return [address for node in walk(expr) if (address := address_of(node))]


def block_at(module: Module, address: str | None) -> Declaration | None:
    """Return the resource, data source or module call with this address."""
    if address and address.startswith("module."):
        return module.calls.get(address.removeprefix("module."))
    return module.resources.get(address or "")


def variable_at(module: Module, address: str | None) -> Declaration | None:
    kind, _, name = (address or "").partition(".")
    return module.variables.get(name) if kind == "var" else None


def addresses_behind(module: Module, exprs: Iterable[Expr], *, blocks: bool = True) -> list[str]:
    """Return what the expressions name, and what local values and `blocks` do, nearest first."""
    found = dict.fromkeys(address for expr in exprs for address in addresses_in(expr))
    pending = list(found)
    for address in pending:
        if holder := local_at(module, address) or (block_at(module, address) if blocks else None):
            named = (a for _, each in arguments_of(holder) for a in addresses_in(each.expr))
            more = dict.fromkeys(each for each in named if each not in found)
            found |= more
            pending += more
    return pending


def readers_in(module: Module) -> dict[str, list[Argument]]:
    """Return the arguments that read each local value, by its address."""
    readers = defaultdict(list)
    for declaration in module.declarations:
        for _, argument in arguments_of(declaration):
            if "local" in argument.text:
                for address in set(addresses_in(argument.expr)):
                    readers[address].append(argument)
    return readers


def definitions(module: Module, code: Code) -> Iterator[Code]:
    """Yield the code, then what it stands for as long as it only names a local value."""
    seen = set()
    yield code
    while (local := local_at(module, address_of(code.expr))) and local not in seen:
        seen.add(local)
        if local.file.is_json:
            return
        yield (code := code_of(local.body.arguments["value"]))


def defined(module: Module, code: Code) -> Code:
    return list(definitions(module, code))[-1]


def signature(module: Module, code: Code) -> str:
    """Return a text that is equal for two spellings of one list."""
    code = defined(module, code)
    return outline(defined(module, code.operand_of("tolist") or code).expr)


def names_in(exprs: Iterable[Expr]) -> set[str]:
    return {node.name for expr in exprs for node in walk(expr) if type(node) is Name}


def singular(items: Code) -> str:
    """Return a name for one of the items."""
    match items.expr:
        case Call("keys"):
            return "key"
        case Call("setproduct"):
            return "pair"
        case Call("slice" | "sort" | "reverse" | "distinct" | "compact", (first, *_)):
            return singular(items.part(first))
        case GetAttr(_, name) | Name(name):
            if named := re.search(r"([A-Za-z][A-Za-z\d]+)[-_]list$", name):
                return plural_to_singular(named[1])
            for word in reversed(re.split("[-_]", name)):
                if word[:1].isalpha() and (one := plural_to_singular(word)) != word:
                    return one
    return "item"


def plural(word: str) -> str:
    if re.search("[^aeiou]y$", word):
        return f"{word[:-1]}ies"
    return word + ("es" if re.search("(s|x|ch|sh)$", word) else "s")


def plural_to_singular(name: str) -> str:
    """Return the name with its last regular plural in the singular: `subnet_v6` of `subnets_v6`."""
    words = name.split("_")
    for at, word in reversed(list(enumerate(words))):
        is_initials = at == 0 and len(words) > 2 and not re.search("[aeiouy]", word)
        for plural, one in () if word in _NO_PLURALS or is_initials else _SINGULARS:
            if re.search(plural, word):
                return "_".join([*words[:at], re.sub(plural, one, word), *words[at + 1 :]])
    return name


def fresh_name(wanted: str, taken: Collection[str]) -> str:
    while wanted in taken or wanted in _RESERVED:
        wanted = "item" if "item" not in taken else f"{wanted}_item"
    return wanted


def enclosed(text: str) -> str:
    """Return the text, fit to stand before `[0]` or after `!`."""
    return f"({text})" if isinstance(parsed(text).expr, Binary | Conditional | Unary) else text


def negated(code: Code) -> Code:
    match code.expr:
        case Unary("!", operand):
            return code.part(operand)
        case Binary("||", left, right):
            return parsed(conjunction([negated(code.part(each)).text for each in (left, right)]))
        case Binary(operator, left, right) if operator in _OPPOSITES:
            sides = Code(left, code.source).text, Code(right, code.source).text
            return parsed(f" {_OPPOSITES[operator]} ".join(sides))
    return parsed(f"!{enclosed(code.text)}")


def conjunction(texts: Collection[str]) -> str:
    def term(text: str) -> str:
        match parsed(text).expr:
            case Conditional():
                return f"({text})"
            case Binary("||") if len(texts) > 1:
                return f"({text})"
        return text

    return " && ".join(map(term, texts))


def keyword(word: str, text: str) -> str:
    """Return `in` or `if` with the text after it.

    `terraform fmt` takes `in (` for a call and `if [` for an index, and closes the gap.
    """
    is_tight = text.startswith("(" if word == "in" else ("(", "["))
    return f"{word}{text}" if is_tight else f"{word} {text}"


def without_index(expr: For, source: str) -> Iterator[Splice]:
    """Yield the splice that takes the `i,` out of `for i, x in list`."""
    pattern = re.compile(rf"\bfor\s+({re.escape(expr.key_name or '')}\s*,\s*)")
    if found := pattern.search(source, expr.start, expr.collection.start):
        yield Splice(*found.span(1), "")


def one_line(text: str) -> str:
    """Return code on one line, to be copied where its indentation would be wrong."""
    if "\n" not in text:
        return text
    joined = re.sub(r"(?<=[(\[])\s*\n\s*|,?\s*\n\s*(?=[)\]])", "", text)
    joined = re.sub(r"\s*\n\s*", " ", joined)
    if _NEEDS_ITS_LINES.search(text) or len(joined) > MAX_COPIED:
        raise Declined(
            FixReason.MULTILINE_COLLECTION,
            "The collection is written over several lines, and would have to be repeated",
            "Give it a name in a locals block first",
        )
    return joined
