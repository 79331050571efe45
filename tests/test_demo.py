import shutil

import pytest

from pipeline import bundled
from tests.support.cli import PROJECT, Audit
from tests.support.explanations import disagreements
from tests.support.git import write_files
from tools import sample_reports


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    audit = Audit(tmp_path_factory.mktemp("demo"))
    audit.log = audit.call("demo", on=sample_reports.DAY).stderr
    return audit


def test_every_rule_fires_once(demo):
    assert demo.rows("SELECT rule FROM findings ORDER BY rule") == [
        (rule,) for rule in sorted(bundled.rule_names())
    ]


def test_each_finding_has_one_explanation(demo):
    assert disagreements(demo) == []


def test_safe_code_of_every_pattern_is_there_too(demo):
    patterns = {pattern for (pattern,) in demo.rows("SELECT pattern FROM repetitions")}
    assert patterns == {"toggle", "pool", "keyed", "collection", "positional"}


def test_past_quarters_give_a_trend(demo):
    runs = demo.rows("SELECT as_of::VARCHAR, backdated FROM runs ORDER BY as_of")
    past = ["2025-12-31", "2026-03-31", "2026-06-30", "2026-09-30"]
    assert runs == [*((day, True) for day in past), (sample_reports.DAY, False)]
    assert demo.rows("SELECT count(*) FROM finding_events WHERE event = 'fixed'") == [(3,)]


def test_harmful_commits_are_incidents_and_harmless_ones_are_not(demo):
    assert demo.rows("SELECT kind, address FROM incidents ORDER BY committed_at") == [
        ("index_shift", "aws_route53_record.site"),
        ("unmoved_migration", "aws_sqs_queue.feed"),
        ("unmoved_migration", "aws_route53_record.site"),
        ("index_shift", "aws_s3_bucket.dataset"),
        ("index_shift", "aws_iam_role_policy_attachment.deploy"),
    ]


def test_its_states_are_matched_and_its_log_is_short(demo):
    assert demo.rows("SELECT repo, environment FROM states WHERE status <> 'no backend'") == [
        ("data-platform", "production"),
        ("data-platform", "staging"),
        ("identity", "default"),
    ]
    assert demo.rows("SELECT DISTINCT root_repo FROM impacts WHERE from_state ORDER BY 1") == [
        ("data-platform",),
        ("identity",),
    ]
    assert len(demo.log.splitlines()) == 1


@pytest.mark.parametrize("name", sample_reports.FILES)
def test_the_sample_is_current(demo, name):
    written = (demo.reports / name).read_text()
    assert (sample_reports.FOLDER / name).read_text() == written, "run `make docs`"


def test_the_readme_quotes_a_real_finding(demo):
    readme = " ".join((PROJECT / "README.md").read_text().replace("\n> ", " ").split())
    ((message, advice),) = demo.rows("SELECT message, advice FROM findings WHERE rank = 1")
    assert message in readme
    assert advice in readme


def test_a_real_audit_replaces_the_demo_and_is_never_replaced_by_it(demo, audit):
    shutil.copytree(demo.data_dir, audit.data_dir, symlinks=True)
    write_files(audit.folder / "real", {"main.tf": "locals {}"})
    assert "Cleared the demo's history" in audit.run("real").stderr
    assert audit.rows("SELECT count(*) FROM runs") == [(1,)]
    assert "holds a real audit" in audit.call("demo", status=2).stderr
    assert audit.rows("SELECT repo FROM repos") == [("real",)]
