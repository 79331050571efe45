import pytest

from pipeline.sources.tree import MemoryTree
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.roots.environments import (
    MAX_ENVIRONMENTS,
    MAX_EXAMPLE_ENVIRONMENTS,
    StatedEnvironment,
    environments,
    roots,
)
from pipeline.terraform.values.model import Seq, Unknown

REQUIRED = 'variable "a" {}\nvariable "b" { default = 0 }\n'
OPTIONAL = 'variable "a" { default = 0 }\nvariable "b" { default = 0 }\n'


def load(files):
    return Loader(MemoryTree({path: text.encode() for path, text in files.items()}))


def values(files, folder=".", stated=()):
    return {
        found.name: {name: given.value for name, given in found.variables.items()}
        for found in environments(load(files), folder, stated)
    }


def test_automatic_files_follow_terraforms_precedence():
    names = ["terraform.tfvars", "terraform.tfvars.json", "a.auto.tfvars.json", "b.auto.tfvars"]
    files = {"main.tf": REQUIRED}
    for name in names:
        files[name] = f'{{"a": "{name}"}}' if name.endswith("json") else f'a = "{name}"'
        assert values(files) == {"default": {"a": name}}


def test_an_input_says_where_it_is_set():
    [found] = environments(load({"main.tf": REQUIRED, "terraform.tfvars": "\na = [1]"}), ".")
    given = found.variables["a"]
    assert (given.path, given.line, given.argument.text) == ("terraform.tfvars", 2, "[1]")


@pytest.mark.parametrize(
    "pattern",
    [
        "infra/app/{}.tfvars",
        "infra/app/env/{}.tfvars",
        "infra/app/environments/{}/terraform.tfvars",
        "infra/app/variables/{}/any.tfvars",
        "infra/app/{}/values.tfvars",
        "infra/envs/{}.tfvars",
        "variables/{}/app.tfvars",
        "variables/{}/app/terraform.tfvars",
        "tfvars/app/{}.tfvars",
    ],
)
def test_layouts(pattern):
    files = {pattern.format(name): f'a = "{name}"' for name in ("test", "prod")}
    files["infra/app/main.tf"] = REQUIRED
    assert values(files, "infra/app") == {"prod": {"a": "prod"}, "test": {"a": "test"}}


def test_shared_files_come_between_automatic_and_own_ones():
    files = {
        "roots/db/main.tf": REQUIRED + 'variable "c" {}',
        "roots/db/terraform.tfvars": "a = 1\nb = 1\nc = 1",
        "variables/prod/common.tfvars": "a = 2\nb = 2",
        "variables/prod/db.tfvars": "a = 3",
        "variables/prod/web.tfvars": "a = 4",
        "variables/test/common.tfvars": "a = 5",
    }
    assert values(files, "roots/db") == {
        "default": {"a": 1, "b": 1, "c": 1},
        "prod": {"a": 3, "b": 2, "c": 1},
    }


def test_files_in_a_folder_go_together_unless_they_set_the_same_variable():
    files = {"main.tf": REQUIRED, "env/prod/x.tfvars": "a = 1", "env/prod/y.tfvars": "b = 2"}
    assert values(files) == {"prod": {"a": 1, "b": 2}}
    files["env/prod/y.tfvars"] = "a = 2"
    assert values(files) == {"prod/x": {"a": 1}, "prod/y": {"a": 2}}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("app/backend.tfvars", "a = 1"),
        ("app/example.tfvars", "a = 1"),
        ("app/state.tfvars", 'bucket = "b"'),
        ("app/tests/case.tfvars", "a = 1"),
        ("app/child/prod.tfvars", "a = 1"),
        ("envs/prod.tfvars", "a = 1\nother = 2"),
    ],
)
def test_files_meant_for_something_else_make_no_environment(path, text):
    files = {"app/main.tf": OPTIONAL, "app/child/main.tf": OPTIONAL, path: text}
    assert values(files, "app") == {"default": {}}


@pytest.mark.parametrize(("text", "line"), [("\na = [", 2), ("a {\n}", 1)])
def test_a_broken_file_is_reported_and_hides_the_defaults(text, line):
    def read(content):
        return environments(load({"main.tf": OPTIONAL, "terraform.tfvars": content}), ".")[0]

    found = read(text)
    assert [(p.path, p.line, p.status) for p in found.problems] == [
        ("terraform.tfvars", line, "failed")
    ]
    assert all(isinstance(found.variables[name].value, Unknown) for name in "ab")
    assert found.variables["a"].value == read(text).variables["a"].value
    assert found.variables["a"].value != read(text + " ").variables["a"].value


def test_a_value_that_is_no_constant_spoils_only_itself():
    [found] = environments(load({"main.tf": OPTIONAL, "terraform.tfvars": "a = x\nb = 1"}), ".")
    assert isinstance(found.variables["a"].value, Unknown)
    assert found.variables["b"].value == 1
    assert [problem.line for problem in found.problems] == [1]


