import pytest

from pipeline.sources.modules.addresses import ModuleAddress, parse_module_source
from pipeline.sources.modules.versions import select_version


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("git::https://git.example/A/b.git", ("git.example", "a/b", ".")),
        (
            "git::https://u:p@git.example/a/b//m/n/?depth=1&ref=v1",
            ("git.example", "a/b", "m/n", "v1"),
        ),
        ("git::ssh://git@git.example:22/a/b.git//m?ref=x/y", ("git.example", "a/b", "m", "x/y")),
        ("git@git.example:a/b.git//m?ref=v1+x", ("git.example", "a/b", "m", "v1+x")),
        ("git::git@git.example:a/b.git", ("git.example", "a/b", ".")),
        ("git::git@git.example:a/b.git?ref=v1//m", ("git.example", "a/b", ".", "v1//m")),
        ("github.com/a/b//m?ref=v1", ("github.com", "a/b", "m", "v1")),
        ("github.com/a/b/m", ("github.com", "a/b", "m")),
        ("git::file:///srv/b.git//m", ("", "srv/b", "m")),
        ("a/vpc/aws//modules/x", ("github.com", "a/terraform-aws-vpc", "modules/x", None, True)),
        ("registry.terraform.io/a/vpc/aws", ("github.com", "a/terraform-aws-vpc", ".", None, True)),
        ("tf.example/a/vpc/aws", (None, "a/terraform-aws-vpc", ".", None, True)),
        ("gitlab.com/a/vpc/aws", (None, "a/terraform-aws-vpc", ".", None, True)),
        ("https://git.example/a/b.zip", None),
        ("s3::https://s3.example/a/b.git", None),
        ("hg::https://git.example/a/b", None),
        ("github.com/a/b//../c", None),
        ("modules/vpc", None),
    ],
)
def test_sources(source, expected):
    assert parse_module_source(source) == (expected and ModuleAddress(*expected))


TAGS = ["v1.2.0", "v1.2.9", "1.10.0", "v2.0.0", "v2.1.0-rc1", "v3", "latest"]


@pytest.mark.parametrize(
    ("constraints", "tag"),
    [
        (None, "v2.0.0"),
        ("1.2", "v1.2.0"),
        ("= v1.2.9", "v1.2.9"),
        ("~> 1.2", "1.10.0"),
        ("~> 1.2.0", "v1.2.9"),
        ("~> 1", "v2.0.0"),
        (">= 1.2, < 2, != 1.10.0", "v1.2.9"),
        ("2.1.0-rc1", "v2.1.0-rc1"),
        ("> 2.0.0", None),
        ("newest", None),
    ],
)
def test_versions(constraints, tag):
    assert select_version(TAGS, constraints) == tag
