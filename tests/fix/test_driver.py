"""Neither a fault nor a large module may cost an audit its findings."""

from pipeline.fix import batches
from pipeline.fix.strategies.for_each import strategy as conversion
from tests.support.cli import Audit
from tests.support.fixes import NAMES, USERS, counted, fixed, resource


def test_a_fault_declines_the_fix_and_keeps_the_finding(monkeypatch, tmp_path):
    def faulty(*_):
        raise KeyError("a secret")

    monkeypatch.setattr(conversion, "chain_of", faulty)
    (tmp_path / "repo").mkdir()
    (tmp_path / "repo/main.tf").write_text(USERS)
    audit = Audit(tmp_path / "audit")
    audit.run(tmp_path / "repo", "--no-history", "--jobs", "1")
    ((rule, status, note),) = audit.rows("SELECT rule, fix_status, fix_note FROM findings")
    assert (rule, status) == ("index-drift", "declined")
    assert "KeyError in faulty" in note
    assert "a secret" not in note


def test_only_an_audit_gives_up_when_many_checks_fail(monkeypatch):
    monkeypatch.setattr(batches, "CHECK_BUDGET", 0)
    monkeypatch.setattr(batches, "MIN_CHECKS", 2)
    commented = resource(
        "bad", "count = length(/* all */ local.names)", "input = local.names[count.index]"
    )
    source = NAMES + commented + counted("local.names")
    assert fixed(source).status() == "available"
    assert "the audit did not get to it" in fixed(source, limits_checks=True).note()
