"""The oracle's Terragrunt stage without Terragrunt: predicted plans stand in for real ones."""

import pytest

from tools.oracle.terragrunt import fix_unit, predict_unit
from tools.oracle.units import generate_unit


@pytest.mark.parametrize("seed", range(4))
def test_a_generated_unit_is_predicted_in_full_and_its_fix_plans_nothing(seed):
    case = generate_unit(seed)
    assert "unknown" not in predict_unit(case.before, case.after).values()
    fixed, fixes = fix_unit(case.before)
    assert fixes.applied
    assert not predict_unit(case.before, fixed)
