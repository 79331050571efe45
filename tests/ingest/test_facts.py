import pytest

from pipeline.analysis.module_groups import module_groups
from pipeline.ingest.extract import extract
from pipeline.sources.tree import MemoryTree
from tests.support.projects import project_of


def tree_of(files):
    return MemoryTree({path: text.encode(errors="surrogateescape") for path, text in files.items()})


def facts(files, table, *columns):
    tree = tree_of(files)
    frames = [extract(project_of(tree), group) for group in module_groups(project_of(tree))]
    return [
        row for found in frames if table in found for row in found[table].select(columns).rows()
    ]


def test_folders_that_call_each_other_share_a_group():
    tree = tree_of({
        "a/main.tf": 'module "m" {\n source /* shared */ = "../shared"\n}',
        "b/main.tf.json": '{"module": {"m": {"source": "../shared/"}}}',
        "shared/main.tf": "",
        "alone/main.tf": "",
        "live/terragrunt.hcl": 'terraform {\n source = "../alone"\n}',
        "values/prod.tfvars": "",
        "docs/README.md": "",
    })  # fmt: skip
    assert module_groups(project_of(tree)) == [("a", "b", "shared"), ("alone", "live"), ("values",)]


def test_a_broken_file_is_a_row_and_its_neighbours_are_still_read():
    files = {"bad.tf": "\nlocals {", "good.tf": "locals { x = 1 }", "x.tfvars": "a = = 1"}
    assert [row[:2] for row in facts(files, "files", "path", "status")] == [
        ("bad.tf", "failed"),
        ("good.tf", "parsed"),
        ("x.tfvars", "failed"),
    ]
    assert facts(files, "block_facts", "address") == [("local.x",)]


def test_names_and_references_are_kept_but_no_values():
    files = {
        "main.tf": """
            variable "token" { default = "hunter2" }
            data "a" "b" {}
            module "m" { source = "git::https://user:hunter2@git.example/x.git" }
            resource "x" "y" {
              password = "hunter2"
              rule { from = [for k in var.token : data.a.b.id if k.enabled] }
            }"""
    }
    assert sorted(facts(files, "block_references", "address", "argument", "target")) == [
        ("x.y", "rule.from", "data.a.b"),
        ("x.y", "rule.from", "var.token"),
    ]
    frames = extract(project_of(tree_of(files)), (".",))
    assert "hunter2" not in repr([frame.rows() for frame in frames.values()])


def test_a_reference_with_the_resource_prefix_is_recorded():
    files = {"main.tf": 'resource "x" "y" {}\noutput "o" { value = resource.x.y.id }'}
    assert facts(files, "block_references", "address", "target") == [("output.o", "x.y")]


def test_a_latin_1_comment_inside_an_expression_is_stored():
    files = {"main.tf": 'resource "x" "y" {\n count = (1 # caf\udce9\n)\n}'}
    assert facts(files, "repetition_facts", "max_instances") == [(1,)]


@pytest.mark.parametrize(
    ("comment", "waivers"),
    [
        ("index-drift", [("index-drift", "", None)]),
        ("a-b, c-d: frozen list", [("a-b", "frozen list", None), ("c-d", "frozen list", None)]),
        ("a-b expires=2027-01-31 until the move", [("a-b", "until the move", "2027-01-31")]),
        ('a-b reason="in hand" until=2027-01-31', [("a-b", "in hand", "2027-01-31")]),
        (
            "a-b expires=31/01/2027",
            [("a-b", "(not applied: the expiry 31/01/2027 is not YYYY-MM-DD)", "1970-01-01")],
        ),
    ],
)
def test_waiver_comments(comment, waivers):
    files = {"main.tf": f'# tfaudit:ignore {comment}\r\nresource "x" "y" {{}}'}
    assert facts(files, "inline_waivers", "rule", "reason", "expires") == waivers


def waiver(comment):
    files = {"main.tf": f'# tfaudit:ignore {comment}\nresource "x" "y" {{}}'}
    [row] = facts(files, "inline_waivers", "rule", "reason", "expires", "doubt")
    return row


