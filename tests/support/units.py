"""Terragrunt units held in memory: the unit is `live`, and its source `modules/team`."""

from tests.support.fixes import TEAM, block
from tests.support.projects import project_of

SOURCE = 'source = "../modules/team"'
ABC = 'inputs = { names = ["a", "b", "c"] }\n'


def unit(*terraform, rest=ABC):
    return block("terraform", SOURCE, *terraform) + rest


def extra(*lines, name="x", commands="get_terraform_commands_that_need_vars()"):
    return block(f'extra_arguments "{name}"', f"commands = {commands}", *lines)


def hook(kind, command, program):
    return block(f'{kind} "h"', f'commands = ["{command}"]', f'execute = ["{program}", "x.sh"]')


def generate(path, contents, *lines, if_exists="overwrite"):
    settings = [f'path = "{path}"', f'if_exists = "{if_exists}"', *lines]
    return block(f'generate "{path}"', *settings, f"contents = <<EOF\n{contents}\nEOF")


def include(name, strategy="shallow"):
    return block(f'include "{name}"', f'path = "../{name}.hcl"', f'merge_strategy = "{strategy}"')


def estate(text, files=None):
    return {"live/terragrunt.hcl": text, "modules/team/main.tf": TEAM, **(files or {})}


def environment(text, files=None):
    (found,) = project_of(estate(text, files)).environments("live")
    return found
