import pytest

from pipeline.sources.codeowners import CodeOwners, read_codeowners
from pipeline.sources.tree import MemoryTree


@pytest.mark.parametrize(
    ("pattern", "owned", "not_owned"),
    [
        ("*", ["main.tf", "a/.b/c.tf"], []),
        ("*.tf", ["main.tf", "a/b.tf"], ["a.tfvars"]),
        ("/*", ["main.tf"], ["a/b.tf"]),
        ("net/", ["net/a.tf", "x/net/y/a.tf"], ["net", "network/a.tf"]),
        ("/net", ["net", "net/x/a.tf"], ["x/net/a.tf"]),
        ("net/*", ["net/a.tf"], ["net/x/a.tf", "x/net/a.tf"]),
        ("env/prod/", ["env/prod/a.tf"], ["x/env/prod/a.tf"]),
        ("**/prod", ["prod/a.tf", "x/y/prod/a.tf"], ["production/a.tf"]),
        ("/env/**/dns.tf", ["env/dns.tf", "env/a/b/dns.tf"], ["dns.tf"]),
        ("/env/**", ["env/a/b.tf"], ["env"]),
        (r"my\ net/", ["my net/a.tf"], ["my/a.tf"]),
        (r"\[a\]\*.tf", ["[a]*.tf"], ["[a]b.tf"]),
        ("Net/", [], ["net/a.tf"]),
        ("*a" * 30 + "b", [], ["a" * 200]),
    ],
)
def test_patterns(pattern, owned, not_owned):
    owners = CodeOwners(f"{pattern} @example/a")
    assert [path for path in owned + not_owned if owners.of(path)] == owned


def test_the_last_match_wins():
    owners = CodeOwners(
        "# @example/no\n* @example/all\n/net/\t@example/net ops@example.com # not @example/no\n"
        "/net/free/\n!/net/a.tf\n"
    )
    assert owners.of("a.tf") == ["@example/all"]
    assert owners.of("net/a.tf") == ["@example/net", "ops@example.com"]
    assert owners.of("net/free/a.tf") == []


def test_gitlab_sections():
    owners = CodeOwners(
        "* @all\n[Net Work][2] @net\nenv/net/\ndns.tf @dns\n!old.tf\n"
        "^[Review] @@maintainer\n/iam/\n[net work]\nvpn.tf @vpn\n*old.tf @late\n"
    )
    assert owners.of("x/env/net/a.tf") == ["@all", "@net"]
    assert owners.of("env/net/dns.tf") == ["@all", "@dns"]
    assert owners.of("env/net/vpn.tf") == ["@all", "@vpn"]
    assert owners.of("env/net/old.tf") == ["@all"]
    assert owners.of("iam/a.tf") == ["@@maintainer", "@all"]


@pytest.mark.parametrize(
    ("forge", "owner"), [("github", "@hub"), (None, "@hub"), ("gitlab", "@top")]
)
def test_each_forge_looks_in_its_own_order(forge, owner):
    tree = MemoryTree({".github/CODEOWNERS": b"* @hub", "CODEOWNERS": b"* @top"})
    assert read_codeowners(tree, forge).of("a.tf") == [owner]


@pytest.mark.parametrize(
    "data",
    [b"\xef\xbb\xbf* @a\r\n", b"# caf\xe9\n* @a", "* @a\r\n".encode("utf-16")],
)
def test_files_as_people_save_them(data):
    assert read_codeowners(MemoryTree({".gitlab/CODEOWNERS": data}), None).of("a.tf") == ["@a"]


@pytest.mark.parametrize(
    ("pattern", "owned", "not_owned"),
    [
        ("*", ["main.tf", "a/.b/c.tf"], []),
        ("/net/", ["net/a.tf", "net/x/a.tf"], ["x/net/a.tf"]),
        ("/net", ["net"], ["net/a.tf"]),
        ("net", ["x/net"], ["net/a.tf"]),
        ("/net/*", ["net/a.tf"], ["net/x/a.tf"]),
        ("/net/**", ["net/a.tf"], ["net/x/a.tf"]),
        ("/net/**/*.tf", ["net/a.tf", "net/x/y/a.tf"], ["a.tf"]),
        ("env/a.tf", ["env/a.tf", "x/env/a.tf"], ["a.tf"]),
        ("/env[^12]/", ["env3/a.tf"], ["env1/a.tf"]),
        (r"\#a.tf", ["#a.tf"], ["a.tf"]),
    ],
)
def test_gitlab_patterns(pattern, owned, not_owned):
    owners = CodeOwners(f"{pattern} @example/a", "gitlab")
    assert [path for path in owned + not_owned if owners.of(path)] == owned


def test_gitlab_has_no_inline_comments():
    assert CodeOwners("* @a # ask @b", "gitlab").of("a.tf") == ["@a", "@b"]


@pytest.mark.parametrize(
    "line", ["[ab].tf @b", "*.tf team-b", "*.tf @b, @c", "*.tf @b/c/d", "!a.tf", "[Net] @b"]
)
def test_github_skips_an_invalid_line(line, caplog):
    tree = MemoryTree({"CODEOWNERS": f"* @a\n{line}\n".encode()}, "net")
    assert read_codeowners(tree, "github").of("a.tf") == ["@a"]
    assert "net/CODEOWNERS:2: skipped" in caplog.text
