"""The oracle's fix stage without Terraform: predicted plans stand in for real ones."""

from collections import Counter
from random import Random

import pytest

from tools.oracle.cases import predict
from tools.oracle.fixes import Removal, collateral_of, fix, fix_case, keyless_case
from tools.oracle.keyless import new_keyless
from tools.oracle.model import Block, Collection, Module


@pytest.mark.parametrize("make", [fix_case, keyless_case])
def test_generated_fixes_plan_nothing_and_end_the_shifts(make):
    tally = Counter()
    for case in (make(seed, tally) for seed in range(30)):
        assert predict(case.before, case.fixed) == predict(case.before, case.before)
        if case.fixed != case.before:
            assert not list(case.collateral(predict(case.fixed, case.edited)))
        assert fix(case.fixed)[0] == case.fixed
    assert tally["converted"] >= 20


def test_only_a_block_that_aggregates_may_change_for_another_element():
    def faults(value):
        names = Collection("c", ["ash", "elm", "oak"])
        module = Module([names], [Block("a", "a", "count", names, arguments={"input": value})])
        case = Removal(module, "elm", frozenset(["terraform_data.a"]))
        plan = {'terraform_data.a["elm"]': "delete", 'terraform_data.a["oak"]': "update"}
        return list(collateral_of(case, plan))

    assert faults("<item>") == ['removing elm would update terraform_data.a["oak"]']
    assert faults('join("+", <list>)') == []


def test_a_list_that_keeps_its_positions_is_caught():
    case = keyless_case(0, Counter())
    unfixed = case.before | {"main.tf": new_keyless(Random(0)).edit(case.before["main.tf"])}
    assert list(case.collateral(predict(case.before, unfixed)))
