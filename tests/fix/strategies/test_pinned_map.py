"""A pool that is spread over a list has its places pinned."""

import pytest

from tests.support.cli import Audit
from tests.support.fixes import block, counted, fixed, output, resource

ZONES = block("locals", 'zones = ["a", "b", "c"]')
PINNED = 'zones = { "0" = "a", "1" = "b", "2" = "c" }'
COPY = PINNED.replace("zones", "zones_by_index")
DEALT = "element(local.zones, count.index)"


def pool(value=DEALT, count=5, name="user"):
    return resource(name, f"count = {count}", f"input = {value}")


def follower(leader="user", name="disk"):
    return pool(f"terraform_data.{leader}[count.index].id", name=name)


@pytest.mark.parametrize(
    ("value", "count", "expected"),
    [
        (DEALT, 5, "local.zones[count.index % 3]"),
        (DEALT, 2, "local.zones[count.index % 3]"),
        (DEALT, "1 + 1", "local.zones[count.index % 3]"),
        ("element(local.zones, count.index + 1)", 2, "local.zones[(count.index + 1) % 3]"),
        ("local.zones[count.index % length(local.zones)]", 5, "local.zones[count.index % 3]"),
        (
            "element(local.zones, count.index % length(local.zones))",
            5,
            "local.zones[count.index % 3]",
        ),
        (f'"${{{DEALT}}}-${{count.index}}"', 5, '"${local.zones[count.index % 3]}-${count.index}"'),
    ],
)
def test_the_list_becomes_a_map_and_nothing_moves(value, count, expected):
    result = fixed(ZONES + pool(value, count))
    assert (result.added, result.moves) == ([PINNED, f"input = {expected}"], [])
    assert result.status() == "available"


def test_a_list_written_in_place_gets_a_name():
    result = fixed(pool('"x${element(["a", "b"], count.index)}"'))
    assert result.added[1:4] == ["input_by_index = {", '"0" = "a"', '"1" = "b"']
    assert result.added[-1] == 'input = "x${local.input_by_index[count.index % 2]}"'


def test_a_fixed_index_reads_the_map_as_it_is():
    assert fixed(ZONES + pool() + output("local.zones[1]")).added[0] == PINNED


def test_a_list_with_other_readers_stays_beside_its_map():
    zones = block("locals", 'zones = [\n    "a", # first\n    "b",\n  ] # all', "other = 1")
    after = fixed(zones + pool() + output("local.zones")).after["main.tf"]
    copy = '  zones_by_index = {\n    "0" = "a" # first\n    "1" = "b"\n  }\n'
    assert '"b",\n  ] # all\n\n  # Instances take these in turn' in after
    assert f"renumber.\n{copy}\n  other = 1\n" in after
    assert "input = local.zones_by_index[count.index % 2]" in after


def test_the_maps_name_is_a_free_one():
    result = fixed(ZONES + block("locals", "zones_by_index = 1") + pool() + output("local.zones"))
    assert result.added[0] == PINNED.replace("zones", "zones_by_index_2")


def test_a_block_over_the_same_list_takes_keys_and_the_pool_keeps_its_line():
    source = ZONES + counted("local.zones", "net") + pool()
    result = fixed(source)
    assert result.added[:2] == [COPY, "for_each = toset(local.zones)"]
    assert [(t.address, t.line) for t in result.fixes.applied] == [
        ("terraform_data.net", 5),
        ("terraform_data.user", 10),
    ]
    assert len(result.fixes.outcomes) == 2


def server(*lines):
    return block('resource "aws_instance" "web"', "count = 2", *lines)


def test_servers_that_are_placed_in_subnets_are_a_spread():
    source = ZONES + server("subnet_id = local.zones[count.index]", 'ami = "a${count.index}"')
    assert fixed(source).added == [PINNED]


def test_instances_that_stand_for_the_elements_are_no_spread():
    source = ZONES + server('ami = "${local.zones[count.index]}${count.index}"')
    assert fixed(source).moves
    assert fixed(ZONES + pool(f"[{DEALT}, count.index]", "length(local.zones)")).moves


def test_followers_are_fixed_with_their_pool():
    result = fixed(ZONES + pool() + follower() + follower("disk", "alarm"))
    assert len(result.fixes.applied) == 3
    assert result.note("terraform_data.alarm").startswith(
        "Pins the assignment of terraform_data.user"
    )


def test_a_pool_that_would_still_read_another_list_is_left_alone():
    sizes = block('variable "sizes"')
    both = pool(f"[{DEALT}, element(var.sizes, count.index)]")
    result = fixed(ZONES + sizes + both + follower() + pool(name="other"))
    assert [target.address for target in result.fixes.applied] == ["terraform_data.other"]
    assert result.added == [COPY, "input = local.zones_by_index[count.index % 3]"]


def test_a_pool_that_cannot_be_rewritten_does_not_hold_up_another():
    commented = pool("element(local.zones, /* by turns */ count.index)")
    result = fixed(ZONES + commented + pool(name="other"))
    assert "A comment in main.tf" in result.note()
    assert result.status("terraform_data.other") == "available"


@pytest.mark.parametrize(
    "files",
    [
        {"main.tf": ZONES + pool(), "broken.tf": "output {"},
        {"main.tf": ZONES + pool(), "override.tf": block("locals", 'zones = ["d"]')},
        {"main.tf": 'locals { zones = ["a", "b"] }\n' + pool() + output("local.zones")},
        {"main.tf": block('variable "zones"') + pool(DEALT.replace("local", "var"))},
    ],
)
def test_declined(files):
    result = fixed(files)
    assert (result.status(), result.fixes.files) == ("declined", {})


