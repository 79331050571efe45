import csv
import io
import json
import re
from datetime import date
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from pipeline.errors import UserError
from pipeline.report import markdown
from pipeline.report.changes import changes_markdown
from pipeline.report.exports import findings_csv, findings_json
from pipeline.report.formats import write_all
from pipeline.report.links import commit_url, line_url
from pipeline.report.markdown import findings_markdown
from pipeline.report.records import Caller, Collection, UnreadFile
from pipeline.report.summary import show_summary
from pipeline.report.wording import fix_command, incident_search, previous_run, why_no_command
from tests.support.reports import (
    HOSTILE,
    SHA,
    audit_of,
    behind,
    event,
    failed_repo,
    finding,
    hostile_audit,
    impact,
    incident,
    repo,
)

MANUAL = (Path(__file__).parents[2] / "docs" / "reports.md").read_text()
SHIFT = {"address": "aws_subnet.public[0]", "before": "a", "after": "b", "action": "replace"}
WAIVER = {"waiver_source": "config", "waiver_reason": "Frozen.", "waiver_expires": date(2026, 6, 1)}
AUDIT = audit_of(
    finding(1, **behind("var.zones"), owner="@example/net @example/sre", fix_status="available"),
    finding(2, "aws_route.out", **behind("var.zones"), head_fingerprint="f1", stale=True),
    finding(3, "aws_eip.copy", rule="copied-blocks", severity="info", repetition_id="r1"),
    finding(4, "aws_eip.nat", status="waived", **WAIVER),
    repos=[repo(files_failed=1), failed_repo("example/dns")],
    unread_files=[UnreadFile("example/network", "old.tf", 2, "unexpected brace")],
    incidents=[incident()],
    collections={
        "r1": [
            Collection("r1", "local.spare", "example/network", "vpc/main.tf", 1, "local.spare"),
            Collection("r1", "var.zones", "example/network", "vpc/prod.tfvars", 3, "a < var.zones"),
        ]
    },
    impacts={"r1": [impact(status="known", replaced=2, shifts=json.dumps([SHIFT]))]},
    callers={"f1": [Caller("f1", "example/app", "main.tf", 4, "module.vpc")]},
)


def sections(text):
    """Each second-level heading with what is under it."""
    parts = re.split(r"^## (.*)\n", text, flags=re.M)
    return dict(zip(["", *parts[1::2]], parts[::2], strict=True))


def keys_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_in, value.values()))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


def test_json_holds_what_a_finding_needs():
    document = json.loads(findings_json(AUDIT))
    first, _, info, waived = document["findings"]
    assert first["url"] == f"https://github.example/example/network/blob/{SHA}/vpc/main.tf#L7"
    assert first["owners"] == ["@example/net", "@example/sre"]
    assert first["collection"]["via"] == ["a", "var.zones"]
    assert first["impacts"][0]["shifts"] == [SHIFT]
    selection = "--module vpc --rule index-drift --address aws_subnet.public"
    assert first["fix"]["command"] == f"tfaudit fix . {selection}"
    assert sum(first["score_parts"].values()) * first["score_weight"] == first["score"]
    assert (info["impacts"], info["collection"]) == ([], None)
    assert waived["waiver"] == {"source": "config", "reason": "Frozen.", "expires": "2026-06-01"}
    assert document["incidents"][0]["committed_at"] == "2026-02-03T04:05:06Z"
    assert document["summary"]["open"] == 2


def test_every_json_field_and_csv_column_is_in_the_manual():
    names = keys_in(json.loads(findings_json(AUDIT)))
    names.update(next(csv.reader(io.StringIO(findings_csv(AUDIT)))))
    assert names - set(re.findall(r"`(\w+)`", MANUAL)) == set()


def test_csv_has_a_row_for_every_finding():
    rows = list(csv.DictReader(io.StringIO(findings_csv(AUDIT))))
    assert [(row["rank"], row["stale"], row["waiver_expires"]) for row in rows] == [
        ("1", "false", ""),
        ("2", "true", ""),
        ("3", "false", ""),
        ("4", "false", "2026-06-01"),
    ]


