"""A unit's collections that come from a `dependency` are worked out from that unit's source."""

import pytest

from pipeline.fix.outcomes import Flag
from tests.support.fixes import block, fixed, output, resource
from tests.support.units import estate, unit

DEPENDENCY = block('dependency "net"', 'config_path = "../net"')
ZONES = resource("zone", "count = 2") + output("terraform_data.zone[*].id", "ids")
PAIRED = block('variable "names"', "type = list(string)")
PAIRED += block('variable "ids"', "type = list(string)")
PAIRED += resource(
    "user", "count = length(var.names)", "input = [var.names[count.index], var.ids[count.index]]"
)


def depending(inputs, source, more=None, dependency=DEPENDENCY):
    files = {"net/terragrunt.hcl": "", "net/main.tf": source, **(more or {})}
    return estate(unit(rest=f"{dependency}inputs = {{ {inputs} }}\n"), files)


def test_names_from_a_dependency_are_keys_under_the_flag():
    files = depending("names = dependency.net.outputs.o", output('["x", "y"]'))
    assert (fixed(files).status(), fixed(files).fixes.files) == ("needs flag", {})
    moves = fixed(files, Flag.ASSUME_DEFAULTS).moves
    assert [to for _, _, to in moves] == ['terraform_data.user["x"]', 'terraform_data.user["y"]']


@pytest.mark.parametrize(("names", "is_zipped"), [('["a", "b"]', True), ('["a"]', False)])
def test_its_ids_are_zipped_with_a_list_of_the_same_length(names, is_zipped):
    inputs = f"names = {names}, ids = dependency.net.outputs.ids"
    result = fixed(depending(inputs, ZONES, {"modules/team/main.tf": PAIRED}), Flag.ASSUME_DEFAULTS)
    assert ("for_each = zipmap(var.names, var.ids)" in result.added) is is_zipped


@pytest.mark.parametrize(
    "files",
    [
        depending("names = dependency.net.outputs.ids", ZONES),
        depending("names = dependency.net.outputs.o", output('sensitive(["x", "y"])')),
        depending("names = dependency.net.outputs.o", output('["x"]'), {"net/broken.tf": "a {"}),
        depending("names = dependency.net.outputs.missing", output('["x"]')),
        depending(
            "names = dependency.net.outputs.o",
            output('["x"]'),
            dependency=block('dependency "net"', 'config_path = "../net"', "skip_outputs = true"),
        ),
    ],
)
def test_what_its_source_does_not_show_stays_unknown(files):
    assert fixed(files, Flag.ASSUME_DEFAULTS).status() == "declined"
