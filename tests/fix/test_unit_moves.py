"""Terragrunt units that give one position different keys each generate their own moves."""

import pytest

from pipeline.fix.outcomes import Flag
from tests.support.fixes import block, counted, fixed
from tests.support.units import estate, generate, unit


def two_units(other=None, files=None):
    other = other or unit(rest='inputs = { names = ["z"] }\n')
    return estate(unit(), {"other/terragrunt.hcl": other, **(files or {})})


def test_each_unit_states_its_own_moves():
    result = fixed(two_units())
    assert "moved" not in result.after["modules/team/main.tf"]
    assert result.after["other/terragrunt.hcl"].endswith(
        """generate "moved" {
  path      = "moved.tf"
  if_exists = "overwrite_terragrunt"
  contents  = <<-EOT
    moved {
      from = terraform_data.user[0]
      to   = terraform_data.user["z"]
    }
  EOT
}
"""
    )
    assert result.after["live/terragrunt.hcl"].count("moved {") == 3


def test_a_later_fix_takes_another_name():
    first = fixed(
        two_units(files={"modules/team/b.tf": counted("var.names", "b")}), only="terraform_data.b"
    )
    assert 'generate "moved_2"' in fixed(first.after).after["other/terragrunt.hcl"]


def test_a_generated_move_that_names_an_address_declines():
    moved = block("moved", 'from = terraform_data.user["z"]', "to = terraform_data.user[0]")
    other = unit(rest='inputs = { names = ["z"] }\n') + generate("m.tf", moved)
    assert fixed(two_units(other)).reason() == "existing-moved-block"


@pytest.mark.parametrize(
    "files",
    [
        two_units(unit(rest='inputs = { names = ["$${z}"] }\n')),
        two_units(files={"third/terragrunt.hcl": 'include { path = "../other/terragrunt.hcl" }'}),
    ],
)
def test_a_unit_that_cannot_state_them_gets_a_script(files):
    assert "Needs --state-mv" in fixed(files).note()
    assert "generate" not in fixed(files, Flag.STATE_MV).after["other/terragrunt.hcl"]


def test_units_that_agree_share_the_moves_of_the_module():
    assert [path for path, _, _ in fixed(two_units(unit())).moves] == ["modules/team/main.tf"] * 3
