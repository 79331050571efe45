import pytest

from pipeline.analysis.affected_roots import diff_projects
from pipeline.report.plan_text import render_text
from tests.support.cli import tfaudit
from tests.support.git import GitRepo
from tests.support.plans import block, call, edited, resource
from tests.support.projects import project_of

ROOT = {"infra/app/main.tf": resource("a")}
NAMES = block('variable "names"') + resource(
    "u", "count = length(var.names); triggers_replace = var.names[count.index]"
)
REMOTE = block("terraform", 'source = "git::https://git.example.test/m.git?ref=v1"')


def diffed(files, old="1", new="2", links=None):
    return diff_projects(*(project_of(side, links=links) for side in edited(files, old, new)))


def blind(diff):
    found = [(each.root, spot.path) for each in diff.plans for spot in each.blind_spots]
    return found + [(None, spot.path) for spot in diff.unclaimed]


@pytest.mark.parametrize(
    "path",
    [
        "deploy/prod.tfvars",
        "deploy/prod.tfvars.json",
        "infra/app/foreign.tfvars",
        "infra/app/backend.hcl",
        "infra/users.csv",
        "data/teams.yaml",
        "infra/app/boot.tftpl",
    ],
)
def test_a_possible_input_that_no_root_reads(path):
    assert blind(diffed(ROOT | {path: "x = @"})) == [(None, path)]


@pytest.mark.parametrize(
    "path",
    [
        "README.md",
        "infra/app/README.md",
        "web/index.js",
        "web/package.json",
        "web/locales/en.json",
        "docs/api.yaml",
        ".github/workflows/ci.yml",
        "infra/app/.tflint.hcl",
        "infra/app/main.tftest.hcl",
        "infra/app/example.tfvars",
        "examples/basic/data.json",
    ],
)
def test_other_files_are_no_inputs(path):
    diff = diffed(ROOT | {"web/package.json": "{}"} | {path: "x = @"})
    assert (diff.plans, diff.unknowns) == ((), 0)


@pytest.mark.parametrize(
    "text",
    [
        resource("a", 'input = yamldecode(file("../data/x.yaml")).kept'),
        block('output "o"', 'value = file("../data/x.yaml")'),
        resource("a", 'input = fileset("../data", "*")'),
    ],
)
def test_a_file_that_is_read_to_no_effect_is_seen(text):
    diff = diffed({"app/main.tf": text, "data/x.yaml": "kept: 0\nother: @"})
    assert ([each.root for each in diff.plans], diff.unknowns) == (["app"], 0)


def test_an_overridden_variables_file_is_seen():
    files = {"main.tf": NAMES, "terraform.tfvars": "names = [@]", "z.auto.tfvars": "names = []"}
    diff = diffed(files)
    assert (len(diff.plans), diff.unknowns) == (1, 0)


@pytest.mark.parametrize(
    ("text", "path"),
    [
        (block('data "local_file" "f"', 'filename = "${path.module}/names.txt"'), "app/names.txt"),
        (block('data "archive_file" "f"', 'source_dir = "../fn"'), "fn/lib/handler.py"),
        (call("far", 'config = "${path.cwd}/../conf/lb.ini"', "a/b/c"), "conf/lb.ini"),
        (block('variable "e"') + call("far", 'p = "../conf/${var.e}.ini"', "a/b/c"), "conf/a.ini"),
    ],
)
def test_a_path_that_is_handed_to_an_unseen_reader(text, path):
    assert blind(diffed({"app/main.tf": text, path: "@"})) == [("app", path)]
    assert blind(diffed({"app/main.tf": text, path: "", "app/notes.txt": "@"})) == []


@pytest.mark.parametrize("path", ["live/a/terragrunt.hcl", "root.hcl", "sizes.yaml"])
def test_a_unit_with_a_remote_source(path):
    unit = REMOTE + block('include "root"', 'path = find_in_parent_folders("root.hcl")')
    files = {
        "live/a/terragrunt.hcl": unit,
        "live/b/terragrunt.hcl": unit,
        "other/terragrunt.hcl": REMOTE,
        "root.hcl": 'inputs = yamldecode(file("${get_repo_root()}/sizes.yaml"))\n',
        "sizes.yaml": "size: 1\n",
    }
    units = ["live/a"] if path.startswith("live") else ["live/a", "live/b"]
    assert blind(diffed(files | {path: files[path] + "# @\n"})) == [(each, path) for each in units]


