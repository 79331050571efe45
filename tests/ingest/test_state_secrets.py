"""No value of a state reaches anything that an audit writes, but for harmless names."""

import base64
import json
import zipfile

import duckdb
import polars as pl
import pytest

from tests.support.buckets import backend, queues, remote_state, resource, state, stored_queues
from tests.support.cli import Audit
from tests.support.git import write_files

# Nothing in its spelling gives it away, so only where it is kept can.
MARK = "walrus"
READS = """
resource "aws_ssm_parameter" "p" {
  count       = length(local.l)
  name        = "p${count.index}"
  value       = local.l[count.index]
  description = data.aws_ssm_parameter.d.value
}
data "aws_ssm_parameter" "d" { name = "d" }
data "aws_instance" "i" { instance_id = "i-1" }
locals {
  listed = ["one", data.aws_ssm_parameter.d.value, upper(data.aws_ssm_parameter.d.value)]
  plain  = data.aws_instance.i.user_data
}
resource "aws_sns_topic" "listed" {
  count = length(local.listed)
  name  = local.listed[count.index]
}
resource "aws_sns_topic" "file" {
  count = length(local.l)
  name  = "${local.l[count.index]}${try(file("${local.plain}.txt"), "")}"
}
resource "aws_sns_topic" "failing" {
  count = length(local.listed)
  name  = "${local.listed[count.index]}${tonumber(local.plain)}"
}
resource "aws_sns_topic" "by_value" {
  for_each = toset(local.listed)
  name     = "${local.plain}-${index(local.listed, each.key)}"
}
import {
  to = aws_sns_topic.listed[0]
  id = local.plain
}
data "terraform_remote_state" "computed" {
  backend = "s3"
  config  = { bucket = local.plain, key = local.plain }
}
resource "aws_sns_topic" "computed" {
  count = length(data.terraform_remote_state.computed.outputs.l)
  name  = data.terraform_remote_state.computed.outputs.l[count.index]
}
"""
KEYED_CALL = """variable "tenants" { type = set(string) }
module "m" {
  for_each = var.tenants
  source   = "../lib"
}
"""
UNIT = 'remote_state {\nbackend = "s3"\nconfig = { bucket = "b", key = "%s" }\n}\n'
DEPENDS = """dependency "up" { config_path = "../up" }
dependency "next" { config_path = "../${dependency.up.outputs.plain}" }
inputs = {
  l = concat(dependency.up.outputs.hidden, try(dependency.next.outputs.l, []))
  x = try(file(dependency.up.outputs.plain), "")
}
"""


def secrets(place):
    return [f"{MARK}-{place}-{letter}" for letter in "abc"]


def marked(stored, name):
    for each in stored["instances"]:
        each["sensitive_attributes"] = [[{"type": "get_attr", "value": name}]]
    return stored


def in_the_file(place, holder):
    """A state whose queues are named by what the `holder` shows to be secrets."""
    return state(stored_queues(*secrets(place)), holder)


def holding(**attributes):
    return resource("aws_db_instance.d", {None: attributes})


