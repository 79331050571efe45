import pytest

from pipeline.terraform.functions.json_text import from_data
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.states.agreement import Agreement, agreement


@pytest.mark.parametrize(
    ("name", "configured", "stored", "expected"),
    [
        ("port", "80", 80, "EQUAL"),
        ("name", "web-1", "web-10", "DIFFERS"),
        ("instance_type", "t3.small", "t3.large", "DIFFERS"),
        ("cidr_block", "10.0.1.0/24", "10.0.2.0/24", "DIFFERS"),
        ("size", 10, 20, "DIFFERS"),
        ("tags", {"a": "1"}, {"b": "1"}, "DIFFERS"),
        ("protocol", "all", "-1", "RESPELLED"),
        ("location", "West Europe", "westeurope", "RESPELLED"),
        ("engine_version", "5.7", "5.7.44", "RESPELLED"),
        ("role", "deploy", "arn:aws:iam::1:role/deploy", "RESPELLED"),
        ("user_data", "echo", "a" * 40, "RESPELLED"),
        ("policy", '{"a": [1]}', '{"a":1}', "RESPELLED"),
        ("timeout", "1h", "3600s", "RESPELLED"),
        ("policy", '{"a": ["x", "y"]}', '{"a": ["x", "z"]}', "DIFFERS"),
        ("password", "x", None, "DOUBTFUL"),
        ("iops", 3000, 0, "DOUBTFUL"),
        ("tags", {"a": "1"}, None, "DIFFERS"),
        ("tags", {"a": "1"}, {"a": "1", "b": "2"}, "DIFFERS"),
        ("zones", ["b", "a"], ["a", "b"], "RESPELLED"),
    ],
)
def test_what_a_provider_may_have_made_of_a_value(name, configured, stored, expected):
    found = agreement(name, from_data(configured), from_data(stored), Member("string"))
    assert found is Agreement[expected]


@pytest.mark.parametrize(
    ("configured", "stored"), [("A", "a"), (1, "1"), ("x", None), ([1, 2], [2, 1])]
)
def test_an_untyped_argument_is_stored_as_it_is_given(configured, stored):
    assert (
        agreement("input", from_data(configured), from_data(stored), Member()) is Agreement.DIFFERS
    )
