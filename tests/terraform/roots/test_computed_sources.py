import json

import pytest

from pipeline.analysis.module_groups import module_groups
from pipeline.sources.tree import MemoryTree
from tests.support.cli import tfaudit
from tests.support.git import write_files
from tests.support.projects import project_of, remote_to

DIFFERS = "the module's version differs by environment or by caller"
VARIABLE = 'variable "v" {\n  const = true\n}\n'
DEFAULTED = 'variable "v" {\n  default = "1.0.0"\n}\n'


def call(version="var.v", source='"o/n/aws"'):
    return f'module "m" {{\n  source = {source}\n  version = {version}\n}}\n'


def passing(value, source='"../lib"'):
    return f'module "m" {{\n  source = {source}\n  v = {value}\n}}\n'


def version_in(files, folder="."):
    loader = project_of(files).loader
    module = loader.module(folder)
    found = loader.source_of(module, module.calls["m"])
    return found if isinstance(found, str) else found.version


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ('locals {\n  a = 1\n  v = "${local.a}.2.0"\n}\n' + call("local.v"), "1.2.0"),
        (call('[for each in ["3.0.0"] : each][0]'), "3.0.0"),
        (call("null"), None),
        (DEFAULTED + call(), "1.0.0"),
        ({"main.tf": DEFAULTED + call(), "terraform.tfvars": 'v = "2.0.0"'}, "2.0.0"),
        ({"main.tf": VARIABLE + call(), "dev.tfvars": "v = 2", "prod.tfvars": "v = 2"}, "2"),
        ({"main.tf": VARIABLE + call(), "dev.tfvars": "v = 2", "prod.tfvars": "v = 3"}, DIFFERS),
        (call("[]"), "the module's version is not a string"),
        (call('sensitive("1.0.0")'), "the module's version is sensitive"),
        (call("module.m.v"), "the module's version depends on module.m, which is no constant"),
    ],
)
def test_in_a_root_module(files, expected):
    assert version_in(files) == expected


@pytest.mark.parametrize(
    "text", [VARIABLE + call(), "locals {\n  v = local.v\n}\n" + call("local.v")]
)
def test_a_value_that_is_not_known_is_never_the_newest(text):
    assert version_in(text).startswith("the module's version is not known: ")


@pytest.mark.parametrize(
    ("callers", "expected"),
    [
        ({"a/main.tf": passing('"2.0.0"')}, "2.0.0"),
        ({"a/main.tf": passing('"2.0.0"'), "b/main.tf": passing('"3.0.0"')}, DIFFERS),
        ({"a/main.tf": VARIABLE + passing("var.v"), "a/terraform.tfvars": "v = 4"}, "4"),
        ({"a/main.tf": 'locals {\n  up = ".."\n}\n' + passing(5, '"${local.up}/lib"')}, "5"),
        ({"a/main.tf": DEFAULTED.replace("1.0.0", "../lib") + passing(6, "var.v")}, "6"),
        ({"a/terragrunt.hcl": 'terraform {\n  source = "../lib"\n}\ninputs = { v = 7 }'}, "7"),
        (
            {"a/main.tf": passing("a_b.c.id")},
            "the module's version depends on a_b.c, which is no constant",
        ),
    ],
)
def test_in_a_called_module_the_callers_decide(callers, expected):
    assert version_in({"lib/main.tf": DEFAULTED + call(), **callers}, "lib") == expected


def test_a_default_inside_a_remote_module_is_not_trusted():
    library = MemoryTree({"main.tf": (DEFAULTED + call()).encode()}, "library")
    loader = project_of(passing(2, '"o/outer/aws"'), remote=remote_to(library)).loader
    outer = loader.child(loader.module("."), loader.module(".").calls["m"])
    assert (
        loader.child(outer, outer.calls["m"])
        == "the module's version depends on var.v, inside a remote module"
    )


def test_a_computed_path_joins_the_groups_and_makes_no_root():
    project = project_of(
        {
            "b/main.tf": 'locals {\n  dir = "../modules"\n}\n' + passing(1, '"${local.dir}/m"'),
            "modules/m/main.tf": VARIABLE,
            "other/main.tf": VARIABLE,
        }
    )
    assert module_groups(project) == [("b", "modules/m"), ("other",)]
    assert project.roots() == ["b", "other"]


@pytest.mark.parametrize(
    ("files", "changed"),
    [
        ({"main.tf": 'locals {\n  v = "<>"\n}\n' + call("local.v")}, ["default"]),
        (
            {"main.tf": VARIABLE + call(), "dev.tfvars": "v = 9", "prod.tfvars": 'v = "<>"'},
            ["prod"],
        ),
    ],
)
def test_diff_sees_an_edit_to_a_computed_version(tmp_path, files, changed):
    for version in ("1.0.0", "2.0.0"):
        (tmp_path / version).mkdir()
        for name, text in files.items():
            (tmp_path / version / name).write_text(text.replace("<>", version))
    options = ("--format", "json", "--fail-on", "collateral", "--strict")
    result = tfaudit("diff", "1.0.0", "2.0.0", *options, cwd=tmp_path)
    assert result.status == 1
    assert [each["environment"] for each in json.loads(result.stdout)["changes"]] == changed


@pytest.mark.parametrize(
    ("source", "status"), [('"../${var.v}"', 1), ('"${var.v}/lib"', 1), ('"${var.v}/other"', 0)]
)
def test_diff_admits_that_an_unfollowed_call_may_reach_the_edit(tmp_path, source, status):
    for side in ("before", "after"):
        files = {"app/main.tf": VARIABLE + passing(1, source), "lib/main.tf": f"# {side}\n"}
        write_files(tmp_path / side, files)
    options = ("--fail-on", "collateral", "--strict")
    result = tfaudit("diff", "before", "after", *options, cwd=tmp_path)
    assert result.status == status
    assert ("module.m in app/main.tf may call it" in result.stdout) == bool(status)
