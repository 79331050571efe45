"""What is refused. Names other than 127.0.0.1 are only parsed and judged here, never fetched."""

import socket
from types import SimpleNamespace

import pytest

from pipeline.config import Config, ConfigError, load_config
from pipeline.sources.modules import hosts
from pipeline.sources.modules.cache import FetchError, fetch_policy
from pipeline.sources.modules.packages import parse_package
from pipeline.sources.source import parse_source
from pipeline.urls import parse_url
from tests.support.git import GitRepo
from tests.support.http import as_json, running_site

VPC = "acme/vpc/aws"


@pytest.mark.parametrize(
    ("source", "shown", "folder"),
    [
        ("acme/vpc/aws//a/b/", "acme/vpc/aws", "a/b"),
        ("Registry.test:443/acme/vpc/aws", "registry.test/acme/vpc/aws", "."),
        ("github.com/acme/net", "https://github.com/acme/net", "."),
        ("git::github.com/acme/net.git/a//b?ref=v1", "https://github.com/acme/net", "a/b"),
        ("bitbucket.org/acme/net//a", "https://bitbucket.org/acme/net", "a"),
        ("git@git.test:acme/net.git//a?ref=x/y", "ssh://git.test/acme/net", "a"),
        ("git::me@git.test:/net.git", "ssh://git.test/net", "."),
        ("git::ssh://git@git.test:7999/acme/net", "ssh://git.test:7999/acme/net", "."),
        (
            "git::https://me:pw@git.test/My%20Project/_git/net",
            "https://git.test/My Project/_git/net",
            ".",
        ),
        ("https://me:pw@files.test/a.zip//b?sig=1", "https://files.test/a.zip", "b"),
    ],
)
def test_spellings(source, shown, folder):
    package, found = parse_package(source)
    assert (str(package), found) == (shown, folder)


@pytest.mark.parametrize(
    ("url", "is_allowed"),
    [
        ("https://github.com/a", True),
        ("ssh://git@GitHub.com:22/a", True),
        ("http://github.com/a", False),
        ("git://github.com/a", False),
        ("https://github.com:8443/a", False),
        ("https://github.com.other.test/a", False),
        ("https://a.listed.test/a", True),
        ("https://unlisted.test/a", False),
        ("https://other.test#.listed.test/a", False),
        ("ssh://-oOption.listed.test/a", False),
        ("http://plain.test/a", True),
        ("https://plain.test/a", False),
        ("ssh://git@audited.test:7999/a", True),
        ("https://audited.test/a", True),
        ("https://audited.test:8443/a", False),
        ("ssh://git@origin.test/a", True),
    ],
)
def test_the_policy(tmp_path, url, is_allowed):
    checkout = GitRepo(tmp_path / "checkout")
    checkout.git("remote", "add", "origin", "https://origin.test/acme/live.git")
    sources = map(parse_source, ["ssh://git@audited.test:7999/acme/a.git", str(checkout)])
    policy = fetch_policy(Config(module_hosts=["*.Listed.test", "plain.test:80"]), sources)
    try:
        policy.check(parse_url(url))
    except FetchError:
        assert not is_allowed
    else:
        assert is_allowed


def test_module_hosts_takes_no_urls(tmp_path):
    (tmp_path / "tfaudit.toml").write_text('module_hosts = ["https://git.test/"]')
    with pytest.raises(ConfigError, match=r"module_hosts\[1\]: write a host such as"):
        load_config(tmp_path / "tfaudit.toml")


@pytest.mark.parametrize(
    "source",
    [
        "{other}/acme/vpc/aws",
        "https://{other}/vpc.zip",
        "git::https://{other}/net.git",
        "git::ssh://git@{other}/net.git",
        "git::git://{other}/net.git",
        "https://{site}@{other}/vpc.zip",
        "git::https://{site}@{other}/net.git",
        "https://{site}/redirect.zip",
        "https://{site}/page",
        "git::https://{site}/moved",
        "{site}/acme/archive/aws",
        "{site}/acme/git/aws",
        "{site}/acme/moved/aws",
    ],
)
def test_a_host_that_is_not_allowed_sees_no_request(runs, site, other, source):
    site.pages["/redirect.zip"] = 302, {"Location": f"//{other.host}/vpc.zip"}, b""
    site.pages["/page"] = 200, {"X-Terraform-Get": f"{other.url}/vpc.zip"}, b""
    moved = f"{other.url}/net.git/info/refs?service=git-upload-pack"
    site.pages["/moved/info/refs"] = 301, {"Location": moved}, b""
    site.publish("acme/archive/aws", "1.0.0", location=f"{other.url}/vpc.zip")
    site.publish("acme/git/aws", "1.0.0", location=f"git::{other.url}/net.git")
    site.pages["/v1/acme/moved/aws/versions"] = 307, {"Location": other.url}, b""
    reason = runs.refusal(source.format(site=site.host, other=other.host))
    assert reason.startswith(f"{other.host} is not a host that modules are fetched from")
    assert other.requests == []


