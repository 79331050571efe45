"""The commands, on calls to modules that are installed or mirrored."""

import json

import pytest

from tests.support.cli import tfaudit
from tests.support.git import GitRepo, write_files

COUNTED = """
variable "names" {}
resource "terraform_data" "slice" {
  count            = length(var.names)
  triggers_replace = var.names[count.index]
}
"""
KEYED = """
variable "names" {}
resource "terraform_data" "slice" {
  for_each         = toset(var.names)
  triggers_replace = each.key
}
"""
RELEASES = {"1.0.0": COUNTED, "2.0.0": KEYED}
SLICE = "module.fabric.terraform_data.slice"
UPGRADE = {f"{SLICE}[0]": "delete", f'{SLICE}["jobs"]': "create"}
PREPEND = {f"{SLICE}[0]": "replace", f"{SLICE}[1]": "create"}


def app(constraint, installed=None, names=("jobs",)):
    call = f'source = "example/fabric/google"\n  version = "{constraint}"'
    files = {"main.tf": f'module "fabric" {{\n  {call}\n  names = {json.dumps(names)}\n}}\n'}
    if installed:
        source = "registry.terraform.io/example/fabric/google"
        folder = ".terraform/modules/fabric"
        record = {"Key": "fabric", "Source": source, "Version": installed, "Dir": folder}
        files[".terraform/modules/modules.json"] = json.dumps({"Modules": [record]})
        files[f"{folder}/main.tf"] = RELEASES[installed]
    return files


def actions(folder, *arguments):
    result = tfaudit("diff", *arguments, "--format", "json", cwd=folder)
    return {each["address"]: each["action"] for each in json.loads(result.stdout)["changes"]}


@pytest.fixture
def mirror(tmp_path):
    library = GitRepo(tmp_path / "mirror/example/terraform-google-fabric")
    for version, text in RELEASES.items():
        library.commit({"main.tf": text})
        library.tag(f"v{version}")
    return tmp_path / "mirror"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (app("1.0.0", "1.0.0"), app("2.0.0", "2.0.0"), UPGRADE),
        (app(">= 1", "1.0.0"), app(">= 1", "2.0.0"), UPGRADE),
        (app(">= 1", "1.0.0"), app(">= 1", "1.0.0"), {}),
        (app("1.0.0", "1.0.0"), app("1.0.0", "1.0.0", ["apps", "jobs"]), PREPEND),
        (app("1.0.0"), app("1.0.0", "1.0.0", ["apps", "jobs"]), PREPEND),
    ],
)
def test_diff_uses_each_sides_downloads(tmp_path, before, after, expected):
    write_files(tmp_path / "before", before)
    write_files(tmp_path / "after", after)
    assert actions(tmp_path, "before", "after") == expected


@pytest.mark.parametrize("installed", RELEASES)
def test_an_upgrade_with_one_side_out_of_reach_is_unknown(tmp_path, installed):
    write_files(tmp_path / "before", app("1.0.0", installed))
    write_files(tmp_path / "after", app("2.0.0", installed))
    assert set(actions(tmp_path, "before", "after").values()) == {"unknown"}


def test_diff_of_revisions_takes_each_version_where_it_is(tmp_path, mirror):
    repo = GitRepo(tmp_path / "app", app("1.0.0"))
    repo.commit(app("2.0.0"))
    assert actions(repo, "HEAD^", "HEAD", "--repo", ".", "--module-mirror", mirror) == UPGRADE


def test_an_incident_through_a_mirrored_module(tmp_path, mirror, audit):
    repo = GitRepo(tmp_path / "app", app("1.0.0"), date="2026-02-01")
    repo.commit(app("1.0.0", names=["apps", "jobs"]), date="2026-03-01")
    audit.run(repo, "--module-mirror", mirror, on="2026-03-02")
    [(address, message)] = audit.rows("SELECT address, message FROM incidents")
    assert address == "module.fabric"
    assert message.startswith(
        "An edit to the inputs of module.fabric shifted 1 instance of terraform_data.slice"
        " inside it (terraform_data.slice[0] to [1])."
    )
