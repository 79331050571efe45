"""Within a group of modules, only the roots that a change can affect are evaluated again."""

import shutil
from collections import Counter

import polars as pl
import pytest

from pipeline.config import Config
from pipeline.ingest.facts import evaluations
from pipeline.ingest.scheduler import ingest_all
from pipeline.ingest.store import last_ingest
from tests.support.git import GitRepo

SHARED = """
variable "names" {}
resource "aws_sqs_queue" "this" {
  count = length(var.names)
  name  = var.names[count.index]
}
"""


def root(names, more=""):
    return f'{more}\nmodule "queues" {{\n  source = "../shared"\n  names = {names}\n}}\n'


FILES = {
    "apart/main.tf": SHARED.replace("{}", '{ default = ["p", "q"] }'),
    "shared/main.tf": SHARED,
    "listed/main.tf": root('["a", "b", "c"]'),
    "given/main.tf": root("var.names", 'variable "names" {}'),
    "given/terraform.tfvars": 'names = ["d", "e"]',
    "filed/main.tf": root('fileexists("off") ? [] : ["f", "g"]'),
}
EVERY_ROOT = {"filed", "given", "listed"}


def rows_in(path):
    return [frozenset(row.items()) for row in pl.read_parquet(path).to_dicts()]


@pytest.fixture
def night(tmp_path, monkeypatch):
    """Commits, and returns the roots evaluated. Facts must then be those of a first run."""
    repo, evaluated, real = GitRepo(tmp_path / "net", FILES), set(), evaluations.Evaluation

    def spy(loader, environment, catalogue):
        evaluated.add(environment.root)
        return real(loader, environment, catalogue)

    def facts(data):
        ingest_all(Config(), [str(repo.git_dir)], data)
        return {
            table: Counter(row for path in paths for row in rows_in(path))
            for table, paths in last_ingest(data).files.items()
        }

    def run(files):
        repo.commit(files)
        evaluated.clear()
        incremental, again = facts(tmp_path / "data"), set(evaluated)
        shutil.rmtree(tmp_path / "fresh/facts", ignore_errors=True)
        assert incremental == facts(tmp_path / "fresh")
        return again

    monkeypatch.setattr(evaluations, "Evaluation", spy)
    facts(tmp_path / "data")
    return run


@pytest.mark.parametrize(
    ("files", "roots"),
    [
        ({"listed/main.tf": "\n\n" + root('["a", "b", "c", "z"]')}, {"listed"}),
        ({"given/terraform.tfvars": 'names = ["d", "e", "z"]'}, {"given"}),
        ({"given/terraform.tfvars": '\nnames = ["d", "e"]'}, {"given"}),
        ({"filed/off": ""}, {"filed"}),
        ({"README.md": "", "listed/added.tf": ""}, {"listed"}),
        ({"apart/env/production.tfvars": 'names = ["r", "s"]'}, {"apart"}),
        ({"new/main.tf": root('["x", "y"]')}, {"new"}),
        ({"shared/main.tf": SHARED.replace("name  =", "policy =")}, EVERY_ROOT),
    ],
)
def test_only_what_a_change_reaches_is_evaluated(night, files, roots):
    assert night(files) == roots


def test_what_a_cached_root_read_is_still_watched(night):
    assert night({"listed/main.tf": root('["a", "b"]')}) == {"listed"}
    assert night({"filed/off": ""}) == {"filed"}


def test_another_caller_can_change_what_lineage_says_of_a_shared_block(night):
    outside = root("data.aws_subnets.all.ids", 'data "aws_subnets" "all" {}')
    assert night({"listed/main.tf": outside}) == EVERY_ROOT
