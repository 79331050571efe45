"""An unknown value is blamed only where a plan needs it, and on what makes it needed."""

import pytest

from tests.support.cli import audit_of

SEED = 'resource "terraform_data" "seed" {}\n'
SWITCHED = """
variable "on" {}
resource "terraform_data" "it" { count = var.on ? 1 : 0 }
"""
CALL = """
locals { all = { for key in ["a", "b"] : key => { on = true } if terraform_data.seed.id != key } }
module "it" {
  source = "./child"
  %s
  on     = %s
}
"""
BY_FIELD = """
variable "list" {}
variable "field" { default = "name" }
variable "tested" { default = null }
output "value" {
  value = {
    for item in var.list : %s => item
    if var.tested == null ? true : can(regex("-", lookup(item, var.tested, null)))
  }
}
"""
KEYED = """
variable "items" { type = list(object({ name = string })) }
module "map" {
  source = "./child"
  list   = [for each in var.items : merge(each, { crn = terraform_data.seed.id })]
  %s
}
resource "terraform_data" "it" { for_each = module.map.value }
"""
IDS = '[terraform_data.seed.id, "b"]'
CALLS = {
    "key": ("for_each = local.all", 'contains(["a"], each.key)'),
    "value": ("for_each = local.all", "each.value.on"),
    "index": ("count = length(local.all)", "count.index == 0"),
    "passed": ("for_each = local.all", "each.key == terraform_data.seed.id"),
}
FIELDS = {
    "indexed": ("item[var.field]", ""),
    "looked_up": ("lookup(item, var.field)", ""),
    "known_filter": ("item[var.field]", 'tested = "name"'),
    "late_field": ("item[var.field]", 'field = "crn"'),
    "late_filter": ("item[var.field]", 'tested = "crn"'),
}
REPEATED = {
    "compact": f"count = length(compact({IDS}))",
    "both": f"count = length(distinct(compact({IDS})))",
    "split": 'count = length(compact(split(",", terraform_data.seed.id)))',
    "as_keys": f"for_each = toset(compact({IDS}))",
    "filtered_keys": f'for_each = {{ for id in {IDS} : id => 1 if id != "" }}',
    "plain": f"count = length({IDS})",
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    files = {}
    for name, parts in CALLS.items():
        files |= {f"{name}/main.tf": SEED + CALL % parts, f"{name}/child/main.tf": SWITCHED}
    for name, (key, given) in FIELDS.items():
        files |= {f"{name}/main.tf": SEED + KEYED % given, f"{name}/child/main.tf": BY_FIELD % key}
    for name, argument in REPEATED.items():
        files[f"{name}/main.tf"] = SEED + f'resource "terraform_data" "it" {{ {argument} }}\n'
    query = "SELECT module_dir, message || ' ' || advice FROM findings WHERE rule = 'unknown-key'"
    return dict(audit_of(tmp_path_factory, files).rows(query))


@pytest.mark.parametrize("root", ["key", "value", "index"])
def test_only_the_call_fails_for_its_own_keys(found, root):
    assert root in found
    assert f"{root}/child" not in found


def test_an_unknown_passed_beside_the_key_still_fails_inside(found):
    assert "The count needs terraform_data.seed.id" in found["passed/child"]


@pytest.mark.parametrize("root", ["indexed", "looked_up", "known_filter", "plain"])
def test_an_unknown_among_the_values_is_not_reported(found, root):
    assert root not in found


@pytest.mark.parametrize("root", ["key", "late_filter"])
def test_a_filter_needs_no_new_keys(found, root):
    assert found[root].startswith("A condition that decides which keys there are needs")
    assert found[root].endswith("No key changes.")


@pytest.mark.parametrize("root", ["late_field", "as_keys", "filtered_keys"])
def test_unknown_keys_are_blamed_before_a_filter(found, root):
    assert found[root].startswith("The keys need terraform_data.seed.id")
    assert "compact" not in found[root]


def test_a_function_is_named_if_it_alone_hides_the_length(found):
    assert "Drop compact() (compact/main.tf:2):" in found["compact"]
    assert "Drop compact() (both/main.tf:2) and distinct() (both/main.tf:2):" in found["both"]
    assert "compact" not in found["split"]
