"""A caller under a low-priority path gets its moves if it shows that it is applied."""

import pytest

from pipeline.analysis.settings import Settings
from pipeline.conventions import Conventions
from pipeline.terraform.roots.environments import StatedEnvironment
from tests.support.fixes import TEAM, block, counted, fixed, resource

BACKEND = block("terraform", 'backend "local" {}')


def call(name, source="../../modules/team"):
    return block('module "team"', f'source = "{source}"', f'names = ["{name}", "zed"]')


def with_sandbox(files, *stated):
    estate = {"modules/team/main.tf": TEAM, "live/prod/main.tf": BACKEND + call("ada")}
    environments = tuple(StatedEnvironment(root, "dev") for root in stated)
    return fixed(estate | files, settings=Settings((), environments, Conventions(("sandbox/*",))))


def hosts(result):
    return {path for path, _, _ in result.moves}


@pytest.mark.parametrize(
    ("more", "stated"),
    [(BACKEND, []), (block("terraform", "cloud {}"), []), ("", ["sandbox/*"])],
)
def test_an_applied_caller_gets_its_moves(more, stated):
    result = with_sandbox({"sandbox/a/main.tf": more + call("bo")}, *stated)
    assert hosts(result) == {"live/prod/main.tf", "sandbox/a/main.tf"}


@pytest.mark.parametrize("stated", [[], ["*"]])
def test_a_mere_example_gets_none(stated):
    assert hosts(with_sandbox({"sandbox/a/main.tf": call("bo")}, *stated)) == {"live/prod/main.tf"}


def test_a_module_between_an_applied_caller_and_the_block_counts_too():
    root = BACKEND + block('module "b"', 'source = "../b"')
    result = with_sandbox({"sandbox/a/main.tf": root, "sandbox/b/main.tf": call("bo")})
    assert hosts(result) == {"live/prod/main.tf", "sandbox/b/main.tf"}


def test_a_terragrunt_unit_gets_its_moves():
    unit = block("terraform", 'source = "../..//sandbox/b"')
    result = with_sandbox({"sandbox/a/terragrunt.hcl": unit, "sandbox/b/main.tf": call("bo")})
    assert hosts(result) == {"live/prod/main.tf", "sandbox/b/main.tf"}


def test_an_applied_caller_with_a_remote_source_makes_the_fix_breaking():
    remote = call("bo", "git::https://example.com/infra.git//modules/team?ref=v1")
    assert "Needs --breaking" in with_sandbox({"sandbox/a/main.tf": BACKEND + remote}).note()


def test_an_applied_example_does_not_stand_for_all_callers_of_a_published_module():
    files = {"main.tf": TEAM, "examples/a/main.tf": BACKEND + call("bo", "../..")}
    assert "Needs --breaking" in fixed(files).note()


def only_called_from(folder, more=(), **settings):
    source = "../" * (folder.count("/") + 1) + "aws/team"
    files = {"aws/team/main.tf": TEAM, f"{folder}/main.tf": BACKEND + call("bo", source)}
    return fixed(files | dict(more), **settings)


@pytest.mark.parametrize("folder", ["examples/a", "tests/a", "test/a", "test/fixtures/a"])
def test_a_module_that_only_applied_examples_call_is_published(folder):
    note = only_called_from(folder).note()
    assert "Needs --breaking" in note
    assert f"moved blocks in {folder}/main.tf" in note


def test_an_environment_named_test_is_a_real_caller():
    result = only_called_from("test/eu", {"prod/eu/main.tf": BACKEND})
    assert hosts(result) == {"test/eu/main.tf"}


def test_an_applied_sandbox_is_a_real_caller():
    settings = Settings((), (), Conventions(("sandbox/*",)))
    assert hosts(only_called_from("sandbox/a", settings=settings)) == {"sandbox/a/main.tf"}


@pytest.mark.parametrize(("files", "is_library"), [({"iam/README.md": "Users"}, True), ({}, False)])
def test_a_documented_folder_with_inputs_and_outputs_is_a_library(files, is_library):
    module = TEAM.replace("list(string)", "list(string)\n  default = []")
    module += block('output "n"', "value = length(terraform_data.user)")
    assert ("Needs --breaking" in fixed({"iam/main.tf": module} | files).note()) is is_library


@pytest.mark.parametrize(("top", "is_breaking"), [("", True), (BACKEND, False)])
def test_a_repository_named_like_a_module_is_none_if_it_has_a_backend(top, is_breaking):
    module = TEAM.replace("list(string)", 'list(string)\n  default = ["a", "b"]')
    note = fixed({"main.tf": top + module}, repo="org/terraform-aws-shop").note()
    ids = block('variable "ids"', "type = list(string)") + counted("var.ids")
    root = (
        top + resource("a") + block('module "m"', 'source = "./m"', "ids = [terraform_data.a.id]")
    )
    inner = fixed({"main.tf": root, "m/main.tf": ids}, repo="org/terraform-aws-shop")
    assert ("Needs --breaking" in note) is is_breaking
    assert (inner.status() == "available") is not is_breaking
