"""The oracle's fix stage without Terraform: predicted plans stand in for real ones."""

from collections import Counter

from tools.oracle.cases import predict
from tools.oracle.fixes import FixCase, collateral, fix, fix_case
from tools.oracle.model import Block, Collection, Module


def test_generated_fixes_plan_nothing_and_end_the_shifts():
    tally = Counter()
    for case in (fix_case(seed, tally) for seed in range(30)):
        assert predict(case.before, case.fixed) == predict(case.before, case.before)
        assert not list(collateral(case, predict(case.fixed, case.shortened)))
        assert fix(case.fixed)[0] == case.fixed
    assert tally["converted"] >= 20


def test_only_a_block_that_aggregates_may_change_for_another_element():
    def faults(value):
        names = Collection("c", ["ash", "elm", "oak"])
        module = Module([names], [Block("a", "a", "count", names, arguments={"input": value})])
        case = FixCase(module, {}, {}, {}, "elm", frozenset(["terraform_data.a"]))
        plan = {'terraform_data.a["elm"]': "delete", 'terraform_data.a["oak"]': "update"}
        return list(collateral(case, plan))

    assert faults("<item>") == ['removing elm would update terraform_data.a["oak"]']
    assert faults('join("+", <list>)') == []
