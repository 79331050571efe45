"""What a shift does through `user_data` or a subnet group, where no values give a plan."""

import pytest

from tests.support.cli import audit_of
from tests.support.plans import block, resource

INPUTS = block('variable "names"', "type = list(string)") + block('variable "on"', "type = bool")
COUNT = "count = length(var.names)"
ELEMENT = "var.names[count.index]"


def server(switch=None):
    body = f"{COUNT}; user_data = aws_sqs_queue.q[count.index].url"
    body += f"; user_data_replace_on_change = {switch}" if switch else ""
    queues = resource("q", f"{COUNT}; name = {ELEMENT}", "aws_sqs_queue")
    return queues + resource("x", body, "aws_instance")


def cluster(group, attribute="name"):
    read = f"db_subnet_group_name = aws_db_subnet_group.g[count.index].{attribute}"
    groups = resource("g", f"{COUNT}; subnet_ids = [{ELEMENT}]; {group}", "aws_db_subnet_group")
    return groups + resource("x", f"{COUNT}; {read}", "aws_rds_cluster")


REPORTED = {
    "unset": (server(), "low", "updates them in place if that changes their user_data"),
    "off": (server("false"), "low", "updates them in place if that changes their user_data"),
    "on": (server("true"), "medium", "destroys and recreates them"),
    "undecided": (server("var.on"), "medium", "updates or replaces them"),
    "renamed": (cluster(f"name = {ELEMENT}"), "high", "losing the data they hold"),
    "new_prefix": (cluster(f"name_prefix = {ELEMENT}"), "high", "losing the data they hold"),
}
UNTOUCHED = {
    "generated": cluster(""),
    "prefixed": cluster('name_prefix = "db"'),
    "numbered": cluster('name = "db-${count.index}"'),
    "by_id": cluster("", "id"),
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    modules = {name: case[0] for name, case in REPORTED.items()} | UNTOUCHED
    files = {f"{name}/main.tf": INPUTS + text for name, text in modules.items()}
    audit = audit_of(tmp_path_factory, files, "--no-history", "--jobs", "1")
    rows = audit.objects("FROM findings WHERE rule = 'index-drift' AND address LIKE '%.x'")
    return {row["module_dir"]: row for row in rows}


@pytest.mark.parametrize("name", REPORTED)
def test_the_severity_is_that_of_what_the_provider_does(found, name):
    _, severity, words = REPORTED[name]
    assert found[name]["severity"] == severity
    assert words in found[name]["message"]


@pytest.mark.parametrize("name", UNTOUCHED)
def test_a_group_that_is_only_updated_leaves_its_cluster_alone(found, name):
    assert name not in found
