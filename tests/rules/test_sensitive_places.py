"""A sensitive value that is declared in another module is given with its place."""

from tests.support.cli import audit_of

USERS = """variable "users" {
  default   = ["ada"]
  sensitive = %s
}
"""
REPEATED = 'resource "terraform_data" "it" {\n  for_each = toset(var.users)\n}\n'
CALL = 'module "m" {\n  source = "../module"\n  users  = var.users\n}\n'


def test_a_callers_variable_is_told_from_the_modules_own(tmp_path_factory):
    files = {
        "module/main.tf": USERS % "false" + REPEATED,
        "app/main.tf": CALL,
        "app/variables.tf": "\n" + USERS % "true",
        "own/main.tf": USERS % "true" + REPEATED,
    }
    rows = audit_of(tmp_path_factory, files).objects("FROM findings WHERE rule = 'sensitive-key'")
    found = {row["module_dir"]: row["message"] for row in rows}
    assert "from var.users (app/variables.tf:2), which is sensitive" in found["module"]
    assert "from var.users, which is sensitive" in found["own"]
