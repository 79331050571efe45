"""Which instances move where."""

import pytest

from tests.support.moves import counted, keyed, left, moves_of, names, only, ways
from tests.support.plans import block, call, moved, resource

FOLLOWER = counted("key", "triggers_replace = terraform_data.user[count.index].id")
CHILD = (
    block('variable "name"') + resource("own", "triggers_replace = var.name") + resource("blank")
)


def shifted(text, old="abc", new="ac"):
    return only(names(old) + text, names(new) + text)


@pytest.mark.parametrize(
    ("new", "moves", "plan"),
    [
        ("ac", ["user[1] > user[3]", "user[2] > user[1]"], {"user[3]": "delete"}),
        ("azbc", ["user[2] > user[3]", "user[1] > user[2]"], {"user[1]": "create"}),
        (
            "bac",
            ["user[0] > tfaudit_aside_1[0]", "user[1] > user[0]", "tfaudit_aside_1[0] > user[1]"],
            {},
        ),
        ("ab", [], {"user[2]": "delete"}),
        ("azc", [], {"user[1]": "replace"}),
    ],
)
def test_instances_go_with_their_elements(new, moves, plan):
    root = shifted(counted(), new=new)
    assert (moves_of(root), left(root)) == (moves, plan)
    assert ways(root) <= {"state_mv"} and not root.obstacles


def test_a_follower_moves_though_only_the_move_of_its_leader_would_change_it():
    root = shifted(counted(body="input = local.names[count.index]") + FOLLOWER, new="cba")
    assert "key[2] > key[0]" in moves_of(root) and left(root) == {}


@pytest.mark.parametrize("count", ["length(local.names)", "local.size"])
def test_blank_instances_go_in_step_with_the_list(count):
    size = block("locals", "size = sum([for name in local.names : 1])")
    reads = "triggers_replace = [local.names[count.index], terraform_data.disk[count.index].id]"
    named = "triggers_replace = local.names[count.index]"
    bodies = {"disk": "", "user": named, "link": reads}
    text = "".join(resource(name, f"count = {count}; {body}") for name, body in bodies.items())
    assert left(shifted(size + text)) == {f"{name}[3]": "delete" for name in bodies}


def test_a_removed_elements_object_is_not_given_to_a_new_one():
    root = shifted(counted(body="input = local.names[count.index]"), "abc", "bcd")
    assert left(root) == {"user[2]": "create", "user[3]": "delete"}


def test_an_object_is_reused_where_destroying_it_would_be_refused():
    body = "input = local.names[count.index]; lifecycle {; prevent_destroy = true; }"
    assert left(shifted(counted(body=body), "abc", "bcd")) == {"user[2]": "update"}


def test_an_element_that_is_edited_as_it_shifts_is_updated():
    def listed(*items):
        objects = ", ".join(f'{{ name = "{name}", size = {size} }}' for name, size in items)
        body = "triggers_replace = local.names[count.index].name; input = local.names[count.index]"
        return block("locals", f"names = [{objects}]") + counted(body=body)

    root = only(listed(("a", 1), ("b", 2), ("c", 3)), listed(("b", 2), ("c", 9)))
    assert left(root) == {"user[1]": "update", "user[3]": "delete"}


def test_an_index_in_a_tag_leaves_an_update():
    root = shifted(counted(body="triggers_replace = local.names[count.index]; input = count.index"))
    assert left(root) == {"user[1]": "update", "user[3]": "delete"}


def test_no_move_is_offered_where_the_index_is_in_a_cidr():
    body = (
        'vpc_id = "v"; availability_zone = local.names[count.index]; '
        'cidr_block = cidrsubnet("10.0.0.0/16", 8, count.index)'
    )
    reader = counted("route", "triggers_replace = aws_subnet.a[count.index].id")
    root = shifted(counted("a", body, "aws_subnet") + reader)
    assert not root.moves and root.plan == root.without.plan
    assert root.obstacles == (
        "aws_subnet.a[2]: a move would not save it: cidr_block is computed from the index, "
        "which replaces it",
        "terraform_data.route[2]: it follows an instance that is replaced",
    )


def test_moves_that_would_replace_something_else_are_left_out():
    first = resource("first", "triggers_replace = terraform_data.user[0].id")
    root = shifted(counted(body="input = local.names[count.index]") + first, new="bac")
    assert not root.moves and "could make the plan worse" in root.obstacles[0]


def test_a_move_does_not_make_an_old_import_block_act_again():
    imported = block("import", 'to = terraform_data.user[0]; id = "a"')
    root = shifted(counted() + imported, "ab", "zab")
    assert not root.moves and "remove that block first" in root.obstacles[0]


def test_a_module_instance_moves_as_a_whole():
    calls = call("m", "count = length(local.names); name = local.names[count.index]")
    root = only(*({"main.tf": names(each) + calls, "m/main.tf": CHILD} for each in ("abc", "ac")))
    assert moves_of(root) == ["module.m[1] > module.m[3]", "module.m[2] > module.m[1]"]
    assert set(left(root)) == {"module.m[3].own", "module.m[3].blank"}


