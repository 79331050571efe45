"""What is written for each way of repeating. Real plans of such rewrites: `make oracle`."""

import pytest

from tests.support.fixes import NAMES, USERS, block, counted, fixed, output, resource

VALUES = NAMES + block(
    "locals",
    "on = true",
    "off = false",
    "flag = local.on ? 1 : 0",
    "n = length(local.names)",
    "sizes = [1, 2, 2]",
    'zones = ["a", "b"]',
    "ports = { web = 443, ssh = 22 }",
    'disks = [{ name = "b", size = 1 }, { name = "a", size = 2 }]',
    'teams = { red = ["b", "a"], blue = ["a"] }',
)
COUNT, INPUT = "count = length(local.names)", "input = local.names[count.index]"
BY_NAME = "{ for disk in local.disks : disk.name => disk }"


def user(*lines):
    return fixed(VALUES + resource("user", *lines))


def keys(result):
    return [to.removeprefix("terraform_data.user") for _, _, to in result.moves]


def test_a_block_and_its_moves_are_written_as_a_person_would():
    assert fixed(USERS.removesuffix("\n")).after["main.tf"] == NAMES + (
        'resource "terraform_data" "user" {\n'
        "  for_each = toset(local.names)\n"
        "  input    = each.value\n"
        "}\n"
    ) + "".join(
        f"\nmoved {{\n  from = terraform_data.user[{i}]\n"
        f'  to   = terraform_data.user["{name}"]\n}}\n'
        for i, name in enumerate(["cy", "ada", "bo"])
    )


@pytest.mark.parametrize(
    ("count", "for_each"),
    [
        ("local.n", "toset(local.names)"),
        ('"${length(local.names)}"', "toset(local.names)"),
        ("local.on ? length(local.names) : 0", "toset(local.on ? local.names : [])"),
        ("(\n  local.on\n  ? local.n\n  : 0\n)", "toset(local.on ? local.names : [])"),
        ("local.off ? 0 : length(local.names)", "toset(!local.off ? local.names : [])"),
        ("length(local.names) * local.flag", "toset(local.on ? local.names : [])"),
        ("length(local.names) > 0 ? length(local.names) : 0", "toset(local.names)"),
        ("length(local.on ? local.names : [])", "toset(local.on ? local.names : [])"),
        ("try(length(local.names), 0)", "toset(try(local.names, []))"),
        ("1 * length(local.names)", "toset(local.names)"),
        ("2", "toset(slice(local.names, 0, 2))"),
    ],
)
def test_gates_are_kept(count, for_each):
    assert user(f"count = {count}", INPUT).added == [f"for_each = {for_each}", "input = each.value"]


@pytest.mark.parametrize(
    ("items", "value", "for_each", "new_value", "order"),
    [
        (
            "names",
            "element(local.names, count.index)",
            "toset(local.names)",
            "each.value",
            "cy ada bo",
        ),
        (
            "names",
            "local.names[count.index % length(local.names)]",
            "toset(local.names)",
            "each.value",
            "cy ada bo",
        ),
        (
            "names",
            "sort(local.names)[count.index]",
            "toset(sort(local.names))",
            "each.value",
            "ada bo cy",
        ),
        (
            "names",
            "[local.names[count.index], local.sizes[count.index]]",
            "zipmap(local.names, local.sizes)",
            "[each.key, each.value]",
            "cy ada bo",
        ),
        (
            "ports",
            "local.ports[keys(local.ports)[count.index]]",
            "local.ports",
            "each.value",
            "ssh web",
        ),
        ("ports", "values(local.ports)[count.index]", "local.ports", "each.value", "ssh web"),
        ("ports", "keys(local.ports)[count.index]", "local.ports", "each.key", "ssh web"),
        ("disks", "local.disks[count.index].size", BY_NAME, "each.value.size", "b a"),
        ("disks", "element(local.disks.*.size, count.index)", BY_NAME, "each.value.size", "b a"),
    ],
)
def test_the_element_becomes_each_value(items, value, for_each, new_value, order):
    result = user(f"count = length(local.{items})", f"input = {value}")
    assert result.added == [f"for_each = {for_each}", f"input = {new_value}"]
    assert keys(result) == [f'["{key}"]' for key in order.split()]


