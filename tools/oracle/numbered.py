"""Generated modules that use a position for more than its element, and the places of their lists.

Every value in a list of one element's row ends with that element, so that the row can be removed
from the fixed source wherever the fix has left it.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from tools.oracle.cases import Actions
from tools.oracle.fixes import FixCase, check_kind, counted_fix
from tools.oracle.model import Files

NAMES = ("kiwi", "fig", "plum", "lime", "pear", "date", "sloe", "yuzu")
_COUNT = "count = length(@names)"
_VARIABLE = re.compile(r"variable .*?\n}", re.DOTALL)
_OWN = "@names[count.index]"


class Kind(NamedTuple):
    """A block's repetition, and the values that it may take from a position. `@` starts an input.

    A pool keeps its instances when the list changes.
    """

    repetition: str
    element: str
    values: tuple[str, ...]
    is_pool: bool = False


KINDS = {
    "plain": Kind(_COUNT, _OWN, ('"x"',)),
    "number": Kind(
        _COUNT,
        _OWN,
        (
            'cidrsubnet("10.0.0.0/16", 8, count.index)',
            '"web-${count.index + 1}"',
            "100 + count.index * 10",
            'format("%02d", count.index)',
            'count.index == 0 ? "first" : "other"',
        ),
    ),
    "objects": Kind("count = length(@disks)", "@disks[count.index].name", ("count.index + 1",)),
    "offset": Kind(_COUNT, _OWN, ('cidrsubnet("10.0.0.0/16", 8, count.index + length(@names))',)),
    "index": Kind("for_each = toset(@names)", "each.value", ("100 + index(@names, each.value)",)),
    "for": Kind(
        "for_each = { for i, x in @names : x => { n = i + 1 } }", "each.key", ("each.value.n",)
    ),
    "index keys": Kind(
        "for_each = { for i, x in @names : i => x }", "each.value", ('"r${each.key}"', '"x"')
    ),
    "second list": Kind(_COUNT, _OWN, ("@sizes[count.index]", "element(@sizes, count.index)")),
    "wrapping": Kind(_COUNT, _OWN, ("element(@zones, count.index)", "@zones[count.index % 2]")),
    "longer": Kind(_COUNT, _OWN, ("@ranges[count.index]",)),
    "own count": Kind("count = @number", _OWN, ('"x"', "@sizes[count.index]")),
    "gated": Kind("count = @on ? length(@names) : 0", _OWN, ('"x"', '"n${count.index}"')),
    "built": Kind(
        "count = length(local.built)", "local.built[count.index]", ('"x"', "count.index + 1")
    ),
    "derived": Kind(
        _COUNT, _OWN, ("local.upper[count.index]", "element(local.upper, count.index)")
    ),
    "compacted": Kind(
        "count = length(compact(@names))", "element(compact(@names), count.index)", ('"x"',)
    ),
    "gated keys": Kind(
        "for_each = @on ? { for i, x in @names : i => x } : {}", "each.value", ('"x"',)
    ),
    "filtered keys": Kind(
        "for_each = { for i, x in @names : i => x if @on }", "each.value", ('"x"', '"r${each.key}"')
    ),
    "pool": Kind("count = 5", '"vm-${count.index}"', ("element(@names, count.index)",), True),
}
_LOCALS = {
    "built": ("distinct(@names)", "flatten([@names, []])", "compact(concat(@names, []))"),
    "upper": ("[for x in @names : upper(x)]", '[for x in @names : "${x}-${upper(x)}"]'),
}
_FOLLOWERS = (
    ("length(@names)", "terraform_data.net[count.index].id"),
    ("length(terraform_data.net)", "element(terraform_data.net[*].id, count.index)"),
    ("@shared ? 1 : length(@names)", "terraform_data.net[count.index].id"),
)
# Those of a block that is keyed by index. Without a repetition of its own, one takes the block's.
_KEYED_FOLLOWERS = (
    ("for_each = terraform_data.net", "each.value.id"),
    (None, "terraform_data.net[each.key].id"),
)
_TYPES = {"number": "number", "on": "bool", "shared": "bool"}
_TYPES["disks"] = "list(object({ name = string }))"


class Subject(NamedTuple):
    """Blocks over the inputs that `text` names with `@`."""

    kind: Kind
    text: str

    @property
    def inputs(self) -> list[str]:
        return sorted(set(re.findall(r"@(\w+)", self.text)))

    def module(self) -> str:
        declared = (
            f'variable "{name}" {{\n  type = {_TYPES.get(name, "list(string)")}\n}}\n\n'
            for name in self.inputs
        )
        return "".join(declared) + self.text.replace("@", "var.")

    def assignments(self, names: list[str], is_on: bool = True) -> str:
        """Return a line that sets each input, for a list of these elements."""
        values = {
            "names": names,
            "sizes": [f"size-{each}" for each in names],
            "zone_names": names,
            "shapes": [f"shape-{each}" for each in names],
            "zones": ["east", "west"],
            "ranges": [*(f"range-{each}" for each in names), "spare"],
            "number": len(names),
            "on": is_on,
            "shared": len(names) == 4,
        }
        texts = {name: json.dumps(value) for name, value in values.items()}
        texts["disks"] = f"[{', '.join(f'{{ name = {json.dumps(each)} }}' for each in names)}]"
        return "".join(f"  {name} = {texts[name]}\n" for name in self.inputs)


def new_subject(random: Random) -> Subject:
    kind = random.choice(list(KINDS.values()))
    value = f"[{kind.element}, {random.choice(kind.values)}]"
    text = resource("net", kind.repetition, f"triggers_replace = {value}")
    for name, definitions in _LOCALS.items():
        if f"local.{name}" in text:
            text = f"locals {{\n  {name} = {random.choice(definitions)}\n}}\n\n{text}"
    if kind.repetition == _COUNT and random.random() < 0.6:
        number, read = random.choice(_FOLLOWERS)
        text += resource("route", f"count = {number}", f"triggers_replace = {read}")
    elif " i => x" in kind.repetition and random.random() < 0.6:
        repetition, read = random.choice(_KEYED_FOLLOWERS)
        repetition = repetition or kind.repetition
        text += resource("route", repetition, f"triggers_replace = {read}")
    if random.random() < 0.5:
        text += resource("all", "input = [for each in terraform_data.net : each.id]")
    return Subject(kind, text)


def new_tiers(random: Random) -> Subject:
    """Return two blocks that each count a list of their own, and read the same zones."""
    kind = Kind("count = length(@{0})", "@zone_names[count.index]", ('"x"', "count.index + 1"))
    value = f"[{kind.element}, @{{0}}[count.index], {random.choice(kind.values)}]"
    text = "".join(
        resource(name, kind.repetition.format(name), f"triggers_replace = {value.format(name)}")
        for name in ("sizes", "shapes")
    )
    read = "triggers_replace = terraform_data.sizes[count.index].id"
    text += resource("route", "count = length(@sizes)", read)
    return Subject(kind, text)


def new_names(random: Random) -> list[str]:
    return random.sample(NAMES, random.randint(3, 5))


def resource(name: str, *lines: str) -> str:
    body = "".join(f"  {line}\n" for line in lines)
    return f'resource "terraform_data" "{name}" {{\n{body}}}\n\n'


def call(name: str, source: str, assignments: str) -> str:
    return f'module "{name}" {{\n  source = "{source}"\n\n{assignments}}}\n\n'


def without(text: str, element: str) -> str:
    """Return the source without the element's row in its first lists, and with a count to match."""
    first, call_start, rest = text.partition('module "second"')
    row = rf'"(\w+-)?{element}", |\b{element} = \d+, |\{{ [^{{}}]*name = "{element}" \}}, '
    first, rows = re.subn(rf"{row}|(?<=\n) +{element} += \d+\n", "", first)
    assert rows or f'"{element}"' not in first.partition("moved {")[0], "no row to remove"
    first = re.sub(r"(?m)^(  number +=) (\d+)$", lambda m: f"{m[1]} {int(m[2]) - 1}", first)
    return first + call_start + rest


