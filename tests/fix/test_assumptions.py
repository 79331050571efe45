"""A note says which inputs its fix takes for granted."""

import pytest

from pipeline.fix.assumptions import A_DEFAULT, about_assumed
from pipeline.fix.outcomes import Flag
from tests.support.fixes import TEAM, block, counted, fixed

NAMES = 'names = ["ada", "bo"]\n'


def test_the_note_names_the_default_that_the_keys_rest_on():
    source = block('variable "names"', 'default = ["ada", "bo"]') + counted("var.names")
    note = fixed(source + block('variable "size"', "default = 1")).note()
    assert "it rests on the default of var.names, which a deployment may override." in note


def test_many_assumptions_are_counted():
    said = about_assumed({A_DEFAULT, *(f"var.{name}" for name in "abcdef")})
    assert said.startswith("it rests on the defaults of var.a, var.b, var.c and 3 more, which")


@pytest.mark.parametrize(("path", "is_named"), [("ci.tfvars", True), ("terraform.tfvars", False)])
def test_the_note_names_a_variables_file_that_a_run_may_leave_out(path, is_named):
    result = fixed({"main.tf": TEAM, path: NAMES})
    assert result.moves
    assert (f"They suit {path}; other values need moves" in result.note()) is is_named


@pytest.mark.parametrize(("folder", "is_release"), [("v2", True), ("1.0.0", True), ("ipv4", False)])
def test_a_breaking_fix_warns_of_a_folder_that_is_named_like_a_release(folder, is_release):
    note = fixed({f"modules/team/{folder}/main.tf": TEAM}, Flag.BREAKING).note()
    assert "--breaking" in note
    assert ("named like a release" in note) is is_release


@pytest.mark.parametrize("default", ["[]", '["a", "b"]'])
@pytest.mark.parametrize("name", ["terraform.tfvars.vault", "vars/prod.tfvars.json.enc"])
def test_no_default_is_assumed_beside_an_encrypted_variables_file(default, name):
    root = block('variable "names"', "type = list(string)", f"default = {default}")
    files = {"live/main.tf": root + counted("var.names"), "other/main.tf": ""}
    assert fixed(files | {f"other/{name}": "00ff"}, Flag.ASSUME_DEFAULTS).fixes.files
    result = fixed(files | {f"live/{name}": "00ff"}, Flag.ASSUME_DEFAULTS)
    assert result.note().startswith(f"live/{name} is encrypted, and may set var.names")


@pytest.mark.parametrize(("value", "is_fixed"), [("{{ names }}", False), ('["x"]', True)])
def test_no_default_is_assumed_where_a_program_fills_in_a_variables_file(value, is_fixed):
    source = block('variable "names"', 'default = ["ada", "bo"]') + counted("var.names")
    files = {"files/main.tf": source, "templates/terraform.tfvars.j2": f"names = {value}\n"}
    result = fixed(files, Flag.ASSUME_DEFAULTS)
    assert bool(result.fixes.files) is is_fixed
    assert ("templates/terraform.tfvars.j2 may set the list" in result.note()) is not is_fixed
