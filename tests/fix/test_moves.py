"""Where moves are stated, and when the list is not certain enough to state them."""

import shlex

import pytest

from pipeline.fix.outcomes import Flag
from tests.support.fixes import NAMES, TEAM, USERS, block, counted, fixed, output, resource

DEFAULTED = block('variable "names"', 'default = ["b", "a"]') + counted("var.names")
TWO_ENVIRONMENTS = {
    "main.tf": TEAM,
    "dev.tfvars": 'names = ["it\'s $a"]',
    "prod.tfvars": 'names = ["b", "it\'s $a"]',
}


def call(name, *lines, source="./team"):
    return block(f'module "{name}"', f'source = "{source}"', *lines)


def ends(result):
    return [(path, to.replace("terraform_data.", "")) for path, _, to in result.moves]


def test_a_list_of_the_module_is_moved_there_once():
    result = fixed({"main.tf": call("a") + call("b", "count = 2"), "team/main.tf": USERS})
    assert ends(result) == [("team/main.tf", f'user["{name}"]') for name in ("cy", "ada", "bo")]


def test_each_instance_of_each_caller_gets_its_own_moves():
    teams = call("t", 'for_each = { red = ["b"], blue = ["a"] }', "names = each.value")
    other = call("o", 'names = ["c"]', source="../team")
    assert ends(fixed({"main.tf": teams, "other/main.tf": other, "team/main.tf": TEAM})) == [
        ("main.tf", 'module.t["blue"].user["a"]'),
        ("main.tf", 'module.t["red"].user["b"]'),
        ("other/main.tf", 'module.o.user["c"]'),
    ]


def test_moves_go_up_to_whoever_supplies_the_list():
    files = {
        "main.tf": call("org", 'people = ["b"]', source="./org"),
        "org/main.tf": block('variable "people"')
        + call("passed", "names = var.people", source="../team")
        + call("own", 'names = ["z"]', source="../team"),
        "team/main.tf": TEAM,
    }
    assert ends(fixed(files)) == [
        ("main.tf", 'module.org.module.passed.user["b"]'),
        ("org/main.tf", 'module.own.user["z"]'),
    ]


def test_a_move_inside_a_moving_module_uses_its_new_key():
    teams = block("locals", 'teams = [{ name = "red", names = ["b"] }]')
    teams += call("t", "count = length(local.teams)", "names = local.teams[count.index].names")
    assert {move[1] for move in fixed({"main.tf": teams, "team/main.tf": TEAM}).moves} == {
        "module.t[0]",
        'module.t["red"].terraform_data.user[0]',
    }


def test_examples_and_tests_are_not_callers():
    files = {
        "examples/a/main.tf": call("t", 'names = ["x"]', source="../../team"),
        "team/main.tf": TEAM,
    }
    assert "Needs --breaking" in fixed(files).note()
    result = fixed(files | {"main.tf": call("t", 'names = ["b"]')})
    assert ends(result) == [("main.tf", 'module.t.user["b"]')]


@pytest.mark.parametrize(
    ("files", "repo"),
    [
        ({"modules/team/main.tf": DEFAULTED}, "memory"),
        ({"main.tf": DEFAULTED, "examples/a/main.tf": call("t", source="../..")}, "memory"),
        ({"main.tf": DEFAULTED}, "example/terraform-aws-team"),
    ],
)
def test_the_default_of_a_library_gives_no_moves(files, repo):
    assert not fixed(files, Flag.ASSUME_DEFAULTS, Flag.STATE_MV, repo=repo).fixes.files
    result = fixed(files, Flag.BREAKING, repo=repo)
    assert ("for_each = toset(var.names)" in result.added, result.moves) == (True, [])


def test_a_library_with_its_own_list_is_fixed_for_all_callers():
    assert len(fixed({"modules/team/main.tf": USERS}).moves) == 3


def test_a_default_needs_the_flag_unless_a_file_overrides_it():
    result = fixed(DEFAULTED)
    assert (result.status(), result.fixes.files) == ("needs flag", {})
    assert "Needs --assume-defaults" in result.note()
    assert len(fixed(DEFAULTED, Flag.ASSUME_DEFAULTS).moves) == 2
    result = fixed({"main.tf": DEFAULTED, "terraform.tfvars": 'names = ["x"]'})
    assert ends(result) == [("main.tf", 'user["x"]')]


def test_the_default_of_a_called_module_cannot_be_overridden():
    assert fixed({"main.tf": call("t"), "team/main.tf": DEFAULTED}).status() == "available"


def test_keys_that_hold_the_workspace_need_the_flag():
    names = block("locals", 'names = ["${terraform.workspace}-a", "b"]')
    assert fixed(names + counted("local.names")).status() == "needs flag"


GATED = block('variable "on"', "default = false") + block('variable "names"')
GATED += resource(
    "user", "count = var.on ? length(var.names) : 0", "input = var.names[count.index]"
)