@pytest.mark.parametrize(
    ("folder", "limit"), [("app", MAX_ENVIRONMENTS), ("examples", MAX_EXAMPLE_ENVIRONMENTS)]
)
def test_too_many_environments_are_capped_with_a_note_and_production_is_kept(folder, limit):
    files = {f"{folder}/{name}/x.tfvars": "a = 1" for name in [*range(200), "z-prod"]}
    found = environments(load({**files, f"{folder}/main.tf": REQUIRED}), folder)
    assert len(found) == limit
    assert "z-prod" in [each.name for each in found]
    [problem] = [problem for each in found for problem in each.problems]
    assert problem.status == "skipped"
    assert f"more than {limit} environments" in problem.reason


def test_stated_environments_replace_inferred_ones():
    files = {"app/main.tf": REQUIRED, "app/dev.tfvars": "a = 1", "x/p.tfvars": "a = 2\nb = 2"}
    stated = [
        StatedEnvironment("a*", "live", ("../x/p.tfvars",), "blue", {"b": ["x"]}),
        StatedEnvironment("other", "unrelated"),
    ]
    assert values(files, "app", stated) == {"live": {"a": 2, "b": Seq(("x",))}}
    assert environments(load(files), "app", stated)[0].workspace == "blue"


@pytest.mark.parametrize("path", ["missing.tfvars", "../../outside.tfvars"])
def test_a_stated_file_that_cannot_be_read_is_a_problem(path):
    stated = [StatedEnvironment("app", "live", (path,))]
    [found] = environments(load({"app/main.tf": OPTIONAL}), "app", stated)
    assert [problem.status for problem in found.problems] == ["failed"]
    assert isinstance(found.variables["a"].value, Unknown)


DATA = {
    "data.json": '{"accounts": {"dev": 1, "prod": 2}}',
    "conf/dev.yaml": "",
    "conf/prod.yaml": "",
}


@pytest.mark.parametrize(
    ("locals_", "expected"),
    [
        (["x = terraform.workspace"], "default"),
        (["m = { dev = 1, prod = 2 }", "x = local.m[terraform.workspace]"], "dev prod"),
        (["x = { default = 1, prod = 2 }[terraform.workspace]"], "default prod"),
        (["x = lookup({ prod = 2 }, terraform.workspace, 1)"], "default prod"),
        (['x = "prod" == terraform.workspace'], "default prod"),
        (['x = contains(["a", "b"], lower(terraform.workspace))'], "default a b"),
        (['x = file("${path.module}/conf/${terraform.workspace}.yaml")'], "dev prod"),
        (["x = var.sizes[terraform.workspace]"], "large small"),
        (
            ['app = "shop"', 'x = substr(terraform.workspace, length(local.app), 99) == "-prod"'],
            "shop-prod",
        ),
        (
            [
                'env = trimprefix(terraform.workspace, "shop-")',
                'x = jsondecode(file("data.json")).accounts[local.env]',
                'boilerplate = local.env == "test"',
            ],
            "shop-dev shop-prod",
        ),
        (["a = local.b", "b = local.a", "x = local.a[terraform.workspace]"], "default"),
    ],
)
def test_workspaces(locals_, expected):
    body = "\n".join(locals_)
    text = f'variable "sizes" {{ default = {{ small = 1, large = 2 }} }}\nlocals {{\n{body}\n}}'
    found = environments(load({"main.tf": text, **DATA}), ".")
    assert [each.workspace for each in found] == [each.name for each in found] == expected.split()


def test_a_workspace_goes_with_the_variables_file_of_its_name():
    text = REQUIRED + 'locals { x = terraform.workspace == "shop-prod" }'
    files = {"main.tf": text, "prod.tfvars": "a = 1", "dev.tfvars": "a = 2"}
    found = environments(load(files), ".")
    assert {each.name: each.workspace for each in found} == {"dev": "dev", "prod": "shop-prod"}


def test_a_cloud_block_names_the_workspace():
    text = 'terraform {\n cloud {\n workspaces { name = "shop" }\n }\n}'
    [found] = environments(load({"main.tf": text}), ".")
    assert (found.name, found.workspace) == ("default", "shop")


def calls(*sources):
    return "".join(f'module "m{n}" {{ source = "{s}" }}\n' for n, s in enumerate(sources))


def test_roots():
    files = {
        "app/main.tf": calls("../plain", "../backed", "../valued", "../named"),
        "plain/main.tf": "",
        "backed/main.tf": 'terraform {\n backend "s3" {}\n}',
        "valued/main.tf": "",
        "valued/terraform.tfvars": "",
        "named/main.tf": "",
        "library/main.tf": "",
        "library/terraform.tfvars": "",
        "library/examples/basic/main.tf": calls("../.."),
        "loop/a/main.tf": calls("../b"),
        "loop/b/main.tf": calls("../a"),
    }
    stated = [StatedEnvironment("named", "live"), StatedEnvironment("*", "everywhere")]
    expected = ["app", "backed", "library/examples/basic", "loop/a", "named", "valued"]
    assert roots(load(files), stated=stated) == expected
    assert roots(load(files), ["plain", "app"]) == ["app"]