def test_markdown_groups_findings_and_sets_the_rest_apart():
    parts = sections(findings_markdown(AUDIT))
    assert "1 repository and 1 file could not be read" in parts[""]
    assert re.findall("^### .*", parts["Findings"], re.M) == [
        "### 1. `var.zones` in example/network"
    ]
    assert re.search(r"Shifting with it:\n\n- `aws_route.out`.*stale", parts["Findings"])
    assert "aws_eip" not in parts["Findings"]
    assert "Frozen. | 2026-06-01" in parts["Waived"]
    assert "copied-blocks: 1" in parts["For information"]
    assert "Removed a zone." in parts["Incidents"]
    assert "the clone timed out" in parts["Could not be read"]
    assert "unexpected brace" in parts["Could not be read"]


def test_long_markdown_says_what_it_leaves_out():
    listed = markdown.GROUPS_IN_FULL + markdown.ROWS_SHOWN
    text = findings_markdown(audit_of(*(finding(n, f"a.n{n}") for n in range(listed + 7))))
    assert len(set(re.findall(r"a\.n\d+", text))) == listed
    assert "And 7 more, in index.html" in text


def test_digest_keeps_changes_to_the_audit_apart():
    events = [
        event("opened", "a.new", 1),
        event("opened", "a.style", 1, severity="info"),
        event("reopened", "a.back", 1, severity="critical"),
        event("fixed", "a.gone", -1, open_since=date(2026, 1, 5)),
        event("waiver_lapsed", "a.lapsed", 1),
        event("waived", "a.waived", -1),
        event("rules_added", "a.rule", 1, rule="pinned-index"),
        event("repo_dropped", "a.dropped", -1, repo="example/old"),
        event("regraded", "a.regraded", -1),
        event("regraded", "a.regraded", 1, severity="low"),
    ]
    incidents = [
        incident(address="a.fresh", is_new=True),
        incident(address="a.known"),
        incident(address="a.inherited", is_new=True, repo="joined"),
    ]
    repos = [repo(), repo("joined", previous_status=None), repo("back", previous_status="failed")]
    audit = audit_of(
        *map(finding, range(5)),
        events=events,
        incidents=incidents,
        repos=[*repos, failed_repo("x")],
    )
    parts = sections(changes_markdown(audit))
    assert {title: re.findall(r"`a\.(\w+)`", text) for title, text in parts.items()} == {
        "": [],
        "New": ["back", "new"],
        "Fixed": ["gone"],
        "Waivers lapsed": ["lapsed"],
        "Newly waived": ["waived"],
        "New incidents": ["fresh"],
        "Changes to the audit": [],
        "Could not be read": [],
    }
    assert "**2 new, 1 fixed**, 1 lapsed waiver, 1 new incident" in parts[""]
    assert "went from 4 to 5" in parts[""]
    assert "blob/" not in parts["Fixed"]
    assert parts["Changes to the audit"].strip().splitlines()[2:] == [
        "- 1 finding came with a change of rules or exclusions: pinned-index (1).",
        "- 1 finding went with repositories no longer audited: example/old (1).",
        "- 1 past incident came with added repositories.",
        "- 1 finding changed severity.",
        "- Readable again: back.",
    ]


def test_digest_of_a_quiet_night_and_of_a_first_run():
    assert list(sections(changes_markdown(audit_of(finding(1))))) == [""]
    assert "Open findings stay at 1." in changes_markdown(audit_of(finding(1)))
    assert "nothing to compare" in changes_markdown(audit_of(finding(1), previous=None))


def test_summary_shows_the_worst_groups_and_the_caveats(capsys):
    show_summary(AUDIT, Path("out"))
    text = capsys.readouterr().out
    assert text.startswith("2 open findings in 1 of 2 repositories.\n")
    assert "var.zones (vpc/prod.tfvars:3), also behind 1 other finding" in text
    assert "1 repository and 1 file could not be read" in text
    assert "aws_eip" not in text


@pytest.mark.parametrize("render", [findings_markdown, changes_markdown])
def test_text_stays_text_in_markdown(render):
    html = MarkdownIt().enable("table").render(render(hostile_audit()))
    assert "onerror" in html
    assert not re.search('<img|</script|<!--|<strong>bold|href="https://example|<h1>heading', html)
    assert not re.search("[\x1b\u202e]", html)


