import pytest

from pipeline.analysis.affected_roots import diff_projects
from tests.support.plans import block, edited, resource
from tests.support.projects import project_of

OWNER = block('variable "names"') + block('variable "size"') + resource("r")
REQUIRED, DEFAULTED = block('variable "names"'), block('variable "names"', "default = []")


@pytest.mark.parametrize(
    ("path", "other", "is_unknown"),
    [
        ("c/env/prod.tfvars", DEFAULTED, True),
        ("c/a/prod.tfvars", REQUIRED, True),
        ("c/a/prod.tfvars", DEFAULTED, False),
        ("c/a/terraform.tfvars", REQUIRED, False),
        ("c/env/a.tfvars", DEFAULTED, False),
        ("c/env/prod.tfvars", block('variable "size"'), False),
    ],
)
def test_a_variables_file_that_another_root_module_may_take(path, other, is_unknown):
    files = {"c/a/main.tf": OWNER, "c/b/main.tf": other, path: "names = [@]\nsize = 1"}
    found = diff_projects(*map(project_of, edited(files, "1, 2", "2")))
    reason = f"{path} changes names, and c/b may be given that file too"
    assert [spot.reason for spot in found.unclaimed] == [reason] * is_unknown
