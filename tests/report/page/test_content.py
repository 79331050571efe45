"""What index.html says."""

import base64
import json
import re
from functools import cache

import pytest
from selenium.webdriver import Keys

from tests.support.pages import COST, OPEN, REMOVAL
from tests.support.reports import SHA, audit_of, behind, finding, hostile_audit, impact, repo

GITHUB, GITLAB = "https://github.example/example/network", "https://gitlab.example/example/app"


@pytest.mark.parametrize("width", [1280, 390])
def test_the_first_screen_names_the_first_fix_and_the_worst_repository(visit, width):
    page = visit(width=width)
    assert page.text("h1") == "4 open findings in 3 of 3 repositories."
    assert page.texts(".subject a") == ["aws_subnet.public", "example/network"]
    assert page.is_on_screen("#fix-first")
    assert page.is_on_screen("#worst-repository")
    assert page.texts(".figures dd") == ["0", "3", "1", "0", "1", "2", "2"]
    assert page.lists(OPEN)
    assert page.texts(".group h3") == ["List var.zones"]
    assert page.texts(".follower .address") == ["aws_route.out"]


def test_repositories_are_worst_first_with_a_total_and_sort(visit):
    page = visit()
    names = "#repo-table tbody th a"
    assert page.texts(names) == ["example/network", "example/app", "example/dns"]
    assert page.texts("#repo-table tfoot td") == ["0", "3", "1", "0", "4", "1", "212"]
    assert page.texts("#repo-table tbody tr:last-child td") == list("?1??1?9")
    page.click("#repo-table thead th:first-child button")
    assert page.texts(names) == ["example/app", "example/dns", "example/network"]
    page.press(Keys.ENTER)
    assert page.texts(names) == ["example/network", "example/dns", "example/app"]
    assert page.text("[aria-sort=descending]") == "Repository"


def test_a_long_table_of_repositories_starts_short(visit):
    page = visit(audit_of(repos=[repo(f"r{n}") for n in range(12)]))
    assert len(page.texts("#repo-table tbody tr")) == 8
    page.click("#all-repos")
    assert len(page.texts("#repo-table tbody tr")) == 12


def test_a_finding_opens_to_its_whole_story(visit):
    page = visit()
    text = page.open("aws_subnet.public")
    assert page.texts(".trail li") == ["aws_subnet.public", "local.z", "var.zones"]
    assert page.texts(".slot") == ["a", "b", "b", "nothing"]
    assert page.texts(".block, .shifts tbody th") == ["aws_subnet.public", "[0]", "[1]"]
    assert "count = length(var.zones)" in text["Code"]
    assert "If a is removed from var.zones (vpc · prod)" in text["What shifts"]
    assert "1 replaced, 1 destroyed 1 destroyed" in text["Impact"]
    assert "From its state" in text["Impact"]
    assert "Not known: no value is given" in text["Impact"]
    assert "none found Not known: it is off" in text["Impact"]
    assert "vpc/prod.tfvars:3, by @example/dba" in text["The list"]
    assert "aws_route.out" in text["Also shifts"]
    assert "fix . --module vpc --rule index-drift --address aws_subnet.public" in text["Fix"]
    assert re.findall(r"[\d.]+", text["Why rank 1"]) == ["55.0", "12.5", "67.5"]
    assert "Removed a zone." in text["Incidents"]
    assert "`" not in page.text("main")


def test_the_picture_shows_the_argument_whose_value_changes(visit):
    shift = {"address": "a.b[1]", "before": "10.0.1.0/24", "after": "10.0.0.0/24"}
    shift |= {"action": "replace", "argument": "cidr_block", "needless": True}
    impacts = {"r1": [impact(**REMOVAL, **COST, shifts=json.dumps([shift]))]}
    page = visit(audit_of(finding(1), impacts=impacts), "#finding=f1")
    assert page.text(".shifts tbody") == "[1] cidr_block 10.0.1.0/24 → 10.0.0.0/24 ± replaced"


