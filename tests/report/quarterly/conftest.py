import pytest

from tests.support.quarters import audited_year


@pytest.fixture(scope="module")
def year(tmp_path_factory):
    return audited_year(tmp_path_factory)
