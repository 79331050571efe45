import pytest

from pipeline.report.page import index_html
from tests.support.browsers import PROGRAMS, missing, open_browser
from tests.support.pages import AUDIT, Tab

_WATCH = """() => {
    window.trouble = [];
    for (const name of ["error", "unhandledrejection", "securitypolicyviolation"]) {
        addEventListener(name, (event) => trouble.push(`${name}: ${event.message}`));
    }
}"""


@pytest.fixture(scope="module", params=list(PROGRAMS))
def browser(request):
    if program := missing(request.param):
        pytest.skip(f"no {program} on the PATH")
    with open_browser(request.param) as driver:
        driver.script.add_preload_script(_WATCH)
        yield driver


@pytest.fixture
def tab(browser):
    """Fails the test on a script error or a breach of the content security policy."""
    tab = Tab(browser)
    yield tab
    assert tab.run("return window.trouble") == []


@pytest.fixture
def visit(tab, tmp_path):
    def load(audit=AUDIT, fragment="", width=1280):
        path = tmp_path / "index.html"
        path.write_text(index_html(audit), encoding="utf-8")
        return tab.load(path.as_uri() + fragment, width)

    return load
