"""`run --states` on one estate, night after night."""

import gzip
import json
import shutil

import pytest

from tests.support.buckets import backend, queues, remote_state, resource, state, stored_queues
from tests.support.cli import Audit
from tests.support.git import write_files
from tests.support.nights import snapshot

ABC, BC = '["a", "b", "c"]', '["b", "c"]'
FROM_REMOTE = queues("data.terraform_remote_state.r.outputs.names")
REQUIRED = 'variable "l" { type = list(string) }\n' + queues("var.l")
KEYED = 'resource "aws_sqs_queue" "q" {\nfor_each = toset(["a", "b"])\nname = each.key\n}\n'
MOVED = 'moved {\nfrom = aws_sqs_queue.q[%d]\nto = aws_sqs_queue.q["%s"]\n}\n'
FOLLOWER = """resource "aws_sqs_queue_policy" "p" {
  count     = length(aws_sqs_queue.q)
  queue_url = aws_sqs_queue.q[count.index].id
}
"""
POLICIES = resource("aws_sqs_queue_policy.p", [{"queue_url": f"url/{n}"} for n in "abcd"])
CALLS = """locals { l = ["b", "c"] }
module "m" {
  count  = length(local.l)
  source = "../one"
  name   = local.l[count.index]
}
"""
UNIT = """remote_state {
  backend = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config  = { bucket = "b", key = "%s" }
}
"""
DEPENDS = """dependency "up" { config_path = "../up" }
inputs = { l = dependency.up.outputs.names }
"""

# Each root module's source, and the resources in its state.
ROOTS = {
    "same": (queues(ABC), [stored_queues(*"abc")]),
    "prod": (queues(BC), [stored_queues(*"abc")]),
    "appended": (queues(ABC), [stored_queues(*"ab")]),
    "trimmed": (queues(ABC), [stored_queues(*"abcd")]),
    "edited": (queues(ABC), [stored_queues(*"axc")]),
    "rekeyed": (KEYED, [stored_queues(*"ab")]),
    "unknown": ('variable "l" {}\n' + KEYED.replace('["a", "b"]', "var.l"), [stored_queues(*"ab")]),
    "calls": (CALLS, [stored_queues(n, module=f"module.m[{at}]") for at, n in enumerate("abc")]),
    "moved": (KEYED + MOVED % (0, "a") + MOVED % (1, "b"), [stored_queues(*"ab")]),
    "renamed": (queues(ABC).replace('"q"', '"r"'), [stored_queues(*"abc")]),
    "default": (f'variable "l" {{ default = {BC} }}\n' + queues("var.l"), [stored_queues(*"abc")]),
    "required": (REQUIRED + FOLLOWER, [stored_queues(*"abcd"), POLICIES]),
    "reader": (remote_state("up") + FROM_REMOTE, [stored_queues(*"abc")]),
    "elsewhere": (remote_state("up", "other") + FROM_REMOTE, [stored_queues(*"abc")]),
    "unrelated": (queues(ABC), [resource("aws_vpc.main", {None: {"id": "vpc-1"}})]),
    "caller": ('module "m" { source = "../lib" }', [stored_queues(*"abc", module="module.m")]),
    **dict.fromkeys(("lost", "broken", "later", "spaces"), (REQUIRED, [stored_queues(*"abcd")])),
}


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    home = tmp_path_factory.mktemp("bucket")
    audit, kept = Audit(home / "audit"), {}
    states = audit.folder / "states"
    files = {f"{name}/main.tf": backend(name) + text for name, (text, _) in ROOTS.items()}
    for name in (
        "same",
        "later",
        "reader",
        "down",
    ):  # These are one module group, cached root by root.
        files[f"{name}/call.tf"] = 'module "shared" { source = "../shared" }'
    files |= {
        "shared/main.tf": "locals {}",
        "lib/main.tf": queues(BC),
        "one/main.tf": 'variable "name" {}\n' + queues("[var.name]"),
        "none/main.tf": backend("none") + queues(ABC),
        "twin/main.tf": backend("twin") + queues(BC),
        "up/terragrunt.hcl": UNIT % "up",
        "up/main.tf": 'output "names" { value = [] }',
        "down/terragrunt.hcl": UNIT % "down" + DEPENDS,
        "down/main.tf": REQUIRED,
    }
    write_files(audit.folder / "infra", files)
    write_files(audit.folder / "other", {"main.tf": backend("twin")})
    stored = {name: state(*resources) for name, (_, resources) in ROOTS.items()}
    stored |= dict.fromkeys(("twin", "down", "old.tfstate"), stored["same"])
    stored |= {"up": state(names=list("abc")), "env:/blue/spaces": stored["spaces"], "notes": "hi"}
    write_files(states, stored)

    def night(number, *options):
        arguments = ["infra", "other", "--no-history", "--jobs", 1, *options]
        result = audit.run(*arguments, on=f"2026-03-0{number}")
        kept[number] = snapshot(audit, home / str(number))
        kept[number].stderr = result.stderr

    night(1, "--states", states)
    (states / "lost").unlink()
    shutil.rmtree(states / "env:")
    (states / "broken").write_bytes(gzip.compress(b"{}"))
    write_files(states, {"up": state(names=list("bc")), "later": state(stored_queues(*"ab"))})
    night(2, "--states", states)
    night(3)
    write_files(states, stored)
    audit.configure('states = "states"')
    night(4)
    return kept


