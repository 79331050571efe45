"""A made-up element has only the fields that the module reads of the caller's elements."""

from pipeline.fix.outcomes import Flag
from tests.support.fixes import block, fixed


def fix():
    rows = "[for i, item in var.items : { name = host, size = item, slot = i }]"
    module = (
        block('variable "items"', "default = null")
        + block(
            'resource "google_compute_instance" "host"', "count = 1", 'name = "h${count.index}"'
        )
        + block(
            "locals",
            "hosts = google_compute_instance.host[*].name",
            f"rows = var.items == null ? [] : flatten([for host in local.hosts : {rows}])",
        )
        + block(
            'resource "google_compute_disk" "it"',
            "for_each = { for n, row in local.rows : n => row }",
            'name = "${each.value.name}-${each.value.slot}"',
            "size = each.value.size",
        )
    )
    return fixed({"modules/m/main.tf": module}, Flag.BREAKING)


def test_a_field_that_the_module_adds_is_not_read_from_the_callers_element():
    result = fix()
    assert result.added == []
    assert "no key could be shown" in result.note("google_compute_disk.it")
