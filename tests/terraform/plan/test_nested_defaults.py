import pytest

from tests.support.plans import actions, block, edited, resource

INDEX = 'name = "i"; range_key = "r"; projection_type = "ALL"'


@pytest.mark.parametrize(
    ("type", "old", "new", "action"),
    [
        (
            "aws_ecr_repository",
            "",
            'encryption_configuration {; encryption_type = "AES256"; }',
            None,
        ),
        (
            "aws_ecr_repository",
            "encryption_configuration {}",
            'encryption_configuration {; encryption_type = "AES256"; }',
            "unknown",
        ),
        (
            "aws_ecr_repository",
            'encryption_configuration {; encryption_type = "AES256"; }',
            "",
            "unknown",
        ),
        (
            "aws_ecr_repository",
            'encryption_configuration {; encryption_type = "AES256"; }',
            'encryption_configuration {; encryption_type = "KMS"; }',
            "replace",
        ),
        (
            "aws_ecs_task_definition",
            "",
            block("runtime_platform", 'cpu_architecture = "X86_64"'),
            "unknown",
        ),
        ("aws_ecs_task_definition", "", block("volume", 'name = "data"'), "replace"),
        ("aws_dynamodb_table", "", block("local_secondary_index", INDEX), "replace"),
    ],
)
def test_a_nested_part_replaces_only_if_it_is_known_to_differ(type, old, new, action):
    sides = edited(resource("a", "@", type), old.replace("; ", "\n"), new.replace("; ", "\n"))
    assert actions(*sides).get(f"{type}.a") == action
