import pytest


@pytest.fixture
def audit(tmp_path):
    # Imported here so that tests which do not need DuckDB do not load it.
    from tests.support.cli import Audit

    return Audit(tmp_path / "audit")
