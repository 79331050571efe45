import pytest

from pipeline.analysis.affected_roots import diff_projects
from tests.support.plans import block, edited
from tests.support.projects import project_of


def diffed(text, old, new):
    return diff_projects(*map(project_of, edited(text, old, new)))


@pytest.mark.parametrize(
    ("old", "new", "unknowns"),
    [
        ("1", "lenght([])", 1),
        ("1", "length([])", 0),
        ("1", "try(newer(), 1)", 0),
        ("1", "provider::aws::arn_parse(1)", 0),
        ("newer(1)", "newer(2)", 0),
    ],
)
def test_a_function_that_is_not_known(old, new, unknowns):
    assert diffed(block("locals", "unused = @"), old, new).unknowns == unknowns


def test_a_new_required_version_is_assumed_to_be_met():
    diff = diffed(block("terraform", 'required_version = "@"'), ">= 1.5", ">= 1.9")
    assert diff.plans[0].assumptions == ('a Terraform version that meets ">= 1.9"',)
    assert diff.unknowns == diff.refused == 0
