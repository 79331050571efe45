"""missing-id, redundant-id and import-id-format."""

import pytest


def test_missing_id_names_what_to_read_instead(finding):
    single = finding("id_attribute", "output.direct", "missing-id")
    several = finding("id_attribute", "output.multi_part", "missing-id")
    assert single["advice"] == "Read vpc_endpoint_id instead."
    assert several["advice"].startswith("Read function_name and qualifier instead")


def test_another_major_version_lowers_confidence_and_an_unknown_type_is_silent(finding):
    row = finding("wording", "output.ids", "missing-id")
    assert row["confidence"] == "low"
    assert row["message"].endswith("but old_provider/main.tf asks for ~> 5.0, which may differ.")


def test_redundant_id_is_raised_where_it_makes_a_key_unknown(finding):
    plain = finding("id_attribute", "output.copy_of_bucket", "redundant-id")
    in_key = finding("wording", "terraform_data.by_bucket", "redundant-id")
    unknown = finding("wording", "terraform_data.by_bucket", "unknown-key")
    assert (plain["severity"], in_key["severity"]) == ("info", "medium")
    assert unknown["advice"].startswith("Read aws_s3_bucket.logs.bucket instead")


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("wrong_separator", '"fn:prod" has no "," between its parts'),
        ("three_parts", '"a,b,c" has 3 parts instead of 2'),
        ("required_part_empty", '",prod" leaves function_name empty'),
    ],
)
def test_import_id_format_shows_the_fault_and_the_form(finding, name, problem):
    row = finding("import_ids", f"aws_lambda_runtime_management_config.{name}", "import-id-format")
    assert problem in row["message"]
    assert row["advice"].endswith("as function_name,qualifier.")


def test_a_partly_known_id_shows_where_the_unknown_text_is(finding):
    row = finding("harder_ids", "aws_lambda_runtime_management_config.h", "import-id-format")
    assert row["message"].startswith('The import ID "${…},live,x" has at least 3 parts instead of')


def test_missing_id_promises_no_identifier_where_there_is_none(finding):
    row = finding("harder_ids", "output.one_per_account", "missing-id")
    assert row["advice"].startswith("No attribute is known to identify it.")