def estate():
    listed = ["one", f"{MARK}-data", f"{MARK}-data".upper()]
    hidden = {"value": secrets("output"), "type": ["list", "string"], "sensitive": True}
    plain = {"value": f"{MARK}-plain", "type": "string"}
    deposed = holding(password=" ".join(secrets("deposed")), token=secrets("deposed"))
    deposed["instances"][0]["deposed"] = "1951e70f"
    private = stored_queues("a", "b")
    private["instances"][0] |= {"private": base64.b64encode(MARK.encode()).decode()}
    private["instances"][1]["attributes"] |= {"policy": MARK, "tags": {"note": MARK}}
    states = {
        "marked": state(marked(stored_queues(*secrets("marked")), "name")),
        "named": in_the_file("named", holding(tags={"password": secrets("named")})),
        "json": in_the_file("json", holding(note=json.dumps({"api_key": secrets("json")}))),
        "deposed": in_the_file("deposed", deposed),
        "looks": state(stored_queues(*(f"ghp_{each}" for each in secrets("looks")))),
        "private": state(private).replace('"lineage": "l"', f'"lineage": "{MARK}"'),
        "truncated": state(stored_queues(*secrets("cut")))[:-30],
        "malformed": state({"mode": MARK, "type": MARK, "name": MARK, "module": f"[{MARK}"}),
        "old": json.dumps({"version": MARK, "modules": [MARK]}),
        "unrelated": state(resource(f"aws_{MARK}.{MARK}", {MARK: {MARK: MARK}})),
    }
    files = {
        f"{name}/main.tf": backend(name) + 'variable "l" {}\n' + queues("var.l") for name in states
    }
    files |= {
        "reader/main.tf": backend("reader")
        + remote_state("up")
        + queues("data.terraform_remote_state.r.outputs.hidden")
        + READS,
        "keys/main.tf": backend("keys") + KEYED_CALL,
        "lib/main.tf": queues('["b", "c"]'),
        "up/terragrunt.hcl": UNIT % "up",
        "up/main.tf": "locals {}",
        "down/terragrunt.hcl": UNIT % "down" + DEPENDS,
        "down/main.tf": 'variable "l" { type = list(string) }\nvariable "x" {}\n' + queues("var.l"),
    }
    earlier = [f"{MARK}-output-b", f"{MARK}-output-a", f"{MARK}-output-c"]
    states |= {
        "up": state(hidden=hidden, plain=plain),
        "down": state(stored_queues(*earlier)),
        "keys": state(
            stored_queues("a", "b", "c", module=f'module.m["{MARK}-key"]'),
            stored_queues("b", "c", module=f'module.m["ghp_{MARK}"]'),
            holding(password=f"{MARK}-key"),
        ),
        "reader": state(
            stored_queues(*earlier),
            resource("aws_sns_topic.listed", [{"name": name} for name in listed]),
            resource("aws_ssm_parameter.p", [{"value": each} for each in secrets("output")]),
            resource("data.aws_ssm_parameter.d", {None: {"name": "d", "value": f"{MARK}-data"}}),
            resource("data.aws_instance.i", {None: {"instance_id": "i-1", "user_data": MARK}}),
        ),
        "orphan.tfstate": state(holding(password=MARK)),
    }
    return files, states


def decoded(path):
    if path.suffix == ".parquet":
        return str(pl.read_parquet(path).rows())
    if path.suffix == ".duckdb":
        with duckdb.connect(path, read_only=True) as database:
            tables = [name for (name,) in database.sql("SHOW TABLES").fetchall()]
            return str([database.sql(f'FROM "{name}"').fetchall() for name in tables])
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return str([archive.read(name) for name in archive.namelist()])
    return path.read_bytes().decode("latin-1")


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    home = tmp_path_factory.mktemp("secrets")
    files, states = estate()
    write_files(home / "infra", files)
    write_files(home / "states", states)
    audit = Audit(home / "audit")
    result = audit.run(home / "infra", "--states", home / "states", "--jobs", 1)
    audit.output = result.stdout + result.stderr
    return audit


def test_the_states_were_used(audited):
    assert audited.rows("SELECT path FROM files WHERE status = 'failed'") == []
    query = "SELECT module_dir FROM findings WHERE rule = 'pending-shift'"
    assert {"reader", "lib"} <= {folder for (folder,) in audited.rows(query)}
    used = {root for (root,) in audited.rows("SELECT root FROM impacts WHERE from_state")}
    assert used == {
        "marked",
        "named",
        "json",
        "deposed",
        "looks",
        "private",
        "keys",
        "reader",
        "down",
    }


def test_no_file_or_output_has_a_secret(audited):
    written = {path: decoded(path) for path in audited.folder.rglob("*") if path.is_file()}
    assert {".parquet", ".duckdb", ".json", ".html"} <= {path.suffix for path in written}
    leaks = {
        str(place): text[max(0, at - 80) : at + 40]
        for place, text in {**written, "output": audited.output}.items()
        if (at := text.lower().find(MARK)) >= 0
    }
    assert leaks == {}