@pytest.mark.parametrize(
    ("dev", "status", "keys"),
    [
        ('on = false\nnames = ["z"]', "available", "a"),
        ('names = ["a", "z"]', "available", "az"),
        ('names = ["z"]', "needs flag", ""),
    ],
)
def test_an_environment_that_is_off_counts_only_if_a_default_keeps_it_off(dev, status, keys):
    result = fixed({"main.tf": GATED, "dev.tfvars": dev, "prod.tfvars": 'on = true\nnames = ["a"]'})
    assert (result.status(), ends(result)) == (status, [("main.tf", f'user["{k}"]') for k in keys])


def test_environments_that_agree_share_the_moves():
    assert len(fixed(TWO_ENVIRONMENTS | {"dev.tfvars": 'names = ["b"]'}).moves) == 2


def test_environments_that_disagree_get_scripts_and_the_source_waits_for_the_flag():
    result = fixed(TWO_ENVIRONMENTS)
    assert (result.status(), result.fixes.files) == ("needs flag", {})
    dev, prod = (script.splitlines() for script in result.fixes.scripts)
    assert "(dev)" in dev[1] and "(prod)" in prod[1]
    old, new = "terraform_data.user[1]", 'terraform_data.user["it\'s $a"]'
    commands = [shlex.split(line) for line in prod if " state mv " in line]
    assert commands[-1] == ["terraform", "state", "mv", "-state=$copy", old, new]
    written = fixed(TWO_ENVIRONMENTS, Flag.STATE_MV)
    assert "for_each = toset(var.names)" in written.added and not written.moves
    assert written.fixes.scripts == result.fixes.scripts


def test_a_script_selects_its_workspace():
    names = block("locals", 'names = { dev = ["a"], prod = ["b", "a"] }[terraform.workspace]')
    scripts = fixed(names + counted("local.names")).fixes.scripts
    selected = [line for script in scripts for line in script.splitlines() if "WORKSPACE" in line]
    assert selected == ["export TF_WORKSPACE=dev", "export TF_WORKSPACE=prod"]


def test_earlier_moves_are_continued():
    earlier = block("moved", "from = terraform_data.old", "to = terraform_data.user[0]")
    result = fixed(USERS + earlier)
    assert len(result.moves) == 3 and result.after["main.tf"].endswith(earlier)


CALLED = {"main.tf": call("t", 'names = ["b", "a"]'), "team/main.tf": TEAM}
BACKEND = block("terraform", 'backend "s3" {}')


def test_an_import_into_a_module_follows_its_instance():
    imports = block("import", "to = module.t.terraform_data.user[1]", 'id = "x"')
    assert 'to = module.t.terraform_data.user["a"]' in fixed(CALLED | {"i.tf": imports}).added


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        ({"broken.tf": "module {"}, "broken.tf was not read in full"),
        ({"v.tf": block("terraform", 'required_version = "~> 0.14"')}, "has no moved blocks"),
        (
            {"x.tf": block('variable "n"') + call("u", "count = var.n", 'names = ["a"]')},
            "Which instances module.u has",
        ),
        ({"x.tf": block('variable "n"') + call("u", "names = var.n")}, "input not given: var.n"),
        (
            {"team/b.tf": BACKEND, "team/terraform.tfvars": 'names = ["z"]'},
            "both applied and called",
        ),
        (
            {"team/o.tf.json": '{"output": {"o": {"value": "${terraform_data.user[0].id}"}}}'},
            "JSON syntax",
        ),
        ({"team/override.tf": resource("user", "count = 2")}, "override file"),
        (
            {
                "m.tf": block(
                    "moved",
                    'from = module.t.terraform_data.user["b"]',
                    "to = module.t.terraform_data.user[0]",
                )
            },
            "moved block at m.tf:1",
        ),
        (
            {
                "i.tf": block(
                    "import",
                    "for_each = [0]",
                    "to = module.t.terraform_data.user[each.value]",
                    'id = "x"',
                )
            },
            "import block at i.tf:1",
        ),
    ],
)
def test_any_doubt_declines(more, reason):
    result = fixed(CALLED | more, *Flag)
    assert (result.status(), result.fixes.files) == ("declined", {})
    assert reason in result.note()


def test_a_file_that_is_shared_through_a_symlink_is_left_alone():
    result = fixed({"a/main.tf": USERS}, links={"b/main.tf": "../a/main.tf"})
    assert not result.fixes.files
    assert ["symlink" in outcome.note for outcome in result.fixes.outcomes] == [True, True]


def test_one_declined_block_does_not_hold_back_the_others():
    spoiled = counted("local.names", "other") + output("terraform_data.other[0].id")
    result = fixed({"main.tf": USERS, "shared/x.tf": spoiled}, links={"x.tf": "shared/x.tf"})
    assert len(result.moves) == 3