def test_an_optional_field_is_read_in_the_key_as_in_the_block():
    rules = block("locals", 'rules = [{ port = 53 }, { port = 53, protocol = "udp" }]')
    value = 'input = lookup(local.rules[count.index], "protocol", "tcp")'
    result = fixed(rules + resource("user", "count = length(local.rules)", value))
    assert '"${lookup(rule, "protocol", "tcp")}:${rule.port}" => rule' in result.added[0]
    assert keys(result) == ['["tcp:53"]', '["udp:53"]']


def test_a_list_in_an_old_idiom_is_the_same_list():
    value = 'input = element(split(",", join(",", local.names)), count.index)'
    assert user(COUNT, value).added == ["for_each = toset(local.names)", "input = each.value"]


def test_the_values_of_a_numbered_block_stay_in_the_order_of_its_list():
    source = resource(
        "user", "for_each = { for i, n in local.names : i => n }", "input = each.value"
    )
    added = fixed(NAMES + source + output("values(terraform_data.user)")).added
    assert added[-1] == "value = [for n in local.names : terraform_data.user[n]]"


def test_a_policy_is_no_key():
    policy = block('resource "aws_iam_policy" "p"', COUNT, "policy = local.names[count.index]")
    assert fixed(NAMES + policy).reason("aws_iam_policy.p") == "no-key"


def test_a_long_for_each_takes_several_lines():
    name = (
        "local.rules_that_the_security_team_has_approved_for_this_very_network_and_for_no_other_one"
    )
    rules = block("locals", f'{name[6:]} = [{{ name = "a" }}, {{ name = "b" }}]')
    lines = f"  for_each = {{\n    for rule in {name} :\n    rule.name => rule\n  }}\n"
    assert lines in fixed(rules + counted(name).replace("count =", "count  =")).after["main.tf"]


@pytest.mark.parametrize(
    ("items", "before", "after"),
    [
        ("keys(local.ports)", "U[*].id", "values(U)[*].id"),
        ("keys(local.ports)", "[for u in U : u.id]", "[for u in U : u.id]"),
        (
            "local.names",
            "[for u in U : u.id]",
            "[for name in local.names : U[name].id if local.on]",
        ),
    ],
)
def test_references_to_a_gated_block_stay_plain(items, before, after):
    old, new = (output(text.replace("U", "terraform_data.user")) for text in (before, after))
    lines = f"count = local.on ? length({items}) : 0", f"input = {items}[count.index]"
    assert fixed(VALUES + resource("user", *lines) + old).after["main.tf"].endswith(new)


def test_a_gate_that_guards_the_list_is_evaluated_first():
    result = user(
        "count = local.disks != null ? length(local.disks) : 0", "input = local.disks[count.index]"
    )
    assert "= local.disks != null ? { for disk in local.disks :" in result.added[0]


@pytest.mark.parametrize(
    ("items", "first"),
    [
        ("[443, 80]", '"443"'),
        ('[{ size = 1, id = "x" }, { size = 2, id = "y" }]', '"x"'),
        ('[{ h = "a", n = 1 }, { h = "a", n = 2 }]', '"a:1"'),
        ('[{ password = "p", user = "a" }, { password = "q", user = "b" }]', '"a"'),
        ('[{ name = sensitive("p"), user = "a" }, { name = "q", user = "b" }]', '"a"'),
        ('setproduct(["a", "b"], ["r", "w"])', '"a:r"'),
        ('[{ protocol = "tcp", port_range_min = 1, port_range_max = 2 }]', '"tcp:1:2"'),
        ('[{ protocol = "tcp", port = 53 }, { protocol = "udp", port = 123 }]', '"tcp:53"'),
        (
            '[{ cidr = "a", fromPort = 1, description = "d" }, { cidr = "b", fromPort = 1 }]',
            '"a:1"',
        ),
        ('[{ vpc_id = "v", host = "h", instance_type = "small" }]', '"v:h"'),
        ('[{ host = "a", zone = "x" }, { host = "b", zone = "y" }]', '"a"'),
        ('["user:ada@example.com", "group:ops@example.com"]', '"user:ada@example.com"'),
        (r'["a\"$${x}\\", "b"]', r'"a\"$${x}\\"'),
    ],
)
def test_natural_key(items, first):
    assert keys(fixed(block("locals", f"xs = {items}") + counted("local.xs")))[0] == f"[{first}]"


