import subprocess

import pytest

from tests.support.cli import Audit, command, tfaudit
from tests.support.fixes import NAMES, TEAM, USERS, block, counted, output, resource
from tests.support.git import GitRepo

POSITIONAL = resource(
    "keyed", "for_each = { for i, n in local.names : i => n }", "input = each.value"
)
DEFAULTED = block('variable "xs"', 'default = ["a", "b"]') + counted("var.xs", "defaulted")
SPREAD = resource("spread", "count = 5", "input = element(var.xs, count.index)")


def make(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


@pytest.fixture
def repo(tmp_path):
    return make(tmp_path / "repo", {"main.tf": USERS + POSITIONAL + DEFAULTED + SPREAD})


def moved(result):
    lines = [line for line in result.stdout.splitlines() if line.startswith("+  from = ")]
    return {line.partition(".")[2].partition("[")[0] for line in lines}


def test_write_does_what_the_patch_says_and_only_once(repo, tmp_path):
    before = (repo / "main.tf").read_text()
    printed = tfaudit("fix", repo)
    assert (printed.status, (repo / "main.tf").read_text()) == (0, before)
    assert printed.stderr.endswith("2 of 4 in the patch.\n")
    copy = make(tmp_path / "copy", {"main.tf": before})
    subprocess.run(["git", "apply"], cwd=copy, input=printed.stdout, text=True, check=True)
    assert tfaudit("fix", repo, "--write").stdout == ""
    assert (repo / "main.tf").read_text() == (copy / "main.tf").read_text() != before
    assert tfaudit("fix", repo).stdout == ""


@pytest.mark.parametrize(
    ("options", "names"),
    [
        (["--assume-defaults"], {"user", "keyed", "defaulted"}),
        (["--rule", "positional-key"], {"keyed"}),
        (["--address", "terraform_data.user"], {"user"}),
        (["--address", "terraform_data.user", "--rule", "positional-key"], set()),
    ],
)
def test_selection(repo, options, names):
    assert moved(tfaudit("fix", repo, *options)) == names


def test_findings_say_what_the_command_does_and_can_be_selected(repo, tmp_path):
    audit = Audit(tmp_path / "audit")
    audit.run(repo, "--no-history")
    rows = audit.rows("SELECT address, fix_status, fix_note, fingerprint FROM findings")
    assert {address.partition(".")[2]: status for address, status, _, _ in rows} == {
        "user": "available",
        "keyed": "available",
        "defaulted": "needs flag",
        "spread": "needs flag",
    }
    said = audit.call("fix", repo).stderr
    assert all(note in said for _, _, note, _ in rows)
    (fingerprint,) = [row[3] for row in rows if row[0] == "terraform_data.keyed"]
    assert moved(audit.call("fix", repo, "--fingerprint", fingerprint)) == {"keyed"}
    assert "has no finding 00" in audit.call("fix", repo, "--fingerprint", "00", status=2).stderr


@pytest.mark.parametrize(("team", "marker"), [("team", ".git/HEAD"), ("modules/team", "README")])
def test_callers_outside_the_folder_are_seen(tmp_path, team, marker):
    caller = block('module "t"', f'source = "./{team}"', 'names = ["x", "y"]')
    defaulted = TEAM.replace("type = list(string)", 'default = ["a", "b"]')
    make(tmp_path, {marker: "", "main.tf": caller, f"{team}/main.tf": defaulted})
    result = tfaudit("fix", tmp_path / team, "--assume-defaults")
    assert result.stdout == "" and "main.tf would have to change, and is outside" in result.stderr


def test_a_symlink_that_nothing_shares_stays_a_symlink(tmp_path):
    make(tmp_path, {"users.hcl": USERS})
    (tmp_path / "main.tf").symlink_to("users.hcl")
    tfaudit("fix", tmp_path, "--write")
    assert (tmp_path / "main.tf").is_symlink() and "moved" in (tmp_path / "users.hcl").read_text()


def test_scripts_are_printed_also_when_writing(tmp_path):
    make(tmp_path, {"main.tf": TEAM, "a.tfvars": 'names = ["a"]', "b.tfvars": 'names = ["b"]'})
    for flags, construct in (([], "count"), (["--state-mv"], "for_each")):
        assert tfaudit("fix", tmp_path, "--write", *flags).stdout.count("terraform state mv") == 2
        assert construct in (tmp_path / "main.tf").read_text()


def test_bad_usage(tmp_path):
    for arguments, message in [
        ([tmp_path / "none"], "is not a folder"),
        ([tmp_path], "no Terraform files"),
        ([tmp_path, "--rule", "pinned-index"], "there is no fix for pinned-index"),
    ]:
        result = tfaudit("fix", *arguments)
        assert result.status == 2 and message in result.stderr


def test_the_warehouse_libraries_are_not_loaded(repo):
    prelude = "sys.modules.update(duckdb=None, polars=None, altair=None)"
    done = subprocess.run(command("fix", repo, prelude=prelude), capture_output=True, check=True)
    assert done.stdout.startswith(b"--- a/main.tf\n")


def test_no_fix_is_offered_that_would_miss_a_caller_in_another_repository(tmp_path):
    def call(source, argument):
        return block('module "m"', f'source = "{source}"', argument)

    files = {
        "main.tf": call("./org", 'people = ["b", "a"]'),
        "org/main.tf": block('variable "people"') + call("../team", "names = var.people"),
        "team/main.tf": TEAM + 'locals {\n  own = ["x", "y"]\n}\n' + counted("local.own", "own"),
    }
    library = GitRepo(tmp_path / "library", files)
    live = GitRepo(tmp_path / "live", {"main.tf": call(f"git::{library.url}//org", "people = []")})
    audit = Audit(tmp_path / "audit")
    query = "SELECT fix_status, fix_note FROM findings WHERE rule = 'index-drift' ORDER BY address"
    audit.run(library, "--no-history")
    assert [status for status, _ in audit.rows(query)] == ["available", "available"]
    audit.run(library, live, "--no-history")
    (own, _), (supplied, note) = audit.rows(query)
    assert (own, supplied) == ("available", "needs flag")
    assert "Needs --breaking" in note


def test_a_second_try_still_follows_modules_in_other_repositories(tmp_path):
    outputs = output("terraform_data.a.id", "a") + output("terraform_data.b.id", "b")
    library = GitRepo(tmp_path / "library", {"main.tf": resource("a") + resource("b") + outputs})
    call = block('module "m"', f'source = "git::{library.url}"')
    ids = block("locals", "ids = [module.m.a, module.m.b]")
    live = GitRepo(tmp_path / "live", {"main.tf": call + ids + counted("local.ids")})
    audit = Audit(tmp_path / "audit")
    audit.run(library, live, "--no-history")
    assert audit.rows("SELECT fix_status FROM findings") == [("available",)]


def test_a_module_is_selected_without_a_warehouse(tmp_path):
    repo = make(tmp_path / "repo", {"a/main.tf": USERS, "a/b/main.tf": USERS})
    for folder, module, path in [(".", "a/", "a/main.tf"), ("a", ".", "main.tf")]:
        lines = tfaudit("fix", repo / folder, "--module", module).stdout.splitlines()
        assert [line for line in lines if line.startswith("+++")] == [f"+++ b/{path}"]
    for module in ("c", "..", str(repo)):
        assert tfaudit("fix", repo, "--module", module).status == 2


@pytest.mark.parametrize(("readme", "is_warned"), [(r"| queue\_arns |", True), ("Queues.", False)])
def test_a_readme_that_lists_a_retyped_input_is_named(tmp_path, readme, is_warned):
    module = block('variable "queue_arns"', "type = list(string)") + counted("var.queue_arns")
    others = {"modules/m/README.md": readme, "modules/m.yaml": readme}
    others["modules/m/sample.tfvars.example"] = "queue_arns = []" if is_warned else "size = 1"
    make(tmp_path, {"modules/m/main.tf": module, **others})
    said = tfaudit("fix", tmp_path, "--breaking").stderr
    assert said.endswith("1 of 1 in the patch.\n")
    assert ("modules/m.yaml names queue_arns" in said) is is_warned
    assert ("sample.tfvars.example names queue_arns, whose type changes" in said) is is_warned
    assert ("update modules/m/README.md for var.queue_arns" in said) is is_warned


@pytest.mark.usefixtures("numbers_beside")
def test_a_sample_that_lacks_a_new_map_and_the_version_needed_are_named(tmp_path):
    value = "input = [var.names[count.index], count.index]"
    root = block('variable "names"', "type = list(string)")
    root += resource("user", "count = length(var.names)", value)
    listed = 'names = ["a", "b"]\n'
    files = {"main.tf": root, "terraform.tfvars": listed, "my.tfvars.example": listed}
    make(tmp_path, {f"live/{name}": text for name, text in files.items()})
    said = tfaudit("fix", tmp_path).stderr
    assert "warning: live/my.tfvars.example sets names, and now needs name_numbers\n" in said
    assert "The patch needs Terraform 1.2 or later.\n" in said


@pytest.mark.parametrize("path", ["test/plan_test.go", "tests/a.tftest.json", "bin/import.sh"])
def test_a_test_or_script_that_names_an_old_address_is_named(tmp_path, path):
    others = {path: '"terraform_data.user[0]"', "bin/other.sh": "terraform_data.users[0]"}
    make(tmp_path, {"main.tf": USERS, **others})
    warnings = [line for line in tfaudit("fix", tmp_path).stderr.splitlines() if "warning" in line]
    assert warnings == [f"warning: {path} names terraform_data.user by index, and the keys change"]


def test_a_flag_that_was_given_is_not_asked_for(tmp_path):
    make(tmp_path, {"modules/m/main.tf": TEAM})
    said = tfaudit("fix", tmp_path, "--breaking").stderr
    assert ("With --breaking: " in said, "Needs" in said) == (True, False)


def test_any_ci_service_with_too_old_a_terraform_is_named(tmp_path):
    make(tmp_path, {"main.tf": USERS, ".gitlab-ci.yml": "variables:\n  TF_VERSION: 0.14\n"})
    assert ".gitlab-ci.yml sets up Terraform 0.14, " in tfaudit("fix", tmp_path).stderr


@pytest.mark.parametrize(("version", "is_warned"), [("'1.0.11'", True), ("1.10.2", False)])
def test_a_workflow_with_too_old_a_terraform_is_named(tmp_path, version, is_warned):
    workflow = f"with:\n  terraform_version: {version}\n"
    newer = {".github/workflows/apply.yml": "with:\n  terraform_version: 1.5.7\n"}
    make(tmp_path, {"main.tf": USERS, ".github/workflows/plan.yml": workflow, **newer})
    said = tfaudit("fix", tmp_path).stderr
    assert ("plan.yml sets up Terraform 1.0, which is too old" in said) is is_warned
    assert said.endswith("1 of 1 in the patch.\n")


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("ops.Dockerfile", "RUN curl https://releases.hashicorp.com/terraform/0.13.5/a.zip"),
        ("tools/Dockerfile", "ENV TERRAFORM_VERSION=0.13.5"),
    ],
)
def test_an_image_with_an_old_terraform_is_named(tmp_path, path, line):
    make(tmp_path, {"main.tf": USERS, path: f"{line}\n"})
    said = tfaudit("fix", tmp_path).stderr
    assert f"warning: {path} sets up Terraform 0.13, which is too old" in said
    assert said.endswith("1 of 1 in the patch.\n")