def test_selecting_a_follower_pins_its_pool_and_no_other():
    source = ZONES + pool() + follower() + pool('element(["x", "y"], count.index)', name="other")
    result = fixed(source, only="terraform_data.disk")
    assert result.added == [PINNED, "input = local.zones[count.index % 3]"]


def test_pins_are_offered_where_findings_advise_them_and_end_those_findings(tmp_path):
    placed = server("subnet_id = local.zones[count.index]", 'ami = "a${count.index}"')
    named = pool('"${local.zones[count.index]}${local.zones[count.index + 1]}"', 2, "named")
    disk = pool("terraform_data.user[count.index].output", name="disk")
    source = ZONES + pool() + disk + placed + named

    def findings(name, text):
        (tmp_path / name).mkdir()
        (tmp_path / name / "main.tf").write_text(text)
        audit = Audit(tmp_path / f"{name}-audit")
        audit.run(tmp_path / name, "--no-history", "--jobs", "1")
        advised = "advice ILIKE '%pin the assignment%'"
        return audit.rows(f"SELECT address, {advised}, fix_status FROM findings ORDER BY address")

    left = ("terraform_data.named", False, "declined")
    assert findings("before", source) == [
        ("aws_instance.web", True, "available"),
        ("terraform_data.disk", True, "available"),
        left,
        ("terraform_data.user", True, "available"),
    ]
    assert findings("after", fixed(source).after["main.tf"]) == [left]


def test_a_list_that_a_test_reads_stays():
    files = {"main.tf": ZONES + pool(), "a.tftest.hcl": "# local.zones"}
    assert fixed(files).added[0] == COPY


def test_one_instance_for_each_element_takes_keys_instead():
    assert fixed(ZONES + pool(count=3)).added[0] == "for_each = toset(local.zones)"


def test_a_length_in_a_local_value_is_pinned_too():
    size = block("locals", "n = length(local.zones)")
    result = fixed(ZONES + size + pool("local.zones[count.index % local.n]"))
    assert result.added == [COPY, "input = local.zones_by_index[count.index % 3]"]


@pytest.mark.parametrize(
    "value",
    [
        "element(local.zones, count.index - 1)",
        "element(local.zones, count.index + var.offset)",
        "local.zones[count.index % local.fewer]",
    ],
)
def test_an_index_that_may_be_negative_or_follow_the_list_is_not_pinned(value):
    more = block("locals", "fewer = length(local.zones) - 1") + block('variable "offset"')
    assert not fixed(ZONES + more + pool(value, "var.offset > 0 ? 5 : 0")).fixes.files


def test_a_line_that_closes_the_map_is_not_aligned():
    zones = block("locals", 'zones = [\n    "a",\n  "b"]', "other = 1")
    assert '  "1" = "b" }\n  other = 1' in fixed(zones + pool()).after["main.tf"]


def test_a_call_whose_module_picks_by_its_index_is_not_taken_for_fixed():
    call = block('module "m"', 'source = "./m"', "count = 2", "at = count.index")
    child = block('variable "at"') + ZONES + resource("a", "input = local.zones[var.at]")
    result = fixed({"main.tf": ZONES + pool() + call, "m/main.tf": child})
    assert (result.status(), result.status("module.m")) == ("available", "declined")


def listed(name, default):
    return block(f'variable "{name}"', "type = list(string)", f"default = {default}")


def test_no_flag_is_asked_for_where_the_pin_would_not_end_the_finding():
    places = "availability_zone = element(data.aws_availability_zones.all.names, count.index)"
    source = listed("ips", '["a", "b"]') + block('data "aws_availability_zones" "all"')
    source += server(
        places, "private_ip = element(var.ips, count.index)", 'ami = "a${count.index}"'
    )
    assert fixed(source).status("aws_instance.web") == "declined"


@pytest.mark.parametrize(("zones", "status"), [('["a"]', "declined"), ('["a", "b"]', "needs flag")])
def test_a_default_of_one_element_is_not_pinned(zones, status):
    assert fixed(listed("zones", zones) + pool(DEALT.replace("local", "var"))).status() == status


@pytest.mark.parametrize(
    ("ips", "status"),
    [
        ('[for at in [1, 2] : cidrhost("10.0.0.0/24", at)]', "declined"),
        ('[for at in range(2) : "10.0.0.${at}"]', "declined"),
        ('["10.0.0.1", "10.0.0.2"]', "available"),
    ],
)
def test_what_a_caller_works_out_is_not_copied(ips, status):
    caller = block("locals", f"ips = {ips}")
    caller += block('module "m"', 'source = "./m"', "ips = local.ips")
    inside = block('variable "ips"') + pool("element(var.ips, count.index)")
    result = fixed({"main.tf": caller, "m/main.tf": inside})
    assert ("declined" if not result.fixes.files else result.status()) == status


def test_a_data_source_is_pinned_for_the_blocks_that_read_it():
    script = block('data "template_file" "init"', "count = 5", f"template = {DEALT}")
    result = fixed(ZONES + script + pool("data.template_file.init[count.index].rendered"))
    assert result.added == [PINNED, "template = local.zones[count.index % 3]"]
    assert result.note().startswith("Pins the assignment of data.template_file.init")
