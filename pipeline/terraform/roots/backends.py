"""The settings that say where a root module's state is kept."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from pipeline.sources.tree import Tree, join
from pipeline.terraform.configs.loader import Loader, is_configuration
from pipeline.terraform.configs.model import Argument, Module, SourceFile
from pipeline.terraform.configs.references import outline
from pipeline.terraform.evaluation.access import Operand
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.expressions import EvalContext
from pipeline.terraform.roots.inputs import assignments
from pipeline.terraform.roots.namespaces import Namespace, value_of
from pipeline.terraform.roots.terragrunt.config import TerragruntConfig, Unit
from pipeline.terraform.values.model import Cause, Map, Reason, Value
from pipeline.terraform.values.unknowns import derived, is_known, symbol_of, unmark

LOCAL = "local"

# The others, which include credentials, are never read.
_PLACES = frozenset(
    {"key", "prefix", "address", "secret_suffix", "path", "workspace_dir", "schema_name"}
    | {"bucket", "workspace_key_prefix", "storage_account_name", "container_name", "namespace"}
    | {"hostname", "organization", "workspaces.name", "workspaces.prefix", "workspaces.tags"}
)
_UNKNOWN = Reason(Cause.INPUT, "a setting of the backend")
_SETTINGS_SUFFIXES = (".tfbackend", ".backend", ".hcl", ".tfvars", ".conf", ".config", ".cfg")
_ABOUT_BACKENDS = re.compile(r"(tf)?backends?|configs?|conf|s3|gcs|azurerm")


class Backend(NamedTuple):
    """A backend's type and settings, any of which may be unknown.

    `path` is the file that configures it, and is empty where Terraform's default applies.
    """

    type: Value = LOCAL
    settings: Mapping[str, Value] = {}
    path: str = ""

    @property
    def place(self) -> Hashable:
        """What is equal for two backends that name the same states."""
        settings = frozenset((name, symbol_of(value)) for name, value in self.settings.items())
        return symbol_of(self.type), settings

    def with_settings(self, config: Value) -> Backend:
        """Return the backend with what `-backend-config`, or a `config` argument, adds."""
        config = unmark(config)
        if not isinstance(config, Map):
            return (
                self if config is None else self._replace(settings=dict.fromkeys(_PLACES, config))
            )
        given = {n: v for n, v in config.items.items() if n in _PLACES and v is not None}
        return self._replace(settings={**self.settings, **given})


def backend_of(loader: Loader, environment: Environment) -> Backend:
    """Return the environment's backend, be it written, generated or Terragrunt's `remote_state`."""
    module, backend = environment.root_module(loader), Backend()
    for block in module.backends:
        context = _context(module, environment)
        arguments = (pair for pair in block.body.all_arguments() if pair[0] in _PLACES)
        values = {name: _setting(argument, context) for name, argument in arguments}
        backend = Backend("".join(block.labels) or block.type, values, block.file.path)
    states = list(_remote_states(loader, environment.root)) if environment.is_terragrunt else []
    for path, state in states[-1:]:
        parts = state.items if isinstance(state, Map) else {"backend": state, "config": state}
        written = {} if parts.get("generate") else backend.settings
        backend = Backend(parts.get("backend"), written, path).with_settings(parts.get("config"))
    return backend


def settings_files(tree: Tree, folder: str) -> dict[str, Map]:
    """Return the root module's files for `-backend-config`, each by the name of what it is for.

    `prod.s3.tfbackend`, `backends/prod.hcl` and `prod/backend.conf` are all for `prod`.
    """
    # A loader of its own, since a file that only has such a name is no fault of the module.
    found, loader, names = {}, Loader(tree), tree.below(folder)
    modules = {posixpath.dirname(name) for name in names if is_configuration(name)} - {""}
    for name in names:
        if "backend" not in name or not name.endswith(_SETTINGS_SUFFIXES) or name.count("/") > 2:
            continue
        if any(name.startswith(f"{module}/") for module in modules):
            continue
        if not isinstance(file := loader.document(tree, join(folder, name)), SourceFile):
            continue
        given = {n: a for n, a in assignments(file).items() if n in _PLACES}
        words = re.split(r"[/.]", posixpath.splitext(name)[0])[-3:]
        words = [re.sub(r"^backend[-_]|[-_]backend$", "", word) for word in words]
        words = [word for word in words if not _ABOUT_BACKENDS.fullmatch(word)]
        if given:
            settings = Map({n: _setting(argument, EvalContext()) for n, argument in given.items()})
            label = ".".join(words)
            found[name if label in found else label] = settings
    return found


def _setting(argument: Argument, context: EvalContext) -> Value:
    value = unmark(value_of(argument, context))
    return value if is_known(value) else derived(outline(argument.expr), reason=_UNKNOWN)


def _context(module: Module, environment: Environment) -> EvalContext:
    """Return a context with variables and local values, which OpenTofu allows in a backend."""
    unknown = derived("backend", reason=_UNKNOWN)

    def variable(name: str) -> Value:
        if name in environment.variables:
            return environment.variables[name].value
        default = module.variables[name].body.arguments.get("default")
        return value_of(default, EvalContext()) if default else unknown

    def local(name: str) -> Value:
        return value_of(module.locals[name].body.arguments["value"], context)

    names: dict[str, Operand] = {
        "var": Namespace(module.variables, variable),
        "local": Namespace(module.locals, local),
    }
    context = EvalContext(lambda name: names.get(name, unknown))
    return context


def _remote_states(loader: Loader, folder: str) -> Iterator[tuple[str, Value]]:
    """Yield each `remote_state` of a unit with its file. The last one takes the others' place."""
    for config in Unit(loader, folder).configs:
        if isinstance(config, TerragruntConfig):
            states = [*map(config.settings, config.blocks("remote_state"))]
            for state in filter(None, [*states, config.get("remote_state")]):
                yield config.file.path, unmark(state)
