import json

import pytest

from pipeline.sources.tree import MemoryTree
from pipeline.terraform.configs.loader import Loader


def load(files, folder=".", links=None):
    contents = {path: text.encode() for path, text in files.items()}
    loader = Loader(MemoryTree(contents, links=links or {}))
    return loader, loader.module(folder)


def test_an_override_replaces_arguments_and_blocks_but_merges_lifecycle():
    _, module = load({
        "a_override.tf": """
            resource "x" "y" {
              size = 2
              disk { name = "new" }
              lifecycle { prevent_destroy = true }
            }""",
        "main.tf": """
            resource "x" "y" {
              count = 1
              size  = 1
              zone  = "a"
              disk { name = "one" }
              disk { name = "two" }
              lifecycle { ignore_changes = [zone] }
            }""",
    })  # fmt: skip
    (block,) = module.declarations
    assert {name: a.text for name, a in block.body.arguments.items()} == {
        "size": "2",
        "zone": '"a"',
    }
    assert [disk.body.arguments["name"].text for disk in block.body.blocks] == ['"new"']
    assert block.lifecycle("ignore_changes").text == "[zone]"
    assert block.lifecycle("prevent_destroy").file.path == "a_override.tf"
    assert (block.file.path, block.count.text) == ("main.tf", "1")


def test_a_tofu_file_stands_in_for_its_twin():
    _, module = load({"a.tf": "locals { x = 1 }", "a.tofu": "locals { x = 2 }", ".#b.tf": "junk"})
    assert module.locals["x"].file.path == "a.tofu"
    assert [(p.path, p.status) for p in module.problems] == [("a.tf", "skipped")]
    assert module.is_complete


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('\nresource "x" {}', "b.tf:2: a resource block takes 2 label(s), not 1"),
        ("\nx = 1", "b.tf:2: `x` is set outside any block"),
        ("\nlocals { x = 2 }", "b.tf:2: local.x is also declared at a.tf:1"),
        (
            'resource "x" "y" {\n dynamic "d" {}\n}',
            "b.tf:2: a dynamic block needs one label and for_each",
        ),
    ],
)
def test_a_bad_file_is_named_and_the_rest_still_loads(text, reason):
    _, module = load({"a.tf": "locals { x = 1 }", "b.tf": text})
    assert [str(problem) for problem in module.problems] == [reason]
    assert module.locals["x"].file.path == "a.tf"
    assert not module.is_complete


def test_json_has_the_languages_own_blocks():
    resource = {
        "//": "a comment",
        "for_each": "${var.names}",
        "tags": {"name": "${each.key}"},
        "lifecycle": {"ignore_changes": ["tags"]},
        "rule": [{"dynamic": {"port": {"for_each": [1], "iterator": "p", "content": {"n": 1}}}}],
    }
    config = {"variable": {"names": {"default": "${x}"}}, "resource": [{"x": {"y": resource}}]}
    _, module = load({"main.tf.json": json.dumps(config, indent=1)})
    block = module.resources["x.y"]
    (dynamic,) = block.body.blocks[0].body.blocks
    assert list(block.body.arguments) == ["tags"]
    assert (dynamic.type, dynamic.iterator, list(dynamic.body.arguments)) == ("port", "p", ["n"])
    assert block.lifecycle("ignore_changes").expr.items[0].name == "tags"
    assert module.variables["names"].body.arguments["default"].expr.value == "${x}"


def test_calls_follow_symlinks_but_never_leave_the_tree():
    sources = {"linked": "../link", "outside": "../../x", "remote": "a/b/c", "empty": "./none"}
    calls = "".join(f'module "{name}" {{ source = "{path}" }}\n' for name, path in sources.items())
    loader, root = load({"root/main.tf": calls, "real/main.tf": ""}, "root", {"link": "real"})
    found = {name: loader.child(root, call) for name, call in root.calls.items()}
    assert found == {
        "linked": loader.module("real"),
        "outside": "root/../../x leads outside the repository",
        "remote": "remote modules are not followed",
        "empty": "no Terraform files in root/none",
    }
