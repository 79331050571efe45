import pytest

from pipeline.analysis.identity.positional import PositionAnalysis
from pipeline.analysis.identity.spreads import placed_round_robin, spreads
from pipeline.analysis.module_groups import module_groups
from pipeline.analysis.tracing import trace_group
from pipeline.ingest.extract import extract
from tests.support.impacts import impacts, tree_of
from tests.support.projects import project_of, remote_to

LISTS = 'locals {\n names = ["a", "b", "c"]\n zones = ["x", "y"]\n}\n'
BY_VARIABLE = """
variable "names" {}
resource "aws_sqs_queue" "q" {
  count = length(var.names)
  name  = var.names[count.index]
}
output "ids" { value = aws_sqs_queue.q[*].id }
"""


def block(address, count, **arguments):
    type_, name = address.split(".")
    body = "".join(f" {key} = {value}\n" for key, value in arguments.items())
    return f'resource "{type_}" "{name}" {{\n count = {count}\n{body}}}\n'


def follower(address, ids):
    return block(address, f"length({ids})", input=f"{ids}[count.index]")


def call(source, names):
    return f'module "m" {{\n source = "{source}"\n names = {names}\n}}\n'


def analysed(files):
    project = project_of(files)
    (folders,) = module_groups(project)
    return PositionAnalysis(trace_group(project, folders).repetitions, project.conventions)


def addresses(repetitions):
    return {each.declaration.address for each in repetitions}


NAMED = follower("terraform_data.named", "local.names")
POOL = block("terraform_data.pool", 3)
ROTATED = block("aws_instance.web", 5, ami="element(local.zones, count.index)")


def test_a_follower_is_positional_only_if_its_leader_is():
    found = analysed(
        LISTS
        + NAMED
        + POOL
        + follower("terraform_data.second", "terraform_data.named")
        + follower("terraform_data.third", "terraform_data.second")
        + follower("terraform_data.of_pool", "terraform_data.pool")
    )

    leaders = {
        each.declaration.name: [leader.declaration.name for leader in above]
        for each, above in found.leaders.items()
    }
    assert leaders == {"named": [], "second": ["named"], "third": ["second", "named"]}


@pytest.mark.parametrize(
    ("caller", "expected"), [("app", set()), ("examples", {"aws_sqs_queue.q"})]
)
def test_a_real_callers_pool_supersedes_the_variable(caller, expected):
    files = {
        "m/main.tf": BY_VARIABLE,
        f"{caller}/main.tf": POOL + call("../m", "terraform_data.pool[*].id"),
    }

    assert addresses(analysed(files).positional) == expected
    assert bool(impacts(files)) == bool(expected)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (ROTATED, {"aws_instance.web"}),
        (block("aws_subnet.a", 2, availability_zone="local.zones[count.index]"), {"aws_subnet.a"}),
        (block("aws_efs_mount_target.a", 2, subnet_id="local.zones[count.index]"), set()),
        (block("aws_instance.a", "length(local.zones)", zone="local.zones[count.index]"), set()),
        (
            'variable "rules" {}\nvariable "rules_count" {}\n'
            + block("terraform_data.a", "var.rules_count", input="element(var.rules, count.index)"),
            set(),
        ),
        (
            ROTATED + follower("terraform_data.a", "aws_instance.web"),
            {"aws_instance.web", "terraform_data.a"},
        ),
        (NAMED + follower("terraform_data.a", "terraform_data.named"), set()),
    ],
)
def test_spreads(code, expected):
    found = analysed(LISTS + code)

    assert found.positional
    assert addresses(spreads(found)) == expected


def test_a_pool_that_cycles_through_a_blocks_subnets_is_a_spread_and_so_is_its_follower():
    subnet = "element(terraform_data.named[*].id, count.index)"
    servers = block("aws_instance.web", 5, subnet_id=subnet)
    found = analysed(LISTS + NAMED + servers + follower("aws_eip.web", "aws_instance.web"))

    assert addresses(placed_round_robin(found)) == {"aws_instance.web"}
    assert addresses(spreads(found)) == {"aws_instance.web", "aws_eip.web"}


def test_a_module_that_also_picks_by_its_index_is_no_spread():
    found = analysed({
        "main.tf": LISTS + 'module "m" {\n source = "./m"\n count = 3\n index = count.index\n'
        " names = local.names\n image = element(local.zones, count.index)\n}",
        "m/main.tf": 'variable "index" {}\nvariable "names" {}\nvariable "image" {}\n'
        'resource "aws_sqs_queue" "q" { name = var.names[var.index] }',
    })  # fmt: skip

    assert addresses(found.positional) == {"module.m"}
    assert not spreads(found)


@pytest.mark.parametrize(
    ("names", "leaders"),
    [("local.names", ["library:.:aws_sqs_queue.q:count"]), ("terraform_data.pool[*].id", [])],
)
def test_a_leader_in_another_repository_is_judged_as_it_is_called(names, leaders):
    library = tree_of(BY_VARIABLE, "library")
    code = LISTS + POOL + call("example/queues/aws", names) + follower("aws_eip.a", "module.m.ids")

    frames = extract(project_of(code, remote=remote_to(library)), (".",))

    found = frames["leader_facts"]["leader_id"].to_list() if "leader_facts" in frames else []
    assert found == leaders
    assert any(frames["origin_facts"]["can_shift"]) == bool(leaders)
