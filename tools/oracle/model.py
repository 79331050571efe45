"""A generated module, as a structure that edits can change, and its source text."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field

Files = dict[str, str]

HIDDEN = 'variable "hidden" {\n  type = string\n}\n'
COUNTED = ("toggle", "pool", "count", "follow_count")
KEYED = ("set", "map", "position", "numbered", "follow_keys")
_PLACEHOLDER = re.compile(r"<(\w+)(?::(\w+):(\w+))?>")


@dataclass
class Collection:
    """Unique names. `home` is where they are written, `shape` what they are written as."""

    name: str
    items: list[str]
    home: str = "local"
    shape: str = "strings"

    @property
    def names(self) -> str:
        """An expression for the names, as a list."""
        whole = f"{'var' if self.home in ('variable', 'passed') else 'local'}.{self.name}"
        return {
            "strings": whole,
            "objects": f"{whole}[*].name",
            "map": f"keys({whole})",
        }[self.shape]

    def source(self) -> str:
        data: object = self.items
        if self.shape == "objects":
            data = [{"name": item, "size": len(item)} for item in self.items]
        elif self.shape == "map":
            data = {item: len(item) for item in self.items}
        literal = json.dumps(data)
        if self.home == "passed":
            return f'variable "{self.name}" {{\n  type = list(string)\n}}\n'
        if self.home == "variable":
            type_ = {
                "strings": "list(string)",
                "objects": "list(object({ name = string, size = optional(number, 1) }))",
                "map": "map(number)",
            }[self.shape]
            return f'variable "{self.name}" {{\n  type    = {type_}\n  default = {literal}\n}}\n'
        value = f"jsondecode({json.dumps(literal)})" if self.home == "json" else literal
        return f"locals {{\n  {self.name} = {value}\n}}\n"


@dataclass
class Block:
    """A resource, or with `child` a module call.

    Arguments hold placeholders, so that they stay valid when a block's `style` changes: `<item>`,
    `<index>`, `<list>`, `<version>`, and `<all:ID:ATTRIBUTE>`, `<first:...>` or `<paired:...>` for
    the block with that `id`.
    """

    id: str
    name: str
    style: str
    collection: Collection
    view: str = "{}"
    size: int = 1
    version: int = 1
    follows: str | None = None
    arguments: dict[str, str] = field(default_factory=dict)
    ignored: str | None = None
    triggered_by: tuple[str, str] | None = None
    child: Module | None = None

    @property
    def address(self) -> str:
        return f"{'module' if self.child else 'terraform_data'}.{self.name}"

    @property
    def items(self) -> str:
        return self.view.replace("{}", self.collection.names)


@dataclass
class Module:
    """`statements` are `moved` and `removed` blocks."""

    collections: list[Collection]
    blocks: list[Block] = field(default_factory=list)
    statements: list[str] = field(default_factory=list)
    is_child: bool = False

    def find(self, id_: str | None) -> Block | None:
        return next((block for block in self.blocks if block.id == id_), None)

    def style_of(self, block: Block) -> str:
        """A block can follow another only while that one repeats in the same way."""
        if not block.style.startswith("follow"):
            return block.style
        leader, family = self.find(block.follows), COUNTED if block.style in COUNTED else KEYED
        if leader and self.style_of(leader) in family:
            return block.style
        return "count" if block.style in COUNTED else "set"

    def modules(self) -> list[Module]:
        return [self, *(m for block in self.blocks if block.child for m in block.child.modules())]


def render(module: Module, folder: str = "") -> Files:
    parts = [HIDDEN]
    parts += [collection.source() for collection in module.collections]
    parts += [_block(module, block) for block in module.blocks]
    if module.is_child:
        parts.append('variable "label" {}\n')
        last = module.blocks[-1].id if module.blocks else "none"
        for name in ("id", "input", "output"):
            value = _reference(module, "first", last, name, "0")
            parts.append(f'output "{name}" {{\n  value = {value}\n}}\n')
    files = {f"{folder}main.tf": "\n".join([*parts, *module.statements])}
    for block in module.blocks:
        if block.child:
            files |= render(block.child, f"{folder}{block.id}/")
    return files


def _repetition(module: Module, block: Block) -> tuple[str, str, str]:
    """The meta-argument, and expressions for an instance's element and position."""
    items, leader = block.items, module.find(block.follows)
    followed = leader.address if leader else ""
    spread = f'element(concat({items}, ["spare"]), count.index)'
    numbered = f'{{ for i, v in {items} : "${{i}}-${{v}}" => v }}'
    return {
        "single": ("", '"only"', "0"),
        "toggle": (f"count = {block.size} > 1 ? 1 : 0", '"only"', "count.index"),
        "pool": (f"count = {block.size}", spread, "count.index"),
        "count": (f"count = length({items})", f"({items})[count.index]", "count.index"),
        "follow_count": (f"count = length({followed})", spread, "count.index"),
        "set": (f"for_each = toset({items})", "each.key", f"index({items}, each.key)"),
        "map": (
            f"for_each = {{ for i, v in {items} : v => {{ name = v, at = i }} }}",
            "each.value.name",
            "each.value.at",
        ),
        "position": (f"for_each = {{ for i, v in {items} : i => v }}", "each.value", "each.key"),
        "numbered": (f"for_each = {numbered}", "each.value", f"index({items}, each.value)"),
        "follow_keys": (f"for_each = {followed}", "each.key", "length(each.key)"),
    }[module.style_of(block)]


