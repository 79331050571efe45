"""Modules that would exhaust or confuse an interpreter, beside a block that must still be judged.

Every case has a repeated block `terraform_data.victim` that depends on the hostile part.
"""

import json

from tests.support.drift import drifting

NEIGHBOUR = {"neighbour.tf": drifting("neighbour")}


def counted(collection, name="victim"):
    return f"""
resource "terraform_data" "{name}" {{
  count = length({collection})
  input = {collection}[count.index]
}}
"""


def keyed(collection, name="victim"):
    return f"""
resource "terraform_data" "{name}" {{
  for_each = {collection}
  input    = each.value
}}
"""


def chain(first, step, length, victim=counted):
    """Locals that each apply `step` to the one before, which `@` stands for."""
    links = [f"  v{n + 1} = {step.replace('@', f'local.v{n}')}\n" for n in range(length)]
    return f"locals {{\n  v0 = {first}\n{''.join(links)}}}\n" + victim(f"local.v{length}")


def nested(inner, step, depth):
    for _ in range(depth):
        inner = step.replace("@", inner)
    return inner


def calling_twice(depth):
    """Modules that each call the next twice, passing a list down and joining the answers."""
    calls = "".join(
        f'module "{name}" {{\n  source = "../m%d"\n  names = var.names\n}}\n' for name in "ab"
    )
    variable = 'variable "names" { default = ["a", "b"] }\n'
    output = 'output "names" { value = concat(module.a.names, module.b.names) }\n'
    files = {f"m{n}/main.tf": variable + calls % (n + 1, n + 1) + output for n in range(depth)}
    files[f"m{depth}/main.tf"] = variable + 'output "names" { value = var.names }\n'
    return files | {"main.tf": 'module "m" { source = "./m0" }\n' + counted("module.m.names")}


def decoding(name, text, steps=""):
    function = name.rpartition(".")[2] + "decode"
    return {name: text, "main.tf": counted(f'{function}(file("${{path.module}}/{name}")){steps}')}


def alias_bomb(levels):
    lines = [f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]\n" for n in range(levels)]
    return "l0: &l0 [a, b]\n" + "".join(lines)


def long_list(length, item='"name-%d"'):
    items = ",\n".join(item % n for n in range(length))
    return f"locals {{\n  names = [{items}]\n}}\n" + counted("local.names")


def many(block, number):
    return "".join(block.replace("@", str(n)) for n in range(number))


def with_count(expression, value="count.index"):
    return f'resource "terraform_data" "victim" {{\n  count = {expression}\n  input = {value}\n}}\n'


NAMES = '["a", "b"]'
LOOK_ALIKE = """# tfaudit:ignore copied-blocks generated
resource "terraform_data" "r@" { input = ["a@", "b@", "c@", "d@", "e@"] }
"""
HUGE = "9" * 400

