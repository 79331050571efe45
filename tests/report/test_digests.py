"""reports/owners/."""

import json
import re
from dataclasses import replace
from datetime import date

import pytest
from markdown_it import MarkdownIt

from pipeline.report.digests import digest_files
from pipeline.report.formats import write_all
from pipeline.report.records import EarlierOwners
from tests.support.cli import Audit
from tests.support.drift import drifting, keyed
from tests.support.git import write_files
from tests.support.reports import audit_of, finding, hostile_audit

USERS = """
resource "terraform_data" "user" {
  count            = length(local.users)
  triggers_replace = local.users[count.index]
}
locals { users = yamldecode(file("people/users.yaml")) }
"""
CODEOWNERS = "*.tf @example/platform\n/people/ @example/people\n/old.tf @example/old\n/loose.tf\n"
CONFIG = """
reports_url = "https://audit.example.com/night/"
owners = [
  { path = "moved.tf", owner = "Data team", override = true },
  { path = "new.tf", owner = "x" },
]
"""


def sections(text):
    """The addresses that are linked or listed under each heading."""
    parts = re.split(r"^## (.*)\n", text, flags=re.M)
    names = (re.findall(r"\*\* \[?`terraform_data\.(\w+)`", part) for part in parts[2::2])
    return dict(zip(parts[1::2], map(sorted, names), strict=True))


def index(files):
    return {entry["owner"]: entry for entry in json.loads(files["index.json"])["digests"]}


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    """The files in owners/ after each of three runs."""
    folder = tmp_path_factory.mktemp("teams")
    audit, kept = Audit(folder / "audit"), []
    waiver = "# tfaudit:ignore index-drift expires=2026-04-01 Soon"
    first = {name + ".tf": drifting(name) for name in ("old", "loose", "moved")}
    first |= {"CODEOWNERS": CODEOWNERS, "main.tf": USERS, "people/users.yaml": "[ann, bob, cy]"}
    first |= {"late.tf": drifting("late", above=waiver)}
    second = {"old.tf": keyed("old"), "new.tf": drifting("fresh"), "main.tf": ""}
    for day, (changes, config) in enumerate([(first, ""), (second, CONFIG), ({}, CONFIG)], 1):
        audit.configure(config)
        audit.run(write_files(folder / "code", changes), "--jobs", 1, on=f"2026-03-0{day}")
        kept.append({path.name: path.read_text() for path in (audit.reports / "owners").iterdir()})
    return kept


def test_each_owner_has_a_digest_and_so_has_nobody(nights):
    assert {owner: entry["open"] for owner, entry in index(nights[0]).items()} == {
        None: 1,
        "@example/old": 1,
        "@example/people": 1,
        "@example/platform": 2,
    }
    assert sections(nights[0]["unowned.md"]) == {"Top risks": ["loose"], "Ready fixes": ["loose"]}
    assert "(../index.html#owner=%28none%29)" in nights[0]["unowned.md"]


def test_the_team_that_edits_a_list_hears_of_it_and_of_its_fix(nights):
    assert "the block belongs to `@example/platform`" in nights[0]["@example+people.md"]
    assert sections(nights[1]["@example+people.md"]) == {"Fixed": ["user"]}


def test_a_digest_tells_the_night_and_links_to_its_view(nights):
    text = nights[1]["@example+platform.md"]
    assert sections(text) == {
        "New": ["fresh"],
        "Waivers about to lapse": ["late"],
        "Fixed": ["user"],
        "Top risks": ["fresh"],
        "Ready fixes": ["fresh"],
    }
    view = "https://audit.example.com/night/index.html#owner=%40example/platform"
    assert f"({view})" in text
    assert index(nights[1])["@example/platform"]["message"].endswith(f"\n{view}")


def test_the_config_overrides_codeowners_only_where_it_says_so(nights):
    entries = index(nights[1])
    assert "x" not in entries
    assert entries["Data team"]["has_news"]
    assert sections(nights[1][entries["Data team"]["file"]])["Here for the first time"] == ["moved"]


def test_a_quiet_night_has_no_news_and_an_owner_who_is_gone_no_digest(nights):
    assert not any(entry["has_news"] for entry in index(nights[2]).values())
    assert set(nights[1]) - set(nights[2]) == {"@example+old.md", "@example+people.md"}


def test_only_digests_are_removed(tmp_path):
    write_files(tmp_path / "owners", {"README.md": "Ours."})
    write_all(audit_of(finding(1, owner="@a")), tmp_path)
    write_all(audit_of(finding(1, owner="@b")), tmp_path)
    names = {path.name for path in (tmp_path / "owners").iterdir()}
    assert names == {"README.md", "@b.md", "unowned.md", "index.json"}


def test_a_finding_that_an_edit_raised_is_worse():
    files = digest_files(audit_of(finding(1, "terraform_data.a", raised_from="low")))
    assert sections(files["unowned.md"])["Worse"] == ["a"]


@pytest.mark.parametrize(
    ("last_day", "is_listed", "has_news"),
    [
        (date(2026, 4, 2), False, False),
        (date(2026, 4, 1), True, True),
        (date(2026, 3, 20), True, False),
        (date(2026, 3, 9), True, True),
        (date(2026, 3, 2), True, True),
    ],
)
def test_a_waiver_is_news_a_month_and_a_week_before_its_last_day_and_on_it(
    last_day, is_listed, has_news
):
    audit = audit_of(finding(1, status="waived", waiver_expires=last_day))
    files = digest_files(replace(audit, earlier_owners={"f1": EarlierOwners("f1", None, None)}))
    assert ("about to lapse" in files["unowned.md"]) == is_listed
    assert index(files)[None]["has_news"] == has_news


def test_any_owner_gets_a_safe_file_name_of_their_own():
    owners = ["../../x", "@../..", "@a/../../b", "unowned", "@unowned", "a b", "a-b", "名前", "CON"]
    owners += ["-rf", "@a+b", "@a/b", "@" + "x" * 400, "a\x00b", "index.json"]
    found = [finding(n, owner=owner) for n, owner in enumerate([*owners, "@A/B"])]
    entries = index(digest_files(audit_of(*found)))
    names = {entry["file"].lower() for entry in entries.values()}
    assert len(names) == len(owners) + 1
    assert all(re.fullmatch(r"[@a-z0-9][\w.+-]{0,220}\.md", name, re.A) for name in names)
    assert entries["@a/b"]["open"] == 2


def test_text_stays_text_in_markdown_and_in_a_chat():
    files = digest_files(hostile_audit())
    for name, text in files.items():
        if name.endswith(".md"):
            html = MarkdownIt().render(text.partition("\n")[2])
            assert "onerror" in html
            markup = '<img|</script|<!--|<strong>bold|href="https://example|<h1>head|[\x1b\u202e]'
            assert not re.search(markup, html)
    for entry in index(files).values():
        assert not re.search("[<>\x1b\u202e]|@\\w|://", entry["message"])
        assert not re.search(r"bold|heading", re.sub("`[^`\n]*`", "", entry["message"]))
