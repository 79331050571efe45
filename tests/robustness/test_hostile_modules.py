"""One audit of every hostile module. Budgets are lowered, which changes only how soon they end."""

import json

import pytest

from pipeline.ingest import scheduler
from pipeline.terraform.evaluation import root
from pipeline.terraform.lineage import budget, contexts
from tests.support.cli import Audit
from tests.support.git import write_files
from tests.support.hostile import CASES, files_of

LIMIT = "past a limit"
REASONS = {
    "wide-tuple-flattened": "too many steps",
    "doubled-keys": "too many steps",
    "long-chain": "nest too deeply",
    "long-chain-of-loops": "nest too deeply",
    "module-cycle": "too many nested module calls",
    "block-cycle": "does not evaluate",
    "deep-tf-json": "in a file that could not be read",
    "doubled-string": LIMIT,
    "doubled-list": LIMIT,
    "doubled-setproduct": LIMIT,
    "yaml-alias-bomb": LIMIT,
    "deep-json": LIMIT,
    "self-rendering-template": LIMIT,
}


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    audit = Audit(tmp_path_factory.mktemp("hostile"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scheduler, "TINY_WORK_FILES", 10_000)
        patch.setattr(budget, "MAX_STEPS", 20_000)
        patch.setattr(budget, "MAX_STEPS_PER_GROUP", 100_000)
        patch.setattr(contexts, "MAX_CALL_CONTEXTS", 500)
        patch.setattr(root, "MAX_MODULE_CALLS", 500)
        audit.run(*(write_files(audit.folder / n, files_of(case)) for n, case in CASES.items()))
        yield audit


def test_no_unit_fails(hostile):
    failed = "SELECT repo, path FROM files WHERE status = 'failed' ORDER BY repo"
    assert hostile.rows(failed) == [
        ("deep-tf-json", "deep.tf.json"),
        ("deep-yaml", "data.yaml"),
        ("yaml-alias-cycle", "data.yaml"),
    ]
    assert hostile.rows("SELECT error FROM files WHERE repo = 'deep-tf-json' AND error <> ''") == [
        ("line 1: nesting is deeper than the limit of 200 levels",)
    ]


def test_the_neighbour_keeps_its_finding_and_its_impact(hostile):
    query = """
        SELECT findings.repo FROM findings JOIN impacts USING (repetition_id)
        WHERE findings.address = 'terraform_data.neighbour' AND impacts.elements = 3
    """
    assert {repo for (repo,) in hostile.rows(query)} == set(CASES)


@pytest.mark.parametrize("case", REASONS)
def test_a_limit_is_named(hostile, case):
    query = f"""
        SELECT concat(unresolved_reason, unknown_reason)
        FROM repetitions LEFT JOIN impacts USING (repetition_id)
        WHERE repetitions.repo = '{case}' AND repetitions.address = 'terraform_data.victim'
    """
    assert REASONS[case] in hostile.rows(query)[0][0]


@pytest.mark.parametrize(
    "case", ["huge-count", "doubled-string", "nested-setproduct", "nested-for", "yaml-alias-bomb"]
)
def test_diff_calls_unknown_what_is_past_a_limit(hostile, tmp_path, case):
    before = write_files(tmp_path, files_of(""))
    changes = json.loads(hostile.call("diff", before, case, "--format", "json").stdout)["changes"]
    [change] = changes
    assert (change["address"], change["action"]) == ("terraform_data.victim[*]", "unknown")