def test_a_lock_file_matters_if_a_version_changes():
    def lock(body):
        text = block('provider "registry.terraform.io/hashicorp/aws"', body)
        return {"main.tf": resource("a"), ".terraform.lock.hcl": text}

    assert blind(diffed(lock('version = "@.0.0"'))) == [(".", ".terraform.lock.hcl")]
    assert blind(diffed(lock('version = "1.0.0"; hashes = ["@"]'))) == []


def test_another_state_is_unknown_but_another_lock_table_is_not():
    def backend(body):
        return block("terraform", block('backend "s3"', body)) + resource("a")

    assert blind(diffed(backend('key = "@"'))) == [(".", "main.tf")]
    assert blind(diffed(backend('key = "k"; dynamodb_table = "@"'))) == []


def test_only_the_defaults_that_are_read_are_assumed():
    text = "".join(block(f'variable "{name}"', "default = 0") for name in ("used", "given", "idle"))
    text += resource("a", "input = [var.used, var.given]") + "# @\n"
    (plan,) = diffed({"main.tf": text, "terraform.tfvars": "given = 1"}).plans
    assert plan.assumptions == ("the default of var.used",)


def test_components_share_the_files_of_the_environments_beside_them():
    files = {
        "components/app/main.tf": NAMES,
        "components/dns/main.tf": block('variable "zone"') + resource("z", "input = var.zone"),
        "modules/library/main.tf": NAMES,
        "environments/prod/prod.tfvars": 'zone = "z"\nnames = [@]',
        "environments/dev/dev.tfvars": 'zone = "z"\nnames = []',
    }
    diff = diffed(files, '"a", "b"', '"b"')
    assert {(e.root, e.environment): len(e.plan.changes) for e in diff.plans} == {
        ("components/app", "prod"): 2,
        ("components/dns", "prod"): 0,
    }
    assert not diff.unknowns


def test_a_folder_that_only_declares_variables_claims_no_file():
    files = {"settings/variables.tf": block('variable "v"'), "settings/prod/p.tfvars": "v = @"}
    assert blind(diffed(ROOT | files)) == [(None, "settings/prod/p.tfvars")]


@pytest.mark.parametrize(
    ("extra", "roots"),
    [("", []), (block("terraform", block('backend "local"')), ["vendor/net/modules/logs"])],
)
def test_an_uncalled_part_of_a_called_module_is_no_root(extra, roots):
    before = {"main.tf": call("net", source="./vendor/net"), "vendor/net/main.tf": resource("a")}
    after = before | {"vendor/net/modules/logs/main.tf": resource("b") + extra}
    diff = diff_projects(project_of(before), project_of(after))
    assert ([each.root for each in diff.plans], diff.unknowns) == (roots, 0)


def local_unit(text):
    unit = block("terraform", 'source = "../m"') + text
    return {"live/terragrunt.hcl": unit, "m/main.tf": NAMES}


def test_a_guess_at_the_environment_is_assumed():
    text = 'inputs = { names = get_env("SIZE", "small") == "large" ? [@] : [] }'
    (plan,) = diffed(local_unit(text)).plans
    assert (plan.plan.changes, plan.assumptions) == ((), ('the default of get_env("SIZE")',))


def unit(text):
    return {"m/main.tf": NAMES, "u/terragrunt.hcl": block("terraform", 'source = "../m"') + text}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (block('backend "local"', 'path = "a"'), block('backend "local"', 'path = "b"')),
        (block('backend "s3"', 'key = "a"'), ""),
        (block('backend "s3"'), block('backend "gcs"')),
        (block("cloud", 'organization = "a"'), block("cloud", 'organization = "b"')),
    ],
)
def test_any_other_place_for_the_state(old, new):
    files = {"main.tf": block("terraform", "@") + resource("a")}
    assert blind(diffed(files, old, new)) == [(".", "main.tf")]


@pytest.mark.parametrize("path", ["infra/app/prod.s3.tfbackend", "infra/app/backend.conf"])
def test_a_file_of_backend_settings(path):
    assert blind(diffed(ROOT | {path: 'key = "@"'})) == [(None, path)]


