"""What reaches a variable through Terragrunt, and what makes that unknown."""

import pytest

from pipeline.analysis.affected_roots import diff_projects
from pipeline.terraform.values.model import Unknown
from tests.support.fixes import block, counted
from tests.support.projects import project_of
from tests.support.units import ABC, environment, estate, extra, generate, hook, include, unit


def names(text, files=None):
    value = environment(text, files).variables["names"].value
    return value if value is None or isinstance(value, Unknown) else "".join(value.items)


def changes(before, after, files=None):
    (found,) = diff_projects(*(project_of(estate(each, files)) for each in (before, after))).plans
    return {change.address: change.action.value for change in found.plan.changes}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("shallow", "deep", "2abc"),
        ("deep", "shallow", "1abc"),
        ("deep", "deep", "12abc"),
        ("shallow", "shallow", "abc"),
        ("deep", "no_merge", "1abc"),
    ],
)
def test_each_include_is_merged_by_its_own_strategy(first, second, expected):
    files = {f"i{n}.hcl": f'inputs = {{ names = ["{n}"] }}' for n in (1, 2)}
    assert names(include("i1", first) + include("i2", second) + unit(), files) == expected


def test_a_read_file_has_the_inputs_of_what_it_includes():
    files = {"i1.hcl": ABC, "x/y.hcl": include("i1", "deep") + 'inputs = { names = ["d"] }'}
    assert names(unit(rest='inputs = read_terragrunt_config("../x/y.hcl").inputs'), files) == "abcd"


def test_text_for_a_list_is_parsed():
    before, after = (
        unit(rest=f'inputs = {{ names = "{text}" }}')
        for text in (r"[\"a\", \"b\", \"c\"]", r"[\"b\", \"c\"]")
    )
    assert list(changes(before, after).values()) == ["update", "update", "delete"]


def test_text_that_is_no_value_is_unknown():
    assert isinstance(names(unit(rest='inputs = { names = "a,b" }')), Unknown)


def test_null_is_passed_and_beats_terraform_tfvars():
    files = {"live/terraform.tfvars": 'names = ["t"]'}
    assert names(unit(rest="inputs = { names = null }"), files) is None


ENV_VARS = extra('env_vars = { TF_VAR_names = jsonencode(["e"]) }', name="e")
AUTO = {"live/m.auto.tfvars": 'names = ["m"]'}


@pytest.mark.parametrize(
    ("text", "files", "expected"),
    [
        (unit(ENV_VARS), {}, "e"),
        (unit(ENV_VARS), AUTO, "m"),
        (unit(extra(r'arguments = ["-var", "names=[\"v\"]"]'), ENV_VARS), AUTO, "v"),
        (unit(extra(r'arguments = ["-lock-timeout", "5m", "--var=names=[\"v\"]"]')), {}, "v"),
        (unit(extra('arguments = ["-target=x"]', commands='["destroy"]')), {}, "abc"),
        (unit() + generate("z.auto.tfvars", 'names = ["g"]'), AUTO, "g"),
        (unit() + generate("a.auto.tfvars", 'names = ["g"]'), AUTO, "m"),
        (unit() + generate("m.auto.tfvars", 'names = ["g"]'), AUTO, "g"),
        (unit() + generate("m.auto.tfvars", 'names = ["g"]', if_exists="skip"), AUTO, "m"),
        (unit() + generate("z.auto.tfvars", 'names = ["g"]', "disable = true"), {}, "abc"),
        (
            unit() + generate("m.auto.tfvars", "", "disable = true", 'if_disabled = "remove"'),
            AUTO,
            "abc",
        ),
        (
            unit(extra('required_var_files = ["g.tfvars"]'))
            + generate("g.tfvars", 'names = ["g"]'),
            {},
            "g",
        ),
        (
            unit() + 'generate = read_terragrunt_config("../g.hcl").generate',
            {"g.hcl": generate("terraform.tfvars.json", '{"names": ["j"]}')},
            "j",
        ),
        (unit(rest="inputs = values"), {"live/terragrunt.values.hcl": 'names = ["s"]'}, "s"),
        (unit(hook("before_hook", "plan", "echo"), hook("after_hook", "apply", "sh")), {}, "abc"),
    ],
)
def test_what_wins(text, files, expected):
    assert names(text, files) == expected
    assert not environment(text, files).problems