@pytest.mark.parametrize(
    "items",
    [
        '[{ zone = "a", size = 1 }, { zone = "b", size = 1 }]',
        "[{ port = 1, source = timestamp() }]",
    ],
)
def test_a_field_that_the_next_element_may_share_is_no_key(items):
    result = fixed(block("locals", f"xs = {items}") + counted("local.xs"))
    assert (result.status(), result.moves) == ("declined", [])


def test_a_key_is_written_where_only_a_category_differs():
    text = block("locals", 'xs = [{ zone = "a", size = 1 }, { zone = "b", size = 1 }]')
    result = fixed(
        text + resource("user", "count = length(local.xs)", "input = local.xs[count.index].zone")
    )
    assert result.note().startswith("Keyed by element.key,")


def test_without_a_name_the_key_is_what_would_replace_the_instance():
    rules = '[{ role = "a", policy = "p", note = "x" }, { role = "b", policy = "p", note = "y" }]'
    attachment = block(
        'resource "aws_iam_role_policy_attachment" "a"',
        "count = length(local.rules)",
        "role = local.rules[count.index].role",
        "policy_arn = local.rules[count.index].policy",
    )
    result = fixed(block("locals", f"rules = {rules}") + attachment)
    assert result.moves[0][2] == 'aws_iam_role_policy_attachment.a["a:p"]'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("U[*].id", "[for name in local.names : U[name].id]"),
        ("element(U.*.id, 4)", "element([for name in local.names : U[name].id], 4)"),
        ("U", "[for name in local.names : U[name]]"),
        ("U.0.id", "U[local.names[0]].id"),
        ("U[length(U) - 1].id", "U[local.names[length(U) - 1]].id"),
        ("[for u in U : u.id]", "[for name in local.names : U[name].id]"),
        ("[for i, u in U : [i, u.id]]", "[for i, name in local.names : [i, U[name].id]]"),
        (
            "{ for i, u in U : local.names[i] => u.id }",
            "{ for name in local.names : name => U[name].id }",
        ),
        ("[for i, n in local.names : U[i].id]", "[for n in local.names : U[n].id]"),
        ("{ for u in U : u.input => u.id }", "{ for u in U : u.input => u.id }"),
        (
            '[for name in ["x"] : U[*].id]',
            '[for name in ["x"] : [for item in local.names : U[item].id]]',
        ),
        (
            "[for terraform_data in [{ user = [1] }] : U[0]]",
            "[for terraform_data in [{ user = [1] }] : U[0]]",
        ),
    ],
)
def test_references_keep_value_and_order(before, after):
    old, new = (output(text.replace("U", "terraform_data.user")) for text in (before, after))
    result = fixed(USERS + old)
    assert result.moves and result.after["main.tf"].endswith(new)


def test_a_set_is_listed_before_it_is_indexed():
    text = block("locals", 'names = toset(["b", "a"])') + output("terraform_data.user[0].id")
    result = fixed(text + resource("user", COUNT, "input = tolist(local.names)[count.index]"))
    assert "value = terraform_data.user[tolist(local.names)[0]].id" in result.added
    assert keys(result) == ['["a"]', '["b"]']


def test_static_references_get_literal_keys():
    waiter = resource("last", "depends_on = [terraform_data.user[1], terraform_data.user]")
    result = fixed(USERS + waiter + block("import", "to = terraform_data.user[2]", 'id = "x"'))
    assert result.added[2:] == [
        'depends_on = [terraform_data.user["ada"], terraform_data.user]',
        'to = terraform_data.user["bo"]',
    ]


def test_followers_are_converted_with_their_leader():
    key = resource(
        "key", "count = length(terraform_data.user)", "input = terraform_data.user[count.index].id"
    )
    trigger = "lifecycle { replace_triggered_by = [terraform_data.key[count.index]] }"
    result = fixed(USERS + key + resource("session", COUNT, trigger))
    assert "for_each = terraform_data.user" in result.added
    assert "input = each.value.id" in result.added
    assert trigger.replace("count.index", "each.key") in result.added
    assert len(result.moves) == 9


