import json
import time
from urllib.parse import parse_qs, urlsplit

import pytest

from pipeline.config import Config, ConfigError
from pipeline.sources.gather import gather_sources
from tools.loopback import serving


def github(name, **flags):
    urls = {"clone_url": f"https://git.example/acme/{name}.git"}
    urls["ssh_url"] = f"git@git.example:acme/{name}.git"
    return {"full_name": f"acme/{name}", "archived": False, "fork": False, **urls, **flags}


def page(*items, **headers):
    return 200, headers, json.dumps(items).encode()


class Forge:
    """Gives the scripted replies in turn, and the last one from then on."""

    def __init__(self, data_dir):
        self.data_dir, self.replies, self.waits = data_dir, [], []

    def answer(self, request):
        return self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]

    def gather(self, *replies, sources=(), **query):
        self.replies = list(replies)
        query = {"api_url": f"{self.server.url}/api/"} | query
        query = query if "gitlab" in query else {"github": "acme"} | query
        config = Config(discovery=[query], sources=sources)
        return gather_sources(config, [], self.data_dir, self.waits.append)

    def names(self, *replies, **query):
        sources = self.gather(*replies, **query)
        assert not any(source.error for source in sources)
        return [source.name for source in sources]


@pytest.fixture
def forge(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "s3cret\n")
    forge = Forge(tmp_path)
    with serving(forge.answer) as forge.server:
        yield forge


def test_github_is_paged_by_its_links(forge):
    url = forge.server.url
    links = f'<{url}/last>; rel="last", <{url}/api/organizations/7/repos?page=2>; rel="next"'
    last = page(github("b"), github("a"), Link=f'<{url}/first>; rel="prev"')
    assert forge.names(page(github("a"), Link=links), last) == ["acme/a", "acme/b"]
    first, second = forge.server.requests
    assert first.path.startswith("/api/orgs/acme/repos?per_page=100")
    assert second.path == "/api/organizations/7/repos?page=2"
    assert second.headers["Authorization"] == "Bearer s3cret"


def test_a_gitlab_group_with_its_subgroups(forge, monkeypatch):
    monkeypatch.setenv("OUR_TOKEN", "other")
    projects = [
        {"path_with_namespace": path, "http_url_to_repo": f"https://git.example/{path}.git"}
        for path in ("acme/infra/aws/net", "acme/infra/copy")
    ]
    projects[1]["forked_from_project"] = {"id": 1}
    [source] = forge.gather(page(*projects), gitlab="acme/infra", token_env="OUR_TOKEN")
    assert (source.name, source.forge) == ("acme/infra/aws/net", "gitlab")
    [request] = forge.server.requests
    assert urlsplit(request.path).path == "/api/groups/acme%2Finfra/projects"
    query = parse_qs(urlsplit(request.path).query)
    assert (query["include_subgroups"], query["with_shared"]) == (["true"], ["false"])
    assert request.headers["Authorization"] == "Bearer other"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, "app tf-dns tf-net"),
        ({"include": ["TF-*"], "exclude": ["acme/*-dns"]}, "tf-net"),
        ({"archived": True, "exclude": ["tf-*"]}, "app old"),
        ({"forks": True, "exclude": ["tf-*"]}, "app copy"),
    ],
)
def test_filters(forge, query, expected):
    plain = map(github, ["app", "tf-dns", "tf-net"])
    listing = page(*plain, github("old", archived=True), github("copy", fork=True))
    assert forge.names(listing, **query) == [f"acme/{name}" for name in expected.split()]


def test_a_configured_source_stands_in_for_its_discovered_twin(forge):
    stated = {"location": "https://git.example/acme/a", "name": "core"}
    core, other = forge.gather(page(github("a"), github("z")), sources=[stated], protocol="ssh")[
        ::-1
    ]
    assert (core.name, core.forge, other.shown) == ("core", "github", "git@git.example:acme/z.git")


def test_no_match_is_an_error(forge):
    with pytest.raises(ConfigError, match="discovery found no repository"):
        forge.gather(page(github("a")), include=["b"])


NOW = 1_800_000_000


