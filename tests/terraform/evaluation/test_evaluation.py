import pytest

from pipeline.terraform.configs.addresses import Step, spell
from pipeline.terraform.evaluation.expansion import InvalidRepetition
from pipeline.terraform.evaluation.imports import imports_in
from pipeline.terraform.values.model import Cause, Sensitive, Seq, Unknown
from pipeline.terraform.values.unknowns import peel, reasons_in
from tests.support.plans import block, call, evaluation, resource

INPUTS = (
    block('variable "lacking"')
    + block('variable "secret"', 'default = "s"; sensitive = true')
    + block('variable "names"', "type = list(string)")
    + resource("made", 'input = "given"')
)


def local(text, more=""):
    return evaluation(INPUTS + more + block("locals", f"v = {text}")).root.local("v")


def expansion(meta, more=""):
    return evaluation(INPUTS + more + resource("x", meta)).root.block("terraform_data.x").expansion


def causes_of(value):
    return {reason.cause for reason in reasons_in(value)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('true ? 1 : "a"', "1"),
        ("true ? 1 : [][0]", 1),
        ("null != null && null.a", False),
        ("var.lacking || true", True),
        ("try({}.a, 2)", 2),
        ("can([][0])", False),
        ("can(var.lacking)", True),
        ("length([var.lacking, terraform_data.made.id])", 2),
        ("var.lacking ? 3 : 3", 3),
        ('try(terraform_data.made.input, "")', "given"),
        ("null[*]", Seq(())),
        ("terraform_data.made[*].input", Seq(("given",))),
        ("terraform.workspace", "default"),
    ],
)
def test_known_values(text, expected):
    assert local(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("try(var.lacking.a, 1)", Cause.INPUT),
        ("can(tonumber(var.lacking))", Cause.INPUT),
        ("[for x in var.lacking : terraform_data.made.id]", Cause.INPUT),
        ('"${var.lacking}-${terraform_data.made.id}"', Cause.AFTER_APPLY),
        ("try({ a = terraform_data.made.id }, {})", Cause.AFTER_APPLY),
        ("[][0]", Cause.ERROR),
        ("local.undeclared", Cause.ERROR),
    ],
)
def test_unknown_values_say_why(text, cause):
    value = local(text)
    assert isinstance(value, Unknown)
    assert causes_of(value) == {cause}


def test_try_does_not_catch_the_error_of_a_local():
    assert causes_of(local("try(local.bad, 1)", block("locals", "bad = [][0]"))) == {Cause.ERROR}


@pytest.mark.parametrize(
    "text",
    [
        '"a${var.secret}"',
        "{ s = 1 }[var.secret]",
        "{ (var.secret) = 1 }",
        'var.secret == "" ? 1 : 2',
    ],
)
def test_sensitivity_spreads(text):
    assert isinstance(local(text), Sensitive)


def test_variables_are_converted_and_null_gives_way_to_the_default():
    child = (
        block('variable "a"', "type = object({ n = optional(number, 7), s = string })")
        + block('variable "b"', 'nullable = false; default = "d"')
        + block('output "o"', "value = [var.a.n, var.a.s, var.b, path.module]; sensitive = true")
    )
    root = call("m", "a = { s = 1 }; b = null") + block("locals", "v = module.m.o")
    value = evaluation({"main.tf": root, "m/main.tf": child}).root.local("v")
    assert isinstance(value, Sensitive)
    assert peel(value) == Seq((7, "1", "d", "m"))


def test_modules_that_feed_each_other_make_no_cycle():
    child = "".join(
        block(f'variable "{name}"') + block(f'output "{name}"', f"value = var.{name}")
        for name in "xy"
    )
    root = call("a", "x = 1; y = module.b.x") + call("b", "x = module.a.x; y = module.a.y")
    root += block("locals", "v = module.b.y")
    assert evaluation({"main.tf": root, "m/main.tf": child}).root.local("v") == 1


@pytest.mark.parametrize(
    ("meta", "keys"),
    [
        ("", [None]),
        ('count = "2"', [0, 1]),
        ("count = sensitive(1)", [0]),
        ('for_each = toset(["b", "a"])', ["a", "b"]),
        ("for_each = { k = terraform_data.made.id, s = var.secret }", ["k", "s"]),
        ('for_each = false ? toset(["a"]) : []', []),
        ("for_each = false ? var.lacking : []", []),
    ],
)
def test_instance_keys(meta, keys):
    assert expansion(meta).keys == keys


@pytest.mark.parametrize(
    ("meta", "refusal"),
    [
        ('for_each = ["a"]', InvalidRepetition.LIST),
        ("for_each = var.names", InvalidRepetition.LIST),
        ("for_each = toset([1])", InvalidRepetition.NON_STRING_SET),
        ('for_each = { for x in ["a", "a"] : x => x }', InvalidRepetition.DUPLICATE_KEYS),
        ("for_each = toset([var.secret])", InvalidRepetition.SENSITIVE),
        ("for_each = null", InvalidRepetition.NULL),
        ('for_each = "a"', InvalidRepetition.WRONG_TYPE),
        ("count = -1", InvalidRepetition.NEGATIVE),
        ("count = 1.5", InvalidRepetition.FRACTIONAL),
        ("count = 1; for_each = {}", InvalidRepetition.BOTH),
        ("count = [][0]", InvalidRepetition.ERROR),
    ],
)
def test_what_terraform_refuses(meta, refusal):
    assert (expansion(meta).keys, expansion(meta).refusal) == (None, refusal)


