import pytest

from pipeline.analysis.affected_roots import diff_projects
from tests.support.plans import block, resource
from tests.support.projects import project_of

STAYS = resource("stays")
GOES = resource("a", "count = 2; input = count.index")
FORGET = block("removed", "from = terraform_data.a; " + block("lifecycle", "destroy = false"))


def lost(old, new, there="b", left="", here="a"):
    before = {f"{here}/main.tf": STAYS + old, "b/main.tf": STAYS}
    after = {f"{here}/main.tf": STAYS + left, "b/main.tf": STAYS, f"{there}/new.tf": new}
    plans = diff_projects(project_of(before), project_of(after)).plans
    return [(p.root, c.action) for p in plans for c in p.plan.changes if c.why == "lost-address"]


@pytest.mark.parametrize("there", ["b", "new"])
def test_a_block_that_goes_to_another_root(there):
    assert lost(GOES, GOES, there) == [("a", "delete")] * 2 + [(there, "create")] * 2


def test_one_that_is_renamed_on_the_way_keeps_its_own_name():
    old, new = (resource(name, 'bucket = "logs"', "aws_s3_bucket") for name in "xy")
    assert lost(old, new) == [("a", "delete"), ("b", "create")]


def test_what_is_not_a_move():
    assert lost(GOES, GOES, left=FORGET) == []
    assert lost(GOES, GOES.replace("count.index", '"other"')) == []
    assert lost(GOES, GOES, here="envs/dev", there="envs/prod") == []
    assert lost(GOES, GOES, there="examples/basic") == []
