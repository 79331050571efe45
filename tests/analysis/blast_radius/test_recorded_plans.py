"""Against the plans that Terraform made for the cases that remove one element."""

import json
from pathlib import Path

import pytest

from pipeline.analysis.blast_radius import editable_collections
from tests.support.impacts import figures, impacts, totals

CASES = Path(__file__).parents[2] / "cases" / "plan"

# The collection, and the position of the element that the case removes from it.
REMOVALS = {
    "arithmetic_without_spaces": ("var.names", 2),
    "aws_subnets_and_routes": ("var.cidrs", 1),
    "aws_user_updates_bucket_replaces": ("var.names", 0),
    "chain_follows_replacement": ("var.names", 2),
    "chain_keeps_id_on_update": ("var.names", 2),
    "count_element_wraps": ("var.zones", 1),
    "count_equal_neighbours": ("local.disks", 1),
    "count_forces_replacement": ("var.names", 2),
    "count_inside_for_each_module": ("local.teams.blue", 0),
    "count_over_set": ("var.names", 2),
    "count_over_split_string": ("var.csv", 0),
    "count_remove_last": ("var.names", 4),
    "count_remove_middle": ("var.names", 2),
    "for_each_keyed_by_position": ("var.names", 2),
    "for_each_value_from_position": ("var.names", 2),
    "heredoc_reads_index": ("var.names", 2),
    "ignore_changes": ("var.names", 2),
    "json_syntax": ("var.names", 1),
    "legacy_quoted_syntax": ("var.names", 2),
    "list_from_yaml_file": ("users.yaml.users", 0),
    "list_passed_by_caller": ("module.red.names", 0),
    "module_count": ("var.names", 2),
    "optional_attribute_default": ("var.disks", 0),
    "override_file": ("var.names", 0),
    "replace_triggered_by": ("var.names", 2),
    "tfvars_precedence": ("var.names", 1),
}
# These follow another block, whose figures include theirs.
FOLLOWERS = ("terraform_data.key", "aws_route_table_association.s", "access_block.b")


def predicted(case):
    folder = CASES / case / "before"
    paths = [path for path in folder.rglob("*") if path.is_file()]
    rows = impacts({path.relative_to(folder).as_posix(): path.read_text() for path in paths})
    heads = [
        figures(row)
        for row in rows
        if row["collection"] == REMOVALS[case][0]
        and not row["repetition_id"].removesuffix(":count").endswith(FOLLOWERS)
    ]
    return tuple(map(sum, zip(*heads, strict=True)))


@pytest.mark.parametrize("case", REMOVALS)
def test_the_same_removal_costs_what_terraform_planned_and_the_worst_no_less(case, monkeypatch):
    recorded = totals(json.loads((CASES / case / "expected.json").read_text())["changes"].values())
    updated, replaced, _ = predicted(case)
    only = [REMOVALS[case][1]]
    monkeypatch.setattr(editable_collections, "_candidates", lambda *_: only)
    monkeypatch.setattr(
        editable_collections.EditableCollections, "_within_allowance", lambda *_: only
    )

    assert predicted(case) == recorded
    assert (replaced, updated) >= (recorded[1], recorded[0])
