"""What counts towards a block's figures, and what stable keys would have cost."""

from tests.support.impacts import USERS, figures, impact, shifts

NAMES = 'locals { all = ["a", "b", "c"] }\n'
KEYED = ("keyed_updated", "keyed_replaced")


def resource(name, *lines):
    return f'resource "terraform_data" "{name}" {{\n' + "\n".join(lines) + "\n}\n"


def test_a_block_that_only_shares_the_list_is_left_out():
    row = impact(NAMES + USERS + USERS.replace('"user"', '"other"'))

    assert figures(row) == (0, 2, 1)


def test_what_gathers_all_instances_changes_with_keys_too():
    text = (
        NAMES
        + USERS
        + resource("roster", "triggers_replace = terraform_data.user[*].id")
        + resource("notice", "input = terraform_data.roster.id")
    )

    row = impact(text)

    assert (figures(row), figures(row, *KEYED)) == ((1, 3, 1), (1, 1))


def test_a_pinned_reference_changes_needlessly():
    row = impact(NAMES + USERS + resource("pin", "input = terraform_data.user[1].id"))

    assert (figures(row), figures(row, *KEYED)) == ((1, 2, 1), (0, 0))


def test_instances_that_each_hold_the_whole_list_are_updated_with_keys_too():
    row = impact(NAMES + USERS.replace("\n}", '\n input = join(" ", local.all)\n}'))

    assert (figures(row), figures(row, *KEYED)) == ((0, 2, 1), (2, 0))


def test_a_change_that_every_plan_shows_is_not_needless():
    text = resource(
        "user",
        "count = length(local.all)",
        "input = local.all[count.index]",
        "triggers_replace = timestamp()",
    )

    assert figures(impact(NAMES + text), "replaced", "keyed_replaced") == (2, 2)


def test_the_chain_runs_through_outputs_locals_and_inputs():
    files = {
        "main.tf": """
        module "users" { source = "./users" }
        locals { ids = module.users.ids }
        module "keys" {
          source = "./keys"
          ids    = local.ids
        }""",
        "users/main.tf": NAMES + USERS + 'output "ids" { value = terraform_data.user[*].id }',
        "keys/main.tf": 'variable "ids" {}\n'
        + resource("key", "count = length(var.ids)", "triggers_replace = var.ids[count.index]"),
    }

    assert figures(impact(files)) == (0, 4, 2)
    follower = impact(files, "terraform_data.key")
    assert figures(follower, "collection", "replaced", "destroyed") == ("local.all", 2, 1)


def test_a_list_of_keyed_instances_shifts_with_their_keys():
    text = (
        NAMES
        + resource("keyed", "for_each = toset(local.all)")
        + resource(
            "user",
            "count = length(terraform_data.keyed)",
            "triggers_replace = values(terraform_data.keyed)[count.index].id",
        )
    )

    row = impact(text)

    assert (figures(row), row["append_shifts"]) == ((0, 2, 1), True)


def test_the_contents_of_a_module_count_even_where_elements_differ_in_size():
    files = {
        "main.tf": """
        locals { teams = [{ name = "a", size = 1 }, { name = "b", size = 3 }] }
        module "team" {
          source = "./team"
          count  = length(local.teams)
          team   = local.teams[count.index]
        }""",
        "team/main.tf": 'variable "team" {}\n'
        + resource("seat", "count = var.team.size", "triggers_replace = var.team.name"),
    }

    row = impact(files, "module.team")

    assert figures(row) == (0, 3, 1)
    assert shifts(row) == [
        ("module.team[0]", "a", "b", "replace"),
        ("module.team[1]", "b", None, "delete"),
    ]


def test_a_module_that_is_handed_the_index():
    files = {
        "main.tf": NAMES
        + 'module "m" {\n source = "./m"\n count = length(local.all)\n'
        + " names = local.all\n at = count.index\n}",
        "m/main.tf": 'variable "names" {}\nvariable "at" {}\n'
        + resource("seat", "triggers_replace = var.names[var.at]"),
    }

    row = impact(files, "module.m")

    assert (figures(row), row["keyed_replaced"]) == ((0, 2, 1), 0)


def test_a_module_that_is_not_audited_is_undetermined():
    call = 'module "m" {\n source = "a/b/aws"\n count = length(local.all)\n'
    row = impact(NAMES + call + " name = local.all[count.index]\n}", "module.m")

    assert figures(row, "updated", "replaced", "destroyed", "undetermined") == (0, 0, 1, 2)


def test_the_types_are_those_replaced_needlessly():
    row = impact(
        NAMES
        + """
        resource "aws_s3_bucket" "b" {
          count  = length(local.all)
          bucket = local.all[count.index]
        }\n"""
        + resource("roster", "triggers_replace = aws_s3_bucket.b[*].arn"),
        "aws_s3_bucket.b",
    )

    assert figures(row, "replaced", "replaced_types") == (3, "aws_s3_bucket")


def test_what_is_made_in_place_of_an_empty_list_replaces_nothing():
    keyed = '{ for i, name in local.all : coalesce(name, "job-${i}") => name }'
    text = 'locals { all = ["a"] }\n' + resource(
        "user",
        f'for_each = merge({keyed}, length(local.all) == 0 ? {{ "job-0" = "none" }} : {{}})',
        "triggers_replace = each.value",
    )

    assert figures(impact(text)) == (0, 0, 1)


def test_an_only_instance_whose_position_changes_is_replaced():
    text = NAMES + resource(
        "user",
        'for_each = { for i, name in local.all : "job-${i}" => [i, name] if name == "c" }',
        "triggers_replace = each.value[1]",
    )

    assert figures(impact(text)) == (0, 1, 0)


def test_what_follows_from_a_needed_replacement_is_needed():
    each = "count = length(local.all)"
    text = (
        NAMES
        + USERS
        + resource("lead", "triggers_replace = terraform_data.user[0].id")
        + resource("route", each, "triggers_replace = [terraform_data.lead.id, count.index]")
        + resource("check", each, "triggers_replace = terraform_data.route[count.index].id")
    )

    row = impact(text)

    assert figures(row, "replaced", "keyed_replaced") == (7, 5)


def test_an_id_that_outlasts_a_needed_update_makes_nothing_needed():
    triggers = "triggers_replace = [terraform_data.lead.id, terraform_data.user[count.index].id]"
    text = (
        NAMES
        + USERS
        + resource("lead", "input = terraform_data.user[0].id")
        + resource("route", "count = length(local.all)", triggers)
    )

    assert figures(impact(text), "replaced", "keyed_replaced") == (4, 0)


def test_what_reads_a_data_source_that_lists_all_instances_changes_with_keys_too():
    text = """
    data "aws_iam_policy_document" "all" {
      statement { resources = concat(["first"], data.aws_subnet.each[*].arn) }
    }
    data "aws_iam_policy_document" "merged" {
      source_policy_documents = [data.aws_iam_policy_document.all.json]
    }
    resource "aws_iam_policy" "all" { policy = data.aws_iam_policy_document.all.json }
    resource "aws_iam_policy" "merged" { policy = data.aws_iam_policy_document.merged.json }
    resource "aws_iam_policy" "keyed" {
      for_each = { all = data.aws_iam_policy_document.all }
      policy   = each.value.json
    }
    data "aws_subnet" "each" {
      count = length(terraform_data.user)
      id    = terraform_data.user[count.index].id
    }
    """

    row = impact(NAMES + USERS + text)

    assert figures(row, "updated", "keyed_updated", "undetermined") == (3, 3, 0)