@pytest.mark.parametrize(
    ("text", "files", "reason"),
    [
        (unit(hook("before_hook", "plan", "sh")), {}, "may write files"),
        (unit(hook("after_hook", "init", "sh")), {}, "may write files"),
        (unit(extra('env_vars = { TF_CLI_ARGS_plan = "-var x=1" }')), {}, "TF_CLI_ARGS_plan"),
        (unit(extra('env_vars = jsondecode(run_cmd("x"))')), {}, "`env_vars`"),
        (unit(extra('arguments = [run_cmd("x")]')), {}, "a flag"),
        (unit(extra('arguments = ["-var=names=[]"]', commands='["apply"]')), {}, "apply only"),
        (unit(extra('required_var_files = ["none.tfvars"]')), {}, "not in the repository"),
        (unit(extra('optional_var_files = ["/etc/x.tfvars"]')), {}, "not in the repository"),
        (unit('exclude_from_copy = ["*.tfvars"]'), AUTO, "which files are loaded"),
        (unit() + generate("a.auto.tfvars", '${run_cmd("x")}'), {}, "a.auto.tfvars is not known"),
        (unit() + generate("override.tf", '${run_cmd("x")}'), {}, "override.tf is not known"),
        (
            unit() + generate('${run_cmd("x")}', "").replace('e "${run_cmd("x")}', 'e "g'),
            {},
            "goes",
        ),
        (unit() + block("engine"), {}, "`engine`"),
        (unit() + "novelty = 1", {}, "`novelty`"),
        (unit() + 'terraform_binary = "./wrap.sh"', {}, "wrapper"),
        (unit() + include("none"), {}, "none.hcl is not in the repository"),
        (unit() + include("i", "other"), {"i.hcl": ""}, "merge_strategy"),
        (unit(), {"live/terragrunt.hcl.json": "{}"}, "terragrunt.hcl.json"),
    ],
)
def test_what_is_not_understood_makes_the_inputs_unknown(text, files, reason):
    assert isinstance(names(text, files), Unknown)
    (problem,) = environment(text, files).problems
    assert reason in problem.reason


def test_a_change_behind_an_unknown_is_no_all_clear():
    flag = block('feature "f"', 'default = "X"') + "inputs = { names = [feature.f.value] }"
    assert changes(unit(rest=flag), unit(rest=flag.replace("X", "Y")))


def test_a_changed_default_behind_an_unknown_source_is_no_all_clear():
    text = unit(rest='inputs = jsondecode(run_cmd("x"))')
    sides = (
        {"modules/team/main.tf": block('variable "names"', f"default = {x}") + counted("var.names")}
        for x in ('["a", "b"]', '["b"]')
    )
    (found,) = diff_projects(*(project_of(estate(text, side)) for side in sides)).plans
    assert [change.action.value for change in found.plan.changes] == ["unknown"]


@pytest.mark.parametrize(
    ("path", "code", "module"),
    [
        ("l.tf", "locals { l = LIST }", counted("local.l")),
        ("v.tf", 'variable "l" { default = LIST }', counted("var.l")),
        ("r.tf", counted("LIST"), ""),
        ("main.tf", counted("LIST"), counted("[1]")),
        ("override.tf", "locals { l = LIST }", "locals { l = [] }\n" + counted("local.l")),
    ],
)
def test_generated_code_is_planned(path, code, module):
    before, after = (
        unit() + generate(path, code.replace("LIST", each)) for each in ('["a", "b"]', '["b"]')
    )
    assert changes(before, after, {"modules/team/main.tf": module}) == {
        "terraform_data.user[0]": "update",
        "terraform_data.user[1]": "delete",
    }


def test_only_an_input_that_rests_on_a_guess_has_assumptions():
    rest = 'locals { z = get_env("Z", "a,b") }\ninputs = { names = split(",", local.z), n = 1 }'
    found = environment(unit(rest=rest))
    assert found.variables["names"].assumptions == ('the default of get_env("Z")',)
    assert found.assumptions == ('the default of get_env("Z")',)
    assert found.variables["n"].assumptions == ()
