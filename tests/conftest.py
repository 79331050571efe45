import pytest


@pytest.fixture
def audit(tmp_path):
    # Imported here so that tests which do not need DuckDB do not load it.
    from tests.support.cli import Audit

    return Audit(tmp_path / "audit")


@pytest.fixture
def numbers_beside(monkeypatch):
    """Makes a fix leave each map of numbers beside its list, as for a list whose order is read."""
    from pipeline.fix import driver
    from pipeline.fix.strategies.numbered_elements.strategy import propose

    monkeypatch.setattr(driver, "SIMPLIFIERS", [s for s in driver.SIMPLIFIERS if s is not propose])
