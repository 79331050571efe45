import pytest

from pipeline.analysis.settings import Settings
from pipeline.fix.outcomes import Flag
from pipeline.terraform.roots.environments import StatedEnvironment
from tests.support.fixes import TEAM, block, counted, fixed, resource

ROOT = {"infra/main.tf": TEAM, "infra/terraform.tfvars": 'names = ["a", "b"]'}
OTHER = 'names = ["b", "c"]'
LOCAL = block("locals", 'names = ["a", "b"]') + counted("local.names")


@pytest.mark.parametrize(
    "files",
    [
        {"deploy/customers/acme.tfvars": OTHER},
        {"infra/backend.tfvars": OTHER},
        {"infra/env/prod.json": '{"names": ["b", "c"]}'},
    ],
)
def test_a_variables_file_of_no_known_environment(files):
    assert fixed(ROOT | files).reason() == "unread-caller"
    stated = Settings(environments=(StatedEnvironment("infra", "only"),))
    assert fixed(ROOT | files, settings=stated).moves


@pytest.mark.parametrize(
    "caller",
    [
        {"p/main.tf": block('module "m"', 'source = "../m"', 'names = ["a"]')},
        {"p/terragrunt.hcl": block("terraform", 'source = "../m"') + 'inputs = { names = ["a"] }'},
    ],
)
def test_a_called_module_that_has_variables_files_too(caller):
    assert fixed(caller | {"m/main.tf": TEAM, "m/prod.tfvars": OTHER}).reason() == "unread-caller"


@pytest.mark.parametrize(
    "files",
    [
        {"infra/example.tfvars": OTHER},
        {"infra/backend.tfvars": 'bucket = "b"'},
        {"deploy/acme.tfvars": f"{OTHER}\nforeign = 1"},
        {"web/main.tf": block('variable "names"'), "web/prod.tfvars": OTHER},
        {"web/main.tf": block('variable "names"'), "deploy/web.tfvars": OTHER},
    ],
)
def test_a_file_that_is_for_something_else(files):
    assert fixed(ROOT | files).moves


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ('filemd5("${path.module}/main.tf")', "value-may-change"),
        ('[for f in fileset(path.module, "**") : filesha1(f)]', "value-may-change"),
        ('[for f in fileset(path.module, "*.sh") : filesha1(f)]', None),
    ],
)
def test_source_that_is_hashed(value, reason):
    assert fixed(LOCAL + resource("h", f"triggers_replace = {value}")).reason() == reason


@pytest.mark.parametrize("path", ["path.cwd", "abspath(path.root)"])
def test_terragrunt_runs_a_copy_under_another_name(path):
    module = {"m/main.tf": LOCAL.replace('"a"', f"basename({path})")}
    unit = {"u/terragrunt.hcl": block("terraform", 'source = "../m"')}
    assert fixed(module).moves
    assert not fixed(module | unit, Flag.ASSUME_DEFAULTS).moves


def test_source_that_a_called_module_hashes():
    files = {
        "main.tf": LOCAL + block('module "m"', 'source = "./m"'),
        "m/main.tf": resource("stamp", 'input = filemd5("${path.root}/main.tf")'),
    }
    assert fixed(files).reason() == "value-may-change"


@pytest.mark.parametrize(
    ("reader", "reason"),
    [
        (resource("h", 'input = file("../app/main.tf")'), "value-may-change"),
        (
            resource("h", 'input = [for f in ["main.tf"] : filemd5("../app/${f}")]'),
            "value-may-change",
        ),
        (
            resource("h", 'input = [for f in fileset("..", "app/*") : file("../${f}")]'),
            "value-may-change",
        ),
        (block('data "local_file" "f"', 'filename = "../app/main.tf"'), "value-may-change"),
        (block('data "archive_file" "f"', 'source_dir = ".."'), "value-may-change"),
        (resource("h", 'input = file("main.tf")'), None),
    ],
)
def test_source_that_another_root_module_reads(reader, reason):
    assert fixed({"app/main.tf": LOCAL, "other/main.tf": reader}).reason() == reason


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("profiles/context.prod", 'names = ["x"]\n', "unread-caller"),
        ("vars/prod", '\ufeffnames = ["x"]\r\n', "unread-caller"),
        ("vars/prod.env", "names=x\nHOME=y\n", None),
        ("config/logo.png", "\0\1\2", None),
    ],
)
def test_a_variables_file_may_have_any_name(path, text, reason):
    files = {"main.tf": TEAM, "terraform.tfvars": 'names = ["a", "b"]', path: text}
    assert fixed(files).reason() == reason
