import ast
import re
import tomllib
from pathlib import Path

import pytest

import pipeline
from pipeline.terraform.providers import quirks
from pipeline.terraform.providers.catalogue import Catalogue

TABLE = tomllib.loads(quirks.FILE.read_text(encoding="utf-8"))


@pytest.mark.parametrize("kind", TABLE)
def test_each_entry_has_a_reason_and_is_read(kind):
    entries = TABLE[kind] if isinstance(TABLE[kind], list) else [TABLE[kind]]
    assert all(entry["why"].endswith(".") for entry in entries)
    assert hasattr(quirks, kind.upper())


def test_named_attributes_exist_where_the_catalogue_has_the_provider():
    catalogue = Catalogue()
    providers = {each.name.partition("_")[0] for each in catalogue.outlines()}
    named = [
        *quirks.UNIQUE_ATTRIBUTES,
        *quirks.NEVER_NULL,
        *quirks.STORED_ARGUMENTS,
        *quirks.RENDERED_ATTRIBUTES,
        *quirks.VALIDATION_OPTIONS,
        *quirks.NUMBERED_LISTS,
        *quirks.SHARED_ATTRIBUTES,
    ]
    checked = [pair for pair in named if pair[0].partition("_")[0] in providers]
    assert checked
    for type_, attribute in checked:
        assert attribute in (catalogue.resource(type_) or catalogue.data_source(type_)).members


def test_no_code_names_a_resource_type():
    types = {each.name for each in Catalogue().outlines()}
    top = Path(pipeline.__file__).parent
    paths = [path for name in ("terraform", "analysis") for path in (top / name).rglob("*.py")]
    found = []
    for path in paths:
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and node not in docstrings:
                words = re.findall(r"\w+", str(node.value))
                found += [(path.name, word) for word in words if word in types]
    assert found == []


@pytest.mark.parametrize(
    ("argument", "one", "other", "is_same"),
    [
        ("protocol", "TCP", "6", True),
        ("protocol", "tcp", "17", False),
        ("location", "West Europe", "westeurope", True),
        ("name", "example.com.", "example.com", True),
        ("name", "Web", "web", False),
    ],
)
def test_spellings(argument, one, other, is_same):
    normal = quirks.SPELLINGS[argument].normal
    assert (normal(one) == normal(other)) is is_same


def test_a_generated_name_ends_in_a_timestamp_and_a_counter():
    assert quirks.GENERATED_NAMES.may_include("web-2024010112000000000000000a")
    assert not quirks.GENERATED_NAMES.may_include("web-production")
