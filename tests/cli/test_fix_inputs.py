"""`fix` with inputs from the command line, and with files that several root modules share."""

import json

import pytest

from pipeline.fix.source.writing import JOURNAL
from tests.support.cli import tfaudit
from tests.support.fixes import TEAM, USERS, block, resource
from tests.support.git import write_files

VAR, FILE = ("--var", 'names=["x"]'), ("--var-file", "p.tfvars")
NUMBERED = TEAM.replace("input =", "triggers_replace = count.index\n  input =")


@pytest.mark.parametrize(
    ("options", "key"), [((*VAR, *FILE), "a"), ((*FILE, *VAR), "x"), ((*FILE, *VAR, *FILE), "a")]
)
def test_the_last_input_wins(tmp_path, options, key):
    write_files(tmp_path, {"repo/main.tf": TEAM, "p.tfvars": 'names = ["a"]'})
    assert f'user["{key}"]' in tfaudit("fix", "repo", *options, cwd=tmp_path).stdout


@pytest.mark.parametrize(("name", "said"), [("a", "1 of 1"), ("b", "Needs --state-mv")])
def test_a_given_file_does_not_hide_the_default_environment(tmp_path, name, said):
    files = {"repo/main.tf": TEAM, "repo/terraform.tfvars": f'names = ["{name}"]'}
    write_files(tmp_path, files | {"p.tfvars": 'names = ["a"]'})
    assert said in tfaudit("fix", "repo", *FILE, cwd=tmp_path).stderr


@pytest.mark.usefixtures("numbers_beside")
def test_two_fixes_of_one_variables_file_take_turns(tmp_path):
    roots = {"c/a/main.tf": NUMBERED, "c/b/main.tf": NUMBERED.replace("names", "zones")}
    write_files(tmp_path, roots | {"env/prod.tfvars": 'names = ["a", "b"]\nzones = ["x", "y"]\n'})
    assert "1 of 2 fixed" in tfaudit("fix", tmp_path, "--write").stderr
    assert "1 of 1 fixed" in tfaudit("fix", tmp_path, "--write").stderr
    assert (tmp_path / "env/prod.tfvars").read_text().count("_numbers") == 2


def test_a_new_input_that_another_root_module_would_take(tmp_path):
    other = block('variable "name_numbers"', "default = {}") + block('variable "names"')
    roots = {"c/a/main.tf": NUMBERED, "c/b/main.tf": other + resource("r")}
    write_files(tmp_path, roots | {"env/prod.tfvars": 'names = ["a", "b"]\n'})
    result = tfaudit("fix", tmp_path)
    assert (result.stdout, "c/b (prod) reads too" in result.stderr) == ("", True)


@pytest.mark.parametrize("name", ["prod.tfvars", "terragrunt.hcl"])
def test_an_interrupted_edit_of_inputs_is_finished(tmp_path, name):
    journal = json.dumps([[name, b"".hex(), b"# new".hex()]])
    write_files(tmp_path, {"main.tf": resource("r"), name: "", JOURNAL: journal})
    tfaudit("fix", tmp_path, "--write")
    assert (tmp_path / name).read_text() == "# new"


def test_a_file_that_already_sets_the_name_of_a_new_variable(tmp_path):
    source = NUMBERED.replace("type =", 'default = ["a", "b"]\n  type =')
    write_files(tmp_path, {"main.tf": source, "terraform.tfvars": "name_numbers = {a=5, b=6}"})
    result = tfaudit("fix", tmp_path, "--assume-defaults")
    assert (result.stdout, "is not empty" in result.stderr) == ("", True)


def test_a_variables_file_that_another_root_module_reads_as_text(tmp_path):
    reader = resource("r", 'input = file("../terraform.tfvars")')
    files = {"main.tf": NUMBERED, "terraform.tfvars": 'names = ["a", "b"]\n', "o/main.tf": reader}
    write_files(tmp_path, files)
    result = tfaudit("fix", tmp_path)
    assert (result.stdout, "and o reads its text" in result.stderr) == ("", True)


def test_two_root_modules_that_want_one_name_in_a_shared_file(tmp_path):
    inputs = 'names = ["a", "b"]\nname_numbers = { a = 0, b = 1 }\n'
    write_files(tmp_path, {"main.tf": NUMBERED, "terraform.tfvars": inputs})
    assert "already sets a variable" in tfaudit("fix", tmp_path).stderr


@pytest.mark.parametrize(("pattern", "is_seen"), [("*.sh", True), ("bin/*.sh", False)])
def test_a_script_is_not_saved_where_a_fileset_would_list_it(tmp_path, pattern, is_seen):
    source = TEAM + resource("s", f'input = fileset(path.module, "{pattern}")')
    files = {"r/dev.tfvars": 'names = ["a", "b"]', "r/prod.tfvars": 'names = ["b", "c"]'}
    write_files(tmp_path, files | {"r/main.tf": source})
    command = ("fix", tmp_path / "r", "--write", "--state-mv")
    assert ("nothing was written" in tfaudit(*command).stderr) == is_seen
    assert ((tmp_path / "r/main.tf").read_text() == source) == is_seen
    if is_seen:
        assert "1 of 1 fixed" in tfaudit(*command, "--patch-dir", tmp_path / "out").stderr
    assert len(list((tmp_path / ("out" if is_seen else "r")).glob("*.sh"))) == 2


@pytest.mark.parametrize(
    ("argument", "is_read"), [("repository_name", False), ("source_dir", True)]
)
def test_a_name_that_only_looks_like_the_folder_reads_no_file(tmp_path, argument, is_read):
    lookup = block('data "x_image" "i"', f'{argument} = "apps/shop"') + '# "main.tf"\n'
    root = lookup + block('module "shop"', 'source = "./apps/shop"')
    write_files(tmp_path, {"main.tf": root, "apps/shop/main.tf": USERS})
    assert ("reads its text" in tfaudit("fix", tmp_path).stderr) is is_read
