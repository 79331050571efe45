import pytest

from pipeline.sources.tree import MemoryTree
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.roots.environments import environments, roots
from pipeline.terraform.roots.terragrunt.units import source_folder
from pipeline.terraform.values.model import Cause, Seq
from pipeline.terraform.values.unknowns import reasons_in
from tests.support.expressions import show

UNIT = "live/prod/app"
MODULE = """
terraform {
  backend "s3" {}
}
variable "a" { type = any }
variable "b" { type = any }
variable "untyped" { default = null }
"""
SOURCE = 'terraform { source = "../../../modules//app" }\n'
INCLUDE = 'include "root" {\n path = find_in_parent_folders()\n expose = true\n}\n'


def load(unit, files=None):
    files = {f"{UNIT}/terragrunt.hcl": unit, "modules/app/main.tf": MODULE, **(files or {})}
    return Loader(MemoryTree({path: text.encode() for path, text in files.items()}))


def environment(unit, files=None):
    [found] = environments(load(unit, files), UNIT)
    return found


def values(unit, files=None):
    return {name: given.value for name, given in environment(unit, files).variables.items()}


def causes(value):
    return {reason.cause for reason in reasons_in(value)}


def test_the_unit_is_the_root_and_its_source_is_not():
    loader = load(SOURCE + INCLUDE, {"live/terragrunt.hcl": ""})
    assert roots(loader) == [UNIT]
    assert source_folder(loader, UNIT) == "modules/app"
    assert source_folder(loader, "live") is None
    assert environments(loader, UNIT)[0].module == "modules/app"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('"${get_repo_root()}/modules/app"', "modules/app"),
        ('"${get_terragrunt_dir()}/../../..//modules/app"', "modules/app"),
        ('"${find_in_parent_folders("modules")}/${basename(get_terragrunt_dir())}"', "modules/app"),
        (
            'get_env("X") == "" ? "../../../modules/app" : "git::x?ref=${get_env("X")}"',
            "modules/app",
        ),
        ('"git::https://example.com/modules.git//app?ref=v1"', None),
        ('"git::../../..//modules/app?ref=v1"', None),
        ('"../../../../modules/app"', None),
        ('"/modules/app"', None),
    ],
)
def test_sources(source, expected):
    unit = f"terraform {{\n source = {source}\n}}"
    assert source_folder(load(unit), UNIT) == expected
    assert [p.status for p in environment(unit).problems] == ([] if expected else ["skipped"])


def test_a_unit_without_a_source_runs_its_own_files():
    assert environment("", {f"{UNIT}/main.tf": MODULE}).module == UNIT


def test_inputs_override_included_ones_and_keep_their_lines():
    unit = SOURCE + INCLUDE + 'locals {\n names = ["x"]\n}\ninputs = {\n a = local.names\n}'
    found = environment(unit, {"live/terragrunt.hcl": "\ninputs = { a = 1, b = 2 }"}).variables
    assert (found["a"].value, found["a"].line) == (Seq(("x",)), 7)
    assert found["a"].argument.text == '["x"]'
    assert (found["b"].value, found["b"].path, found["b"].line) == (2, "live/terragrunt.hcl", 2)


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ("shallow", {"a": '{ "l" = [ 2, ] }', "b": "1"}),
        ("deep", {"a": '{ "k" = 1 "l" = [ 1, 2, ] }', "b": "1"}),
        ("no_merge", {"a": '{ "l" = [ 2, ] }'}),
    ],
)
def test_merge_strategies(strategy, expected):
    include = f'include {{\n path = "../../root.hcl"\n merge_strategy = "{strategy}"\n}}\n'
    parent = {"live/root.hcl": "inputs = { a = { k = 1, l = [1] }, b = 1 }"}
    found = values(SOURCE + include + "inputs = { a = { l = [2] } }", parent)
    assert {name: show(value) for name, value in found.items()} == expected


FILES = {
    "live/prod/env.hcl": "locals { name = basename(get_terragrunt_dir()) }",
    "live/prod/data.yaml": "size: 3",
    "live/prod.tfvars": "size = 4",
    "live/loop.hcl": 'locals { x = read_terragrunt_config("loop.hcl").locals.x }',
    "live/terragrunt.hcl": """
locals {
  key = path_relative_to_include()
  env = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals.name
}
""",
}


