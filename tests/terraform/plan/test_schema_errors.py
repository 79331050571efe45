import pytest

from pipeline.terraform.providers.catalogue import Catalogue
from tests.support.plans import block, edited, prediction, resource


def output(value):
    return block('output "o"', f"value = {value}")


def errors(before, after):
    predicted = prediction(before, after)
    return predicted.validated(predicted.plan()).errors


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (resource("a") + output("terraform_data.a.@"), "has no attribute nope"),
        (resource("a", "count = 1") + output("terraform_data.a[0].@"), "has no attribute nope"),
        (resource("a", "count = 0") + output("terraform_data.a[*].@"), "has no attribute nope"),
        (resource("a", block("lifecycle", "ignore_changes = [@]")), "ignores nope"),
        (resource("a", "count = 0; @ = 1"), "sets nope"),
    ],
)
def test_a_name_that_a_built_in_type_lacks(text, error):
    before, after = edited(text, "input", "nope")
    (found,) = errors(before, after)
    assert error in found
    assert errors("", before) == errors(after, after) == ()


@pytest.mark.parametrize(
    "text",
    [
        resource("a", "for_each = { k = 1 }") + output("terraform_data.a.k.id"),
        resource("a", "input = { k = 1 }") + output("terraform_data.a.output.k"),
        resource("a", "count = 1") + output("try(terraform_data.a[0].nope, 1)"),
        resource("a", block("lifecycle", "ignore_changes = all")),
    ],
)
def test_what_only_looks_like_one(text):
    assert errors("", text) == ()


@pytest.mark.parametrize(
    ("version", "count"), [(Catalogue().versions["aws"], 1), ("4.67.0", 0), (None, 0)]
)
def test_a_provider_is_judged_only_at_the_version_of_the_catalogue(version, count):
    lock = block('provider "registry.terraform.io/hashicorp/aws"', f'version = "{version}"')
    files = {".terraform.lock.hcl": lock} if version else {}
    files["main.tf"] = resource("a", "@", "aws_eip")
    assert len(errors(*edited(files, "", "vpc = true"))) == count
