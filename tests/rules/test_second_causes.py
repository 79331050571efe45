"""A finding looks past the first thing that explains it."""

import pytest

from tests.support.cli import Audit
from tests.support.fixes import block
from tests.support.git import write_files


def held_back(name):
    """Return a root module whose call has a depends_on, and the module with the data source."""
    root = block('resource "aws_vpc" "first"') + block(
        'module "m"', 'source = "./m"', "depends_on = [aws_vpc.first]"
    )
    module = (
        block('resource "aws_iam_role" "made"', 'name = "made"')
        + block('data "aws_iam_role" "found"', f"name = {name}")
        + block(
            'resource "aws_sqs_queue" "it"', 'count = data.aws_iam_role.found.path == "/" ? 1 : 0'
        )
    )
    return root, module


def attachments(count):
    return block('variable "disks"', 'default = [{ id = "unset" }]') + block(
        'resource "aws_volume_attachment" "it"',
        f"count = {count}",
        "volume_id = var.disks[count.index].id",
    )


FILES = {
    "by_index/main.tf": block('variable "zones"', 'default = { 0 = "a.test", 1 = "a.test" }')
    + block(
        'resource "aws_route53_zone" "it"',
        "count = length(keys(var.zones))",
        "name = var.zones[count.index]",
    ),
    "modules/slots/main.tf": block('variable "sizes"')
    + block('variable "hosts"', "type = set(string)")
    + block(
        "locals",
        "rows = flatten([for h in var.hosts : [for i, _ in var.sizes : { host = h, slot = i }]])",
    )
    + block(
        'resource "google_compute_attached_disk" "it"',
        "for_each = { for n, row in local.rows : n => row }",
        'disk = "${each.value.host}-${each.value.slot}"',
        "instance = each.value.host",
    ),
    "modules/placeholder/main.tf": attachments(
        'var.disks[0].id == "unset" ? 0 : length(var.disks)'
    ),
    "modules/single/main.tf": attachments("length(var.disks)"),
}
for folder, name in (("referring", "aws_iam_role.made.name"), ("written", '"other"')):
    FILES[f"{folder}/main.tf"], FILES[f"{folder}/m/main.tf"] = held_back(name)


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("causes")
    write_files(folder / "repo", FILES)
    audit = Audit(folder)
    audit.run(folder / "repo", "--no-history", "--jobs", "1")
    rows = audit.objects(
        "SELECT * FROM findings WHERE rule IN ('index-drift', 'positional-key', 'unknown-key')"
    )
    return {row["module_dir"]: row for row in rows}


def test_a_map_that_is_read_by_index_is_keyed_by_its_values(found):
    assert "keyed by the element of var.zones" in found["by_index"]["advice"]


def test_a_position_in_an_untyped_list_is_stored_with_the_new_key(found):
    assert "The index also decides disk" in found["modules/slots"]["advice"]


def test_a_placeholder_is_no_element(found):
    assert found["modules/placeholder"]["severity"] == "medium"
    assert found["modules/single"]["severity"] == "low"


def test_removing_a_depends_on_is_not_enough_where_the_data_source_refers_to_a_resource(found):
    referring = found["referring/m"]
    assert "refers to aws_iam_role.made" in referring["message"]
    assert referring["advice"].startswith("Take the count from the configuration")
    assert "the depends_on of module.m" in referring["advice"]
    assert found["written/m"]["advice"].startswith("Remove the depends_on")
