from tests.support.quarters import audited_year
from tools.table_reference import PAGE, reference


def test_the_page_is_current(tmp_path_factory):
    warehouse = audited_year(tmp_path_factory).audit.warehouse
    assert PAGE.read_text(encoding="utf-8") == reference(warehouse), "run `make docs`"
