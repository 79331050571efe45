"""A fix asks for the Terraform that it needs, and is declined where an older one is pinned."""

import pytest

from tests.support.fixes import NAMES, USERS, block, fixed, resource

NUMBERED = NAMES + resource(
    "user", "count = length(local.names)", "input = [local.names[count.index], count.index]"
)


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        (USERS, ">= 0.12", ">= 1.1"),
        (USERS, ">=1.0.11, < 2.0", ">= 1.1, < 2.0"),
        (NUMBERED, ">= 1.1.9", ">= 1.2"),
        (USERS, ">= 1.1.9", ">= 1.1.9"),
        (USERS, "~> 1.0", "~> 1.1"),
    ],
)
@pytest.mark.usefixtures("numbers_beside")
def test_the_lower_bound_is_raised(source, old, new):
    versions = block("terraform", f'required_version = "{old}"')
    result = fixed({"main.tf": source, "versions.tf": versions})
    assert result.moves and f'"{new}"' in result.after["versions.tf"]


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        (".terraform-version", "0.13.7\n", "terraform-version"),
        (".terraform-version", "\ufeff1.0.11\r\n", "terraform-version"),
        (".tool-versions", "tflint 0.50.0\nterraform 0.15.5\n", "terraform-version"),
        (".tool-versions", "terraform-docs 0.16.0\nterraform 1.5.7\n", None),
        (".terraform-version", "latest:^0.13\n", None),
    ],
)
def test_a_version_file_above_the_root_is_heeded(name, text, reason):
    assert fixed({"live/main.tf": USERS, name: text}).reason() == reason


@pytest.mark.parametrize(
    ("job", "reason"),
    [
        ("image: hashicorp/terraform:0.14.8", "terraform-version"),
        ("\ufeff- image: docker.io/hashicorp/terraform:1.0.11\r\n", "terraform-version"),
        ("terraformVersion: '1.0.11'", "terraform-version"),
        ("- run: tfenv use 0.15.5", "terraform-version"),
        ("image: hashicorp/terraform:1.5.7\n# image: hashicorp/terraform:0.14.8", None),
        ("image: hashicorp/terraform:1.0.11\nimage: hashicorp/terraform:1.5.7", None),
        ("image: hashicorp/terraform:latest", None),
    ],
)
def test_the_one_release_that_ci_runs_is_heeded(job, reason):
    assert fixed({"live/main.tf": USERS, ".circleci/config.yml": job}).reason() == reason


@pytest.mark.parametrize(
    "newer",
    [
        {"versions.tf": block("terraform", 'required_version = ">= 1.3"')},
        {".terraform-version": "1.5.7\n"},
    ],
)
def test_a_job_that_cannot_be_the_one_to_run_the_root_is_not(newer):
    assert fixed({"main.tf": USERS, ".travis.yml": "TF_VERSION: 0.12.31", **newer}).moves
