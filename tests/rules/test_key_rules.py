"""unknown-key, impure-key, sensitive-key, invalid-repetition and iterator-shadowing."""

import pytest


def test_a_key_that_works_while_its_upstream_exists_ranks_lower(finding):
    single = finding("known_at_plan", "terraform_data.generated_arn", "unknown-key")
    repeated = finding("unusable_keys", "terraform_data.computed_ids", "unknown-key")
    assert single["message"] == (
        "The keys need aws_s3_bucket.logs.arn, which is known only after apply. Plans work as long "
        "as what it comes from already exists, and fail in a new environment or when that is "
        "replaced."
    )
    assert (single["severity"], repeated["severity"]) == ("medium", "high")


def test_an_unknown_key_from_a_caller_names_the_callers_file(finding):
    row = finding("keys_through_functions", "terraform_data.by_id", "unknown-key")
    assert row["message"].startswith("The keys need terraform_data.src.id (main.tf),")


def test_impure_keys_either_fail_or_churn(finding):
    fails = finding("unusable_keys", "terraform_data.uuid_through_local", "impure-key")
    churns = finding("unusable_keys", "terraform_data.plan_time", "impure-key")
    assert fails["message"] == (
        "The keys come from uuid() in local.stamp, which has no value until apply,"
        " so every plan fails."
    )
    assert churns["message"].endswith("whenever a key moves on.")


def test_a_sensitive_key_names_the_secret_but_not_its_value(finding):
    row = finding("unusable_keys", "terraform_data.secret", "sensitive-key")
    assert row["message"].startswith(
        "The for_each value derives from var.secret, which is sensitive."
    )


@pytest.mark.parametrize(
    ("address", "start"),
    [
        ("typed_list", "for_each is given a list"),
        ("typed_numbers", "for_each is given a set whose elements are not strings"),
        ("both", "The block has both count and for_each"),
        ("duplicate_in_tfvars", "Two elements give the same key"),
    ],
)
def test_an_invalid_repetition_says_what_is_refused(finding, address, start):
    row = finding("refusals", f"terraform_data.{address}", "invalid-repetition")
    assert row["message"].startswith(start)


def test_shadowing_is_info_unless_it_hides_a_field(finding):
    harmless = finding("dynamic_blocks", "example_dashboard.shadowed", "iterator-shadowing")
    broken = finding("wording", "example_firewall.main", "iterator-shadowing")
    assert (harmless["severity"], broken["severity"]) == ("info", "high")
    assert broken["message"].endswith("It reads port, which only the outer element has.")


@pytest.mark.parametrize(
    ("case", "address", "cause", "advice"),
    [
        (
            "count_on_input_from_deferred_data",
            "data.aws_partition.fallback",
            "The depends_on of module.tower (main.tf:9) puts off",
            "Remove the depends_on from module.tower,",
        ),
        (
            "deferred_reads",
            "terraform_data.ordered",
            "The depends_on of data.aws_subnets.ordered (main.tf:8) puts off",
            "Remove the depends_on, if",
        ),
        ("deferred_reads", "terraform_data.referring", "refers to aws_vpc.main,", "Take the keys"),
        ("deferred_reads", "terraform_data.tested", "only because can()", "Take can() off"),
        ("deferred_reads", "terraform_data.whole_block", "only because try()", "Take try() off"),
        ("unknown_key_try_cause", "terraform_data.member", "only because try()", "Take try() off"),
        ("deferred_reads", "terraform_data.unknown_without_try", "after apply. Plans", "Use a map"),
    ],
)
def test_an_unknown_key_names_what_makes_it_unknown(finding, case, address, cause, advice):
    row = finding(case, address, "unknown-key")
    assert cause in row["message"]
    assert row["advice"].startswith(advice)


def test_one_instance_of_a_repeated_block_counts_as_one_resource(finding):
    row = finding("deferred_reads", "terraform_data.one_instance", "unknown-key")
    assert "The same goes for terraform_data.team.id." in row["message"]
    assert row["severity"] == "medium"
