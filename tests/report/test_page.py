"""index.html in Chromium."""

import json
import re
import shutil
from datetime import date

import pytest
from playwright.sync_api import expect, sync_playwright

from pipeline.report.page import index_html
from pipeline.report.records import Caller, Collection
from tests.support.reports import (
    SHA,
    audit_of,
    behind,
    failed_repo,
    finding,
    hostile_audit,
    impact,
    incident,
    repo,
)

NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")

SHIFTS = [
    {"address": "aws_subnet.public[0]", "before": "a", "after": "b", "action": "replace"},
    {"address": "aws_subnet.public[1]", "before": "b", "after": None, "action": "delete"},
]
COST = {"updated": 0, "replaced": 1, "destroyed": 1, "undetermined": 0, "keyed_destroyed": 1}
REMOVAL = {"status": "known", "collection": "var.zones", "removed_element": "a", "elements": 2}
WAIVER = {"waiver_source": "config", "waiver_reason": "Frozen.", "waiver_expires": date(2026, 6, 1)}
AUDIT = audit_of(
    finding(1, **behind("var.zones"), owner="@example/net @example/sre", fix_status="available"),
    finding(2, "aws_instance.web", repo="example/app", owner="@example/sre", status="new"),
    finding(3, "aws_route.out", head_fingerprint="f1", severity="medium"),
    finding(4, "output.zone", repo="example/dns", rule="missing-id", stale=True),
    finding(5, "aws_eip.copy", rule="copied-blocks", severity="info", owner="Platform team"),
    finding(6, "aws_eip.nat", status="waived", **WAIVER),
    repos=[repo(), repo("example/app", forge="gitlab"), failed_repo("example/dns")],
    incidents=[incident()],
    collections={
        "r1": [Collection("r1", "var.zones", "example/network", "vpc/prod.tfvars", 3, "local.z")]
    },
    callers={"f1": [Caller("f1", "example/app", "main.tf", 4, "module.vpc")]},
    impacts={
        "r1": [
            impact(**REMOVAL, **COST, shifts=json.dumps(SHIFTS)),
            impact(environment="dev", status="unknown", unknown_reason="no value is given"),
            impact(root=None, environment=None, status="unknown", unknown_reason="it is off"),
        ]
    },
)
OPEN = ["aws_subnet.public", "aws_route.out", "aws_instance.web", "output.zone"]


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        arguments = ["--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=arguments)
        yield browser.new_page(offline=True)
        browser.close()


@pytest.fixture
def visit(tab, tmp_path):
    """Fails the test on a script error, a breach of the policy, or a request for anything else."""
    path = tmp_path / "index.html"
    trouble = []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: trouble.append(message.text),
        "request": lambda request: request.url == path.as_uri() or trouble.append(request.url),
    }
    for name, listener in listeners.items():
        tab.on(name, listener)

    def load(audit=AUDIT, fragment=""):
        path.write_text(index_html(audit), encoding="utf-8")
        tab.goto(path.as_uri() + fragment)
        return tab

    yield load
    for name, listener in listeners.items():
        tab.remove_listener(name, listener)
    assert trouble == []


def listed(page):
    return page.locator(".address").all_inner_texts()


def opened(page, address):
    """The text of each section of a finding, by its heading."""
    row = page.locator(".finding", has=page.locator(".address", has_text=address))
    row.locator("summary").click()
    row.locator(".detail").wait_for()
    texts = (" ".join(text.split()) for text in row.locator(".body").all_inner_texts())
    return row, dict(zip(row.locator("h4").all_inner_texts(), texts, strict=True))


def test_it_opens_with_figures_coverage_and_grouped_findings(visit):
    page = visit()
    expect(page.locator("h1")).to_have_text("4 open findings in 3 of 3 repositories.")
    expect(page.locator(".figures dd")).to_have_text(["0", "3", "1", "0", "1"])
    expect(page.get_by_text("the clone timed out")).to_be_visible()
    assert listed(page) == OPEN
    expect(page.locator(".group h3")).to_have_text(["Collection var.zones"])
    expect(page.locator(".follower .address")).to_have_text(["aws_route.out"])
    expect(page.locator("#list .severity")).to_have_text(["high", "medium", "high", "high"])


def test_search_needs_every_word_and_offers_what_is_hidden(visit):
    page = visit()
    search = page.get_by_role("searchbox")
    search.fill("PROD.tfvars subnet")
    assert listed(page) == ["aws_subnet.public"]
    search.fill("aws_eip")
    expect(page.get_by_role("status")).to_have_text("No findings (search: aws_eip)")
    page.get_by_role("button", name="Include 2 waived or info").click()
    assert listed(page) == ["aws_eip.copy", "aws_eip.nat"]
    page.get_by_role("button", name="Clear filters").click()
    assert listed(page) == OPEN


def test_each_filter(visit):
    page = visit()
    for name, value, addresses in [
        ("repo", "example/app", ["aws_instance.web"]),
        ("owner", "@example/sre", ["aws_subnet.public", "aws_instance.web"]),
        ("owner", "(none)", ["aws_route.out", "output.zone"]),
        ("rule", "missing-id", ["output.zone"]),
        ("severity", "medium", ["aws_route.out"]),
        ("severity", "info", ["aws_eip.copy"]),
        ("status", "new", ["aws_instance.web"]),
        ("status", "stale", ["output.zone"]),
        ("status", "waived", ["aws_eip.nat"]),
    ]:
        page.select_option(f"[name={name}]", value)
        assert listed(page) == addresses, (name, value)
        page.select_option(f"[name={name}]", "")