def value_of(text):
    return values(f"{SOURCE}{INCLUDE}inputs = {{ undeclared = {text} }}", FILES)["undeclared"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("include.root.locals.key", "prod/app"),
        ("include.root.locals.env", "prod"),
        ("path_relative_from_include()", "../.."),
        ("get_path_from_repo_root()", UNIT),
        ('yamldecode(file(find_in_parent_folders("data.yaml"))).size', 3),
        ('yamldecode(file("${get_parent_terragrunt_dir()}/prod/data.yaml")).size', 3),
        ('jsondecode(read_tfvars_file("../../${get_env("ENVIRONMENT")}.tfvars")).size', 4),
        ('read_terragrunt_config("none.hcl", { x = 5 }).x', 5),
        ('find_in_parent_folders("none.hcl", "fallback")', "fallback"),
        ('get_env("PATH", "default")', "default"),
    ],
)
def test_functions(text, expected):
    assert value_of(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('run_cmd("echo", "x")', Cause.OUTSIDE),
        ("dependency.vpc.outputs.id", Cause.OUTSIDE),
        ("get_aws_account_id()", Cause.OUTSIDE),
        ('["${get_terragrunt_dir()}/x"]', Cause.OUTSIDE),
        ('read_terragrunt_config("../../../../x.hcl")', Cause.OUTSIDE),
        ('get_env("PATH")', Cause.INPUT),
        ('read_terragrunt_config("../../loop.hcl").locals.x', Cause.ERROR),
        ("local.missing", Cause.ERROR),
        ("get_env()", Cause.ERROR),
        ("get_parent_terragrunt_dir(1)", Cause.ERROR),
    ],
)
def test_what_cannot_be_known(text, cause):
    assert causes(value_of(text)) == {cause}


def test_an_unknown_operand_of_merge_hides_defaults_but_not_later_inputs():
    found = values(SOURCE + 'inputs = merge({ a = 1 }, jsondecode(run_cmd("x")), { b = 2 })')
    assert causes(found["a"]) == causes(found["untyped"]) == {Cause.OUTSIDE}
    assert found["b"] == 2


def test_a_variable_without_a_type_gets_json_text():
    assert values(SOURCE + "inputs = { untyped = [1] }") == {"untyped": "[1]"}


def test_variables_files_override_inputs():
    unit = """
terraform {
  source = "../../../modules//app"
  extra_arguments "files" {
    commands           = get_terraform_commands_that_need_vars()
    arguments          = ["-lock=false", "-var-file=${get_terragrunt_dir()}/../b.tfvars"]
    optional_var_files = ["none.tfvars"]
  }
}
inputs = { a = 1, b = 1 }
"""
    files = {f"{UNIT}/terraform.tfvars": "a = 2\nb = 2", "live/prod/b.tfvars": "b = 3"}
    assert values(unit, files) == {"a": 2, "b": 3}


def test_a_broken_included_file_is_reported_and_hides_all_inputs():
    found = environment(SOURCE + INCLUDE + "inputs = { a = 1 }", {"live/terragrunt.hcl": "a = ["})
    assert [(p.path, p.status) for p in found.problems] == [("live/terragrunt.hcl", "failed")]
    assert causes(found.variables["a"].value) == causes(found.variables["b"].value) == {Cause.ERROR}


def test_a_broken_unit_is_reported_once():
    assert [(p.path, p.line) for p in environment("a = [").problems] == [
        (f"{UNIT}/terragrunt.hcl", 1)
    ]


def test_locals_that_double_or_cycle_come_to_an_end():
    doubling = "".join(f"m{n + 1} = merge(local.m{n}, local.m{n})\n" for n in range(60))
    unit = f"{SOURCE}locals {{\nm0 = {{ a = 1 }}\n{doubling}x = local.x\n}}\n"
    assert causes(values(unit + "inputs = local.x")["a"]) == {Cause.ERROR}
    assert values(unit + "inputs = local.m60") == {"a": 1}
