import pytest

from tests.support.plans import block, call, edited, prediction, resource


def output(value, more=""):
    return block('output "o"', f"value = {value}; {more}")


def condition(kind, text):
    return block(kind, f'condition = {text}; error_message = "no"')


def errors(before, after):
    predicted = prediction(before, after)
    return predicted.validated(predicted.plan()).errors


@pytest.mark.parametrize(
    ("files", "old", "new", "error"),
    [
        (resource("a") + output("terraform_data.@.id"), "a", "b", "b is not declared"),
        (block("locals", "@ = 1") + output("local.a"), "a", "b", "local.a is not declared"),
        (resource("a", "count = @") + output("terraform_data.a[1].id"), "2", "1", "index"),
        (
            resource("@") + resource("z", "depends_on = [terraform_data.a]"),
            *("a", "b", "terraform_data.a is not declared"),
        ),
        (
            resource("a", "depends_on = [@]") + resource("b", "input = terraform_data.a.id"),
            *("", "terraform_data.b", "a cycle through terraform_data.a, terraform_data.b"),
        ),
        (
            block('variable "v"', "default = @; " + condition("validation", "var.v < 2")),
            *("1", "2", "a validation of var.v fails"),
        ),
        (
            resource(
                "a",
                "count = @; " + block("lifecycle", condition("precondition", "count.index<1")),
            ),
            *("1", "2", "a precondition of terraform_data.a fails"),
        ),
        (output("1", condition("precondition", "@")), "true", "false", "precondition of output.o"),
        (block('variable "v"', 'default = "a"; type = @'), "string", "number", "fit its type"),
        (output("@(1)"), "tostring", "sensitive", "is not `sensitive`"),
        (resource("a", "provider = terraform@"), "", ".west", "terraform.west is not configured"),
        (
            {"main.tf": call("m"), "m/main.tf": block('variable "v"', "@")},
            *("default = 1", "", "var.v is required"),
        ),
        (
            {
                "main.tf": call("m") + output("module.m.a"),
                "m/m.tf": block('output "@"', "value=1"),
            },
            *("a", "b", "output.a is not declared"),
        ),
        (
            {"main.tf": resource("@"), "override.tf": resource("a", "input = 1")},
            *("a", "b", "overridden, but not declared"),
        ),
    ],
)
def test_an_edit_that_terraform_refuses(files, old, new, error):
    before, after = edited(files, old, new)
    (found,) = errors(before, after)
    assert error in found
    assert errors(after, before) == errors(after, after) == ()


@pytest.mark.parametrize(
    "text",
    [
        output("[for my_item in [{ a = 1 }] : my_item.a]"),
        output("try([][0], 1)"),
        block('variable "v"') + output("var.v ? [][0] : 1"),
        block('variable "v"', condition("validation", "var.v < 2")),
        output("sensitive(1)", "sensitive = true"),
        resource("a", "count = 0; " + block("lifecycle", condition("precondition", "false"))),
        resource(
            "a",
            block('dynamic "ebs_disk"', "for_each = [1]; " + block("content", "n=ebs_disk.value")),
            type="other_thing",
        ),
        call("m", "v = terraform_data.a.id") + resource("a", "input = module.m.o"),
    ],
)
def test_what_only_looks_faulty(text):
    child = {"m/main.tf": block('variable "v"') + output("1")}
    assert errors(child | {"main.tf": ""}, child | {"main.tf": text}) == ()


PASSING = {"m/main.tf": block('variable "v"') + output("var.v") + block('output "p"', "value = 1")}
GONE = block("locals", "@ = 1")


def provisioner(body):
    return block('provisioner "local-exec"', body)


@pytest.mark.parametrize(
    ("text", "old", "new", "error"),
    [
        (GONE + resource("r", provisioner("command = local.a")), "a", "b", "local.a is not"),
        (GONE + block('check "c"', condition("assert", "local.a")), "a", "b", "local.a is not"),
        (
            GONE + block('variable "v"', condition("validation", "var.v > local.a")),
            *("a", "b", "local.a is not"),
        ),
        (
            resource("@") + block("import", 'to = terraform_data.a; id = "x"'),
            *("a", "b", "terraform_data.a is not"),
        ),
        (
            resource("@")
            + resource("r", block("lifecycle", "replace_triggered_by = [terraform_data.a]")),
            *("a", "b", "terraform_data.a is not"),
        ),
        (resource("r", provisioner("command = @")), "1", "count.index", "has no count"),
        (
            block("locals", "a = 1") + resource("r", provisioner("when = destroy; command = @")),
            *("self.id", "local.a", "a destroy provisioner"),
        ),
        (
            resource("r", block("lifecycle", condition("postcondition", "@"))),
            *("can(self.id)", "false", "a postcondition"),
        ),
        (call("m", "v = 1; providers = { aws = aws@ }"), "", ".west", "aws.west is not"),
        (block("terraform", 'backend "s3" {}; @'), "", "cloud {}", "more than one backend"),
        (
            call("m", "v = terraform_data.a.id") + resource("a", "input = module.m.@"),
            *("p", "o", "a cycle through module.m, terraform_data.a"),
        ),
        (
            call("m", "v = 1; depends_on = [@]") + call("n", "v = module.m.p"),
            *("", "module.n", "a cycle through module.m, module.n"),
        ),
    ],
)
def test_an_error_outside_the_arguments_of_instances(text, old, new, error):
    before, after = edited(PASSING | {"main.tf": text}, old, new)
    assert any(error in each for each in errors(before, after))
    assert errors({"main.tf": ""}, before) == ()


@pytest.mark.parametrize(
    ("child", "old", "new", "error"),
    [
        (output("@"), "1", "local.a", "local.a is not declared"),
        (block('provider "aws"', "@"), 'alias = "a"', 'region = "a"', "cannot have count"),
    ],
)
def test_an_error_in_a_module_without_instances(child, old, new, error):
    (found,) = errors(*edited({"main.tf": call("m", "count = 0"), "m/main.tf": child}, old, new))
    assert error in found
