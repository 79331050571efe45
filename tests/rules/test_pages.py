"""Each rule's page shows code that fires the rule, then code that does not."""

import re

import pytest

from pipeline import bundled
from tests.support.cli import Audit, tfaudit
from tests.support.git import write_files

RULES = bundled.rule_names()


@pytest.fixture(scope="module")
def fired(tmp_path_factory):
    audit = Audit(tmp_path_factory.mktemp("pages"))
    for rule in RULES:
        page = tfaudit("explain", rule).stdout
        examples = re.findall(r"```hcl\n(.*?)```", page, re.DOTALL)
        for side, text in zip(("example", "fix"), examples, strict=True):
            (folder := audit.folder / "docs" / rule / side).mkdir(parents=True)
            (folder / "main.tf").write_text(text)
            for state in re.findall(r'```json\n(\{"version".*?)```', page, re.DOTALL):
                write_files(audit.folder / "states", {f"{rule}/{side}/terraform.tfstate": state})
    audit.run("docs", "--states", "states", "--no-history", "--strict")
    return audit.rows("SELECT module_dir, rule FROM findings")


@pytest.mark.parametrize("rule", RULES)
def test_the_example_fires_and_the_fix_is_clean(fired, rule):
    assert (f"{rule}/example", rule) in fired
    assert [found for folder, found in fired if folder == f"{rule}/fix"] == []