@pytest.mark.parametrize(
    ("meta", "cause"),
    [
        ("count = length(var.names)", Cause.INPUT),
        ("count = length(terraform_data.some[*].id)", Cause.INPUT),
        ("for_each = toset([terraform_data.made.id])", Cause.AFTER_APPLY),
        ("for_each = data.x_y.now.ids", Cause.OUTSIDE),
        ("for_each = data.x_y.late.ids", Cause.AFTER_APPLY),
        ("for_each = module.far.ids", Cause.OUTSIDE),
        ("count = 1000000000", Cause.LIMIT),
    ],
)
def test_unknown_keys_say_why(meta, cause):
    more = resource("some", "count = var.lacking") + call("far", source="a/b/c")
    more += block('data "x_y" "now"') + block(
        'data "x_y" "late"', "depends_on = [terraform_data.made]"
    )
    found = expansion(meta, more)
    assert (found.keys, found.refusal) == (None, None)
    assert {reason.cause for reason in found.reasons} == {cause}


def test_a_certificates_validation_options_give_keys_at_plan_time():
    body = (
        'domain_name = "a.test"; subject_alternative_names = ["b.test"]; validation_method = "DNS"'
    )
    options = "aws_acm_certificate.c.domain_validation_options"
    meta = f"for_each = {{ for o in {options} : o.domain_name => o.resource_record_name }}"
    assert expansion(meta, resource("c", body, "aws_acm_certificate")).keys == ["a.test", "b.test"]


def test_a_module_of_unknown_count_is_walked_once():
    files = {
        "main.tf": INPUTS + call("m", "count = var.lacking"),
        "m/m.tf": resource("x", "count = 2"),
    }
    _, child = evaluation(files).modules()
    assert spell(child.address) == "module.m[*]"
    assert child.block("terraform_data.x").expansion.keys == [0, 1]


def test_import_blocks_repeat():
    text = block(
        "import", 'for_each = { a = "1" }; to = module.m.x_y.z[each.key]; id = "i-${each.value}"'
    )
    (found,) = imports_in(evaluation(text).root)
    assert (found.to, found.id) == ((Step("module.m"), Step("x_y.z", "a")), "i-1")


def test_terragrunt_may_generate_the_variables_that_a_root_uses():
    files = {
        "main.tf": block("locals", "v = var.env"),
        "terragrunt.hcl": 'inputs = { env = "a" }\n',
    }
    assert evaluation(files).root.local("v") == "a"


def test_keys_are_spelled_as_terraform_spells_them():
    assert spell((Step("a.b", 'é"\n${x}\x01'),)) == 'a.b["é\\"\\n$${x}\\u0001"]'


def chain(first, step, length):
    lines = [f"l{at + 1} = {step.replace('@', f'local.l{at}')}" for at in range(length)]
    return block("locals", "; ".join([f"l0 = {first}", *lines, f"v = local.l{length}", "fine = 1"]))


def test_a_chain_of_locals_may_be_longer_than_the_stack():
    assert evaluation(chain("0", "@ + 1", 1500)).root.local("v") == 1500


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (chain('"x"', '"${@}${@}"', 60), Cause.LIMIT),
        (chain('"x"', "[@, @]", 60), Cause.LIMIT),
        (chain('"x"', "[@]", 1200), Cause.LIMIT),
        (chain("local.v", "@", 100), Cause.ERROR),
        (chain('templatefile("t", {})', "@", 1), Cause.LIMIT),
        (chain("[for a in range(1000) : [for b in range(1000) : a]]", "@", 1), Cause.LIMIT),
    ],
    ids=["string", "list", "depth", "cycle", "template", "loops"],
)
def test_a_runaway_value_spoils_only_itself(text, cause):
    root = evaluation({"main.tf": text, "t": '${templatefile("t", {})}'}).root
    assert causes_of(root.local("v")) == {cause}
    assert root.local("fine") == 1


def test_a_cycle_of_modules_ends():
    files = {"main.tf": call("m"), "m/m.tf": call("again", source="./")}
    _, child = evaluation(files).modules()
    assert child.block("module.again").target == "the module calls itself"


def test_a_splat_is_evaluated_once_for_all_instances():
    text = resource("a", "count = 3") + resource("b", "count = 3; input = terraform_data.a[*].id")
    first, _, last = evaluation(text).root.block("terraform_data.b").instances()
    assert first.argument("input") is last.argument("input")


def test_a_runaway_is_refused_sooner_the_second_time():
    loops = "[for a in range(1000) : [for b in range([1000, 10, 2][count.index]) : a]]"
    text = resource("a", f"count = 3; input = {loops}") + resource(
        "b", f"count = 2; input = {loops}"
    )
    root = evaluation(text).root
    runaway, large, small = root.block("terraform_data.a").instances()
    assert (
        causes_of(runaway.argument("input")) == causes_of(large.argument("input")) == {Cause.LIMIT}
    )
    assert not causes_of(small.argument("input"))
    assert not causes_of(root.block("terraform_data.b").instance(1).argument("input"))
