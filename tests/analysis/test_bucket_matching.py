"""Which files of a bucket are the states of a root module."""

import pytest

from pipeline.analysis.bucket.matching import match_states
from pipeline.analysis.project import open_project
from pipeline.analysis.settings import Settings, StatedStateFile
from pipeline.sources.state_folder import StateFolder
from pipeline.sources.tree import MemoryTree
from tests.support.git import write_files


def backend(kind, **settings):
    lines = "".join(f'{name} = "{value}"\n' for name, value in settings.items())
    return f'terraform {{\nbackend "{kind}" {{\n{lines}}}\n}}\n'


S3 = backend("s3", bucket="b", key="app.tfstate")
AZURE = backend("azurerm", storage_account_name="acc", container_name="c", key="app")
NEEDS_INPUT = 'variable "size" {}\n'
TWO_ENVIRONMENTS = {"app/prod.tfvars": "size = 1", "app/test.tfvars": "size = 2"}
SAY_WHICH = "; say which file it is in [[state_files]]"


@pytest.fixture
def match(tmp_path):
    def run(source, paths, stated=(), folder="states"):
        files = {"app/main.tf": source} if isinstance(source, str) else source
        (tmp_path / folder).mkdir()
        write_files(tmp_path / folder, dict.fromkeys(paths, "{}"))
        tree = MemoryTree({path: text.encode() for path, text in files.items()})
        tree.repo = "org/infra"
        settings = Settings(state_files=tuple(StatedStateFile(*each) for each in stated))
        project = open_project(tree, settings, None)
        found = match_states(project, StateFolder.open(tmp_path / folder), "app")
        return {each.environment.name: each.path or each.reason for each in found}

    return run


@pytest.mark.parametrize(
    ("source", "default", "prod"),
    [
        (S3, "app.tfstate", "env:/prod/app.tfstate"),
        (S3, "b/app.tfstate", "b/env:/prod/app.tfstate"),
        (S3, "aws/b/app.tfstate", "aws/b/env:/prod/app.tfstate"),
        (backend("s3", bucket="b", key="k", workspace_key_prefix="x/y"), "k", "x/y/prod/k"),
        (backend("s3", bucket="b", key="k", workspace_key_prefix=""), "b/k", "b/prod/k"),
        (backend("s3", key="./a/k"), "any/a/k", "any/env:/prod/a/k"),
        (backend("gcs", bucket="b", prefix="/a/p/"), "a/p/default.tfstate", "a/p/prod.tfstate"),
        (backend("gcs", bucket="b"), "b/default.tfstate", "b/prod.tfstate"),
        (AZURE, "app", "appenv:prod"),
        (AZURE, "c/app", "c/appenv:prod"),
        (AZURE, "acc/c/app", "acc/c/appenv:prod"),
        (
            "locals {}",
            "infra/app/terraform.tfstate",
            "infra/app/terraform.tfstate.d/prod/terraform.tfstate",
        ),
        (
            backend("local", path="../s/a.json", workspace_dir="../s"),
            "s/a.json",
            "s/prod/terraform.tfstate",
        ),
        (
            backend("local", path="/var/tf/a/s", workspace_dir="/var/tf/a"),
            "a/s",
            "a/prod/terraform.tfstate",
        ),
    ],
)
def test_each_backend_names_its_workspaces(match, source, default, prod):
    others = ["other/thing.tfstate", f"{default}.backup", f"{default}.tflock"]
    assert match(source, [default, prod, *others]) == {"default": default, "prod": prod}


def test_another_buckets_folder_is_not_looked_in(match):
    assert match(S3, ["c/app.tfstate"]) == {"default": "there is no file app.tfstate"}


def test_another_accounts_container_is_not_looked_in(match):
    assert match(AZURE, ["other/c/app"]) == {"default": "there is no file app"}


def test_a_key_in_two_buckets_is_no_match_if_the_bucket_is_not_given(match):
    found = match(backend("s3", key="k"), ["a/k", "b/k"])
    assert found == {"default": "the backend fits a/k and b/k" + SAY_WHICH}


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (backend("s3"), "the key of the s3 backend is not given in the source"),
        (backend("gcs"), "the prefix of the gcs backend is not given in the source"),
        (backend("s3", key="${var.size}") + NEEDS_INPUT, "the key of the s3 backend is not known"),
        (backend("consul", path="a"), "the consul backend keeps no files in a bucket"),
    ],
)
def test_a_backend_that_names_no_file_says_why(match, source, reason):
    assert match(source, ["app.tfstate"]) == {"default": reason + SAY_WHICH}