CASES = {
    "huge-count": with_count("1000000000"),
    "huge-numbers": with_count(f"{HUGE} * 1e999 % -{HUGE} / 1e-999", f"{NAMES}[{HUGE}]"),
    "huge-index": counted(f'[{NAMES}][{HUGE}]["{"9" * 5000}"]')
    + counted("terraform_data.victim[99999999999999].input", "reader")
    + counted(f'terraform_data.victim["{"9" * 5000}"].input', "other"),
    "squared-number": chain("99999", "@ * @", 60, with_count),
    "squared-length": chain(f"length({NAMES})", "@ * @", 60, with_count),
    "doubled-string": chain('"a,b"', '"${@},${@}"', 60, lambda v: counted(f'split(",", {v})')),
    "doubled-join": chain('"a,b"', 'join(",", [@, @])', 60, lambda v: counted(f'split(",", {v})')),
    "doubled-list": chain(NAMES, "concat(@, @)", 60),
    "doubled-tuple": chain(NAMES, "[@, @]", 60),
    "doubled-tuple-flattened": chain(NAMES, "[@, @]", 60, lambda v: counted(f"flatten({v})")),
    "wide-tuple-flattened": chain(
        NAMES, f"[{', '.join('@' * 20)}]", 8, lambda v: counted(f"flatten({v})")
    ),
    "doubled-flatten": chain(NAMES, "flatten([@, @])", 60),
    "doubled-object": chain(NAMES, "{ a = @, b = @ }", 60, lambda v: counted(v + ".a" * 60)),
    "doubled-merge": chain("{ a = [1] }", "merge(@, @)", 60, lambda v: counted(f"{v}.a")),
    "doubled-choice": chain(f"[{NAMES}]", "true ? @ : try(@)", 60, lambda v: counted(f"{v}[0]")),
    "doubled-for": chain(NAMES, "flatten([for a in @ : [for b in @ : [a, b]]])", 60),
    "doubled-keys": chain(
        "{ a = { x = 1 } }", '{ for k, v in @ : "${k}" => merge(v.x, v.y, @[k]) }', 60, keyed
    ),
    "doubled-paths": chain(
        "[for x in [{ a = 1 }] : x][0]", "true ? @.a : @.b", 60, lambda v: counted(f"[{v}]")
    ),
    "doubled-setproduct": chain(NAMES, "setproduct(@, @)", 60),
    "nested-setproduct": counted(nested("range(1000)", "setproduct(@, range(1000))", 20)),
    "nested-for": counted(f"flatten({nested('x', '[for x in range(100) : @]', 40)})"),
    "long-chain": chain(NAMES, "@", 5000),
    "long-chain-of-nests": chain(NAMES, "[@]", 1000),
    "long-chain-of-loops": chain(NAMES, "[for x in @ : x]", 1000),
    "long-chain-of-blocks": 'resource "terraform_data" "r0" { count = 2 }\n'
    + "".join(counted(f"terraform_data.r{n}", f"r{n + 1}") for n in range(300))
    + counted("terraform_data.r300"),
    "local-cycle": "locals {\n  a = concat(local.b, [1])\n  b = [local.a]\n}" + counted("local.a"),
    "block-cycle": counted("terraform_data.victim[0].input"),
    "module-cycle": {
        "main.tf": 'module "m" { source = "./a" }\n' + counted("module.m.names"),
        "a/main.tf": 'module "m" { source = "../b" }\noutput "names" { value = module.m.names }',
        "b/main.tf": 'module "m" { source = "../a" }\noutput "names" { value = module.m.names }',
    },
    "modules-calling-twice": calling_twice(40),
    "yaml-alias-bomb": decoding("data.yaml", alias_bomb(30), ".l30"),
    "yaml-aliases-within-the-limit": decoding("data.yaml", alias_bomb(5), ".l5"),
    "yaml-alias-cycle": decoding("data.yaml", "a: &a [*a]\n", ".a"),
    "deep-yaml": decoding("data.yaml", "a: " + "[" * 100_000 + "]" * 100_000, ".a"),
    "csv-like-deep-yaml": {
        "data.csv": "[" * 100_000 + ',a\n1,"x,y"\n',
        "main.tf": counted('split(",", csvdecode(file("data.csv"))[0].a)'),
    },
    "deep-json": decoding("data.json", '{"a": ' + "[" * 100_000 + "]" * 100_000 + "}", ".a"),
    "deep-tf-json": {
        "deep.tf.json": '{"locals": {"a": ' + "[" * 100_000 + "]" * 100_000 + "}}",
        "main.tf": counted("local.a"),
    },
    "doubled-terragrunt-input": {
        "terragrunt.hcl": chain(NAMES, "[@, @]", 18, lambda v: f"inputs = {{ names = {v} }}"),
        "main.tf": 'variable "names" {}' + counted("var.names"),
    },
    "catastrophic-regex": counted(f'regexall("(a+)+(a|aa)*$", "{"a" * 5000}!")'),
    "catastrophic-path": {
        "a" * 200: "",
        "main.tf": 'variable "x" {}' + counted('jsondecode(file("${var.x}a${var.x}a${var.x}b"))'),
    },
    "self-rendering-template": {
        "t.tpl": '${templatefile("t.tpl", {})}${templatefile("t.tpl", {})}',
        "main.tf": counted('split(",", templatefile("t.tpl", {}))'),
    },
    "wrong-arity": counted(
        "concat(length(), element([1]), lookup(), range(), min(), slice([], 1), zipmap([]), try(),"
        " merge(), flatten(), setproduct(), one(), file(), split(1), coalesce(), list(), map(1))"
    ),
    "wrong-types": counted(
        'concat(range("a", [], null), flatten(1), slice(null, {}, "x"), element({}, -1.5), keys(1),'
        " -[1], null.a, 1[0], true[*].x, file(null), yamldecode([]), min([]...), [1][-1], 1 % 0)"
    ),
    "bare-names": counted("concat(var, local, module, data, data.x, each, count, path, self.id)"),
    "malformed-blocks": """
        variable "names" {
          type    = list(object(1, 2))
          default = nonsense(var.names)
          validation {}
        }
        variable "kind" { type = "${nonsense}" }
        output "empty" {}
        module "no_source" { count = 2 }
        module "number" { source = 1 }
        module "nul" { source = "./\\u0000" }
        import {}
        import {
          for_each = var.names
          to       = [1]
          id       = {}
        }
        moved {}
        moved {
          from = 1
          to   = terraform_data.victim[var.kind]
        }
        removed {}
        unheard_of "of" { count = 1 }
        provider "aws" {
          version  = "99999999999999999999"
          for_each = 1
        }
        terraform {
          required_providers { aws = [] }
          cloud { workspaces = 1 }
        }
        resource "" "" {
          count    = ""
          for_each = null
          provider = 1
          lifecycle { ignore_changes = 1 }
          dynamic "a" {
            for_each = 1
            iterator = 2
          }
        }"""
    + counted("var.names"),
    "odd-tf-json": {
        "odd.tf.json": json.dumps(
            {
                "locals": [{"a": ["\ud800", "\0"]}, None],
                "resource": {"terraform_data": {"\ud800": {"count": {}, "lifecycle": []}}},
                "import": [{"to": "a.b", "id": "\ud800"}],
            }
        ),
        "main.tf": counted("local.a"),
    },
    "long-list": long_list(20_000),
    "look-alikes": many(LOOK_ALIKE, 1000) + counted(NAMES),
}


def files_of(case):
    return NEIGHBOUR | ({"main.tf": case} if isinstance(case, str) else case)