@pytest.mark.parametrize(("bound", "is_said"), [(">= 1.0", True), ("~> 1.9.6", False)])
def test_the_version_needed_is_not_said_if_the_module_requires_it(tmp_path, bound, is_said):
    make(tmp_path, {"main.tf": block("terraform", f'required_version = "{bound}"') + USERS})
    assert ("The patch needs Terraform 1.1" in tfaudit("fix", tmp_path).stderr) is is_said


def test_one_module_is_fixed_without_word_of_anothers_broken_file(tmp_path):
    shared = 'module "s" {\n  source = "../shared"\n}\n'
    files = {"a/main.tf": USERS + shared, "b/main.tf": shared, "b/bad.tf": "resource {"}
    make(tmp_path, files | {"shared/main.tf": "locals {}\n"})
    assert "b/bad.tf" in tfaudit("fix", tmp_path).stderr
    assert "b/bad.tf" not in tfaudit("fix", tmp_path, "--module", "a").stderr


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("above", "inside", "lines"),
    [
        ("# Users.\n# Only append: the order matters.\n", "", [2]),
        ("/* One for each index */\n", "", [1]),
        ("", "  # count goes by the list\n", [2]),
        ("# The order of this file\n\n", "", []),
        ("# In order to log in, an account is needed.\n", "", []),
    ],
)
def test_a_comment_that_speaks_of_positions_is_named(tmp_path, above, inside, lines, end):
    user = above + counted("local.names").replace("{\n", "{\n" + inside, 1) + "# index\n"
    make(tmp_path, {"names.tf": NAMES, "main.tf": user.replace("\n", end)})
    warnings = [line for line in tfaudit("fix", tmp_path).stderr.splitlines() if "warning" in line]
    assert warnings == [f"warning: the comment at main.tf:{n} may no longer be true" for n in lines]


