"""`--fetch-modules`, from the command line to the server."""

import hashlib
import json

import pytest

from tests.support.git import GitRepo
from tools.loopback import make_archive

SUBNETS = """
variable "names" {
  type = list(string)
}

resource "terraform_data" "subnet" {
  count            = length(var.names)
  triggers_replace = var.names[count.index]
}
"""
CALLS = "SELECT resolved_version, unresolved_reason FROM module_calls ORDER BY line"


def call(name, source, version=None, names=("a", "b", "c")):
    pin = f'  version = "{version}"\n' if version else ""
    return f'module "{name}" {{\n  source = "{source}"\n{pin}  names = {json.dumps(names)}\n}}\n'


@pytest.fixture
def registry(site, audit):
    audit.configure(f'module_hosts = ["{site.host}"]')
    site.publish("acme/net/aws", "1.0.0", {"main.tf": SUBNETS})
    return f"{site.host}/acme/net/aws"


def test_run(audit, site, other, registry, tmp_path):
    library = site.repository("net.git", {"subnets/main.tf": SUBNETS})
    library.tag("v2")
    site.pages["/net.zip"] = 200, {}, (archive := make_archive({"main.tf": SUBNETS}, "zip"))
    calls = [
        call("registry", registry, "1.0.0"),
        call("git", f"git::{site.url}/net.git//subnets?ref=v2"),
        call("zip", f"{site.url}/net.zip?checksum=sha256:{hashlib.sha256(archive).hexdigest()}"),
        call("refused", f"{other.url}/net.zip"),
    ]
    live = GitRepo(tmp_path / "live", {"main.tf": "".join(calls)})

    audit.run(live, "--no-history")
    assert ["--fetch-modules" in reason for _, reason in audit.rows(CALLS)] == [True] * 4
    assert site.asked() == []

    assert f"Fetching {registry} 1.0.0" in audit.run(live, "--no-history", "--fetch-modules").stderr
    *followed, (_, refusal) = rows = audit.rows(CALLS)
    assert followed == [("1.0.0", None), (library.head, None), (None, None)]
    assert f"{other.host} is not a host that modules are fetched from" in refusal
    assert site.asked().count("/net.zip") == 1

    audit.run(live, "--no-history", "--fetch-modules")
    assert audit.rows(CALLS) == rows
    assert site.asked() == other.asked() == []


def test_diff(audit, site, registry, tmp_path):
    live = GitRepo(tmp_path / "live", {"main.tf": call("net", registry, "1.0.0")})
    live.commit({"main.tf": call("net", registry, "1.0.0", names=("a", "c"))})
    diff = ("diff", "HEAD~", "HEAD", "--repo", live)
    shifted = "module.net.terraform_data.subnet[1]"

    assert shifted not in audit.call(*diff).stdout
    assert site.asked() == []

    predicted = audit.call(*diff, "--fetch-modules").stdout
    assert shifted in predicted
    assert site.asked().count("/files/acme/net/aws/1.0.0.tar.gz") == 1

    assert audit.call(*diff, "--fetch-modules").stdout == predicted
    assert site.asked() == []
