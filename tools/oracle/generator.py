"""Random modules: chains of resources and module calls over lists, through functions."""

from __future__ import annotations

from random import Random

from tools.oracle.model import COUNTED, KEYED, Block, Collection, Module

NAMES = ("ash", "birch", "cedar", "elm", "fir", "hazel", "larch", "oak", "pine", "yew", "10", "9")
STYLES = (
    "single",
    "toggle",
    "pool",
    "count",
    "count",
    "count",
    "set",
    "map",
    "position",
    "numbered",
)

_VIEWS = (
    *["{}"] * 8,
    "sort({})",
    "reverse({})",
    'concat({}, ["zz-last"])',
    'concat(["aa-first"], {})',
    "tolist(toset({}))",
    "[for n in {} : upper(n) if length(n) != 3]",
    'compact(split(",", join(",", {})))',
    'flatten([for n in {} : ["${n}-a", "${n}-b"]])',
    '[for p in setproduct({}, ["r", "w"]) : join(":", p)]',
    "slice({}, 0, min(3, length({})))",
    "distinct([for n in {} : substr(n, 0, 1)])",
    'formatlist("%s.example", {})',
    "keys(zipmap({}, {}))",
)
_STRINGS = (
    *["<item>"] * 5,
    '"fixed"',
    '"v<version>"',
    '"${<item>}-<version>"',
    '"n${<index>}"',
    '"${var.hidden}-${<item>}"',
    'format("%s/%s", <item>, var.hidden)',
    'cidrsubnet("10.0.0.0/16", 8, <index>)',
    'join("+", <list>)',
)
_STRING_WRAPPERS = (
    *["{}"] * 6,
    '"a-${{}}-z"',
    "md5({})",
    "base64encode({})",
    'format("%s:%d", {}, <version>)',
    'join("/", ["p", {}])',
    'coalesce({}, "empty")',
    'lookup({ k = {} }, "k", "none")',
    'try({}, "failed")',
    '(<version> > 1 ? {} : "early")',
)
_KNOWN_WRAPPERS = (
    "upper({})",
    "substr({}, 0, 2)",
    'replace({}, "/[aeiou]/", "_")',
    "tostring(length({}) % 2)",
    '"%{ if length({}) > 3 }long%{ else }short%{ endif }"',
)
_CONTAINERS = (
    *["{}"] * 6,
    "[{}]",
    "{ name = {}, version = <version> }",
    "merge({ version = 0 }, { name = {} })",
    "jsonencode({ name = {} })",
    "(<version> > 1 ? [{}] : [])",
)
_STRING_CONTAINERS = ("tolist([{}])", 'toset([{}, "x"])', "tomap({ name = {} })", "sensitive({})")
_IGNORED = ("[input]", "[triggers_replace]", "[input, triggers_replace]", "all")


def new_module(random: Random, depth: int = 0) -> Module:
    collections = [_collection(random, f"c{number}") for number in range(random.randint(1, 2))]
    if depth:
        collections[0] = Collection("items", [], "passed")
    module = Module(collections, is_child=depth > 0)
    for _ in range(random.randint(1, 2) if depth else random.randint(2, 4)):
        module.blocks.append(new_block(random, module, depth))
    return module


def _collection(random: Random, name: str) -> Collection:
    items = random.sample(NAMES, random.randint(2, 4))
    home = random.choice(("local", "local", "variable", "json"))
    return Collection(name, items, home, random.choice(("strings", "strings", "objects", "map")))


def fresh_name(random: Random) -> str:
    return f"b{random.getrandbits(24):06x}"


def new_block(random: Random, module: Module, depth: int = 2) -> Block:
    """It refers only to the blocks that the module has so far, so there is no cycle."""
    name = fresh_name(random)
    block = Block(name, name, random.choice(STYLES), random.choice(module.collections))
    block.view, block.size = random.choice(_VIEWS), random.randint(1, 3)
    block.version = random.randint(1, 2)
    if module.blocks and random.random() < 0.4:
        leader = random.choice(module.blocks)
        if leader.style in (*COUNTED, *KEYED):
            block.follows = leader.id
            block.style = "follow_count" if leader.style in COUNTED else "follow_keys"
    if random.random() < (0.22, 0.1, 0)[depth]:
        block.child, block.view = new_module(random, depth + 1), "{}"
        items = random.choice(("<list>", "[<item>]", '["one", "two"]'))
        block.arguments = {"label": _string(random, module, block), "items": items}
        return block
    for argument in random.choice((["input"], ["triggers_replace"], ["input", "triggers_replace"])):
        block.arguments[argument] = new_value(random, module, block)
    choose_lifecycle(random, module, block)
    return block


def choose_lifecycle(random: Random, module: Module, block: Block) -> None:
    block.ignored = random.choice(_IGNORED) if random.random() < 0.12 else None
    if block.arguments.get("input", "").startswith("{") and random.random() < 0.4:
        block.ignored = random.choice(('[input["name"]]', "[input.version]"))
    if (earlier := _earlier(module, block)) and random.random() < 0.3:
        watched = block.follows or random.choice(earlier).id
        block.triggered_by = (watched, random.choice(("", "", ".id", ".output", ".input")))


def _earlier(module: Module, block: Block) -> list[Block]:
    ids = [each.id for each in module.blocks]
    return module.blocks[: ids.index(block.id)] if block.id in ids else module.blocks


def new_value(random: Random, module: Module, block: Block) -> str:
    earlier = _earlier(module, block)
    if earlier and random.random() < 0.25:
        form = random.choice(("all", "first", "paired", "paired"))
        attribute = random.choice(("id", "output", "input"))
        value = f"<{form}:{block.follows or random.choice(earlier).id}:{attribute}>"
        return random.choice(_CONTAINERS).replace("{}", value)
    container = random.choice((*_CONTAINERS, *_STRING_CONTAINERS))
    return container.replace("{}", _string(random, module, block))


def _string(random: Random, module: Module, block: Block) -> str:
    earlier = _earlier(module, block)
    if earlier and random.random() < 0.35:
        form = random.choice(("first", "paired", "paired"))
        text = f"<{form}:{block.follows or random.choice(earlier).id}:id>"
    elif module.is_child and random.random() < 0.5:
        text = "var.label"
    else:
        text = random.choice(_STRINGS)
        if "hidden" not in text and random.random() < 0.3:
            text = random.choice(_KNOWN_WRAPPERS).replace("{}", text)
    return random.choice(_STRING_WRAPPERS).replace("{}", text)
