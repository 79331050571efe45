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
