"""Filters, Back, shared addresses and the keyboard, in index.html."""

import pytest
from selenium.webdriver import ActionChains, Keys

from tests.support.pages import OPEN
from tests.support.reports import audit_of, behind, finding

LONG = audit_of(*(finding(n, f"a.n{n}", **behind(f"var.v{n // 8}")) for n in range(400)))


def test_each_filter(visit):
    page = visit()
    for name, value, addresses in [
        ("repo", "example/app", ["aws_instance.web"]),
        ("owner", "@example/sre", ["aws_subnet.public", "aws_instance.web"]),
        ("owner", "@example/dba", ["aws_subnet.public"]),
        ("owner", "(none)", ["aws_route.out", "output.zone"]),
        ("rule", "missing-id", ["output.zone"]),
        ("severity", "info", ["aws_eip.copy"]),
        ("status", "new", ["aws_instance.web"]),
        ("status", "stale", ["output.zone"]),
        ("status", "waived", ["aws_eip.nat"]),
        ("fix", "any", ["aws_subnet.public"]),
        ("fix", "none", ["aws_instance.web", "aws_route.out", "output.zone"]),
    ]:
        page.choose(name, value)
        assert page.texts(".address") == addresses, (name, value)
        page.click("#clear")


def test_search_needs_every_word_and_offers_what_is_hidden(visit):
    page = visit()
    page.press("/", "PROD.tfvars subnet")
    assert page.lists(["aws_subnet.public"])
    page.click("#clear")
    page.press("aws_eip")
    assert page.text("#count") == "No findings (search: aws_eip)"
    page.click("#widen")
    assert page.lists(["aws_eip.copy", "aws_eip.nat"])


def test_the_headline_and_the_table_of_repositories_lead_to_their_findings(visit):
    page = visit()
    page.click("#total-ready a")
    assert page.lists(["aws_subnet.public"])
    assert page.is_on_screen("#count")
    page.click("#repo-table tbody td:nth-child(4) a")
    assert page.lists(["aws_route.out"])
    page.click("#fix-first a")
    assert page.texts(".finding[open] .address") == ["aws_subnet.public"]


def test_back_undoes_one_choice_and_forward_redoes_it(visit):
    page = visit()
    page.choose("repo", "example/network")
    page.choose("severity", "medium")
    page.find("[name=search]").send_keys("route")
    assert page.fragment == "#search=route&repo=example/network&severity=medium"
    page.browser.back()
    page.until(lambda: "(repository: example/network, severity: Medium)" in page.text("#count"))
    page.browser.back()
    assert page.lists(["aws_subnet.public", "aws_route.out"])
    page.browser.back()
    assert page.lists(OPEN)
    page.browser.forward()
    assert page.lists(["aws_subnet.public", "aws_route.out"])


@pytest.mark.parametrize("leave", ["by a link", "for another page", "by reloading"])
def test_back_restores_an_opened_finding_and_the_place_in_a_long_list(visit, leave, tmp_path):
    page = visit(LONG)
    page.click("#more")
    page.click(".group:nth-child(41) .rest")
    page.open("a.n326")
    page.until(lambda: page.fragment == "#finding=f326")
    page.run("scrollBy(0, 137)")
    top = page.run("return scrollY")
    if leave == "by a link":
        page.run("document.querySelector('#fix-first a').click()")
        assert page.texts(".finding[open] .address") == ["a.n0"]
        page.browser.back()
    elif leave == "for another page":
        (tmp_path / "forge.html").write_text("<h1>Elsewhere</h1>")
        page.run("Object.assign(document.querySelector('.source a'), {href: 'forge.html'}).click()")
        page.until(lambda: page.text("h1") == "Elsewhere")
        page.browser.back()
    else:
        page.until(lambda: page.run("return history.state.top") == top)
        page.browser.refresh()
    page.until(lambda: page.texts(".finding[open] .address") == ["a.n326"])
    page.until(lambda: abs(page.run("return scrollY") - top) < 2)


@pytest.mark.parametrize(
    ("fragment", "addresses"),
    [
        ("#Owner=@EXAMPLE/sre&severity=High", ["aws_subnet.public", "aws_instance.web"]),
        ("#owner=example/SRE&REPO=Example/App", ["aws_instance.web"]),
        ("#owner=Platform+team&severity=all", ["aws_eip.copy"]),
        ("#owner=ops+tf@example.com&status=all", ["aws_eip.nat"]),
        ("#owner=ops%2Btf%40example.com&status=all&%zz", ["aws_eip.nat"]),
    ],
)
def test_a_shared_address_shows_its_view_on_arrival(visit, fragment, addresses):
    page = visit(fragment=fragment)
    assert page.texts(".address") == addresses
    assert page.is_on_screen(".address")


def test_an_address_that_matches_nothing_says_so(visit):
    page = visit(fragment="#owner=@example/gone")
    assert page.text("#count").endswith("@example/gone). Nothing in this report has that owner.")
    page.run("location.hash = 'repo=example/dns&status=new'")
    page.until(lambda: page.text("#count").endswith("This repository could not be read."))
    assert page.texts("#gone") == []
    page.run("location.hash = 'owner=@example/net&finding=f99'")
    assert page.lists(["aws_subnet.public"])
    assert "no longer in the report" in page.text("#gone")
    assert page.is_on_screen("#gone")


@pytest.mark.parametrize("fragment", ["#finding=F6", "#repo=example/app&finding=f6"])
def test_an_address_opens_a_finding_that_the_filters_would_hide(visit, fragment):
    page = visit(fragment=fragment)
    assert "until 2026-06-01. Frozen." in page.text(".finding[open] .notice")
    assert page.is_on_screen(".finding[open] > summary")


def test_the_keyboard_moves_opens_and_closes(visit):
    page = visit()
    page.press("/", "aws", Keys.DOWN, Keys.DOWN, Keys.DOWN, Keys.UP, Keys.ENTER)
    page.until(lambda: page.fragment == "#search=aws&finding=f3")
    page.press(Keys.TAB)
    assert page.texts(".source a:focus") == ["vpc/main.tf:7"]
    page.press(Keys.ESCAPE)
    page.until(lambda: page.fragment == "#search=aws")
    assert page.texts(".finding[open]") == []
    assert page.texts("summary:focus .address") == ["aws_route.out"]


def test_the_keyboard_reaches_the_copy_button(visit):
    page = visit(fragment="#finding=f1")
    page.press(Keys.TAB, Keys.TAB, Keys.ENTER)
    page.until(lambda: page.text(".copy:focus") == "Copied")
    page.press("/")
    ActionChains(page.browser).key_down(Keys.CONTROL).send_keys("v").key_up(Keys.CONTROL).perform()
    command = "tfaudit fix . --module vpc --rule index-drift --address aws_subnet.public"
    assert page.find("[name=search]").get_property("value") == command
