"""CI jobs tell whether a variables file goes with a workspace of its name."""

import pytest

from pipeline.analysis.affected_roots import diff_projects
from tests.support.cli import Audit
from tests.support.git import write_files
from tests.support.projects import project_of

JOB = ".github/workflows/deploy.yml"
PLAN = "run: |\n  terraform plan \\\n    -var-file=prod.tfvars\n"
SELECT = "terraform workspace select prod\n"
MAIN = """
variable "names" {}
resource "terraform_data" "it" {
  count            = terraform.workspace == "default" ? length(var.names) : 0
  triggers_replace = var.names[count.index]
}
"""
ROOT = {"app/main.tf": MAIN, "app/prod.tfvars": 'names = ["a", "b", "c"]'}


@pytest.mark.parametrize(
    ("files", "workspace"),
    [
        ({JOB: PLAN}, "default"),
        ({JOB: PLAN + "  cd ${{ github.workspace }}\n  init workspace_key_prefix=x"}, "default"),
        ({JOB: PLAN, "app/Makefile": f"mine:\n\t{SELECT}"}, "default"),
        ({}, "prod"),
        ({JOB: "run: tflint --var-file=prod.tfvars"}, "prod"),
        ({JOB: PLAN + f"  {SELECT}"}, "prod"),
        ({JOB: PLAN + "env:\n  TF_WORKSPACE: prod\n"}, "prod"),
        ({JOB: PLAN + "  ./enter.sh\n", "enter.sh": SELECT}, "prod"),
        ({JOB: PLAN, "app/main.tf": MAIN.replace('"default"', '"dev"')}, "prod"),
    ],
)
def test_workspace_of_a_variables_file(files, workspace):
    found = project_of(ROOT | files).environments("app")
    assert {each.name: each.workspace for each in found}["prod"] == workspace


def test_a_later_run_notices_an_edit_to_the_job_alone(tmp_path):
    audit, seen = Audit(tmp_path / "audit"), []
    for job in (PLAN, PLAN + f"  {SELECT}"):
        write_files(tmp_path / "repo", ROOT | {JOB: job})
        audit.run(tmp_path / "repo")
        [(message,)] = audit.rows("SELECT message FROM findings WHERE rule = 'index-drift'")
        seen.append("no instances" in message)
    assert seen == [False, True]


def test_a_first_job_moves_no_state_to_another_workspace():
    after = ROOT | {JOB: PLAN, "app/more.tf": 'resource "terraform_data" "more" {}'}
    (planned,) = diff_projects(project_of(ROOT), project_of(after)).plans
    assert [change.action for change in planned.plan.changes] == ["create"]
