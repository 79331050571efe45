import logging
import pickle
import shutil
import subprocess
import sys

import pytest

from pipeline.sources.modules.cache import FetchError
from tests.support.cli import PROJECT
from tools.loopback import make_archive

VPC = "acme/vpc/aws"


def test_an_exact_version_is_never_fetched_again(runs, site):
    site.publish(VPC, "1.2.0", {"main.tf": "top", "modules/a/main.tf": "inner"})
    source = f"{site.host}/{VPC}"
    assert runs.cache().find(source, "1.2.0") is None
    assert site.asked() == []
    module = runs.fetch(source, "~> 1.0")
    assert (module.folder, module.version) == (".", "1.2.0")
    site.asked()
    assert runs.fetch(source, "1.2.0") == runs.cache().find(source, "= v1.2") == module
    assert runs.text(f"{source}//modules/a", "1.2.0") == "inner"
    assert site.asked() == []


def test_a_range_is_looked_up_once_a_run(runs, site, caplog):
    caplog.set_level(logging.INFO, "pipeline")
    site.publish(VPC, "1.0.0")
    source, cache = f"{site.host}/{VPC}", runs.cache()
    first = cache.fetch(source, "~> 1.0")
    assert caplog.messages == [f"Fetching {source} ~> 1.0"]
    site.asked()
    assert cache.fetch(source, ">= 1") == first
    assert pickle.loads(pickle.dumps(cache)).fetch(source, "~> 1.0") == first
    assert site.asked() == []
    assert runs.fetch(source, "~> 1.0") == first
    assert site.asked() == ["/.well-known/terraform.json", f"/v1/{VPC}/versions"]
    site.publish(VPC, "1.1.0")
    assert runs.cache().find(source, "~> 1.0") == first
    assert runs.text(source, "~> 1.0") == "1.1.0"
    assert (first.root / "main.tf").read_text() == "1.0.0"


def test_a_range_falls_back_on_its_last_copy(runs, site, caplog):
    site.publish(VPC, "1.0.0")
    source = f"{site.host}/{VPC}"
    runs.fetch(source, "~> 1.0")
    site.is_down = True
    assert runs.text(source, "~> 1.0") == "1.0.0"
    [warning] = (each.message for each in caplog.records if each.levelname == "WARNING")
    assert warning.startswith(f"warning: using the last copy (1.0.0) of {source} ~> 1.0: ")
    assert "HTTP 503" in warning
    # It fits, but nothing says that it is the newest that does.
    assert "HTTP 503" in runs.refusal(source, ">= 0.1")


def test_a_failure_lasts_for_the_run(runs, site):
    cache, source = runs.cache(), f"{site.url}/vpc.zip"
    for copy in (cache, pickle.loads(pickle.dumps(cache))):
        with pytest.raises(FetchError, match="HTTP 404"):
            copy.fetch(source, None)
    assert site.asked() == ["/vpc.zip"]
    site.pages["/vpc.zip"] = 200, {}, make_archive({"main.tf": "here"}, "zip")
    assert runs.text(source) == "here"


def test_several_processes_fetch_a_package_once(runs, site):
    site.publish(VPC, "1.0.0")
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).fetch(sys.argv[1], '>= 1'))"
    command = [sys.executable, "-c", script, f"{site.host}/{VPC}"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen(command, cwd=PROJECT, **pipes) for _ in range(3)]
    cache = pickle.dumps(runs.cache())
    for process in processes:
        process.stdin.write(cache)
        process.stdin.flush()
    [printed] = {process.communicate()[0] for process in processes}
    assert b"version='1.0.0'" in printed
    assert len(site.asked()) == 4


def test_half_a_download_is_not_kept(runs, site):
    whole = make_archive({"main.tf": "whole", "big.txt": str(list(range(9000)))}, "tar.gz")
    half = whole[: len(whole) // 2]
    site.pages["/vpc.tgz"] = 200, {"Content-Length": len(whole)}, half
    assert "cut short" in runs.refusal(f"{site.url}/vpc.tgz")
    site.pages["/vpc.tgz"] = 200, {}, half
    assert "cannot be unpacked as tgz" in runs.refusal(f"{site.url}/vpc.tgz")
    assert not list(runs.folder.rglob("main.tf"))
    # As a process leaves it that is killed while it unpacks.
    [lock] = runs.folder.glob("partial/*.lock")
    (lock.with_suffix("") / "files").mkdir(parents=True)
    (lock.with_suffix("") / "files/stale.tf").touch()
    site.pages["/vpc.tgz"] = 200, {}, whole
    root = runs.fetch(f"{site.url}/vpc.tgz").root
    assert sorted(path.name for path in root.iterdir()) == ["big.txt", "main.tf"]


def test_a_damaged_cache_is_filled_again(runs, site):
    site.publish(VPC, "1.0.0")
    source = f"{site.host}/{VPC}"
    shutil.rmtree(runs.fetch(source, "1.0.0").root)
    assert runs.cache().find(source, "1.0.0") is None
    assert runs.text(source, "1.0.0") == "1.0.0"
    for record in runs.folder.glob("sources/*"):
        record.write_text("[1")
    assert runs.text(source, "1.0.0") == "1.0.0"


def test_a_cache_that_cannot_be_written(runs, site):
    runs.folder.touch()
    assert "cannot be written" in runs.refusal(f"{site.url}/vpc.zip")