def test_what_a_move_would_replace_stays_behind_as_its_module_instance_moves():
    child = CHILD + block('variable "at"')
    child += resource("numbered", "triggers_replace = var.at; input = var.name")
    calls = call(
        "m", "count = length(local.names); name = local.names[count.index]; at = count.index"
    )
    root = only(*({"main.tf": names(each) + calls, "m/main.tf": child} for each in ("abc", "ac")))
    assert left(root) == {
        "module.m[1].numbered": "update",
        "module.m[2].numbered": "delete",
        "module.m[3].blank": "delete",
        "module.m[3].own": "delete",
    }


def test_a_module_that_is_not_followed_moves_by_its_inputs():
    body = "count = length(local.names); name = local.names[count.index]"
    reader = counted("reader", "triggers_replace = module.m[count.index].id")
    root = shifted(call("m", body, "acme/team/aws") + reader, "ab", "zab")
    assert "module.m[0] > module.m[1]" in moves_of(root)
    assert left(root) == {"reader[0]": "create", "module.m[0]": "unknown"}


def test_a_list_whose_length_is_not_known_is_said_to_be_unseen():
    def listed(items):
        return block('variable "more"') + block("locals", f"names = {items}") + counted()

    root = only(listed("var.more"), listed('concat(["z"], var.more)'))
    assert not root.moves and "var.more" in root.unseen[0]


def test_a_chain_is_renamed_link_by_link():
    def chain(first, second):
        reads = f"triggers_replace = terraform_data.{first}.id"
        return resource(first, 'input = "x"') + resource(second, reads)

    root = only(chain("a", "b"), chain("c", "d"))
    assert (moves_of(root), left(root)) == (["a > c", "b > d"], {})


def test_a_renamed_block_with_the_same_name_argument_may_be_edited_too():
    def user(label, name, path):
        return resource(label, f'name = "{name}"; path = "{path}"', "aws_iam_user")

    assert left(only(user("a", "ada", "/"), user("b", "ada", "/x/"))) == {
        "aws_iam_user.b": "update"
    }
    assert not only(user("a", "ada", "/"), user("b", "bo", "/")).moves


def test_candidates_that_are_alike_are_named_and_not_guessed_at():
    root = only(resource("a") + resource("b"), resource("c") + resource("d"))
    assert not root.moves
    assert "alike; it may be terraform_data.c or terraform_data.d" in root.obstacles[0]


def test_a_new_provisioner_is_not_kept_from_running():
    def runs(name):
        return resource(name, f'provisioner "local-exec" {{; command = "{name}"; }}')

    assert not only(runs("a"), runs("b")).moves


@pytest.mark.parametrize(
    ("old", "new"),
    [('toset(["a"])', 'toset(["b"])'), ("{ a = 1, b = 2 }", "{ a = 2, b = 1 }")],
)
def test_named_keys_keep_their_meaning(old, new):
    body = "" if "toset" in old else "input = each.value"
    assert not only(*(resource("x", f"for_each = {each}; {body}") for each in (old, new))).moves


@pytest.mark.parametrize(("name", "plan"), [("each.value.name", 0), ("each.key", 4)])
def test_a_password_goes_to_a_new_key_only_with_its_user(name, plan):
    def users(key):
        listed = block("locals", f'users = {{ {key} = {{ name = "ada", size = 16 }} }}')
        user = resource("user", f"for_each = local.users; triggers_replace = {name}")
        return (
            listed + user + resource("password", "for_each = local.users; input = each.value.size")
        )

    assert len(left(only(users("a"), users("b")))) == plan


def test_count_becomes_for_each_as_an_element_goes():
    root = only(names("abc") + counted(), names("ac") + keyed())
    assert moves_of(root) == ['user[0] > user["a"]', 'user[2] > user["c"]']
    assert left(root) == {"user[1]": "delete"}


def test_wrong_moved_blocks_are_overtaken_by_a_script():
    crossed = moved("terraform_data.user[0]", 'terraform_data.user["b"]')
    crossed += moved("terraform_data.user[1]", 'terraform_data.user["a"]')
    root = only(names("ab") + counted(), names("ab") + keyed() + crossed)
    assert moves_of(root) == ['user[0] > user["a"]', 'user[1] > user["b"]']
    assert (ways(root), left(root)) == ({"state_mv"}, {})


def test_a_script_takes_along_what_it_would_keep_a_moved_block_from_moving():
    renamed = counted("person") + moved("terraform_data.user", "terraform_data.person")
    root = only(names("abc") + counted(), names("ac") + renamed)
    assert moves_of(root) == ["user[0] > person[0]", "user[1] > person[3]", "user[2] > person[1]"]
