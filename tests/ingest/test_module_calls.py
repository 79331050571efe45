"""Remote modules in an ingest: their rows, what is fetched, and when facts are kept."""

import io
import json
import logging
import zipfile

import polars as pl
import pytest

from pipeline.config import Config
from pipeline.ingest import scheduler
from pipeline.ingest.facts import evaluations
from pipeline.ingest.store import last_ingest
from pipeline.sources.modules.resolver import NOT_FETCHED
from tests.support.git import GitRepo, write_files
from tools.loopback import serving

GIT = "github.com/acme/terraform-aws-queues"
QUEUES = """
output "number" {
  value = length(jsondecode(file("${path.module}/names.json")))
}
"""
COUNTED = 'resource "aws_sqs_queue" "this" {\n  count = module.m.number\n}\n'
COLUMNS = ("package", "ref", "resolved_version", "resolved_from", "unresolved_reason")


def call(source, more="", name="m"):
    return f'module "{name}" {{\n  source = "{source}"\n  {more}\n}}\n'


def ingest(tmp_path, source, jobs=1, **keys):
    """Returns the rows of `module_calls`, by folder."""
    config = Config(data_dir=tmp_path / "data", **keys)
    scheduler.ingest_all(config, [str(source)], config.data_dir, jobs=jobs)
    paths = last_ingest(config.data_dir).files["module_calls"]
    rows = [row for path in paths for row in pl.read_parquet(path).to_dicts()]
    return {row["module_dir"]: tuple(map(row.get, COLUMNS)) for row in rows}


@pytest.fixture
def library(tmp_path):
    files = {"main.tf": QUEUES, "names.json": '["a"]'}
    repo = GitRepo(tmp_path / "mirror/acme+terraform-aws-queues", files)
    repo.tag("v1.0.0")
    return repo


@pytest.fixture
def evaluated(monkeypatch):
    roots, real = [], evaluations.Evaluation

    def spy(loader, environment, catalogue):
        roots.append(environment.root)
        return real(loader, environment, catalogue)

    monkeypatch.setattr(evaluations, "Evaluation", spy)
    return roots


def test_facts_are_dropped_exactly_when_an_answer_changes(tmp_path, library, evaluated):
    app = GitRepo(
        tmp_path / "app",
        {
            "range/main.tf": call("acme/queues/aws", 'version = "~> 1.0"'),
            "tag/main.tf": call(f"{GIT}?ref=v1.0.0"),
            "tip/main.tf": call(GIT) + COUNTED,
        },
    )

    def night():
        evaluated.clear()
        rows = ingest(tmp_path, app.git_dir, module_mirrors=[tmp_path / "mirror"])
        return rows, sorted(evaluated)

    assert ingest(tmp_path, app.git_dir)["tag"] == (GIT, "v1.0.0", None, None, NOT_FETCHED)
    assert night() == (
        {
            "range": ("acme/queues/aws", "~> 1.0", "1.0.0", "mirror", None),
            "tag": (GIT, "v1.0.0", "v1.0.0", "mirror", None),
            "tip": (GIT, None, library.head, "mirror", None),
        },
        ["range", "tag", "tip"],
    )
    library.commit({"docs/README.md": ""})
    rows, again = night()
    assert (rows["tip"][2], again) == (library.head, [])
    library.commit({"names.json": '["a", "b"]'})
    library.tag("v1.1.0")
    rows, again = night()
    assert (rows["range"][2], again) == ("1.1.0", ["range", "tip"])


def test_a_root_that_reads_a_remote_modules_file_is_kept(tmp_path, library, evaluated):
    shared = call("../shared", name="shared")
    files = {"shared/main.tf": "", "a/main.tf": shared, "b/main.tf": shared + call(GIT) + COUNTED}
    app, mirrors = GitRepo(tmp_path / "app", files), [tmp_path / "mirror"]

    def night():
        evaluated.clear()
        ingest(tmp_path, app.git_dir, module_mirrors=mirrors)
        return evaluated

    assert night() == ["a", "b"]
    app.commit({"a/main.tf": shared + call(f"{GIT}?ref=v1.0.0")})
    assert night() == ["a"]
    library.commit({"names.json": '["a", "b"]'})
    assert night() == ["b"]


def test_an_init_is_noticed_though_no_audited_file_changed(tmp_path):
    app = write_files(tmp_path / "app", {"main.tf": call(f"{GIT}?ref=v1")})
    assert ingest(tmp_path, app)["."][-1] == NOT_FETCHED
    record = {"Key": "m", "Source": f"git::https://{GIT}.git?ref=v1", "Dir": ".terraform/modules/m"}
    files = {"modules.json": json.dumps({"Modules": [record]}), "m/main.tf": ""}
    write_files(app / ".terraform/modules", files)
    assert ingest(tmp_path, app)["."] == (GIT, "v1", "v1", "installed", None)


def test_each_package_is_fetched_once_by_all_workers(tmp_path, monkeypatch, caplog):
    def answer(request):
        if request.path == "/gone.zip":
            return 404, {}, b""
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            is_outer = request.path == "/outer.zip"
            archive.writestr("main.tf", call(f"{server.url}/inner.zip") if is_outer else "")
        return 200, {}, content.getvalue()

    monkeypatch.setattr(scheduler, "TINY_WORK_FILES", 0)
    monkeypatch.setattr("pipeline.ingest.batches.BATCH_FILES", 1)
    caplog.set_level(logging.INFO, "pipeline")
    with serving(answer) as server:
        names = {"a": "outer", "b": "outer", "c": "gone", "d": "gone"}
        files = {f"{root}/main.tf": call(f"{server.url}/{n}.zip") for root, n in names.items()}
        app, hosts = write_files(tmp_path / "app", files), [f"127.0.0.1:{server.server_port}"]
        assert ingest(tmp_path, app, module_hosts=hosts)["a"][-1] == NOT_FETCHED
        assert server.requests == []
        (tmp_path / "data").rename(tmp_path / "earlier")
        rows = ingest(tmp_path, app, jobs=2, module_hosts=hosts, fetch_modules=True)
        assert ingest(tmp_path, app)["a"] == rows["a"]
    assert sorted(each.path for each in server.requests) == [
        "/gone.zip",
        "/inner.zip",
        "/outer.zip",
    ]
    assert sum(message.startswith("Fetching") for message in caplog.messages) == 3
    assert rows["b"][-2:] == ("cache", None)
    assert "404" in rows["d"][-1]
