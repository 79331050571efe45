import base64
import hashlib
import itertools
import threading

import pytest

from pipeline.sources.modules import unpacking
from pipeline.sources.modules.packages import ARCHIVE_FORMATS
from tools.loopback import make_archive

ZIP = make_archive({"vpc-1a2b/main.tf": "zipped"}, "zip")


def offer(site, files, kind, links=None):
    site.pages[f"/vpc.{kind}"] = 200, {}, make_archive(files, kind, links or {})
    return f"{site.url}/vpc.{kind}"


@pytest.mark.parametrize("kind", ARCHIVE_FORMATS)
def test_formats(runs, site, kind):
    long = "long/" * 30 + "é"
    source = offer(site, {"./main.tf": kind, f"{long}/main.tf": "x" * 200_000}, kind)
    assert (runs.text(source), runs.text(f"{source}//{long}")) == (kind, "x" * 200_000)


def test_an_archive_may_change_unless_it_has_a_checksum(runs, site):
    site.pages["/vpc"] = 200, {}, ZIP
    source = f"{site.url}/vpc//*?archive=zip"
    pinned = f"{source}&checksum=sha256:{hashlib.sha256(ZIP).hexdigest()}"
    assert runs.text(source) == runs.text(pinned) == "zipped"
    assert {request.path for request in site.requests} == {"/vpc"}
    site.pages["/vpc"] = 200, {}, make_archive({"vpc-3c4d/main.tf": "new"}, "zip")
    assert (runs.text(source), runs.text(pinned)) == ("new", "zipped")
    assert "does not match" in runs.refusal(f"{source}&checksum={'0' * 64}")
    assert "must be a digest" in runs.refusal(f"{source}&checksum=file:sums")


def test_a_page_names_the_source(runs, site):
    site.pages["/vpc.zip"] = 200, {}, ZIP
    site.pages["/header"] = 200, {"X-Terraform-Get": "./tag"}, b""
    tag = f'<head><meta name="terraform-get" content="{site.url}/vpc.zip//*"></head>'
    site.pages["/tag"] = 200, {}, tag.encode()
    assert runs.text(f"{site.url}/header") == "zipped"
    assert site.requests[0].path == "/header?terraform-get=1"
    site.pages["/loop"] = 200, {"X-Terraform-Get": "/loop"}, b""
    assert "more than 10 times" in runs.refusal(f"{site.url}/loop")
    site.pages["/plain"] = 200, {}, b"<![ <html>"
    assert "write git:: before a repository" in runs.refusal(f"{site.url}/plain")


def test_a_login_goes_only_to_its_server(runs, site, other, tmp_path):
    runs.hosts.append(other.host)
    netrc = f"machine {site.host} login me password netrc\ndefault login me password any\n"
    (tmp_path / ".netrc").write_text(netrc)
    site.pages["/vpc.zip"] = 302, {"Location": f"{other.url}/vpc.zip"}, b""
    other.pages["/vpc.zip"] = 200, {}, ZIP
    runs.fetch(f"{site.url}/vpc.zip")
    runs.fetch(f"https://me:url@{site.host}/vpc.zip")
    sent = [base64.b64decode(each.headers["Authorization"][6:]) for each in site.requests]
    assert sent == [b"me:netrc", b"me:url"]
    assert [request.headers["Authorization"] for request in other.requests] == [None, None]


@pytest.mark.parametrize("kind", ["zip", "tar.gz"])
def test_nothing_is_written_outside(runs, site, tmp_path, kind):
    outside = tmp_path / "outside"
    outside.mkdir()
    for name in (f"{outside}/file", "a/../../../../../outside/file", "..\\file"):
        assert "leads outside" in runs.refusal(offer(site, {name: "x"}, kind))
    through_link = offer(site, {"link/file": "x"}, kind, {"link": str(outside)})
    assert "cannot be unpacked" in runs.refusal(through_link)
    links = {"main.tf": f"{outside}/file", "out": str(outside)}
    root = runs.fetch(offer(site, {"./main.tf": "x", ".git/config": "x"}, kind, links)).root
    assert {path.name: path.is_symlink() for path in root.iterdir()} == dict.fromkeys(links, False)
    assert list(outside.iterdir()) == []


@pytest.mark.parametrize("kind", ["zip", "tar.gz"])
@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"a": "x" * 60_000, "b": "x" * 60_000}, "unpacks to more than 100,000 bytes"),
        (dict.fromkeys(map(str, range(21)), ""), "more than 20 files and folders"),
        ({"a/" * 21 + "b": ""}, "more than 20 files and folders"),
        ({"a/" * 101 + "b": ""}, "more than 100 levels"),
        ({"a" * 300: ""}, "File name too long"),
    ],
)
def test_limits(runs, site, monkeypatch, kind, files, reason):
    monkeypatch.setattr(unpacking, "MAX_UNPACKED_BYTES", 100_000)
    monkeypatch.setattr(unpacking, "MAX_ENTRIES", 20)
    assert reason in runs.refusal(offer(site, files, kind))


def test_an_oversized_header_is_not_loaded(runs, site):
    assert "oversized header" in runs.refusal(offer(site, {"a" * 100_000: ""}, "tar.gz"))


def test_an_endless_answer(runs, site, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_DOWNLOAD_BYTES", 100_000)
    site.pages["/vpc.zip"] = 200, {}, itertools.repeat(b"x" * 1000)
    assert runs.refusal(f"{site.url}/vpc.zip").endswith("more than 100,000 bytes")
    assert site.asked() == ["/vpc.zip"]


@pytest.mark.parametrize("source", ["{}/vpc.zip", "git::{}/net"])
def test_an_answer_that_never_comes(runs, site, source):
    ended = threading.Event()
    site.pages["/vpc.zip"] = site.pages["/net/info/refs"] = lambda request: ended.wait() and None
    runs.limits = {"timeout": 0.2}
    try:
        assert "0.2 s" in runs.refusal(source.format(site.url))
    finally:
        ended.set()
