"""Pools whose IDs come through another state or a variable, each beside a list that does."""

import pytest

from tests.support.cli import Audit
from tests.support.git import write_files
from tests.support.plans import block, call

NAMES = block('variable "names"', 'default = ["a", "b", "c"]')
IDS = "aws_instance.p[*].id"


def servers(body="count = 3", name="p"):
    return block(f'resource "aws_instance" "{name}"', body)


def attached(ids):
    return block(
        'resource "aws_lb_target_group_attachment" "x"',
        f"count = length({ids}); target_id = {ids}[count.index]",
    )


def calling(name, source, inputs=""):
    return call(name, inputs, source)


def backend(key):
    return block("terraform", f'backend "s3" {{; bucket = "b"; key = "{key}"; }}')


def state(key):
    config = f'config = {{ bucket = "b", key = "{key}" }}'
    return block('data "terraform_remote_state" "s"', f'backend = "s3"; {config}')


READ = "data.terraform_remote_state.s.outputs.ids"
TAKES_IDS = block('variable "ids"', "default = []")


def remote(name, blocks, value=IDS, read=READ, key=None):
    return {
        f"{name}/writer": backend(name)
        + NAMES
        + blocks
        + block('output "ids"', f"value = {value}"),
        name: state(key or name) + attached(read),
    }


def local(name, path, settings=""):
    data = f'backend = "local"; config = {{ path = "{path}" }}'
    return {
        f"{name}/writer": settings + servers() + block('output "ids"', f"value = {IDS}"),
        name: block('data "terraform_remote_state" "s"', data) + attached(READ),
    }


def passed(name, other, default="[]", wrapper=None):
    """A module to which one call passes a pool. `other` is the rest of the caller."""
    return {
        f"{name}/root": servers() + calling("pool", "..", f"ids = {IDS}") + other,
        name: block('variable "ids"', f"default = {default}") + attached("var.ids"),
    } | ({f"{name}/wrapper": wrapper} if wrapper else {})


WRAPPER = block('variable "extra"', "default = []") + calling("inner", "..", "ids = var.extra")
POOLS = {
    **remote("bucket", servers()),
    **remote("spread", servers("count = 3; subnet_id = element(var.names, count.index)")),
    **remote(
        "paired", servers(name="q") + servers("count = 3; ami = aws_instance.q[count.index].ami")
    ),
    **remote("circular", servers() + state("circular") + attached(READ)),
    **remote("entry", servers(), f"{{ web = {IDS} }}", f"{READ}.web"),
    **remote("legacy", servers(), read="data.terraform_remote_state.s.ids"),
    **remote("nested", calling("m", "./m"), "module.m.ids"),
    "nested/writer/m": servers() + block('output "ids"', f"value = {IDS}"),
    **remote("handed", servers()),
    "handed": TAKES_IDS + attached("var.ids"),
    "handed/root": state("handed") + calling("m", "..", f"ids = {READ}"),
    **remote("followed", servers()),
    "followed": state("followed")
    + block('resource "aws_eip" "e"', f"count = length({READ}); instance = {READ}[count.index]")
    + attached("aws_eip.e[*].id"),
    **local("file", "writer/terraform.tfstate"),
    **local("module_path", "${path.module}/writer/terraform.tfstate"),
    **passed("nothing", calling("other", "..")),
    **passed("empty", calling("other", "..", "ids = []")),
    **passed("blank", calling("other", ".."), default='[""]'),
    **passed("wrapped", calling("other", "../wrapper"), wrapper=WRAPPER),
    **passed("wrapped_empty", calling("other", "../wrapper", "extra = []"), wrapper=WRAPPER),
}
LISTS = {
    **remote("listed", servers("count = length(var.names); ami = var.names[count.index]")),
    **remote("picked", servers("count = 3; private_ip = var.names[count.index]")),
    **remote("keyed", servers("for_each = toset(var.names)"), "values(aws_instance.p)[*].id"),
    **remote("joined", servers() + servers(name="q"), f"concat({IDS}, aws_instance.q[*].id)"),
    **remote("joined_here", servers(), read=f'concat({READ}, ["i-1"])'),
    **remote("reversed", servers(), f"reverse({IDS})"),
    **remote("other_key", servers(), key="elsewhere"),
    **remote("two_writers", servers()),
    "two_writers/second": backend("two_writers") + block('output "ids"', 'value = ["a", "b"]'),
    **local("moved_file", "writer/terraform.tfstate", backend("moved_file")),
    **local("no_folder", "missing/terraform.tfstate"),
    **passed("written", calling("other", "..", 'ids = ["a", "b"]')),
    **passed("root_input", WRAPPER),
    **passed("wrapped_list", calling("other", "../wrapper", 'extra = ["a", "b"]'), wrapper=WRAPPER),
}


def reported(audit, folder):
    audit.run(folder, "--no-history", "--jobs", "1")
    return {row["module_dir"] for row in audit.objects("FROM findings WHERE rule = 'index-drift'")}


def write(folder, modules):
    write_files(folder, {f"{name}/main.tf": text for name, text in modules.items()})


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pools")
    write(folder / "repo", POOLS | LISTS)
    return reported(Audit(folder), folder / "repo")


@pytest.mark.parametrize("name", [name for name in POOLS | LISTS if "/" not in name])
def test_only_a_list_is_reported(found, name):
    assert (name in found) == (name in LISTS)


def test_an_edit_to_the_writer_reaches_the_stored_facts_of_the_reader(tmp_path):
    audit, repo = Audit(tmp_path), tmp_path / "repo"
    write(repo, remote("app", servers()))
    assert "app" not in reported(audit, repo)
    write(repo, remote("app", servers("count = length(var.names); ami = var.names[count.index]")))
    assert "app" in reported(audit, repo)
