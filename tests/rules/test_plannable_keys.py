"""Keys that look unknown, sensitive or numeric, beside ones that Terraform does refuse."""

import pytest

from tests.support.cli import Audit
from tests.support.git import write_files
from tests.support.plans import block, resource

ID = "terraform_data.made.id"
DECLARATIONS = (
    block('variable "names"', 'type = list(string); default = ["a", "bb"]')
    + block('variable "secret"', 'type = map(string); default = { k = "v" }; sensitive = true')
    + block('variable "unset"', "type = string; default = null")
    + block("locals", f'pair = {{ name = "a", id = {ID} }}; gaps = ["a", ""]')
    + resource("made")
)
PLANNED = [
    "try(nonsensitive(var.secret), var.secret)",
    f"toset([for n in var.names : try(n, {ID})])",
    f"toset([for n in var.names : coalesce(n, {ID})])",
    f"toset([for n in var.names : concat([n], [{ID}])[0]])",
    "toset([{ for k, v in local.pair : k => v }.name])",
    "toset([zipmap(keys(local.pair), values(local.pair)).name])",
    f'toset([zipmap(["name", "id"], ["a", {ID}]).name])',
    "toset(sort([for n in var.names : length(n)]))",
    "toset(compact([for n in var.names : length(n)]))",
    "toset(range(0))",
]
REFUSED = [
    "try(var.secret, {})",
    f"toset([try(local.pair.missing, {ID})])",
    f"toset([coalesce(var.unset, {ID})])",
    f"toset([for n in local.gaps : coalesce(n, {ID})])",
    f"toset([for n in var.names : concat([n], [{ID}])[1]])",
    "toset([{ for k, v in local.pair : k => v }.id])",
    "toset([zipmap(keys(local.pair), values(local.pair)).id])",
    f'toset([zipmap(["name", "id"], ["a", {ID}]).id])',
    "toset(distinct([for n in var.names : length(n)]))",
    "toset(range(2))",
]
KEYS = PLANNED + REFUSED


def configuration(keys):
    return DECLARATIONS + resource("x", f"for_each = {keys}")


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    files = {f"m{at}/main.tf": configuration(keys) for at, keys in enumerate(KEYS)}
    write_files(folder / "repo", files)
    audit = Audit(folder)
    audit.run(folder / "repo", "--no-history", "--jobs", "1")
    rows = audit.objects(
        "FROM findings WHERE rule IN ('unknown-key', 'sensitive-key', 'invalid-repetition')"
    )
    return {KEYS[int(row["module_dir"][1:])] for row in rows}


@pytest.mark.parametrize("keys", KEYS)
def test_only_what_terraform_refuses_is_reported(reported, keys):
    assert (keys in reported) == (keys in REFUSED)