@pytest.mark.parametrize(
    ("replies", "waits"),
    [
        ([(429, {"Retry-After": 7}, b"")], [7]),
        ([(429, {"Retry-After": "Fri, 15 Jan 2027 08:00:09 GMT"}, b"")], [9]),
        ([(403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": NOW + 30}, b"")], [31]),
        ([(429, {"RateLimit-Remaining": 0, "RateLimit-Reset": NOW + 5}, b"")], [6]),
        ([(403, {}, b"a secondary rate limit")] * 2, [60, 120]),
        ([(502, {}, b""), None, (503, {}, b"")], [1, 2, 4]),
        ([(301, {"Location": "/api/renamed"}, b"")], []),
        (
            [
                (
                    200,
                    {"Link": "<?2>; rel=next", "RateLimit-Remaining": 0, "RateLimit-Reset": NOW},
                    b"[]",
                )
            ],
            [1],
        ),
    ],
)
def test_waiting_and_retrying(forge, monkeypatch, replies, waits):
    monkeypatch.setattr(time, "time", lambda: NOW)
    assert forge.names(*replies, page(github("a"))) == ["acme/a"]
    assert forge.waits == waits


@pytest.mark.parametrize(
    ("reply", "reason", "requests"),
    [
        ((401, {}, b"bad token s3cret"), "HTTP 401 Unauthorized; check the name and the token", 1),
        ((403, {}, b""), "HTTP 403", 1),
        ((500, {}, b""), "after 5 attempts", 5),
        ((429, {"Retry-After": 86400}, b""), "lifts only in 1440 minutes", 1),
        ((200, {}, b"<html>"), "not a JSON list", 1),
        (page({"id": 1}), "not a list of repositories", 1),
        (page(github("a", clone_url="/srv/local")), "has no https URL", 1),
        (page(github("a", clone_url="ext::true")), "is refused", 1),
        ((302, {"Location": "/again"}, b""), "too many redirects", 5),
    ],
)
def test_a_failed_listing_fails_the_remembered_repositories(
    forge, tmp_path, reply, reason, requests
):
    forge.gather(page(github("a"), github("b"), github("old", archived=True)))
    sources = forge.gather(reply)
    assert [source.name for source in sources] == ["acme/a", "acme/b"]
    assert all(reason in source.error and "s3cret" not in source.error for source in sources)
    assert len(forge.server.requests) == 1 + requests
    assert "s3cret" not in next(tmp_path.rglob("*.json")).read_text()


def test_half_a_listing_is_a_failure(forge):
    [source] = forge.gather(page(github("a"), Link='<?page=2>; rel="next"'), (404, {}, b""))
    assert source.name == "acme/*"
    assert source.error.startswith("acme could not be listed: HTTP 404")


def test_a_lost_token_does_not_drop_the_private_repositories(forge, monkeypatch):
    forge.gather(page(github("public"), github("private")))
    monkeypatch.delenv("GITHUB_TOKEN")
    errors = [source.error for source in forge.gather(page(github("public")))]
    assert errors == ["acme could not be listed: the variable GITHUB_TOKEN holds no token"] * 2
    assert forge.names(page(github("public")), token_env="") == ["acme/public"]
    assert "Authorization" not in forge.server.requests[-1].headers


def test_the_token_goes_to_no_other_server(forge):
    with serving(lambda request: page()) as other:
        redirect, link = (
            (302, {"Location": other.url}, b""),
            page(Link=f'<{other.url}>; rel="next"'),
        )
        for reply in (redirect, link):
            assert "another server" in forge.gather(reply)[0].error
    assert other.requests == []


NOT_FOUND = (404, {}, b"")


def project(path, **fields):
    return {"path_with_namespace": path, "http_url_to_repo": f"https://g.example/{path}"} | fields


def test_a_github_user_with_private_repositories(forge):
    reachable = page(github("public"), github("private"), github("x", full_name="other/x"))
    public = page(github("public"))
    assert forge.names(NOT_FOUND, public, reachable) == ["acme/private", "acme/public"]
    paths = [urlsplit(request.path).path for request in forge.server.requests]
    assert paths == ["/api/orgs/acme/repos", "/api/users/acme/repos", "/api/user/repos"]
    sources = forge.gather(NOT_FOUND, public, (403, {}, b""))
    assert ["HTTP 403" in source.error for source in sources] == [True, True]


def test_a_github_user_seen_with_the_token_of_an_app(forge):
    assert forge.names(NOT_FOUND, page(github("a")), (403, {}, b"")) == ["acme/a"]


def test_an_organisation_is_not_taken_for_a_user_later(forge):
    forge.gather(page(github("private")))
    [source] = forge.gather(NOT_FOUND, page(github("public")))
    assert (source.name, "HTTP 404" in source.error) == ("acme/private", True)


def test_a_gitlab_user_without_the_projects_pending_deletion(forge):
    listing = page(
        project("ada/net", marked_for_deletion_on=None),
        project("ada/old-deletion_scheduled-7", marked_for_deletion_on="2026-03-01"),
        project("ada/older-deleted-6", marked_for_deletion_at="2026-02-27"),
    )
    assert forge.names(NOT_FOUND, listing, gitlab="ada") == ["ada/net"]
    assert urlsplit(forge.server.requests[-1].path).path == "/api/users/ada/projects"