def test_nor_does_one_that_discovery_names(runs, site, other):
    site.pages["/.well-known/terraform.json"] = as_json({"modules.v1": f"{other.url}/v1/"})
    assert "module_hosts" in runs.refusal(f"{site.host}/{VPC}")
    assert other.requests == []


def test_no_redirect_leaves_https(runs, site, tmp_path):
    with running_site(tmp_path) as plain:
        runs.hosts.append(plain.host)
        site.pages["/vpc.zip"] = 302, {"Location": f"{plain.url}/vpc.zip"}, b""
        site.pages["/net/info/refs"] = 302, {"Location": f"{plain.url}/net/info/refs"}, b""
        for source in (f"{site.url}/vpc.zip", f"git::{site.url}/net"):
            assert "a redirect from https to http://" in runs.refusal(source)
    assert plain.requests == []


def test_a_server_that_is_down_is_waited_for_once(runs, monkeypatch):
    pauses = []
    monkeypatch.setattr(hosts, "time", SimpleNamespace(sleep=pauses.append))
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        runs.hosts = [host := f"127.0.0.1:{silent.getsockname()[1]}"]
        cache = runs.cache()
        for name in ("a", "b"):
            with pytest.raises(FetchError, match=f"https://{host} could not be reached"):
                cache.fetch(f"https://{host}/{name}.zip", None)
    assert len(pauses) == len(hosts.PAUSES)


def test_the_users_proxy(runs, tmp_path, monkeypatch):
    with running_site(tmp_path) as plain, running_site(tmp_path) as proxy:
        runs.hosts = [plain.host]
        monkeypatch.setenv("http_proxy", proxy.host)
        runs.refusal(f"{plain.url}/direct.zip")
        monkeypatch.setenv("no_proxy", "")
        runs.refusal(f"{plain.url}/proxied.zip")
    assert (plain.asked(), proxy.asked()) == (["/direct.zip"], [f"{plain.url}/proxied.zip"])


def test_an_untrusted_certificate(runs, site, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "certificate verify failed" in runs.refusal(f"{site.url}/vpc.zip")
    assert site.requests == []


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("s3::https://{site}/vpc.zip", "s3:: sources are not fetched"),
        ("gcs::https://{site}/vpc.zip", "gcs:: sources are not fetched"),
        ("hg::https://{site}/vpc", "hg:: sources are not fetched"),
        ("oci://{site}/vpc", "oci:// sources are not fetched"),
        ("{repo}", "local paths"),
        ("git::{repo}", "local paths"),
        ("git::file://{repo}", "local paths"),
        ("git::ext::true", "is not a registry address"),
        ("git::helper://{site}/net.git", "helper:// addresses are not fetched"),
        ("git::ssh://-oOption@{site}/net.git", "git URL is not valid"),
        ("git::ssh://{site}/a%40%5B127.0.0.1%5D/net.git", "git URL is not valid"),
        ("git::https://me:a%0Ahost=b@{site}/net.git", "git URL is not valid"),
        ("git::https://{site}/net.git?ref=--upload-pack=true", "ref= must be"),
        ("git::https://{site}/net.git?ref=%2Dx", "ref= must be"),
        ("git::https://{site}/net.git?ref=main:refs/heads/x", "ref= must be"),
        ("git::https://{site}/net.git//a/../..", "outside the package"),
        ("https://{site}/vpc.zip\r\nHeader: 1", "control characters"),
        ("https://{site}/vpc?archive=rar", "archive= must be one of"),
    ],
)
def test_sources_that_are_never_fetched(runs, site, source, reason):
    repo = site.repository("net.git", {"main.tf": ""})
    assert reason in runs.refusal(source.format(site=site.host, repo=repo))
    assert site.requests == []