def test_so_is_one_that_calls_a_new_map_a_list(tmp_path):
    module = "# A list of IDs\n" + TEAM
    ids = "names = [terraform_data.a.id, terraform_data.b.id]"
    root = resource("a") + resource("b") + block('module "m"', 'source = "./m"', ids)
    make(tmp_path, {"main.tf": root, "m/main.tf": module})
    assert "the comment at m/main.tf:1 may no longer be true" in tfaudit("fix", tmp_path).stderr


def test_so_are_a_comment_on_keys_that_were_indexes_and_a_description(tmp_path):
    names = block('variable "names"', "type = list(string)", 'description = "Keyed by index"')
    keyed = "for_each = { for i, name in var.names : i => name }", "input = each.value"
    ids = "names = [terraform_data.a.id, terraform_data.b.id]"
    root = resource("a") + resource("b") + block('module "m"', 'source = "./m"', ids)
    make(tmp_path, {"main.tf": root, "m/main.tf": names + "# By index\n" + resource("u", *keyed)})
    said = tfaudit("fix", tmp_path).stderr
    assert "the description at m/main.tf:3 " in said and "the comment at m/main.tf:6 " in said


def test_an_example_in_the_manual_that_still_passes_a_list_is_named(tmp_path):
    module = block('variable "subnet_ids"', "type = list(string)") + counted("var.subnet_ids")
    manual = "# Usage\r\n\r\n  subnet_ids = [aws_subnet.a.id]\r\n| subnet_ids | a = b |\r\n"
    make(tmp_path, {"modules/m/main.tf": module, "modules/m/README.md": manual})
    said = tfaudit("fix", tmp_path, "--breaking").stderr.splitlines()
    assert [line for line in said if "the example" in line] == [
        "warning: the example at modules/m/README.md:3 sets subnet_ids, whose type changes"
    ]


@pytest.mark.parametrize(("said", "is_named"), [("List of IDs", False), ("An empty list", True)])
def test_a_description_is_named_if_it_still_speaks_of_a_list(tmp_path, said, is_named):
    ids = block('variable "subnet_ids"', "type = list(string)", f'description = "{said}"')
    make(tmp_path, {"modules/m/main.tf": ids + counted("var.subnet_ids")})
    assert ("the description at" in tfaudit("fix", tmp_path, "--breaking").stderr) is is_named
