import pytest

from tests.support.cli import Audit
from tests.support.rule_cases import CASES, case_names


@pytest.fixture(scope="session")
def cases(tmp_path_factory):
    """One audit of every rule case, each as a repository."""
    audit = Audit(tmp_path_factory.mktemp("rules"))
    audit.run(*(CASES / name for name in case_names()), "--no-history", "--jobs", "1")
    return audit


@pytest.fixture(scope="session")
def finding(cases):
    rows = cases.objects("SELECT * FROM findings")

    def find(case, address, rule):
        (row,) = (r for r in rows if (r["repo"], r["address"], r["rule"]) == (case, address, rule))
        return row

    return find
