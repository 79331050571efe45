import pytest

from pipeline.analysis.settings import settings_for
from pipeline.config import Config
from pipeline.terraform.configs.tools import tool_of
from tests.support.plans import block, call, load, resource
from tests.support.projects import project_of

ENABLED = resource("a", "lifecycle {; enabled = true; }")
LOCK = 'provider "registry.{}/hashicorp/null" {{\n}}\n'.format
UNIT = 'include {\npath = find_in_parent_folders("root.hcl")\n}\n'


@pytest.mark.parametrize(
    ("files", "tool"),
    [
        ({}, None),
        ({".opentofu-version": "1.11.5"}, "tofu"),
        ({"other/.opentofu-version": "1.11.5"}, None),
        ({".opentofu-version": "1.11.5", "r/.terraform-version": "1.5.7"}, "terraform"),
        ({".opentofu-version": "1.11.5", ".terraform-version": "1.5.7"}, None),
        ({".tool-versions": "# terraform 1.5.7\r\nopentofu 1.11.5\r\n"}, "tofu"),
        ({"mise.toml": '\ufeff[tools]\n"aqua:opentofu/opentofu" = "1"'}, "tofu"),
        ({"mise.toml": "[tools"}, None),
        ({"r/.terraform.lock.hcl": LOCK("opentofu.org")}, "tofu"),
        ({"r/.terraform.lock.hcl": LOCK("terraform.io")}, "terraform"),
        ({"r/.terraform.lock.hcl": LOCK("terraform.io"), ".opentofu-version": "1"}, "tofu"),
        ({"r/terragrunt.hcl": UNIT, "root.hcl": 'terraform_binary = "/bin/tofu"'}, "tofu"),
        ({"r/terragrunt.hcl": "", "root.hcl": 'terraform_binary = "tofu"'}, None),
        ({"r/a.tofu": ""}, "tofu"),
        ({"r/a.tofu": ENABLED, "r/a.tf": ""}, None),
        ({"r/a.tf": call("m"), "r/m/a.tf": ENABLED, ".terraform-version": "1"}, "tofu"),
        ({"r/a.tf": block('provider "aws"', 'alias = "a"; for_each = {}')}, "tofu"),
        ({"r/a.tf": block("terraform", "encryption {; }")}, "tofu"),
        ({"r/a.tf": resource("a", 'input = urldecode("a")')}, "tofu"),
        ({"r/a.tf": resource("a", 'input = try(urldecode("a"), "urldecode()")')}, None),
    ],
)
def test_the_tool_is_known_from_the_repository(files, tool):
    loader = load({"r/main.tf": ""} | files)
    assert tool_of(loader, "r", loader.module("r"), None) == tool


def test_the_config_overrides_version_files():
    project = project_of(
        {"main.tf": "", ".terraform-version": "1"}, settings_for(Config(tool="tofu"))
    )
    (environment,) = project.environments(".")
    assert environment.tool(project.loader) == "tofu"
