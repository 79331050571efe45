from random import Random

from pipeline.analysis.moves.ordering import in_order
from pipeline.terraform.configs.addresses import Step


def test_every_move_finds_its_target_free():
    random = Random(0)
    for _ in range(200):
        slots = [(Step("module.m", m), Step("a.b", r)) for m in range(3) for r in range(3)]
        sources = random.sample(slots, random.randint(1, 9))
        wanted = dict(zip(sources, random.sample(slots, len(sources)), strict=True))
        state = {source: source for source in sources}
        for source, target in in_order((s, t) for s, t in wanted.items() if s != t):
            assert target not in state
            state[target] = state.pop(source)
        assert state == {target: source for source, target in wanted.items()}


def test_a_long_shift_needs_no_recursion():
    moves = [((Step("a.b", at),), (Step("a.b", at + 1),)) for at in range(5000)]
    assert in_order(moves) == moves[::-1]
