import pytest

from pipeline.fix.outcomes import Flag
from tests.support.fixes import TEAM, USERS, block, counted, fixed, output, resource


def call(*lines):
    return block('module "m"', 'source = "./m"', 'names = ["a", "b"]', *lines)


@pytest.mark.parametrize(
    "files",
    [
        USERS + block('novel "a"'),
        USERS + resource("a", "lifecycle {", "novel = true", "}"),
        USERS + output("try(novel(1), 2)"),
        {"main.tf": call("novel = true"), "m/main.tf": TEAM},
        {"main.tf": call() + block("novel"), "m/main.tf": TEAM},
    ],
)
def test_what_is_not_understood_declines_the_fix(files):
    assert fixed(files).reason() == "not-understood"


def test_a_disabled_block_adds_no_element():
    guard = resource("opt", "lifecycle {", "enabled = false", "}")
    names = block("locals", 'names = concat(terraform_data.opt != null ? ["opt"] : [], ["a", "b"])')
    result = fixed(guard + names + counted("local.names"))
    assert [target[-4:] for _, _, target in result.moves] == ['"a"]', '"b"]']


def test_scripts_call_tofu_where_the_root_uses_it():
    lists = {"dev.tfvars": 'names = ["a", "b"]', "prod.tfvars": 'names = ["b", "c"]'}
    files = {"main.tf": TEAM, ".opentofu-version": "1.11.5"} | lists
    scripts = fixed(files, Flag.STATE_MV).fixes.scripts
    assert len(scripts) == 2
    assert all("tofu state mv" in str(script) for script in scripts)
