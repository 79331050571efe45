"""A registry, git server and file server in one, on the loopback interface.

site.pages["/vpc.zip"] = 200, {}, make_archive({"main.tf": "..."}, "zip")
site.publish("acme/vpc/aws", "1.0.0", {"main.tf": "..."})
repo = site.repository("acme/net.git", {"main.tf": "..."})    # at f"{site.url}/acme/net.git"
"""

import json
from contextlib import contextmanager

from tests.support.git import GitRepo
from tools.loopback import answer_as_git, make_archive, serving


def as_json(value):
    return 200, {"Content-Type": "application/json"}, json.dumps(value).encode()


class Site:
    """`pages` maps a path to its answer, or to a function of the request that gives one."""

    def __init__(self, folder):
        self.folder, self._versions = folder, {}
        self.pages = {"/.well-known/terraform.json": as_json({"modules.v1": "/v1"})}
        self.is_down = False
        self.git_login = None

    def answer(self, request):
        path = request.path.partition("?")[0]
        if self.is_down:
            return 503, {}, b""
        if path in self.pages:
            page = self.pages[path]
            return page(request) if callable(page) else page
        if ".git/" not in path:
            return 404, {}, b""
        if self.git_login not in (None, request.headers["Authorization"]):
            return 401, {"WWW-Authenticate": 'Basic realm="git"'}, b""
        return answer_as_git(request, self.folder)

    def repository(self, name, files):
        return GitRepo(self.folder / name, files)

    def publish(self, module, version, files=None, location=None):
        """Lists the version, at `location` or else as an archive of the files."""
        if location is None:
            location = f"/files/{module}/{version}.tar.gz"
            self.pages[location] = 200, {}, make_archive(files or {"main.tf": version}, "tar.gz")
        self._versions.setdefault(module, []).append({"version": version})
        listing = {"modules": [{"versions": self._versions[module]}]}
        self.pages[f"/v1/{module}/versions"] = as_json(listing)
        self.pages[f"/v1/{module}/{version}/download"] = 204, {"X-Terraform-Get": location}, b""

    def asked(self):
        """Returns the paths that were requested since the last call."""
        paths = [request.path.partition("?")[0] for request in self.requests]
        self.requests.clear()
        return paths


@contextmanager
def running_site(folder, certificate=None):
    site = Site(folder)
    with serving(site.answer, certificate) as server:
        site.url, site.host, site.requests = server.url, server.host, server.requests
        yield site
