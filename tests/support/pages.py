"""An audit with a little of everything, and a browser tab to look at its pages in."""

import json
from datetime import date

from selenium.webdriver import ActionChains
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from pipeline.report.records import Caller, Collection, CoverageGap, StateRecord, UnreadFile
from tests.support.browsers import set_viewport
from tests.support.reports import audit_of, behind, failed_repo, finding, impact, incident, repo

SHIFTS = [
    {"address": "aws_subnet.public[0]", "before": "a", "after": "b", "action": "replace"},
    {"address": "aws_subnet.public[1]", "before": "b", "after": None, "action": "delete"},
]
COST = {"updated": 0, "replaced": 1, "destroyed": 1, "undetermined": 0, "keyed_destroyed": 1}
REMOVAL = {"status": "known", "collection": "var.zones", "removed_element": "a", "elements": 2}
WAIVER = {"waiver_source": "config", "waiver_reason": "Frozen.", "waiver_expires": date(2026, 6, 1)}
READY = {"fix_status": "available", "argument": "count", "collection_owners": ["@example/dba"]}
DECLINED = {"fix_status": "declined", "fix_reason": "no-key", "fix_note": "Nothing is a `key`."}
AUDIT = audit_of(
    finding(1, **behind("var.zones"), **READY, owner="@example/net @example/sre"),
    finding(2, "aws_instance.web", repo="example/app", owner="@example/sre", status="new"),
    finding(3, "aws_route.out", head_fingerprint="f1", severity="medium", **DECLINED),
    finding(4, "output.zone", repo="example/dns", rule="missing-id", stale=True, score=9.0),
    finding(5, "aws_eip.copy", rule="copied-blocks", severity="info", owner="Platform team"),
    finding(6, "aws_eip.nat", status="waived", owner="ops+tf@example.com", **WAIVER),
    repos=[
        repo("example/app", forge="gitlab", web_url="https://gitlab.example/example/app"),
        failed_repo("example/dns"),
        repo(files_failed=1, calls=2, calls_unfollowed=1, unresolved=1),
    ],
    unread_files=[UnreadFile("example/network", "old.tf", 2, "unexpected brace")],
    unfollowed=[CoverageGap("example/network", "db.tf", 5, "module.db", "x/db/aws", "no copy")],
    unresolved=[CoverageGap("example/app", "a.tf", 8, "a.b", "count = f(x)", "f is not known")],
    states=[
        StateRecord("example/app", ".", "prod", "prod.tfstate", "matched", None),
        StateRecord("example/app", ".", "dev", None, "no state", "there is no dev.tfstate"),
        StateRecord(None, None, None, "old.tfstate", "no root", "nothing names it"),
    ],
    incidents=[
        incident(message="Removed a zone. Did anyone run `terraform state mv`?"),
        incident(repo="example/app", address="aws_iam_user.people"),
    ],
    collections={
        "r1": [Collection("r1", "var.zones", "example/network", "vpc/prod.tfvars", 3, "local.z")]
    },
    callers={"f1": [Caller("f1", "example/app", "main.tf", 4, "module.vpc")]},
    impacts={
        "r1": [
            impact(**REMOVAL, **COST, shifts=json.dumps(SHIFTS), from_state=True),
            impact(environment="dev", status="unknown", unknown_reason="no value is given"),
            impact(root=None, environment=None, status="unknown", unknown_reason="it is off"),
        ]
    },
)
OPEN = ["aws_subnet.public", "aws_route.out", "aws_instance.web", "output.zone"]

_TEXTS = """
    return [...document.querySelectorAll(arguments[0])].filter((each) => each.checkVisibility())
        .map((each) => each.innerText.replace(/\\s+/g, " ").trim());
"""
_OFF_SCREEN = """
    const width = document.documentElement.clientWidth;
    return [...document.querySelectorAll("main *")].filter((each) => {
        const box = each.getBoundingClientRect();
        const overflows = each.clientWidth && each.scrollWidth > each.clientWidth + 1;
        return each.checkVisibility() && !each.closest("svg, select")
            && (box.left < 0 || box.right > width + 1 || overflows);
    }).map((each) => each.outerHTML.slice(0, 120));
"""


class Tab:
    """Whatever follows an event is waited for, and never slept for."""

    def __init__(self, browser):
        self.browser = browser
        self.run = browser.execute_script

    def load(self, url, width=1280):
        set_viewport(self.browser, width, 800)
        self.browser.get("about:blank")
        self.browser.get(url)
        return self

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def click(self, selector):
        self.find(selector).click()

    def choose(self, name, value):
        Select(self.find(f"[name={name}]")).select_by_value(value)

    def press(self, *keys):
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def texts(self, selector):
        """Those of the elements that are displayed. None while the page is being left."""
        return self.run(_TEXTS, selector) or []

    def text(self, selector):
        return " ".join(self.texts(selector))

    def links(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])]"
        return self.run(f"{script}.map((a) => a.getAttribute('href'))", selector)

    def until(self, condition):
        return WebDriverWait(self.browser, 30, 0.02).until(lambda _: condition())

    def lists(self, addresses):
        return self.until(lambda: self.texts(".address") == addresses)

    def is_on_screen(self, selector):
        script = "const box = document.querySelector(arguments[0]).getBoundingClientRect();"
        return self.run(f"{script} return box.top >= -1 && box.bottom <= innerHeight", selector)

    def off_screen(self):
        return self.run(_OFF_SCREEN)

    def open(self, address):
        """Opens a finding, and returns the text of each of its sections by heading."""
        row = f"//details[summary//code[@class='address' and .='{address}']]"
        self.browser.find_element("xpath", f"{row}//*[@class='address']").click()
        sections = self.until(lambda: self.browser.find_elements("xpath", f"{row}//section"))
        texts = self.run("return arguments[0].map((each) => each.innerText)", sections)
        parts = (text.partition("\n") for text in texts)
        return {heading: " ".join(body.split()) for heading, _, body in parts}

    @property
    def fragment(self):
        return self.run("return location.hash")