def collateral(plan: Actions, element: str) -> Iterator[str]:
    """Yield what the plan does to other instances than the element's, and what aggregates them."""
    for address, action in plan.items():
        is_gone = action == "delete" and address.endswith(f'["{element}"]')
        is_own = is_gone or address.endswith("terraform_data.all")
        if not is_own or address.startswith("module.second"):
            yield f"removing {element} would {action} {address}"


def _files(random: Random, subject: Subject, names: list[str]) -> Files:
    hidden = 'variable "hidden" {}\n\n'
    if random.random() < 0.4:
        values = f"locals {{\n{subject.assignments(names)}}}\n\n"
        return {"main.tf": hidden + values + subject.text.replace("@", "local.")}
    calls = call("first", "./m", subject.assignments(names))
    if random.random() < 0.7:
        # The second caller may have no instances, for want of elements or behind its gate.
        others = new_names(random) if subject.kind.is_pool or random.random() < 0.8 else []
        calls += call("second", "./m", subject.assignments(others, random.random() < 0.5))
    return {"main.tf": hidden + calls, "m/main.tf": subject.module()}


def numbered_case(seed: int, tally: Counter[str]) -> FixCase:
    random = Random(seed)
    subject = (new_tiers if random.random() < 0.1 else new_subject)(random)
    names = new_names(random)
    before = _files(random, subject, names)
    fixed, fixes = counted_fix(before, tally)
    if subject.kind.is_pool or len(fixes.applied) < len(fixes.outcomes):
        return FixCase(before, fixed, fixed)
    # With a shared route, the first element is the one that it stands on.
    removed = random.choice(names["@shared" in subject.text : -1])
    edited = fixed | {"main.tf": without(fixed["main.tf"], removed)}
    return FixCase(before, fixed, edited, lambda plan: collateral(plan, removed))


def switched_off_case(seed: int, tally: Counter[str]) -> FixCase:
    """Return a case whose one caller passes no elements. The edit gives it some."""
    random = Random(seed)
    subject = new_subject(random)
    while subject.kind.is_pool:
        subject = new_subject(random)
    main = 'variable "hidden" {}\n\n' + call("first", "./m", subject.assignments([]))
    before = {"main.tf": main, "m/main.tf": subject.module()}
    fixed, _ = counted_fix(before, tally)
    # Where the fix adds or retypes a variable, new elements rightly fail the plan without numbers.
    is_same = _VARIABLE.findall(fixed["m/main.tf"]) == _VARIABLE.findall(before["m/main.tf"])
    # So does a longer second list, which the fix has joined with the first and said so.
    is_same = is_same and not ("@ranges" in subject.text and "zipmap" in fixed["m/main.tf"])
    filled = main.replace(subject.assignments([]), subject.assignments(new_names(random)))

    def not_created(plan: Actions) -> Iterator[str]:
        for address, action in plan.items():
            if action != "create" and not address.endswith("terraform_data.all"):
                yield f"filling the list would {action} {address}"

    return FixCase(before, fixed, fixed | {"main.tf": filled} if is_same else fixed, not_created)


def check_numbered(binary: str, seeds: range) -> bool:
    is_sound = check_kind(binary, "cases with numbers and second lists", numbered_case, seeds)
    return check_kind(binary, "cases without instances", switched_off_case, seeds[::4]) and is_sound
