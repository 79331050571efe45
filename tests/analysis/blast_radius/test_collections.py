"""Which collection an impact is about, wherever it is written."""

import pytest

from pipeline.analysis.settings import Settings
from pipeline.terraform.roots.environments import StatedEnvironment
from tests.support.impacts import USERS, figures, impact, impacts, shifts, tree_of
from tests.support.projects import remote_to

PLACE = ("collection", "collection_path", "collection_line", "elements", "removed_element")
BY_VARIABLE = 'variable "names" { type = list(string) }\nlocals { all = var.names }\n' + USERS


def reading(expression):
    return f"locals {{\n all = {expression}\n}}\n{USERS}"


@pytest.mark.parametrize(
    ("expression", "path", "content", "place"),
    [
        (
            'jsondecode(file("u.json")).users',
            "u.json",
            '{\n"users": ["a", "b", "c"]}',
            (".users", 2),
        ),
        ('yamldecode(file("u.yaml"))', "u.yaml", "- a\n- b\n- c\n", ("", 1)),
        ('csvdecode(file("u.csv"))', "u.csv", "name,role\na,x\nb,x\nc,y\n", ("", 1)),
        ('compact(split("\\n", file("u.txt")))', "u.txt", "a\nb\nc\n", ("", 1)),
        ('split(",", trimspace(file("u.txt")))', "u.txt", "a,b,c\n", ("", 1)),
    ],
)
def test_a_data_file(expression, path, content, place):
    row = impact({"main.tf": reading(expression), path: content})

    assert figures(row, *PLACE) == (path + place[0], path, place[1], 3, "a")
    assert figures(row) == (0, 2, 1)


@pytest.mark.parametrize(
    "expression",
    ['split(",", "a,b,c")', 'split(", ", "a, b, c")', 'split(" ", "a b c")'],
)
def test_a_delimited_string(expression):
    assert figures(impact(reading(expression)), "removed_element", "replaced") == ("a", 2)


def test_each_environment_has_the_file_that_it_reads():
    files = {
        "main.tf": 'variable "env" {}\n' + reading('jsondecode(file("u/${var.env}.json")).users'),
        "u/dev.json": '{"users": ["a", "b"]}',
        "u/prod.json": '{"users": ["a", "b", "c"]}',
        "dev.tfvars": 'env = "dev"',
        "prod.tfvars": 'env = "prod"',
    }

    found = [figures(row, "environment", "collection_path", "replaced") for row in impacts(files)]

    assert sorted(found) == [("dev", "u/dev.json", 1), ("prod", "u/prod.json", 2)]


def test_a_removal_is_from_one_file_of_those_that_an_expression_reads():
    files = {
        "main.tf": reading(
            'flatten([for f in fileset(".", "*.yml") : yamldecode(file("${f}.x"))])'
        ),
        **dict.fromkeys(["a.yml", "b.yml"], ""),
        "a.yml.x": "[a, b]",
        "b.yml.x": "[c, d, e]",
    }

    found = {row["collection"]: figures(row) for row in impacts(files)}

    assert found["a.yml.x"] == (0, 4, 1)
    assert found["b.yml.x"] == (0, 2, 1)


def test_only_the_branch_in_force_counts():
    lists = '{ dev = ["a", "b"], prod = ["a", "b", "c"] }'
    files = {
        "main.tf": f'variable "env" {{}}\nlocals {{ by = {lists} }}\n'
        + reading("local.by[var.env]"),
        "terraform.tfvars": 'env = "dev"',
    }

    assert figures(impact(files), "collection", "replaced") == ("local.by.dev", 1)


def test_a_default_that_a_variables_file_hides_does_not():
    files = {
        "main.tf": 'variable "names" { default = ["a", "b", "c"] }\n' + reading("var.names"),
        "terraform.tfvars": '\nnames = ["x", "y"]',
    }

    assert figures(impact(files), *PLACE) == ("var.names", "terraform.tfvars", 2, 2, "x")


def test_a_list_within_a_list_in_a_variables_file():
    pairs = 'flatten([for t in var.teams : [for m in t.members : "${t.name}/${m}"]])'
    files = {
        "main.tf": 'variable "teams" {}\n' + reading(pairs),
        "terraform.tfvars": """teams = [
          { name = "red", members = ["ada", "bo"] },
          { name = "blue", members = ["cy", "di", "ed"] },
        ]""",
    }

    found = {row["removed_element"]: figures(row) for row in impacts(files)}

    assert found == {"red": (0, 3, 2), "ada": (0, 4, 1), "cy": (0, 2, 1)}