def test_a_finding_without_a_command_says_why(visit):
    page = visit()
    assert "No command. Nothing is a key. Reason code: no-key" in page.open("aws_route.out")["Fix"]
    web, zone = page.open("aws_instance.web"), page.open("output.zone")
    assert "No command. tfaudit fix has no rewrite" in web["Fix"]
    assert "No command. Its code could not be read" in zone["Fix"]
    assert web["What shifts"].startswith("Example")
    assert "What shifts" not in zone


def test_links_go_to_the_line_or_commit_on_github_and_gitlab(visit):
    page = visit()
    page.open("aws_subnet.public")
    page.open("aws_instance.web")
    assert page.links(".source a") == [
        f"{GITHUB}/blob/{SHA}/vpc/main.tf#L7",
        f"{GITLAB}/-/blob/{SHA}/vpc/main.tf#L7",
    ]
    assert f"{GITLAB}/-/blob/{SHA}/main.tf#L4" in page.links(".detail a")
    assert page.links(".incidents a") == [f"{GITHUB}/commit/{SHA}", f"{GITLAB}/-/commit/{SHA}"]
    assert page.links("#unfollowed a, #unresolved a") == [
        f"{GITHUB}/blob/{SHA}/db.tf#L5",
        f"{GITLAB}/-/blob/{SHA}/a.tf#L8",
    ]


def test_blind_spots_are_listed_with_place_and_reason(visit):
    page = visit()
    page.click("[role=note] a")
    assert page.is_on_screen("#blind-spots-title")
    assert "Read the state of 1 of 2 environments" in page.text("#blind-spots")
    assert "the clone timed out" in page.text("#blind-spots")
    for drawer, words in [
        ("unread", "example/network · old.tf:2 unexpected brace"),
        ("unfollowed", "x/db/aws module.db in example/network · db.tf:5 no copy"),
        ("unresolved", "a.b example/app · a.tf:8 f is not known count = f(x)"),
        ("stateless", "example/app · . · dev there is no dev.tfstate"),
        ("rootless", "old.tfstate nothing names it"),
    ]:
        page.click(f"#{drawer} summary")
        assert page.text(f"#{drawer} tbody") == words


@cache
def many():
    return audit_of(*(finding(n, f"a.n{n}", **behind(f"var.v{n // 10}")) for n in range(20_000)))


def test_20000_findings_are_drawn_a_page_at_a_time_and_all_reached(visit):
    page = visit(many())
    assert len(page.texts(".finding")) == 30 * 4
    page.find(".rest").send_keys(Keys.ENTER)
    assert page.texts("summary:focus .address") == ["a.n4"]
    page.find(".group:last-child .rest").send_keys(Keys.ARROW_DOWN)
    assert page.texts("summary:focus .address") == ["a.n300"]
    page.click("#more")
    assert page.text("#shown") == "The first 90 of 2,000 groups."
    page.run("location.hash = 'finding=f19999'")
    assert page.lists(["a.n19999"])


def test_text_stays_text(visit):
    page = visit(hostile_audit(), "#status=all")
    page.run("document.querySelectorAll('details').forEach((each) => { each.open = true; })")
    page.until(lambda: len(page.texts(".detail")) == 3)
    assert "</script><img src=x" in page.texts(".address")[0]
    assert page.run("return document.images.length") == 0
    assert not re.search("[\x1b\u202e]", page.run("return document.body.innerText"))
    assert all(target.startswith(("https://github.example/a/", "#")) for target in page.links("a"))
    page.click("#worst-repository a")
    assert page.text("#count").startswith("2 findings")


def test_printing_opens_what_could_not_be_read_and_then_closes_it(visit):
    page = visit()
    page.run("dispatchEvent(new Event('beforeprint'))")
    assert "unexpected brace" in page.text("#unread")
    page.run("dispatchEvent(new Event('afterprint'))")
    assert "unexpected brace" not in page.text("#unread")
    assert base64.b64decode(page.browser.print_page()).startswith(b"%PDF")
