"""A fixed configuration plans nothing, by a whole prediction that starts again from the text."""

from random import Random

import pytest

from tools.oracle.cases import predict
from tools.oracle.fixes import fix
from tools.oracle.generator import new_module
from tools.oracle.keyless import new_keyless
from tools.oracle.model import render

SEEDS = range(24)


@pytest.mark.parametrize(
    "generate",
    [lambda r: render(new_module(r)), lambda r: new_keyless(r)[0]],
    ids=["any", "keyless"],
)
def test_a_fixed_configuration_is_predicted_to_plan_nothing(generate):
    cases = {seed: generate(Random(seed)) for seed in SEEDS}
    changed = {seed: after for seed in SEEDS if (after := fix(cases[seed])[0]) != cases[seed]}
    assert len(changed) >= len(SEEDS) / 2
    plans = {seed: predict(cases[seed], after) for seed, after in changed.items()}
    assert plans == {seed: {} for seed in changed}
