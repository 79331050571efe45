"""Seeded Terragrunt units: `live` runs `modules/m`, whose lists reach it in many ways."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from random import Random

from tools.oracle.cases import Case
from tools.oracle.model import Files

UNIT = "live"

_WORDS = ["ash", "elm", "oak", "fir", "yew", "bay", "box", "fig", "gum", "lime", "pine", "teak"]
_STRATEGIES = ["shallow", "deep", "deep", "no_merge"]
LOCAL_STATE = """remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "${get_terragrunt_dir()}/terraform.tfstate" }
}
"""
_INPUTS = ["literal", "literal", "local", "text", "jsonencode", "get_env", "null"]
_OVERRIDES = ["env_vars", "-var", "-var=", "-var-file", "required", "optional"]
_OVERRIDES += ["generate", "generate attribute", "tfvars", "auto.tfvars"]


@dataclass
class _File:
    locals: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    terraform: list[str] = field(default_factory=list)
    generates: list[str] = field(default_factory=list)
    rest: list[str] = field(default_factory=list)

    def text(self) -> str:
        parts = {"locals": self.locals, "terraform": self.terraform}
        parts |= {"inputs =": self.inputs, "generate =": self.generates}
        blocks = ["\n".join([f"{name} {{", *lines, "}"]) for name, lines in parts.items() if lines]
        return "\n".join([*self.rest, *blocks, ""])


class _Writer:
    """Writes one configuration. `shape` decides all but the lists, which `edit` may change."""

    def __init__(self, seed: int, edit: Random | None) -> None:
        self._shape, self._edit = Random(seed), edit
        self._lists = 0
        self._files: Files = {}
        self._code: list[str] = []
        self._configs = [_File() for _ in range(self._shape.randint(1, 4))]
        self._merged = self._configs[-1:]
        self._uses_attribute = self._shape.random() < 0.3

    def files(self) -> Files:
        *included, own = self._configs
        own.rest.append(LOCAL_STATE)
        for number, config in enumerate(included):
            strategy = self._shape.choice(_STRATEGIES)
            path = f'find_in_parent_folders("i{number}.hcl")'
            own.rest.append(
                f'include "i{number}" {{\npath = {path}\nmerge_strategy = "{strategy}"\n}}'
            )
            self._merged += [config] if strategy != "no_merge" else []
        source = self._shape.choice(["../modules//m", "${get_terragrunt_dir()}/../modules/m"])
        self._shape.choice(self._merged).terraform.append(f'source = "{source}"')
        for name in ("a", "b", "c", "d"):
            self._variable(name)
        configs = {f"i{number}.hcl": each.text() for number, each in enumerate(included)}
        configs |= {f"{UNIT}/terragrunt.hcl": own.text(), "modules/m/main.tf": "".join(self._code)}
        return self._files | configs

    def _list(self) -> str:
        self._lists += 1
        words = self._shape.sample(_WORDS, self._shape.randint(2, 3))
        items = [f"{word}{self._lists}" for word in words]
        if self._edit and self._edit.random() < 0.6:
            items = self._edit.choice([items[1:], items[::-1], [f"new{self._lists}", *items]])
        return json.dumps(items)

    def _variable(self, name: str) -> None:
        random = self._shape
        declaration = (
            f'variable "{name}" {{\n  type     = list(string)\n  default  = {self._list()}\n'
            "  nullable = false\n}\n"
        )
        place = random.choice(["module"] * 6 + ["generated", "unit"])
        if place == "module":
            self._code.append(declaration)
        elif place == "unit":
            self._files[f"{UNIT}/{name}.tf"] = declaration
        else:
            self._generate(random.choice(self._merged), f"{name}.tf", declaration)
        self._code.append(
            f'resource "terraform_data" "{name}" {{\n  count            = length(var.{name})\n'
            f"  triggers_replace = var.{name}[count.index]\n}}\n"
        )
        # A deep merge of text with a list fails, so the files agree on one or the other.
        is_text = random.random() < 0.3
        for config in self._configs:
            if random.random() < 0.7:
                ways = [way for way in _INPUTS if (way in ("text", "jsonencode")) == is_text]
                self._input(config, name, random.choice(ways))
        for way in random.sample(_OVERRIDES, random.choice([0, 0, 1, 2, 3])):
            self._override(random.choice(self._configs), name, way)

    def _input(self, config: _File, name: str, way: str) -> None:
        items = self._list()
        if way == "local":
            config.locals.append(f"{name} = {items}")
        default = ",".join(json.loads(items))
        spelled = {
            "local": f"local.{name}",
            "text": json.dumps(items),
            "jsonencode": f"jsonencode({items})",
            "get_env": f'split(",", get_env("TFAUDIT_ORACLE_UNSET", "{default}"))',
            "null": "null",
        }
        config.inputs.append(f"{name} = {spelled.get(way, items)}")

    def _override(self, config: _File, name: str, way: str) -> None:
        items, file = self._list(), f"{name}{self._lists}.tfvars"
        assignment, path = f"{name} = {items}\n", f"${{get_terragrunt_dir()}}/{file}"
        settings = {
            "env_vars": f"env_vars = {{ TF_VAR_{name} = jsonencode({items}) }}",
            "-var": f'arguments = ["-var", {json.dumps(f"{name}={items}")}]',
            "-var=": f"arguments = [{json.dumps(f'-var={name}={items}')}]",
            "-var-file": f'arguments = ["-var-file={file}"]',
            "required": f'required_var_files = ["{path}"]',
            "optional": f'optional_var_files = ["{path}", "{path}.absent"]',
        }
        automatic = self._shape.choice("gmz") + file.replace(".tfvars", ".auto.tfvars")
        if way in settings:
            if file in settings[way]:
                self._files[f"{UNIT}/{file}"] = assignment
            # Blocks of one name in several files replace each other.
            label = f"x{sum('extra_arguments' in line for line in config.terraform)}"
            commands = "commands = get_terraform_commands_that_need_vars()"
            config.terraform.append(
                f'extra_arguments "{label}" {{\n{commands}\n{settings[way]}\n}}'
            )
        elif way.startswith("generate"):
            self._generate(config, automatic, assignment)
        else:
            target = f"{UNIT}/{'terraform.tfvars' if way == 'tfvars' else automatic}"
            self._files[target] = self._files.get(target, "") + assignment

    def _generate(self, config: _File, path: str, contents: str) -> None:
        label = path.replace(".", "_")
        settings = f'path = "{path}"\nif_exists = "overwrite"\ncontents = {json.dumps(contents)}'
        if self._uses_attribute:
            config.generates.append(f"{label} = {{\n{settings}\n}}")
        else:
            config.rest.append(f'generate "{label}" {{\n{settings}\n}}')


def generate_unit(seed: int) -> Case:
    return Case(seed, _Writer(seed, None).files(), _Writer(seed, Random(f"edit {seed}")).files())
