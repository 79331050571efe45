"""`diff --fail-on SEVERITY` and `--accept`."""

import json

import pytest

from pipeline.analysis.gate import covers
from tests.support.cli import tfaudit
from tests.support.git import write_files

HIGH = ("--fail-on", "high")
COLLATERAL = ("--fail-on", "collateral")
WAIVER = "# tfaudit:ignore index-drift this list only grows\n"


def buckets(names="abc", label="store", argument="bucket", comment=""):
    listed = json.dumps(list(names))
    value = "local.names[count.index]"
    body = f"bucket = {value}" if argument == "bucket" else f"tags = {{ name = {value} }}"
    return (
        f"locals {{\n  names = {listed}\n}}\n{comment}"
        f'resource "aws_s3_bucket" "{label}" {{\n  count = length(local.names)\n  {body}\n}}\n'
    )


@pytest.fixture
def diff(tmp_path):
    def run(before, after, *options):
        for side, files in (("before", before), ("after", after)):
            write_files(tmp_path / side, files if isinstance(files, dict) else {"main.tf": files})
        result = tfaudit("diff", "before", "after", *options, "--format", "json", cwd=tmp_path)
        return result.status, json.loads(result.stdout)["gate"]

    return run


def brought(gate):
    return [(f["rule"], f["address"], f["raised_from"]) for f in gate["findings"]]


def test_a_new_hazard_fails_and_leaves_nothing_behind(diff, tmp_path):
    status, gate = diff({"other/main.tf": ""}, {"other/main.tf": "", "a/m.tf": buckets()}, *HIGH)
    assert (status, brought(gate)) == (1, [("index-drift", "aws_s3_bucket.store", None)])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["after", "before"]


def test_a_known_hazard_passes_though_its_list_grows(diff):
    assert diff(buckets(), buckets("abcd"), *COLLATERAL, *HIGH)[0] == 0


def test_a_hazard_that_gets_worse_fails(diff):
    status, gate = diff(buckets(argument="tags"), buckets(), *HIGH)
    [(rule, _, raised_from)] = brought(gate)
    assert (status, rule, raised_from is not None) == (1, "index-drift", True)


def test_a_renamed_hazard_is_not_new_but_its_copy_is(diff):
    copy = {"main.tf": buckets(label="kept"), "more/main.tf": buckets(label="kept")}
    status, gate = diff(buckets(), copy, *HIGH)
    assert (status, len(gate["findings"])) == (1, 1)


def test_a_waived_hazard_passes(diff):
    assert diff("", buckets(comment=WAIVER), *HIGH)[0] == 0


def test_the_configs_severities_hold(diff, tmp_path):
    (tmp_path / "tfaudit.toml").write_text('severity.index-drift = "low"')
    assert diff("", buckets(), *HIGH)[0] == 0


def test_a_waiver_does_not_accept_a_shift(diff):
    status, gate = diff(buckets(comment=WAIVER), buckets("ac", comment=WAIVER), *COLLATERAL)
    assert (status, gate["collateral"]) == (1, ["aws_s3_bucket.store[1]"])


@pytest.mark.parametrize(("key", "status"), [("1", 1), ("*", 0)])
def test_every_collateral_change_must_be_accepted(diff, key, status):
    accept = ("--accept", f"aws_s3_bucket.store[{key}]")
    found, gate = diff(buckets("abcd"), buckets("acd"), *COLLATERAL, *accept)
    assert (found, gate["accepted"][0]) == (status, "aws_s3_bucket.store[1]")


@pytest.mark.parametrize(
    ("pattern", "address", "is_covered"),
    [
        ("a.b", "a.b[1]", True),
        ("a.b", "a.bc[1]", False),
        ("a.b*", "a.bc[1]", True),
        ("a.b[1]", "a.b[1]", True),
        ("a.b[1]", "a.b[10]", False),
        ("a.b[12]", "a.b1", False),
        ('a.b["x.y"]', 'a.b["x.y"]', True),
        ("module.m", 'module.m["k"].a.b[0]', True),
        ("a.b", "module.m.a.b[0]", False),
        ("*.a.b", "module.m.a.b[0]", True),
        ("*a" * 40 + "b", "a" * 200, False),
    ],
)
def test_what_a_pattern_covers(pattern, address, is_covered):
    assert covers(pattern, address) is is_covered
