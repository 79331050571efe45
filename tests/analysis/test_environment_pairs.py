from pipeline.analysis.affected_roots import diff_projects
from tests.support.plans import block, edited, resource
from tests.support.projects import project_of


def planned(before, after):
    return {
        (each.root, each.environment): (each.status, [c.action for c in each.plan.changes])
        for each in diff_projects(project_of(before), project_of(after)).plans
    }


def test_mentioning_a_workspace_neither_creates_nor_destroys_it():
    text = resource("a", "input = @") + resource("b")
    sides = edited(text, "1", 'terraform.workspace == "prod" ? 2 : 1')
    expected = {(".", "default"): ("kept", []), (".", "prod"): ("kept", ["update"])}
    assert planned(*sides) == planned(*reversed(sides)) == expected


def test_a_workspace_that_could_not_be_planned_before_is_new():
    text = resource("a", "input = { dev = 1 @ }[terraform.workspace]")
    sides = edited(text, "", ", prod = 2")
    assert planned(*sides)[".", "prod"] == ("added", ["create"])
    assert planned(*reversed(sides))[".", "prod"] == ("removed", ["delete"])


def test_a_new_variables_file_is_a_new_environment():
    before = {"main.tf": block('variable "v"') + resource("a", "input = var.v")}
    found = planned(before, before | {"prod.tfvars": "v = 1"})
    assert found == {(".", "prod"): ("added", ["create"])}


def test_a_variables_file_that_starts_to_matter_is_no_new_environment():
    before = {"app/main.tf": resource("a", "input = 1"), "app/prod.tfvars": "v = 1"}
    after = before | {"app/main.tf": block('variable "v"') + resource("a", "input = var.v")}
    assert planned(before, after)["app", "prod"] == ("kept", [])


def test_a_renamed_root_keeps_the_state_that_its_backend_names():
    text = block("terraform", block('backend "s3"', 'bucket = "b"; key = "k"')) + resource("a")
    before = {"old/main.tf": text}
    assert planned(before, {"new/main.tf": text}) == {("new", "default"): ("kept", [])}
    assert planned(before, {"new/main.tf": text.replace('"k"', '"l"')}) == {
        ("new", "default"): ("added", ["create"]),
        ("old", "default"): ("removed", ["delete"]),
    }
