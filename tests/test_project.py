"""What the docs promise about the project's own shape."""

import re
from collections import Counter
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", PROJECT / "CONTRIBUTING.md", *sorted(PROJECT.glob("docs/**/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (PROJECT / "README.md").read_text()
    pages = [page.relative_to(PROJECT).as_posix() for page in PAGES[1:]]
    assert [page for page in pages if f"({page})" not in readme] == []


def test_the_architecture_names_files_that_exist():
    text = (PROJECT / "docs" / "architecture.md").read_text()
    named = re.findall(r"`([\w/]+(?:\.py|\.sql|\.toml|/))`", text)
    tops = ("pipeline", "sql", "tests", "tools")
    paths = [f"/{p.relative_to(PROJECT)}" for top in tops for p in (PROJECT / top).rglob("*")]
    paths += [f"/{top}" for top in tops]
    assert len(named) > 50
    assert [n for n in named if not any(p.endswith(f"/{n.rstrip('/')}") for p in paths)] == []


def test_no_two_public_classes_share_a_name():
    sources = (file.read_text() for file in (PROJECT / "pipeline").rglob("*.py"))
    names = Counter(name for text in sources for name in re.findall(r"(?m)^class ([A-Z]\w*)", text))
    assert [name for name, count in names.items() if count > 1] == []