def test_an_owner_with_spaces_is_one_owner(visit):
    assert listed(visit(fragment="#owner=Platform+team&severity=all")) == ["aws_eip.copy"]


def test_an_unread_repository_does_not_look_clean(visit):
    page = visit(fragment="#repo=example/dns&status=new")
    expect(page.get_by_role("status")).to_contain_text("This repository could not be read.")


def test_filters_combine_and_survive_in_the_address(visit):
    page = visit()
    page.select_option("[name=owner]", "@example/sre")
    page.select_option("[name=repo]", "example/network")
    page.reload()
    assert listed(page) == ["aws_subnet.public"]
    page.evaluate("location.hash = 'owner=@example/gone'")
    expect(page.get_by_role("status")).to_have_text("No findings (owner: @example/gone)")


def test_a_finding_opens_to_its_whole_story(visit):
    row, text = opened(visit(), "aws_subnet.public")
    url = f"https://github.example/example/network/blob/{SHA}/vpc/main.tf#L7"
    expect(row.locator(".source a")).to_have_attribute("href", url)
    expect(row.locator(".trail li")).to_have_text(["aws_subnet.public", "local.z", "var.zones"])
    expect(row.locator(".slot")).to_have_text(["a", "b", "b", "nothing"])
    expect(row.locator(".block, .shifts tbody th")).to_have_text(
        ["aws_subnet.public", "[0]", "[1]"]
    )
    assert "/-/blob/" in row.get_by_role("link", name="main.tf:4").get_attribute("href")
    assert "length(var.zones)" in text["Code"]
    assert "If a is removed from var.zones (vpc · prod)" in text["What shifts"]
    assert "1 replaced, 1 destroyed 1 destroyed" in text["Impact"]
    assert "Not known: no value is given" in text["Impact"]
    assert "none found Not known: it is off" in text["Impact"]
    assert "aws_route.out" in text["Chain"]
    assert "Removed a zone." in text["Incidents"]
    assert re.fullmatch(
        r"Use for_each\..* tfaudit fix vpc --rule index-drift --address aws_subnet\.public",
        text["Fix"],
    )
    assert re.findall(r"[\d.]+", text["Why rank 1"]) == ["55.0", "12.5", "1", "67.5"]


def test_a_picture_without_values_is_labelled_and_only_drawn_for_drift(visit):
    page = visit()
    assert opened(page, "aws_instance.web")[1]["What shifts"].startswith("Schematic")
    row, text = opened(page, "output.zone")
    assert "What shifts" not in text
    expect(row.locator(".notice")).to_contain_text("could not be read in the latest run")


def test_a_link_opens_a_finding_that_the_filters_would_hide(visit):
    page = visit(fragment="#finding=f6")
    expect(page.locator(".finding[open] .notice")).to_contain_text("until 2026-06-01. Frozen.")


def test_keyboard(visit):
    page = visit()
    for key in ("/", "a", "w", "s", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("searchbox")).to_have_value("aws")
    expect(page.locator(".finding[open] .address")).to_have_text(["aws_route.out"])
    page.locator(".detail").wait_for()
    page.keyboard.press("Tab")
    expect(page.locator(".source a")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator(".finding[open]")).to_have_count(0)
    expect(page.locator(".follower summary")).to_be_focused()


def test_20000_findings_are_drawn_a_page_at_a_time_and_all_searched(visit):
    many = (finding(n, f"a.n{n}", **behind(f"var.v{n // 10}")) for n in range(20_000))
    page = visit(audit_of(*many))
    expect(page.locator(".finding")).to_have_count(30 * 4)
    page.get_by_role("button", name="6 more in this group").first.press("Enter")
    expect(page.locator("summary:focus .address")).to_have_text("a.n4")
    page.locator(".rest").last.press("ArrowDown")
    expect(page.locator("summary:focus .address")).to_have_text("a.n300")
    page.locator("#more").click()
    expect(page.locator("#shown")).to_have_text("The first 90 of 2,000 groups.")
    page.get_by_role("searchbox").fill("a.n19999")
    assert listed(page) == ["a.n19999"]


def test_text_stays_text(visit):
    page = visit(hostile_audit(), "#status=all")
    for summary in page.locator(".finding summary").all():
        summary.click(position={"x": 5, "y": 5})
    expect(page.locator(".detail")).to_have_count(3)
    expect(page.locator(".address").first).to_contain_text("</script><img src=x")
    assert page.locator("img").count() == 0
    assert not re.search("[\x1b\u202e]", page.locator("main").text_content())
    targets = page.locator("a").evaluate_all("links => links.map(a => a.getAttribute('href'))")
    assert all(target.startswith(("https://github.example/a/", "#finding=")) for target in targets)


def test_printing_opens_the_coverage_and_drops_the_controls(visit):
    page = visit()
    page.emulate_media(media="print")
    try:
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        expect(page.locator("#repositories table")).to_be_visible()
        expect(page.locator("#filters")).to_be_hidden()
    finally:
        page.emulate_media(media="screen")