@pytest.mark.parametrize("names", ['["a", "b", "c"]', 'concat(["a"], ["b", "c"])'])
def test_a_terragrunt_input(names):
    unit = f'terraform {{ source = "../users" }}\ninputs = {{ names = {names} }}'
    files = {"users/main.tf": BY_VARIABLE, "live/terragrunt.hcl": unit}

    row = impact(files)

    assert figures(row, "root", *PLACE) == ("live", "var.names", "live/terragrunt.hcl", 2, 3, "a")


def test_a_value_stated_in_the_configuration():
    stated = StatedEnvironment(".", "prod", variables={"names": ["a", "b", "c"]})

    row = impact(BY_VARIABLE, settings=Settings(environments=(stated,)))

    assert figures(row, "environment", "collection_path", "replaced") == ("prod", "tfaudit.toml", 2)


def test_a_library_in_another_repository_gets_the_callers_list():
    library = tree_of(BY_VARIABLE, "library")
    call = 'module "m" {\n source = "example/users/aws"\n names = ["a", "b", "c"]\n}'

    row = impact(call, remote=remote_to(library))

    assert row["repetition_id"] == "library:.:terraform_data.user:count"
    assert figures(row, "repo", "collection_repo", "replaced") == ("estate", "estate", 2)


def test_one_list_passed_to_several_calls_is_one_edit():
    calls = "".join(f'module "{n}" {{\n source = "./m"\n names = local.l\n}}\n' for n in "xy")
    files = {"main.tf": 'locals { l = ["a", "b", "c"] }\n' + calls, "m/main.tf": BY_VARIABLE}

    assert figures(impact(files)) == (0, 4, 2)


@pytest.mark.parametrize("pick", ["local.sizes[count.index]", "element(local.sizes, count.index)"])
def test_parallel_lists_lose_their_elements_together(pick):
    row = impact(f"""
    locals {{
      sizes = [10, 20, 20, 30]
      names = ["a", "b", "c", "d"]
    }}
    resource "terraform_data" "user" {{
      count            = length(local.names)
      input            = local.names[count.index]
      triggers_replace = {pick}
    }}""")

    assert figures(row, "collection", "removed_element") == ("local.names", "a")
    assert figures(row) == (1, 2, 1)


def test_so_do_lists_that_a_function_needs_equally_long():
    row = impact(
        'locals {\n k = ["a", "b", "c"]\n v = [1, 2, 3]\n}\n'
        + reading('formatlist("%s-%s", local.k, local.v)')
    )

    assert figures(row) == (0, 2, 1)


def test_a_follower_with_a_parallel_list_of_its_own():
    text = (
        reading('["a", "b", "c"]')
        + """
    locals { sizes = [1, 2, 3] }
    resource "terraform_data" "disk" {
      count            = length(local.all)
      input            = local.sizes[count.index]
      triggers_replace = terraform_data.user[count.index].id
    }"""
    )

    assert figures(impact(text, "terraform_data.disk")) == (0, 2, 1)


def test_the_shift_table_names_the_elements_of_every_part():
    rows = impacts('locals { own = ["a", "b"] }\n' + reading('concat(local.own, ["audit"])'))

    assert shifts(next(row for row in rows if row["collection"] == "local.own")) == [
        ("terraform_data.user[0]", "a", "b", "replace"),
        ("terraform_data.user[1]", "b", "audit", "replace"),
        ("terraform_data.user[2]", "audit", None, "delete"),
    ]


def test_the_shift_table_is_short():
    names = ", ".join(f'"n{number}"' for number in range(40))

    assert len(shifts(impact(reading(f"[{names}]")))) == 12


def test_environments_with_identical_files_each_get_their_own():
    by_tfvars = {"main.tf": BY_VARIABLE}
    by_tfvars |= dict.fromkeys(["dev.tfvars", "prod.tfvars"], 'names = ["a", "b"]')
    by_json = {
        "main.tf": 'variable "env" {}\n' + reading('jsondecode(file("u/${var.env}.json"))'),
        **{f"{name}.tfvars": f'env = "{name}"' for name in ("dev", "prod")},
        **dict.fromkeys(["u/dev.json", "u/prod.json"], '["a", "b"]'),
    }

    def places(files):
        return sorted(figures(row, "environment", "collection_path") for row in impacts(files))

    assert places(by_tfvars) == [("dev", "dev.tfvars"), ("prod", "prod.tfvars")]
    assert places(by_json) == [("dev", "u/dev.json"), ("prod", "u/prod.json")]


def test_so_do_roots_with_identical_files():
    call = 'module "m" {\n source = "../m"\n names = ["a", "b"]\n}'
    rows = impacts({"m/main.tf": BY_VARIABLE, "x/main.tf": call, "y/main.tf": call})

    assert [figures(row, "root", "collection_path") for row in rows] == [
        ("x", "x/main.tf"),
        ("y", "y/main.tf"),
    ]
