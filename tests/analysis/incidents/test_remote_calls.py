import pytest

from pipeline.sources.modules.remote import Supplier
from pipeline.sources.tree import MemoryTree
from tests.support.commits import KEYED_NAMES, NAMES, cells, facts_of, listed, moved, names
from tests.support.projects import remote_to

INPUTS = """
variable "names" { default = ["a", "b", "c"] }
variable "tags" { default = [] }
variable "create" { default = true }
locals { names = var.create ? var.names : [] }
output "names" { value = var.names }
"""
CALL = 'module "m" {\n  source = "o/n/aws"\n  names = local.names\n}\n'
INNER = CALL.replace("o/n/aws", "./inner")


@pytest.fixture
def shifts(tmp_path):
    def run(library, edit=None, call=CALL):
        tree = MemoryTree({path: text.encode() for path, text in library.items()}, "o/n/aws@1")
        files = {"main.tf": call, "names.tf": names("abc")}
        edit = edit or {"names.tf": names("bc")}
        facts = facts_of(tmp_path, files, edit, remote_to(tree, Supplier.MIRROR))
        return cells(facts, "shift_facts", "path", "address", "instances")

    return run


@pytest.mark.parametrize(
    "library",
    [{"main.tf": INPUTS + NAMES}, {"main.tf": INPUTS + INNER, "inner/main.tf": INPUTS + NAMES}],
)
def test_a_shift_inside_is_an_incident_on_the_call(shifts, library):
    assert shifts(library) == [("main.tf", "module.m", 2)]


def test_an_argument_that_takes_the_place_of_a_default(shifts):
    bare = CALL.replace("  names = local.names\n", "")
    edit = {"main.tf": CALL.replace("local.names", listed("bc"))}
    assert shifts({"main.tf": INPUTS + NAMES}, edit, bare) == [("main.tf", "module.m", 2)]


def test_appending_is_harmless(shifts):
    assert shifts({"main.tf": INPUTS + NAMES}, {"names.tf": names("abcd")}) == []


def test_a_keyed_module_shifts_nothing(shifts):
    assert shifts({"main.tf": INPUTS + KEYED_NAMES}) == []


def test_a_block_that_the_call_switches_off_shifts_nothing(shifts):
    call = CALL.replace("}", "  create = false\n}")
    assert shifts({"main.tf": INPUTS + NAMES}, call=call) == []


def test_the_callers_moved_blocks_cover_it(shifts):
    block = "module.m.terraform_data.a"
    call = CALL + moved(f"{block}[2]", f"{block}[3]")
    assert shifts({"main.tf": INPUTS + NAMES}, {"names.tf": names("abzc")}, call) == []


def test_a_list_that_comes_back_out_of_the_module(shifts):
    call = CALL + NAMES.replace("local.", "module.m.")
    assert shifts({"main.tf": INPUTS}, call=call) == [("main.tf", "terraform_data.a", 2)]


def test_a_module_out_of_reach_shows_nothing(tmp_path):
    files = {"main.tf": CALL, "names.tf": names("abc")}
    assert facts_of(tmp_path, files, {"names.tf": names("bc")}) == {}


def test_through_a_computed_local_source(tmp_path):
    call = 'locals {\n  up = ".."\n}\n' + CALL.replace("o/n/aws", "${local.up}/lib")
    files = {"app/main.tf": call, "app/names.tf": names("abc"), "lib/main.tf": INPUTS + NAMES}
    facts = facts_of(tmp_path, files, {"app/names.tf": names("bc")})
    assert cells(facts, "shift_facts", "root", "path", "instances") == [("app", "lib/main.tf", 2)]