def test_text_stays_text_in_csv_and_is_exact_in_json():
    rows = list(csv.reader(io.StringIO(findings_csv(hostile_audit()))))
    assert len(rows) == 4
    assert not [cell for row in rows for cell in row if cell.startswith("=") or "\x1b" in cell]
    assert json.loads(findings_json(hostile_audit()))["findings"][0]["message"] == HOSTILE


@pytest.mark.parametrize("is_terminal", ["0", "1"])
def test_text_stays_text_in_the_terminal(is_terminal, capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", is_terminal)
    show_summary(audit_of(finding(1, "[blink]a\x1b[2J", message="b\x1b[2J\u202e")), Path("out"))
    text = capsys.readouterr().out
    assert "[blink]a\\x1b[2J" in text
    assert not re.search("\x1b\\[2J|\u202e", text)


@pytest.mark.parametrize(
    ("changes", "url"),
    [
        ({}, f"https://github.example/a/blob/{SHA}/x%20%231%29.tf#L3"),
        ({"forge": "gitlab"}, f"https://github.example/a/-/blob/{SHA}/x%20%231%29.tf#L3"),
        ({"path_prefix": "infra"}, f"https://github.example/a/blob/{SHA}/infra/x%20%231%29.tf#L3"),
        ({"forge": None}, None),
        ({"commit_sha": None}, None),
        ({"web_url": "javascript:alert(1)"}, None),
    ],
)
def test_links_to_a_line(changes, url):
    assert line_url(repo("a", **changes), "x #1).tf", 3) == url


def test_links_to_a_commit():
    assert commit_url(repo("a", forge="gitlab"), "abc") == "https://github.example/a/-/commit/abc"
    assert commit_url(None, "abc") is None


@pytest.mark.parametrize(
    ("folder", "note", "command"),
    [
        (".", "Needs --state-mv: why.", "tfaudit fix . --module . {} --state-mv"),
        (".", "Needs --assume-defaults: why.", "tfaudit fix . --module . {} --assume-defaults"),
        ("a b;c", None, "tfaudit fix . --module 'a b;c' {}"),
        ("--write", None, "tfaudit fix . --module ./--write {}"),
    ],
)
def test_the_fix_command_is_safe_to_paste(folder, note, command):
    status = "needs flag" if note else "available"
    found = finding(1, "a.b", fix_status=status, fix_note=note, module_dir=folder)
    assert fix_command(found) == command.format("--rule index-drift --address a.b")


def test_an_earlier_run_on_the_same_day_is_named_by_its_time():
    assert previous_run(audit_of().run) == "the run of 2026-03-01"
    assert previous_run(audit_of(previous=AUDIT.run.as_of).run) == "the earlier run at 01:30 UTC"


def test_no_incidents_is_told_from_not_looking():
    assert incident_search(audit_of()) == "No incidents in git history since 2025-03-02."
    counted = audit_of(repos=[repo("a", commits=1200), repo("b", commits=34)])
    assert incident_search(counted).startswith("No incidents in the 1,234 commits examined since")
    assert "not looked for" in incident_search(audit_of(since=None))
    mixed = audit_of(repos=[repo(), repo("folder", commit_sha=None), failed_repo("gone")])
    assert incident_search(mixed).endswith(" 1 repository had no history to search.")


def test_a_declined_fix_has_no_command():
    declined = finding(1, fix_status="declined", fix_note="It holds `a` twice.")
    assert fix_command(declined) is None
    assert "**No command:** It holds `a` twice." in findings_markdown(audit_of(declined))
    assert "could not be read" in why_no_command(finding(1, stale=True))
    assert "no rewrite for this kind" in why_no_command(finding(1, rule="unknown-key"))


def test_a_folder_that_cannot_be_written_is_a_clear_error(tmp_path):
    (tmp_path / "findings.csv").mkdir()
    with pytest.raises(UserError, match=r"cannot write .*findings\.csv"):
        write_all(AUDIT, tmp_path)
    assert not list(tmp_path.glob(".*"))
