"""Each rule's page shows code that fires the rule, then code that does not."""

import re

import pytest

from pipeline import bundled
from tests.support.cli import Audit, tfaudit

RULES = bundled.rule_names()


@pytest.fixture(scope="module")
def fired(tmp_path_factory):
    audit = Audit(tmp_path_factory.mktemp("pages"))
    for rule in RULES:
        examples = re.findall(r"```hcl\n(.*?)```", tfaudit("explain", rule).stdout, re.DOTALL)
        for side, text in zip(("example", "fix"), examples, strict=True):
            (folder := audit.folder / "docs" / rule / side).mkdir(parents=True)
            (folder / "main.tf").write_text(text)
    audit.run("docs", "--no-history", "--strict")
    return audit.rows("SELECT module_dir, rule FROM findings")


@pytest.mark.parametrize("rule", RULES)
def test_the_example_fires_and_the_fix_is_clean(fired, rule):
    assert (f"{rule}/example", rule) in fired
    assert [found for folder, found in fired if folder == f"{rule}/fix"] == []
