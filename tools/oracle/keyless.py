"""Random configurations whose lists have no key in their values, so that the fix must write one.

Each comes with an edit to make after the fix, and the changes that the edit may cause.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from random import Random
from typing import NamedTuple

from tools.oracle.generator import NAMES
from tools.oracle.model import HIDDEN, Files

_OBJECT = "object({ port = number, source = string, description = optional(string) })"
_TYPES = {
    False: ("list(string)", "any"),
    True: (f"list({_OBJECT})", f"list({_OBJECT})", "any", "list(map(string))", f"set({_OBJECT})"),
}
_READERS = {
    False: ("length(@)", "@[0]", 'join(",", @)', "[for i, x in @ : [i, x]]", "jsonencode(@)"),
    True: (
        "length(@)",
        "@[0].port",
        "@[*].source",
        '[for x in @ : lookup(x, "key", x.port)]',
        '"%{ for x in @ }${x.port} %{ endfor }"',
        "jsonencode(@)",
        "[for x in @ : keys(x)]",
    ),
}
_PLACES = (
    "element(@, count.index)",
    "element(@, count.index + 1)",
    "@[count.index % length(@)]",
    "element(@, count.index % length(@))",
    '"${element(@, count.index)}-${count.index}"',
)


class Keyless(NamedTuple):
    """`edit` takes main.tf as fixed. `expects` takes an address and its action in the next plan."""

    files: Files
    edit: Callable[[str], str]
    expects: Callable[[str, str], bool]


def new_keyless(random: Random) -> Keyless:
    names = random.sample([name for name in NAMES if name.isalpha()], random.randint(3, 5))
    if random.random() < 0.3:
        return _pool(random, names)
    if random.random() < 0.15:
        return _indexed(random, names)
    return _listed(random, sorted(names) if random.random() < 0.3 else names)


def _block(header: str, *lines: str) -> str:
    return "".join([f"{header} {{\n", *(f"  {line}\n" for line in lines), "}\n\n"])


def _resource(name: str, *lines: str) -> str:
    return _block(f'resource "terraform_data" "{name}"', *lines)


def _literal(items: list[str]) -> str:
    return "".join(["[\n", *(f"    {item},\n" for item in items), "  ]"])


def _object(random: Random, name: str) -> str:
    fields = [f"port = {random.choice((80, 443))}", f"source = terraform_data.{name}.id"]
    fields += ['description = "open"'] if random.random() < 0.3 else []
    if random.random() < 0.5:
        return f"{{ {', '.join(fields)} }}"
    return "".join(["{\n", *(f"      {field}\n" for field in fields), "    }"])


def _listed(random: Random, names: list[str]) -> Keyless:
    """References, or objects that only a reference tells apart."""
    has_objects = random.random() < 0.7
    items = [_object(random, n) if has_objects else f"terraform_data.{n}.id" for n in names]
    values = [f"rules = {_literal(items)}"]
    if has_objects and random.random() < 0.4:
        last = _literal(items[-1:])
        last = random.choice((last, f"length(local.first) > 0 ? {last} : []"))
        first = f"first = {_literal(items[:-1])}"
        values = [first, f"last = {last}", "rules = concat(local.first, local.last)"]
    root = HIDDEN + "".join(map(_resource, names)) + _block("locals", *values)
    if random.random() < 0.5:
        files = {"main.tf": root + _users(random, "local.rules", has_objects)}
    else:
        variable = _block('variable "rules"', f"type = {random.choice(_TYPES[has_objects])}")
        files = {
            "main.tf": root + _block('module "one"', 'source = "./one"', "rules = local.rules"),
            "one/main.tf": variable + _users(random, "var.rules", has_objects),
        }
    reference = rf"terraform_data\.{names[1]}\.id"
    written = re.compile(rf"\{{[^{{}}]*{reference}[^{{}}]*\}},|(\w+ += )?{reference},?")
    return Keyless(
        files,
        lambda text: written.sub("", text, count=1),
        lambda address, action: "reader" in address or (action == "delete" and names[1] in address),
    )


def _users(random: Random, items: str, has_objects: bool) -> str:
    if random.random() < 0.5:
        counted = f"coalesce({items}, [])" if random.random() < 0.4 else items
        meta, element = f"count = length({counted})", f"{items}[count.index]"
        follower = "count = length(terraform_data.rule)", "terraform_data.rule[count.index].id"
    else:
        meta, element = f"for_each = {{ for i, x in {items} : i => x }}", "each.value"
        follower = "for_each = terraform_data.rule", "each.value.id"
    read = f'"${{{element}.port}} ${{{element}.source}}"' if has_objects else element
    blocks = [_resource("rule", meta, f"triggers_replace = {read}")]
    if random.random() < 0.4:
        blocks.append(_resource("follower", follower[0], f"input = {follower[1]}"))
    if random.random() < 0.6:
        reader = random.choice(_READERS[has_objects]).replace("@", items)
        blocks.append(_resource("reader", f"input = {reader}"))
    return "".join(blocks)


def _indexed(random: Random, names: list[str]) -> Keyless:
    """Objects that share any name, and have a number of their own, which may be their position."""
    numbers = range(len(names)) if random.random() < 0.5 else random.sample(range(9), len(names))
    shared = random.choice(("", 'group_name = "web", '))
    items = [
        f"{{ {shared}index = {number}, source = terraform_data.{name}.id }}"
        for number, name in zip(numbers, names, strict=True)
    ]
    text = HIDDEN + "".join(map(_resource, names)) + _block("locals", f"nodes = {_literal(items)}")
    read = "[local.nodes[count.index].index, local.nodes[count.index].source]"
    text += _resource("node", "count = length(local.nodes)", f"triggers_replace = {read}")
    return Keyless(
        {"main.tf": text},
        lambda fixed: fixed.replace(f"    {items[1]},\n", ""),
        lambda address, action: action == "delete" and address.endswith(f'{numbers[1]}"]'),
    )


def _pool(random: Random, names: list[str]) -> Keyless:
    """The edit puts two places in the stead of one, which would deal a list out again."""
    quoted = [f'"{name}"' for name in names]
    inline = f"[{', '.join(quoted)}]"
    items, place = random.choice(("local.zones", "local.alias", inline)), random.choice(_PLACES)
    text = HIDDEN + _block(
        "locals", f"zones = {random.choice((inline, _literal(quoted)))}", "alias = local.zones"
    )
    if items != "local.alias":
        text = text.replace("  alias = local.zones\n", "")
    size = f"count = {random.randint(2, 8)}"
    text += _resource("node", size, f"triggers_replace = {place.replace('@', items)}")
    text += _resource("disk", size, "input = terraform_data.node[count.index].id")
    if random.random() < 0.5:
        reader = random.choice(_READERS[False]).replace("@", "local.zones")
        text += _resource("reader", f"input = {reader}")

    def expects(address: str, _: str) -> bool:
        index = re.search(r"\[(\d+)\]", address)
        return not index or (int(index[1]) + ("+ 1" in place)) % len(names) == 1

    entry, entries = f'"1" = {quoted[1]}', '"1" = "other", "9" = "new"'
    return Keyless({"main.tf": text}, lambda fixed: fixed.replace(entry, entries), expects)
