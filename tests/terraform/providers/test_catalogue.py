"""The shipped facts. A regenerated catalogue that loses one of these has gone wrong."""

import pytest

from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.providers.schema import ImportFormat
from tools.provider_facts import figures

CATALOGUE = Catalogue()


def member(address):
    type, *path = address.split(".")
    found = CATALOGUE.resource(type)
    for name in path:
        found = found.members[name]
    return found


def types_of(provider):
    return [each for each in CATALOGUE.outlines() if each.provider == provider]


def test_types_carry_their_providers_version():
    assert CATALOGUE.resource("aws_vpc").version == CATALOGUE.versions["aws"]
    assert CATALOGUE.data_source("aws_partition").members["partition"].computed
    assert CATALOGUE.resource("aws_partition") is None


def test_every_aws_type_without_id_names_what_to_use_instead():
    without_id = [each for each in types_of("aws") if not each.has_id]
    assert len(without_id) == 200
    # An account has just one of each of these.
    assert [each.name for each in without_id if not each.identity] == [
        "aws_iam_outbound_web_identity_federation",
        "aws_notifications_organizations_access",
        "aws_uxc_account_customizations",
    ]


def test_identities_and_copies_name_real_members():
    for each in CATALOGUE.outlines():
        assert set(each.identity) <= each.members.keys(), each.name
        assert each.id_copies is None or each.members[each.id_copies].is_argument


@pytest.mark.parametrize(("provider", "floor"), [("aws", 0.95), ("google", 0.9), ("azurerm", 0.9)])
def test_most_arguments_have_an_answer(provider, floor):
    answered, total = figures.answered(types_of(provider))
    assert answered / total >= floor


def test_most_aws_types_have_an_import_format():
    classified, total = figures.with_import_format(types_of("aws"))
    assert classified / total >= 0.9


@pytest.mark.parametrize(
    ("address", "answer"),
    [
        ("aws_s3_bucket.bucket", "replace"),
        ("aws_iam_user.name", "update"),
        ("aws_security_group.ingress", "update"),
        ("aws_instance.user_data", "conditional"),
        ("aws_instance.root_block_device.volume_size", "update"),
        ("aws_instance.root_block_device.encrypted", "replace"),
        ("aws_ecs_task_definition.container_definitions", "replace"),
        ("aws_dynamodb_table.name", "replace"),
        ("google_storage_bucket.location", "replace"),
        ("google_storage_bucket.labels", "update"),
        ("azurerm_resource_group.name", "replace"),
        ("azurerm_subnet.address_prefixes", "update"),
        ("null_resource.triggers", "replace"),
        ("random_password.length", "replace"),
        ("terraform_data.input", "update"),
        ("terraform_data.triggers_replace", "replace"),
    ],
)
def test_update_or_replace(address, answer):
    assert member(address).on_change == answer


@pytest.mark.parametrize(
    ("address", "answer"),
    [
        ("aws_s3_bucket.arn", "unknown"),
        ("aws_s3_bucket.region", "early"),
        ("aws_subnet.outpost_arn", "known"),
        ("aws_acm_certificate.domain_validation_options", "partial"),
        ("aws_acm_certificate.domain_validation_options.domain_name", "early"),
        ("aws_acm_certificate.domain_validation_options.resource_record_name", "unknown"),
        ("google_storage_bucket.self_link", "unknown"),
        ("random_id.hex", "unknown"),
    ],
)
def test_what_a_create_plan_knows(address, answer):
    assert member(address).at_create == answer


def test_defaults_and_values_that_an_update_recomputes():
    assert member("aws_iam_role.path").default == "/"
    assert member("aws_iam_role.arn").at_update == "kept"
    assert member("aws_launch_template.latest_version").at_update == "unknown"


@pytest.mark.parametrize(
    ("type", "argument"),
    [
        ("aws_s3_bucket", "bucket"),
        ("aws_iam_role", "name"),
        ("aws_vpc", None),
        ("aws_db_instance", None),
        ("aws_cloudwatch_event_rule", None),
        ("aws_s3_bucket_acl", None),
    ],
)
def test_id_copies(type, argument):
    assert CATALOGUE.resource(type).id_copies == argument


@pytest.mark.parametrize(
    ("type", "form"),
    [
        ("aws_vpc_endpoint_private_dns", ImportFormat(None, ("vpc_endpoint_id",))),
        (
            "aws_lambda_runtime_management_config",
            ImportFormat(",", ("function_name", "qualifier"), may_be_empty=(1,)),
        ),
        ("aws_iam_role_policy", ImportFormat(":", ("role", "name"), open_ended=True)),
        ("aws_iam_role_policy_attachment", ImportFormat("/", ("role", "policy_arn"), (), True)),
    ],
)
def test_import_formats(type, form):
    assert CATALOGUE.resource(type).import_formats == (form,)