def test_a_caller_that_passes_a_list_for_a_map_declines():
    lines = "count = length(var.m)", "input = keys(var.m)[count.index]"
    files = {"team/main.tf": block('variable "m"') + resource("user", *lines)}
    files["main.tf"] = call("a", "m = { x = 1, y = 2 }") + call("b", "m = []")
    assert "a list in another" in fixed(files).note()


def test_a_script_passes_over_a_module_instance_that_holds_nothing():
    given = ('source = "./m"', "count = length(var.names)", "name = var.names[count.index]")
    files = {
        "main.tf": block('variable "names"') + block('module "m"', *given),
        "m/main.tf": block('variable "name"')
        + resource("r", 'count = var.name == "a" ? 0 : 1', "input = var.name"),
        "dev.tfvars": 'names = ["a", "b"]',
        "prod.tfvars": 'names = ["b"]',
    }
    dev, prod = fixed(files).fixes.scripts
    guarded = [line.split()[3] for line in dev.splitlines() if line.startswith("case ")]
    assert (guarded, "$held" in prod) == (["*'module.m[0].'*)"], False)


EARLIER = "moved {\n  from = terraform_data.old\n  to   = terraform_data.new\n}\n"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("moved.tf", EARLIER, "moved.tf"),
        ("99-moves.tf", EARLIER, "99-moves.tf"),
        ("moved.tf", "# Generated by a tool. Do not edit.\n" + EARLIER, "main.tf"),
        ("removed.tf", EARLIER, "main.tf"),
        ("other/moved.tf", EARLIER, "main.tf"),
    ],
)
def test_moves_join_those_in_the_modules_file_for_them(name, text, expected):
    result = fixed({"main.tf": USERS + resource("new"), name: text})
    assert [path for path, _, to in result.moves if "user" in to] == [expected] * 3
    assert f"with moved blocks in {expected}" in result.note()


WRITTEN = 'rules = [{ name = NAME, cidr = var.cidr }, { name = "ssh", cidr = "::/0" }]'
SWITCHED = "on = var.cidr == null ? [] : local.rules"


@pytest.mark.parametrize(
    "lines",
    [
        ("count = length(local.on)", "input = local.on[count.index]"),
        ("for_each = { for i, rule in local.on : i => rule }", "input = each.value"),
    ],
)
@pytest.mark.parametrize("default", [[], ["default = null"], ['default = "::/1"']])
def test_a_published_module_that_writes_its_keys_states_the_moves_for_all_callers(lines, default):
    module = block('variable "cidr"', "type = string", *default)
    module += block("locals", WRITTEN, SWITCHED) + resource("user", *lines)
    result = fixed({"modules/m/main.tf": module.replace("NAME", '"web"')})
    assert result.status() == "available"
    assert [(path, to) for path, _, to in result.moves] == [
        ("modules/m/main.tf", 'terraform_data.user["web"]'),
        ("modules/m/main.tf", 'terraform_data.user["ssh"]'),
    ]
    assert not fixed({"modules/m/main.tf": module.replace("NAME", "var.cidr")}).fixes.files


def test_a_filter_on_what_callers_pass_leaves_the_moves_to_them():
    keyed = "for_each = { for i, rule in local.rules : i => rule if rule.cidr != null }"
    module = block('variable "cidr"') + block("locals", WRITTEN.replace("NAME", '"web"'))
    module += resource("user", keyed, "input = each.value")
    assert not fixed({"modules/m/main.tf": module}).fixes.files


def test_the_values_of_a_written_map_have_no_say_in_where_the_moves_go():
    module = block('variable "a"') + block("locals", "ids = { x = var.a, y = 1 }")
    module += resource("user", "count = length(local.ids)", "input = keys(local.ids)[count.index]")
    call = block('module "m"', 'source = "./m"', "a = 2")
    assert {path for path, _, _ in fixed({"main.tf": call, "m/main.tf": module}).moves} == {
        "m/main.tf"
    }


def test_the_note_names_an_output_that_a_caller_reads_by_a_fixed_index():
    call = block('module "m"', 'source = "./m"') + resource("pick", "input = module.m.o[1]")
    files = {"main.tf": call, "m/main.tf": USERS + output("terraform_data.user[*].id")}
    assert "Fixed indexes in module.m.o still go by the order" in fixed(files).note()
    assert "Fixed indexes" not in fixed(files | {"main.tf": call.replace("[1]", "")}).note()


def test_a_required_switch_leaves_the_moves_to_callers_only_if_they_decide_the_list():
    switch = block('variable "on"', "type = bool")
    user = resource("user", "count = var.on ? length(L) : 0", "input = L[count.index]")
    own = fixed({"modules/m/main.tf": switch + NAMES + user.replace("L", "local.names")})
    assert own.status() == "available" and len(own.moves) == 3
    names = block('variable "names"', "type = list(string)", 'default = ["a", "b"]')
    theirs = fixed({"modules/m/main.tf": switch + names + user.replace("L", "var.names")})
    assert "Needs --breaking" in theirs.note() and not theirs.fixes.files
