import pytest

from pipeline.analysis.moves.moved_state import MovedState, _Moved
from pipeline.terraform.states.prior import PriorInstance, PriorState


@pytest.mark.parametrize(("wrapper", "base"), [(MovedState, PriorState), (_Moved, PriorInstance)])
def test_no_question_falls_back_on_the_answer_for_a_state_that_lacks_it(wrapper, base):
    methods = {name for name, each in vars(base).items() if callable(each)}
    assert methods <= set(vars(wrapper))