@pytest.mark.parametrize(("setting", "is_blind"), [("key", True), ("dynamodb_table", False)])
@pytest.mark.parametrize("form", ["remote_state", "remote_state ="])
def test_the_remote_state_of_a_unit(form, setting, is_blind):
    state = block(form, f'backend = "s3"; config = {{ {setting} = "${{local.name}}/x" }}')
    files = unit(block("include", 'path = "../root.hcl"'))
    files["root.hcl"] = block("locals", 'name = "@"') + state
    assert blind(diffed(files)) == [("u", "root.hcl")] * is_blind


@pytest.mark.parametrize(("name", "is_blind"), [("names", True), ("other", False)])
@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("u/terragrunt.hcl", "inputs = { n = dependency.d.outputs.NAME }"),
        ("u/main.tf", resource("a", 'input = data.terraform_remote_state.d.outputs["NAME"]')),
    ],
)
def test_an_output_that_another_root_reads(path, text, name, is_blind):
    files = {"d/main.tf": block('output "names"', "value = [@]"), path: text.replace("NAME", name)}
    diff = diffed(files)
    assert blind(diff) == [("d", path)] * is_blind
    assert diff.plans[0].outputs == ("names",)
    assert "No changes" not in render_text(diff)


@pytest.mark.parametrize(("tool", "expected"), [("tf", [(".", "a.tf")]), ("opentofu", [])])
def test_a_file_with_a_tofu_twin(tool, expected):
    files = {"a.tf": resource("a", "input = @"), "a.tofu": resource("a"), f".{tool}-version": "1.9"}
    assert blind(diffed(files)) == expected


def test_a_workspace_whose_name_is_not_inferred():
    text = resource("a", 'input = startswith(terraform.workspace, "prod") ? @ : 0')
    assert blind(diffed({"main.tf": text})) == [(".", "main.tf")]
    assert blind(diffed({"main.tf": call("m"), "m/main.tf": text})) == [(".", "m/main.tf")]
    assert blind(diffed({"main.tf": text.replace("@", "1") + "# @"})) == []


def test_a_file_beside_a_command_that_gives_an_input():
    files = unit('inputs = { names = run_cmd("sh", "-c", "cat n.txt") }') | {"u/n.txt": "@"}
    assert blind(diffed(files)) == [("u", "u/n.txt")]


def test_code_that_another_root_hashes():
    files = {"p/main.tf": resource("a", 'input = filemd5("../q/main.tf")'), "q/main.tf": "# @"}
    assert [each.root for each in diffed(files).plans if each.plan.changes] == ["p"]


def test_a_variable_that_is_now_required_is_assumed():
    (plan,) = diffed({"main.tf": block('variable "v"', "@")}, "default = 1", "").plans
    assert plan.assumptions == ("some value for var.v",)


@pytest.mark.parametrize(("path", "status"), [("vendor/lib", 1), ("site/theme", 0)])
def test_a_new_commit_of_a_git_submodule(tmp_path, path, status):
    repo = GitRepo(tmp_path / "repo", {"main.tf": call("m", source="./vendor/lib/vpc")})
    for digit in "12":
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},{path}")
        repo.git("commit", "-m", "Pin")
    result = tfaudit("diff", "HEAD~", "HEAD", "--repo", ".", "--strict", cwd=tmp_path / "repo")
    assert result.status == status
    assert (f"the git submodule {path} changes" in result.stdout) == bool(status)


def test_a_root_that_an_example_calls():
    files = {
        "app/main.tf": NAMES.replace("{\n", "{\ndefault = [@]\n", 1),
        "app/examples/x/main.tf": call("m", 'names = ["q"]', "../.."),
    }

    def causes(new):
        plans = diffed(files, '"a", "b"', new).plans
        return [(each.root, change.why) for each in plans for change in each.plan.changes]

    assert causes('"b"') == [("app", "shifted"), ("app", "intended")]
    assert causes('"a", "b", "c"') == [("app", "intended")]


def test_a_library_is_not_unknown_for_want_of_a_caller():
    files = {
        "main.tf": NAMES.replace("triggers_replace", "input = @\ntriggers_replace"),
        "examples/x/main.tf": call("m", 'names = ["q"]', "../.."),
    }
    diff = diffed(files)
    assert ([each.root for each in diff.plans], diff.unknowns) == (["examples/x"], 0)