def _block(module: Module, block: Block) -> str:
    meta, item, index = _repetition(module, block)
    simple = {"item": item, "index": index, "list": block.items, "version": str(block.version)}

    def fill(found: re.Match[str]) -> str:
        form, id_, attribute = found.groups()
        if form == "paired" and id_ == block.follows and (leader := module.find(id_)):
            direct = {"follow_count": f"{leader.address}[count.index]", "follow_keys": "each.value"}
            if module.style_of(block) in direct:
                return f"{direct[module.style_of(block)]}.{attribute}"
        return _reference(module, form, id_, attribute, index) if id_ else simple[form]

    lines = [meta] if meta else []
    lines += [f"{name} = {_PLACEHOLDER.sub(fill, text)}" for name, text in block.arguments.items()]
    if block.child:
        header = f'module "{block.name}"'
        lines = [f'source = "./{block.id}"', "hidden = var.hidden", *lines]
    else:
        header = f'resource "terraform_data" "{block.name}"'
        lines += _lifecycle(module, block)
    return "".join([f"{header} {{\n", *(f"  {line}\n" for line in lines), "}\n"])


def _reference(module: Module, form: str, id_: str, attribute: str, index: str) -> str:
    target = module.find(id_)
    if target is None:
        return '["gone"]' if form == "all" else '"gone"'
    style, address = module.style_of(target), target.address
    if style == "single":
        return f"[{address}.{attribute}]" if form == "all" else f"{address}.{attribute}"
    if style in COUNTED and form == "first":
        return f'try({address}[0].{attribute}, "none")'
    every = f"{address}[*].{attribute}"
    if style in KEYED:
        every = f"[for each_one in {address} : each_one.{attribute}]"
    return {
        "all": every,
        "first": f'try(({every})[0], "none")',
        "paired": f'element(concat({every}, ["none"]), {index})',
    }[form]


def _lifecycle(module: Module, block: Block) -> list[str]:
    lines = [f"  ignore_changes = {block.ignored}"] if block.ignored else []
    id_, attribute = block.triggered_by or (None, "")
    if (watched := module.find(id_)) and not watched.child:
        key = {"follow_count": "[count.index]", "follow_keys": "[each.key]"}
        if id_ == block.follows and module.style_of(block) in key:
            reference = f"{watched.address}{key[module.style_of(block)]}{attribute}"
            lines.append(f"  replace_triggered_by = [{reference}]")
        elif module.style_of(watched) in ("single", "pool"):
            suffix = attribute if watched.style == "single" else ""
            lines.append(f"  replace_triggered_by = [{watched.address}{suffix}]")
    return ["lifecycle {", *lines, "}"] if lines else []