def test_a_follower_that_cannot_be_converted_keeps_its_count():
    value = "input = [slice(local.names, 0, count.index), terraform_data.user[count.index].id]"
    result = fixed(USERS + resource("key", COUNT, value))
    assert result.added[-1].endswith("terraform_data.user[local.names[count.index]].id]")
    assert (result.status(), result.status("terraform_data.key")) == ("available", "declined")


def test_a_data_source_in_a_chain_needs_no_moves():
    data = block('data "aws_iam_user" "u"', COUNT, "user_name = local.names[count.index]")
    result = fixed(
        NAMES + data + resource("user", COUNT, "input = data.aws_iam_user.u[count.index].arn")
    )
    assert "input = data.aws_iam_user.u[each.key].arn" in result.added
    assert len(result.moves) == 3


def test_provisioners_and_overrides_are_rewritten_too():
    provisioner = 'provisioner "local-exec" { command = "${self.id} ${local.names[count.index]}" }'
    override = resource("user", "input = upper(local.names[count.index])")
    result = fixed(
        {"main.tf": NAMES + resource("user", COUNT, INPUT, provisioner), "override.tf": override}
    )
    assert "count" not in "".join(result.after.values())
    assert {path for path, _, _ in result.moves} == {"main.tf"}


@pytest.mark.parametrize(
    ("before", "after", "first"),
    [
        ("{ for i, n in local.names : i => n }", "toset(local.names)", '["cy"]'),
        ("zipmap(range(length(local.names)), local.names)", "toset(local.names)", '["cy"]'),
        ("{ for i in range(length(local.disks)) : i => local.disks[i] }", BY_NAME, '["b"]'),
        (
            '{ for i, n in local.names : "${i}-${n}" => [n] if n != "cy" }',
            '{ for n in local.names : n => [n] if n != "cy" }',
            '["ada"]',
        ),
        (
            "local.on ? { for i, disk in local.disks : i => disk } : {}",
            f"local.on ? {BY_NAME} : {{}}",
            '["b"]',
        ),
    ],
)
def test_positional_keys(before, after, first):
    result = user(f"for_each = {before}", "input = each.value")
    assert (result.added, keys(result)[0]) == ([f"for_each = {after}"], first)


def test_a_map_that_is_built_in_steps_is_keyed_again():
    inner = '{ for i, n in names : "${t}-${i}" => { key = "${t}-${i}", team = t, user = n } }'
    members = block("locals", f"members = merge([for t, names in local.teams : {inner}]...)")
    result = fixed(
        VALUES + members + resource("user", "for_each = local.members", "input = each.value.user")
    )
    assert result.moves[0][1:] == ('terraform_data.user["blue-0"]', 'terraform_data.user["blue:a"]')


def test_a_local_is_changed_only_if_nothing_else_reads_it():
    text = VALUES + block("locals", "by = { for i, disk in local.disks : i => disk }")
    text += resource("user", "for_each = local.by", "input = each.value.size")
    assert fixed(text).added == [f"by = {BY_NAME}"]
    assert fixed(text + output("keys(local.by)")).added == [f"for_each = {BY_NAME}"]


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ([COUNT, "input = [local.names[count.index], count.index, local.n]"], "on the length"),
        (
            [
                "count = local.n - 1",
                "input = [local.names[count.index], local.names[count.index + 1]]",
            ],
            "elsewhere in its own list",
        ),
        (
            [COUNT, "input = index(local.names, local.names[count.index])"],
            "still come from a position",
        ),
        (["count = 5", 'input = element(split(",", timestamp()), count.index)'], "no natural key"),
        (
            [COUNT, 'input = [local.names[count.index], split(",", timestamp())[count.index]]'],
            "a second list",
        ),
        (["count = length(local.sizes)", "input = local.sizes[count.index]"], "same element twice"),
        (["count = local.off ? local.n : 0", INPUT], "no instances in any known environment"),
        ([COUNT, "input = local.names[ # which\n count.index]"], "A comment in main.tf"),
        (
            ['for_each = { for i, n in ["1", "0"] : i => n }', "input = each.value"],
            "equals the old key",
        ),
    ],
)
def test_declines_with_the_reason(lines, reason):
    result = user(*lines)
    assert (result.status(), result.fixes.files) == ("declined", {})
    assert reason in result.note()


