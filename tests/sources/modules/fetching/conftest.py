import os

import pytest

from pipeline.sources.modules import hosts
from pipeline.sources.modules.cache import FetchError, FetchPolicy, ModuleCache
from tests.support.http import running_site
from tools.loopback import make_certificate


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("certificate"))


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch, certificate):
    for name in list(os.environ):
        if name.startswith(("TF_", "TERRAFORM_CONFIG", "XDG_CONFIG_HOME", "NETRC")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    monkeypatch.setenv("GIT_SSL_CAINFO", str(certificate))
    monkeypatch.setattr(hosts, "PAUSES", (0, 0))


@pytest.fixture
def site(tmp_path, certificate):
    """The server that is allowed."""
    with running_site(tmp_path / "site", certificate) as site:
        yield site


@pytest.fixture
def other(tmp_path, certificate):
    """A server that is not, unless a test says so."""
    with running_site(tmp_path / "other", certificate) as site:
        yield site


class Runs:
    """Each call is a run of its own, on one cache folder."""

    def __init__(self, folder, host):
        self.folder, self.hosts, self.limits = folder, [host], {}

    def cache(self):
        return ModuleCache(self.folder, FetchPolicy(tuple(self.hosts), **self.limits))

    def fetch(self, source, version=None):
        return self.cache().fetch(source, version)

    def text(self, source, version=None):
        module = self.fetch(source, version)
        return (module.root / module.folder / "main.tf").read_text()

    def refusal(self, source, version=None):
        with pytest.raises(FetchError) as refused:
            self.fetch(source, version)
        assert self.cache().find(source, version) is None
        return refused.value.reason

    def holds(self, text):
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return any(text.encode() in path.read_bytes() for path in files)


@pytest.fixture
def runs(tmp_path, site):
    return Runs(tmp_path / "cache", site.host)