def pending(night):
    query = "SELECT module_dir, severity, message FROM findings WHERE rule = 'pending-shift'"
    return {folder: rest for folder, *rest in night.rows(query)}


def test_what_the_next_apply_would_shift_or_lose_is_reported(nights):
    found = pending(nights[1])
    assert sorted(found) == ["calls", "default", "lib", "prod", "rekeyed", "renamed", "unknown"]
    assert found["prod"] == [
        "critical",
        "The source and the state of prod disagree: aws_sqs_queue.q[0] is a in the state, and"
        " would become b. The next apply would needlessly replace 2 instances.",
    ]
    assert 'aws_sqs_queue.q[0] in the state is aws_sqs_queue.q["a"]' in found["rekeyed"][1]
    assert "the state of caller disagree: module.m.aws_sqs_queue.q[0]" in found["lib"][1]


def test_a_default_that_may_be_overridden_is_named(nights):
    severity, message = pending(nights[1])["default"]
    assert severity == "medium"
    assert message.endswith("unless it is applied with another value than the default for var.l.")


def test_another_states_outputs_shift_their_readers_but_only_in_the_same_bucket(nights):
    assert pending(nights[2]).keys() - pending(nights[1]).keys() == {"reader", "down"}


def impact(night, root):
    return night.rows(f"""
        SELECT from_state, removed_element, replaced, destroyed FROM impacts
        WHERE root = '{root}' AND environment = 'default' AND repetition_id LIKE '%.q:count'
    """)


@pytest.mark.parametrize(
    ("root", "expected"),
    [
        ("same", (True, "a", 2, 1)),
        ("none", (False, "a", 2, 1)),
        ("twin", (False, "b", 1, 1)),
        ("trimmed", (True, "a", 3, 1)),
        ("required", (True, "a", 6, 2)),
        ("down", (True, "a", 2, 1)),
    ],
)
def test_impacts_rest_on_the_real_instances(nights, root, expected):
    assert impact(nights[1], root) == [expected]


def test_an_impact_from_a_state_has_its_picture(nights):
    [(shifts,)] = nights[1].rows("SELECT shifts FROM impacts WHERE root = 'down'")
    assert [(each["before"], each["after"], each["action"]) for each in json.loads(shifts)] == [
        ("a", "b", "replace"),
        ("b", "c", "replace"),
        ("c", None, "delete"),
    ]


def test_a_changed_state_renews_the_facts(nights):
    assert [impact(nights[n], "later")[0][2] for n in (1, 2, 4)] == [3, 1, 3]


def test_no_fix_is_offered_where_the_state_lags(nights):
    query = "SELECT module_dir, coalesce(fix_reason, fix_status) FROM findings WHERE %s"
    fixes = dict(nights[1].rows(query % "rule = 'index-drift'"))
    assert [fixes[name] for name in ("same", "prod", "lib", "trimmed")] == [
        "available",
        *["state-mismatch"] * 3,
    ]


def test_what_is_not_matched_is_listed(nights):
    say_which = "; say which file it is in [[state_files]]"
    query = "SELECT coalesce(root, path), status, reason FROM states WHERE status <> 'matched'"
    assert nights[1].rows(query) == [
        ("none", "no state", "there is no file none"),
        ("twin", "ambiguous", "twin also fits other" + say_which),
        ("unrelated", "unreadable", "unrelated: the root module declares none of its resources"),
        (".", "ambiguous", "twin also fits infra/twin" + say_which),
        ("old.tfstate", "no root", "the backend of no audited root module names it"),
    ]
    assert "warning: no state for infra/none: there is no file none" in nights[1].stderr
    assert "warning: no root module for the state old.tfstate" in nights[1].stderr


def test_a_state_that_goes_missing_or_bad_makes_findings_stale(nights):
    assert nights[2].rows("SELECT module_dir, name, error FROM stale_causes") == [
        (
            "broken",
            "the state of environment default",
            "broken: it is compressed with gzip; unpack it first",
        ),
        ("lost", "the state of environment default", "there is no file lost"),
        ("spaces", "the state of workspace blue", "its file is gone"),
    ]
    query = "SELECT module_dir, severity, score FROM findings WHERE %s ORDER BY ALL"
    before = nights[1].rows(query % "module_dir IN ('broken', 'lost', 'spaces')")
    assert nights[2].rows(query % "stale") == before


def test_a_run_without_states_fixes_and_regrades_nothing(nights):
    query = "SELECT fingerprint, severity, score FROM findings ORDER BY ALL"
    assert nights[3].rows(query) == nights[2].rows(query)
    assert nights[3].rows("SELECT * FROM finding_events WHERE run_id = 3") == []


def test_findings_are_judged_again_once_the_states_are_back(nights):
    query = "SELECT fingerprint, severity, stale FROM findings ORDER BY ALL"
    assert nights[4].rows(query) == nights[1].rows(query)


def test_strict_fails_on_a_state_that_cannot_be_read(audit):
    write_files(audit.folder, {"repo/main.tf": backend("k"), "states/k": '{"version": 4, "res'})
    result = audit.call("run", "repo", "--states", "states", "--strict", status=3)
    assert "warning: could not use the state of repo: k: it is " in result.stderr


def test_a_folder_that_is_not_there_is_refused(audit):
    write_files(audit.folder, {"repo/main.tf": "locals {}"})
    audit.configure('states = "nowhere"')
    assert "states: there is no folder nowhere" in audit.run("repo", status=2).stderr