@pytest.mark.parametrize(
    ("items", "reason"),
    [
        ('sensitive(["hunter2", "b"])', "is sensitive"),
        ('[terraform_data.other.id, "hunter2"]', "known after apply: terraform_data.other.id"),
        ('[tonumber("hunter2"), 1]', "cannot be evaluated"),
        ('[{ size = 1, note = "hunter2" }, { size = 2, note = "b" }]', "fit to be a key"),
    ],
)
def test_unfit_keys_are_declined_without_quoting_them(items, reason):
    note = fixed(resource("other") + block("locals", f"xs = {items}") + counted("local.xs")).note()
    assert reason in note and "hunter2" not in note


def test_elements_of_different_types_never_go_through_a_conditional():
    mixed = VALUES + block("locals", 'm = { a = { x = 1 }, b = { y = "s" } }')
    value = "input = values(local.m)[count.index]"
    result = fixed(mixed + resource("user", "count = local.on ? length(local.m) : 0", value))
    assert result.added[0] == "for_each = { for key, value in local.m : key => value if local.on }"
    guarded = resource("user", "count = local.m != null ? length(local.m) : 0", value)
    assert "differ in type" in fixed(mixed + guarded).note()


def test_a_sum_of_lengths_is_the_length_of_the_joined_lists():
    joined = "concat(local.names, local.zones)"
    count = "count = length(local.names) + length(local.zones)"
    assert user(count, f"input = {joined}[count.index]").added[0] == f"for_each = toset({joined})"


def test_a_gated_map_is_switched_off_with_an_empty_map():
    built = "merge({ for i, disk in local.disks : i => disk })"
    result = user(f"for_each = local.on ? {built} : {{}}", "input = each.value")
    assert f"in(local.on ? {built} : {{}})" in result.added[1]


def test_moved_blocks_go_after_a_comment_that_follows_the_block():
    result = fixed(USERS.rstrip() + " /* one\n two */\n")
    assert " two */\n\nmoved {" in result.after["main.tf"]


def test_a_trigger_may_name_both_the_block_and_an_instance():
    trigger = "  replace_triggered_by = [terraform_data.user, terraform_data.user[1].id]"
    result = fixed(USERS + resource("last", "lifecycle {", trigger, "}"))
    wanted = 'replace_triggered_by = [terraform_data.user, terraform_data.user["ada"].id]'
    assert wanted in result.added


DISKS = '[{ name = "b" }, { name = "a" }]'


@pytest.mark.parametrize(
    ("items", "source"),
    [
        ("local.some", block("locals", f"some = var.on ? {DISKS} : null")),
        ("var.some", block('variable "some"', "default = null")),
        ("var.some", block('variable "some"')),
    ],
)
def test_a_list_that_may_be_null_stays_behind_its_gate(items, source):
    gated = resource(
        "user", f"count = var.on ? length({items}) : 0", f"input = {items}[count.index]"
    )
    files = {"main.tf": source + block('variable "on"') + gated}
    result = fixed(files | {"terraform.tfvars": f"on = true\nsome = {DISKS}\n"})
    assert f"= var.on ? {{ for item in {items} :" in result.added[0]


def test_a_search_for_an_elements_position_becomes_its_key():
    found = output('terraform_data.user[index(local.names, "bo")].id')
    assert 'value = terraform_data.user["bo"].id' in fixed(USERS + found).added


def test_the_assertions_of_the_modules_own_tests_are_rewritten():
    def run(*lines):
        return block(
            'run "a"', *lines, "assert {", 'condition = terraform_data.user[1].id != ""', "}"
        )

    files = {"main.tf": USERS, "tests/a.tftest.hcl": run(), "other/tests/b.tftest.hcl": run()}
    files["tests/c.tftest.hcl"] = run("module {", 'source = "./other"', "}")
    result = fixed(files)
    assert [at.path for at in result.fixes.files] == ["main.tf", "tests/a.tftest.hcl"]
    assert 'condition = terraform_data.user[local.names[1]].id != ""' in result.added
    assert "run the tests" in result.note()
    assert "run the tests" not in fixed(USERS).note()


def test_a_position_in_one_view_of_a_list_is_no_position_in_another():
    result = user(
        "for_each = { for i, n in local.names : i => n }",
        "input = reverse(local.names)[index(local.names, each.value)]",
    )
    assert "still come from a position" in result.note()
