"""The edits that people make, applied at random. One that does not fit changes nothing."""

from __future__ import annotations

from collections.abc import Callable
from random import Random

from tools.oracle.generator import NAMES, STYLES, choose_lifecycle, fresh_name, new_block, new_value
from tools.oracle.model import COUNTED, Block, Module


def moved(source: str, target: str) -> str:
    return f"moved {{\n  from = {source}\n  to   = {target}\n}}\n"


def _edit_list(random: Random, module: Module) -> None:
    items = random.choice(module.collections).items
    new = random.choice([name for name in NAMES if name not in items])
    at = random.randrange(len(items)) if items else 0
    match random.choice(("remove", "remove", "insert", "append", "rename", "shuffle", "clear")):
        case "remove":
            del items[at : at + 1]
        case "insert":
            items.insert(at, new)
        case "append":
            items.append(new)
        case "rename":
            items[at : at + 1] = [new]
        case "shuffle":
            random.shuffle(items)
        case "clear":
            del items[random.randint(0, 1) :]


def _tweak(random: Random, module: Module) -> None:
    block = random.choice(module.blocks)
    if block.style in ("toggle", "pool"):
        block.size = block.size % 3 + 1
    else:
        block.version += 1


def _rewrite(random: Random, module: Module) -> None:
    block = random.choice(module.blocks)
    if not block.child:
        name = random.choice(("input", "triggers_replace"))
        block.arguments[name] = random.choice(("null", *[new_value(random, module, block)] * 4))
        choose_lifecycle(random, module, block)


def _keys(module: Module, block: Block) -> list[str]:
    """The keys as they would be without a view. Where they are wrong, so are the moves."""
    style, items = module.style_of(block), block.collection.items or ["one", "two"]
    if style == "single":
        return [""]
    if style in COUNTED:
        return [f"[{at}]" for at in range(len(items))]
    layout = {"position": "{0}", "numbered": "{0}-{1}"}.get(style, "{1}")
    return [f'["{layout.format(at, item)}"]' for at, item in enumerate(items)]


def _family(module: Module, block: Block) -> str:
    style = module.style_of(block)
    return style if style == "single" else "count" if style in COUNTED else "for_each"


def _is_mentioned(module: Module, block: Block) -> bool:
    return any(block.name in statement for statement in module.statements)


def _restyle(random: Random, module: Module) -> None:
    block = random.choice(module.blocks)
    if _is_mentioned(module, block):
        return
    address, family, old = block.address, _family(module, block), _keys(module, block)
    block.style = random.choice(STYLES)
    if random.random() < 0.2:
        block.name = fresh_name(random)
    new = _keys(module, block)
    if (address, family) == (block.address, _family(module, block)) or random.random() < 0.3:
        return
    if random.random() < 0.25:
        random.shuffle(new)
    pairs = list(zip(old, new, strict=False))[random.choice((0, 0, 0, 1)) :]
    module.statements += [moved(address + one, block.address + other) for one, other in pairs]


def _rename(random: Random, module: Module) -> None:
    block = random.choice(module.blocks)
    if any(f"= {block.address}[" in statement for statement in module.statements):
        return
    is_recorded = random.random() < 0.75
    for _ in range(random.choice((1, 1, 2))):
        address, block.name = block.address, fresh_name(random)
        if is_recorded:
            module.statements.insert(0, moved(address, block.address))


def _remove(random: Random, module: Module) -> None:
    block = random.choice(module.blocks)
    if len(module.blocks) > 1 and not _is_mentioned(module, block):
        module.blocks.remove(block)
        if destroy := random.choice(("", "true", "false", "false")):
            lifecycle = f"  lifecycle {{\n    destroy = {destroy}\n  }}\n"
            module.statements.append(f"removed {{\n  from = {block.address}\n{lifecycle}}}\n")


def _add(random: Random, module: Module) -> None:
    module.blocks.append(new_block(random, module))


def _cross_modules(random: Random, module: Module) -> None:
    """Moves a resource into a child module, or out of one."""
    calls = [block for block in module.blocks if block.child and not _is_mentioned(module, block)]
    if not calls:
        return
    call = random.choice(calls)
    assert call.child
    prefix = f"{call.address}{_keys(module, call)[0]}."
    places = [(module, ""), (call.child, prefix)]
    random.shuffle(places)
    (source, source_prefix), (target, target_prefix) = places
    old = random.choice(source.blocks)
    if old.child or len(source.blocks) < 2 or _is_mentioned(source, old):
        return
    source.blocks.remove(old)
    new = new_block(random, target)
    new.style, new.size = source.style_of(old), old.size
    target.blocks.append(new)
    module.statements.append(moved(source_prefix + old.address, target_prefix + new.address))


_EDITS: tuple[Callable[[Random, Module], None], ...] = (
    *[_edit_list] * 7,
    *[_tweak, _restyle, _rename, _cross_modules] * 2,
    _restyle,
    _rewrite,
    _remove,
    _add,
)


def edit(random: Random, root: Module) -> None:
    module = random.choice([root, *root.modules()])
    random.choice(_EDITS)(random, module)