@pytest.mark.parametrize(
    "expiry",
    [
        *(f"{word}2020-01-31" for word in ("Expires=", "EXPIRES = ", "Until ", "expiry: ")),
        *(
            f"{word}2020-01-31"
            for word in ("expire=", "expires on ", "expires_at=", "valid until ")
        ),
        'expires="2020-01-31"',
        "expires '2020-01-31'",
        "expires 2020-01-31.",
        "(until 2020/1/31)",
        "expires=2020-01-31T00:00:00Z",
        "expires=20200131",
        "until 31st January 2020",
        "until Jan 31, 2020",
        "expires\u00a02020\u201301\u201331",
    ],
)
def test_spellings_of_an_expiry(expiry):
    for form in ("a {} why", "a, {} why", "a why {}", "{} a why", "a why\n# {}"):
        assert waiver(form.format(expiry)) == ("a", "why", "2020-01-31", None)


@pytest.mark.parametrize(
    "expiry", ["=2027-02-30", " 2027-13-01", " 01/02/2027", " March 2027", "=soon", "=", " 2027"]
)
def test_an_expiry_that_names_no_day_ends_the_waiver(expiry):
    _, _, expires, doubt = waiver(f"a until{expiry}")
    assert (expires, doubt.startswith("is not applied")) == ("1970-01-01", True)


@pytest.mark.parametrize("day", ["2020-01-31", "31.01.2020", "1/31/20", "Q3 2027", "3 May 2027"])
def test_any_other_date_is_doubted(day):
    assert waiver(f"a ends {day}.")[3].startswith(f"mentions {day}, which is not its expiry")


def test_what_only_looks_like_a_date_is_not():
    reason = "10.20.30.0/24 on v1.12.10 may grow until the move, OPS-2031, ports 8000-8080"
    assert waiver(f"a {reason}") == ("a", reason, None, None)


def test_a_waiver_belongs_to_the_block_around_beside_or_after_it():
    files = {
        "main.tf": """
            resource "x" "inside" {
              count = 1 // tfaudit:ignore a
            }
            resource "x" "beside" {} # tfaudit:ignore b
            /* tfaudit:ignore c */
            resource "x" "after" { text = "# tfaudit:ignore d" }"""
    }
    assert facts(files, "inline_waivers", "rule", "address") == [
        ("a", "x.inside"),
        ("b", "x.beside"),
        ("c", "x.after"),
    ]


@pytest.mark.parametrize(
    ("versions", "majors"),
    [
        ("~> 5.0", (5, 5)),
        (">= 4.1", (4, None)),
        (">= 4, < 6.0.0", (4, 5)),
        ("< 6.2", (0, 6)),
        ("5.31.0, != 7.0", (5, 5)),
    ],
)
def test_a_callers_constraint_binds_the_module(versions, majors):
    files = {
        "main.tf": f"""
            terraform {{
              required_providers {{
                aws = {{ version = "{versions}" }}
              }}
            }}
            module "m" {{ source = "./m" }}""",
        "m/main.tf": 'resource "aws_vpc" "v" {}',
    }
    rows = facts(files, "provider_requirements", "module_dir", "lowest_major", "highest_major")
    assert ("m", *majors) in rows


def test_a_lock_file_names_the_version():
    files = {
        "main.tf": 'resource "aws_vpc" "v" {}',
        ".terraform.lock.hcl": 'provider "registry.example/hashicorp/aws" {\n version = "4.1.0"\n}',
    }
    assert facts(files, "provider_requirements", "provider", "highest_major") == [("aws", 4)]


def test_cycles_of_locals_and_modules_end_as_gaps():
    files = {
        "main.tf": """
            locals {
              a = local.b
              b = local.a
            }
            module "again" {
              source = "./"
              x      = module.again.out
            }
            variable "x" {}
            output "out" { value = module.again.out }
            resource "x" "y" { count = length(local.a) }
            resource "x" "z" { count = length(module.again.out) }"""
    }
    assert facts(files, "repetition_facts", "gap") == [
        ("it refers to itself",),
        ("it passes through too many nested module calls",),
    ]