def test_opentofu_may_compute_the_key(match):
    source = backend("s3", bucket="b", key="${local.k}.tfstate") + NEEDS_INPUT
    files = {"app/main.tf": source + 'locals { k = "n${var.size}" }', **TWO_ENVIRONMENTS}
    assert match(files, ["n1.tfstate", "n2.tfstate"]) == {
        "prod": "n1.tfstate",
        "test": "n2.tfstate",
    }


def test_variables_files_go_with_the_workspace_of_their_name(match):
    paths = ["env:/prod/app.tfstate", "env:/app-test/app.tfstate"]
    found = match({"app/main.tf": S3 + NEEDS_INPUT, **TWO_ENVIRONMENTS}, paths)
    assert found == {"prod": paths[0], "test": paths[1]}


def test_the_folder_of_a_variables_file_is_no_part_of_the_workspaces_name(match):
    files = {f"app/projects/{name}.tfvars": "size = 1" for name in ("one", "two")}
    found = match({"app/main.tf": S3 + NEEDS_INPUT, **files}, ["env:/two/app.tfstate"])
    assert [name.removeprefix("projects/") for name, at in found.items() if "env:" in at] == ["two"]
    assert len(found) == 2


def test_two_environments_cannot_share_a_state(match):
    found = match({"app/main.tf": S3 + NEEDS_INPUT, **TWO_ENVIRONMENTS}, ["app.tfstate"])
    assert found == {
        "prod": "app.tfstate also fits the environment test" + SAY_WHICH,
        "test": "app.tfstate also fits the environment prod" + SAY_WHICH,
    }


@pytest.mark.parametrize("name", ["{}.s3.tfbackend", "backends/{}.hcl", "backend-{}.conf"])
def test_files_of_backend_settings_complete_a_partial_backend(match, name):
    files = {f"app/{name.format(e)}": f'bucket = "{e}"\nkey = "k"' for e in ("prod", "test", "x")}
    files |= {"app/main.tf": backend("s3") + NEEDS_INPUT, **TWO_ENVIRONMENTS}
    found = match(files, ["prod/k", "test/k", "x/k"])
    assert found == {"prod": "prod/k", "test": "test/k", "x": "x/k"}


def test_the_folders_own_name_can_tell_the_bucket(match):
    files = {f"app/{e}.tfbackend": f'bucket = "{e}"\nkey = "k"' for e in ("prod", "test")}
    files |= {"app/main.tf": backend("s3") + NEEDS_INPUT, **TWO_ENVIRONMENTS}
    assert match(files, ["k"], folder="prod")["prod"] == "k"


def test_the_config_names_what_the_backend_does_not(match):
    files = {"app/main.tf": backend("s3") + NEEDS_INPUT, **TWO_ENVIRONMENTS}
    stated = [("*", "*", "{repo}/{root}/{environment}.json")]
    assert match(files, ["org/infra/app/prod.json"], stated) == {
        "prod": "org/infra/app/prod.json",
        "test": "there is no file org/infra/app/test.json",
    }


def test_the_config_can_name_a_file_for_each_workspace(match):
    found = match(backend("s3"), ["default/app", "blue/app"], [("*", "*", "{workspace}/{folder}")])
    assert found == {"default": "default/app", "blue": "blue/app"}


@pytest.mark.parametrize(
    "parent",
    [
        'remote_state {\nbackend = "s3"\nconfig = { bucket = "b", key = "%s" }\n}',
        'remote_state = { backend = "s3", config = { bucket = "b", key = "%s" } }',
        'generate "b" {\npath = "b.tf"\nif_exists = "overwrite"\ncontents = <<E\n'
        + backend("s3", bucket="b", key="%s")
        + "E\n}",
        'remote_state {\nbackend = "local"\n'
        'config = { path = "${get_parent_terragrunt_dir()}/b/%s" }\n}',
    ],
)
def test_terragrunt_configures_or_generates_the_backend(match, parent):
    files = {
        "root.hcl": parent % "${path_relative_to_include()}/s",
        "app/terragrunt.hcl": 'include { path = find_in_parent_folders("root.hcl") }',
        "app/main.tf": "locals {}",
    }
    assert match(files, ["b/app/s"]) == {"default": "b/app/s"}
