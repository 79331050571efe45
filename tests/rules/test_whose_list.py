"""Who decides a list, and which caller's list a finding speaks of."""

import pytest

from tests.support.cli import audit_of
from tests.support.git import write_files
from tests.support.plans import block, call, resource

BACKEND = block("terraform", 'backend "local" {}')
NAMES = block('variable "names"', "type = list(string)")
QUEUES = NAMES + resource(
    "it", "count = length(var.names); name = var.names[count.index]", "aws_sqs_queue"
)
BROKER = resource("main", 'broker_name = "main"', "aws_mq_broker")
ADDRESSES = "aws_mq_broker.main.instances[*].ip_address"
CELL = block('output "name"', 'value = "cell"')


def attachments(repetition, target):
    return resource("it", f"{repetition}; target_id = {target}", "aws_lb_target_group_attachment")


def cells(names, listed):
    items = ", ".join(f"module.{name}.name" for name in names)
    return (
        block('variable "size"', "default = 3")
        + "".join(call(name, source="../cell") for name in names)
        + block("locals", f"cells = {listed.replace('ALL', f'[{items}]')}")
        + resource(
            "it", "count = length(local.cells); name = local.cells[count.index]", "aws_sqs_queue"
        )
    )


def volumes(size):
    return (
        block('variable "size"', size)
        + block('variable "zones"', "type = list(string)")
        + resource(
            "it",
            "count = var.size; availability_zone = element(var.zones, count.index)",
            "aws_ebs_volume",
        )
    )


FILES = {
    "cell/main.tf": CELL,
    "numbered/main.tf": cells(["c0", "c1", "c2"], "slice(ALL, 0, var.size)"),
    "uncut/main.tf": cells(["c0", "c1", "c2"], "ALL"),
    "named/main.tf": cells(["ash", "birch", "cedar"], "slice(ALL, 0, var.size)"),
    "gapped/main.tf": cells(["c0", "c2", "c5"], "slice(ALL, 0, var.size)"),
    "exported/main.tf": BROKER + attachments("count = 2", ADDRESSES.replace("*", "count.index")),
    "handed/main.tf": BACKEND + BROKER + call("m", f"names = {ADDRESSES}"),
    "handed/m/main.tf": NAMES + attachments("count = 2", "var.names[count.index]"),
    "shuffled/main.tf": resource("drawn", 'input = ["a", "b", "c"]', "random_shuffle")
    + attachments("count = 2", "random_shuffle.drawn.result[count.index]"),
    "keyed/main.tf": BROKER + attachments(f"for_each = toset({ADDRESSES})", "each.key"),
    "measured/main.tf": resource("main", 'domain = "a.test"', "aws_ses_domain_dkim")
    + resource("it", "count = length(aws_ses_domain_dkim.main.dkim_tokens)"),
    "written/main.tf": BROKER
    + attachments("for_each = toset([aws_mq_broker.main.id])", "each.key"),
    "one/main.tf": volumes("default = 1"),
    "two/main.tf": volumes("default = 2"),
    "open/main.tf": volumes("type = number"),
    "raised/main.tf": volumes("default = 1"),
    "raised/examples/big/main.tf": block('variable "zones"')
    + call("it", "size = 3; zones = var.zones", "../.."),
    "library/queues/main.tf": QUEUES,
    "library/queues/examples/basic/main.tf": call("it", 'names = ["a", "b", "c"]', "../.."),
    "library/wrapper/main.tf": block('variable "teams"', "type = map(string)")
    + call("it", "names = keys(var.teams)", "../queues"),
    "library/wrapper/examples/basic/main.tf": call("it", 'teams = { a = "b" }', "../.."),
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    audit = audit_of(tmp_path_factory, FILES, "--no-history")
    rows = audit.objects("FROM findings WHERE rule IN ('index-drift', 'unknown-key')")
    return {(row["module_dir"], row["rule"]): row for row in rows}


def test_the_first_few_of_numbered_calls_are_a_pool(found):
    folders = ["numbered", "uncut", "named", "gapped"]
    assert [each for each in folders if (each, "index-drift") in found] == folders[1:]


@pytest.mark.parametrize(
    ("folder", "severity"), [("exported", "info"), ("handed/m", "info"), ("shuffled", "low")]
)
def test_a_fixed_count_over_what_a_service_lists_needs_no_action(found, folder, severity):
    assert found[folder, "index-drift"]["severity"] == severity


@pytest.mark.parametrize(
    ("folder", "upstream"), [("keyed", "aws_mq_broker"), ("measured", "aws_ses_domain_dkim")]
)
def test_no_keys_are_written_for_a_list_that_the_provider_sizes(found, folder, upstream):
    advice = found[folder, "unknown-key"]["advice"]
    assert advice.startswith("Only the provider knows how many")
    assert f"apply {upstream}.main first" in advice


def test_keys_are_written_for_a_written_list_of_unknown_values(found):
    assert "written names" in found["written", "unknown-key"]["advice"]


@pytest.mark.parametrize(
    ("folder", "severity"),
    [("one", "medium"), ("two", "high"), ("open", "high"), ("raised", "high")],
)
def test_a_count_that_nothing_raises_above_one_is_not_high(found, folder, severity):
    row = found[folder, "index-drift"]
    assert row["severity"] == severity
    assert ("has a second instance" in row["message"]) == (severity == "medium")


def test_an_examples_removal_is_not_put_beside_another_calls_list(found):
    message = found["library/queues", "index-drift"]["message"]
    assert "In an example, removing a" in message
    assert "from var.names (library/queues/main.tf" in message
    assert "var.teams" not in message


def test_no_count_is_called_lone_where_a_unit_runs_the_module_by_a_remote_source(audit, tmp_path):
    source = 'source = "git::https://example.com/acme/estate.git//disks"'
    unit = block("terraform", source) + 'inputs = { size = 2, zones = ["a", "b"] }\n'
    repo = tmp_path / "acme+estate"
    write_files(repo, {"disks/main.tf": volumes("default = 1"), "live/terragrunt.hcl": unit})
    audit.run(repo)
    ((message,),) = audit.rows("SELECT message FROM findings WHERE rule = 'index-drift'")
    assert "has a second instance" not in message


def test_lists_that_one_index_reads_are_named_in_the_same_order_on_every_run(tmp_path_factory):
    names = "abcdef"
    fields = ", ".join(f"{name} = var.{name}[i]" for name in names)
    rows = f"rows = [for i in range(length(var.sizes)) : {{ {fields} }}]"
    module = "".join(block(f'variable "{name}"', "type = list(string)") for name in names)
    module += block('variable "sizes"')
    module += block("locals", rows)
    module += resource("it", "count = length(local.rows); input = local.rows[count.index]")
    given = "; ".join(f"{name} = terraform_data.net[*].id" for name in names)
    root = block("locals", 'zones = ["x", "y", "z"]')
    root += call("it", f"{given}; sizes = [1, 1, 1]", "./m")
    root += resource("net", "count = length(local.zones); input = local.zones[count.index]")
    files = {f"r{number}/main.tf": root for number in range(6)}
    files |= {f"r{number}/m/main.tf": module for number in range(6)}
    found = audit_of(tmp_path_factory, files).rows(
        "SELECT list(via ORDER BY preference) FROM collections"
        " WHERE repetition_id LIKE '%/m:%' GROUP BY repetition_id"
    )
    assert len(found) == 6 and len({tuple(each) for (each,) in found}) == 1
