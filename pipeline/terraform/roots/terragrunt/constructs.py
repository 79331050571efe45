"""The parts of a Terragrunt configuration that are understood, or known to leave a plan alone.

Whatever is not listed here may set any variable.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from fnmatch import fnmatchcase

from pipeline.hcl.syntax import Block
from pipeline.sources.tree import join
from pipeline.terraform.configs.loader import VARIABLE_SUFFIXES, is_configuration
from pipeline.terraform.configs.model import Module
from pipeline.terraform.roots.terragrunt.config import NotUnderstood, TerragruntConfig, Unit
from pipeline.terraform.values.model import Seq, Unknown, Value
from pipeline.terraform.values.unknowns import unmark

JSON_FILE = "terragrunt.hcl.json"

_OTHER_FILES = (JSON_FILE, "terragrunt.autoinclude.hcl")
_BLOCKS = frozenset(
    {"terraform", "include", "locals", "generate", "remote_state", "dependency", "dependencies"}
    # These decide whether a unit is run, or run again. A feature's value is unknown where read.
    | {"feature", "exclude", "errors", "catalog"}
)
_ATTRIBUTES = frozenset(
    {"inputs", "generate", "remote_state", "download_dir", "prevent_destroy", "skip"}
    | {"iam_role", "iam_assume_role_duration", "iam_assume_role_session_name"}
    | {"iam_web_identity_token", "terraform_version_constraint", "terragrunt_version_constraint"}
    | {"retryable_errors", "retry_max_attempts", "retry_sleep_interval_sec", "terraform_binary"}
)
_INCLUDE_ATTRIBUTES = frozenset({"path", "expose", "merge_strategy"})
_STRATEGIES = (None, "shallow", "deep", "no_merge")
_TERRAFORM_BLOCKS = frozenset({"extra_arguments", "before_hook", "after_hook", "error_hook"})
_TERRAFORM_ATTRIBUTES = frozenset(
    {"source", "version", "include_in_copy", "exclude_from_copy", "copy_terraform_lock_file"}
    | {"update_source_with_cas", "mutable"}
)
_BINARIES = ("terraform", "tofu")
_BEFORE_PLAN = frozenset({"terragrunt-read-config", "init-from-module", "init"})
_HOOKS = {"before_hook": _BEFORE_PLAN | {"plan", "apply"}, "after_hook": _BEFORE_PLAN}
_READ_ONLY_PROGRAMS = frozenset(
    {"echo", "printf", "true", "pwd", "ls", "date", "sleep", "tflint", "tfsec", "checkov"}
)


def doubts(unit: Unit, module: Module) -> Iterator[NotUnderstood]:
    """Yield each part of the unit's configuration that may change its inputs in a way unseen."""
    for path in (join(unit.folder, name) for name in _OTHER_FILES):
        if path != unit.path and unit.exists(path):
            yield NotUnderstood(
                path, None, f"{posixpath.basename(path)} is not read", unit.digest(path)
            )
    for config in unit.configs:
        if isinstance(config, Unknown):
            reason = f"a file of the unit is not known: {min(config.reasons)}"
            yield NotUnderstood(unit.path, None, reason, config)
        else:
            yield from _in_file(config, module)
    for config, block in unit.terraform_blocks(*_HOOKS):
        if _may_write(config, block):
            reason = f"the {block.type} runs a program that may write files"
            yield config.doubt(block, reason)


def _in_file(config: TerragruntConfig, module: Module) -> Iterator[NotUnderstood]:
    document = config.file.document
    for attribute in document.attributes:
        if attribute.name not in _ATTRIBUTES:
            yield config.doubt(attribute, f"`{attribute.name}` is not understood")
        elif attribute.name == "terraform_binary" and not _is_terraform(config.get(attribute.name)):
            yield config.doubt(attribute, "`terraform_binary` may be a wrapper that sets variables")
    for block in document.blocks:
        if block.type not in _BLOCKS:
            yield config.doubt(block, f"the block `{block.type}` is not understood")
        elif block.type == "include":
            arguments = config.arguments(block)
            strategy = config.evaluate(arguments.get("merge_strategy"))
            if config.is_included or arguments.keys() - _INCLUDE_ATTRIBUTES:
                yield config.doubt(block, "this `include` is not understood")
            elif strategy not in _STRATEGIES:
                yield config.doubt(block, "the `merge_strategy` is not understood")
        elif block.type == "terraform":
            yield from _in_terraform_block(config, block, module)


def _in_terraform_block(
    config: TerragruntConfig, block: Block, module: Module
) -> Iterator[NotUnderstood]:
    for attribute in block.attributes:
        if attribute.name not in _TERRAFORM_ATTRIBUTES:
            yield config.doubt(attribute, f"`{attribute.name}` is not understood")
        elif attribute.name.endswith("_copy") and _may_match_code(
            config, attribute.name, config.settings(block).items[attribute.name], module
        ):
            yield config.doubt(attribute, f"`{attribute.name}` may change which files are loaded")
    for nested in block.blocks:
        if nested.type not in _TERRAFORM_BLOCKS:
            yield config.doubt(nested, f"the block `{nested.type}` is not understood")


def _is_terraform(binary: Value) -> bool:
    return isinstance(binary, str) and posixpath.basename(binary).removesuffix(".exe") in _BINARIES


def _may_match_code(config: TerragruntConfig, name: str, globs: Value, module: Module) -> bool:
    """Return whether the globs may leave out a file that is loaded, or bring in a hidden one."""
    names = [*module.tree.names(module.folder), *config.unit.loader.tree.names(config.unit.folder)]
    loaded = [each for each in names if is_configuration(each) or each.endswith(VARIABLE_SUFFIXES)]
    at_stake = [each for each in loaded if each.startswith(".") == (name == "include_in_copy")]
    return any(
        not isinstance(glob, str) or "{" in glob or fnmatchcase(each, posixpath.basename(glob))
        for glob in (globs.items if isinstance(globs, Seq) else [globs])
        for each in at_stake
    )


def _may_write(config: TerragruntConfig, hook: Block) -> bool:
    """Return whether the hook may write to the working folder before a plan or an apply."""
    settings = {name: unmark(value) for name, value in config.settings(hook).items.items()}
    commands, execute = settings.get("commands"), settings.get("execute")
    may_run = not isinstance(commands, Seq) or any(
        not isinstance(command, str) or command in _HOOKS[hook.type] for command in commands.items
    )
    program = execute.items[0] if isinstance(execute, Seq) and execute.items else None
    is_read_only = isinstance(program, str) and program in _READ_ONLY_PROGRAMS
    return may_run and settings.get("if") is not False and not is_read_only
