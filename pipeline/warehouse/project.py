"""All the SQL of one build: the bundled models and rules, and the user's own rules."""

from __future__ import annotations

import difflib
import hashlib
import re
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from pipeline import bundled
from pipeline.config import Config
from pipeline.errors import UserError
from pipeline.warehouse.database import Database, connect, identifier, literal
from pipeline.warehouse.models import Model, ModelError, read_model, upstream

_MODEL_FOLDERS = ("patterns", "rules", "marts")
_RULE_FILE = re.compile(r"[a-z][a-z0-9_-]*")
_ALL_RULES = "rule_findings"
# Gives the columns that a rule may leave out a place in the union.
_OPTIONAL = "SELECT NULL::VARCHAR AS discriminator, NULL::VARCHAR AS expression WHERE false"


@dataclass(frozen=True)
class SqlProject:
    """The models and rules to build.

    `rules` maps each rule's name to its model's; `custom` names the models of the user's.
    """

    models: Mapping[str, Model]
    rules: Mapping[str, str]
    custom: frozenset[str]

    def rule_digests(self, extractor: str) -> dict[str, str]:
        """Return each rule's digest of all that decides its findings, but the repositories."""
        macros = (bundled.SQL / "schema" / "macros.sql").read_text(encoding="utf-8")
        digests = {}
        for rule, name in self.rules.items():
            texts = sorted(model.sql for model in upstream(self.models, [name]))
            digest = hashlib.sha256("\0".join([extractor, macros, *texts]).encode())
            digests[rule] = digest.hexdigest()[:16]
        return digests


def read_project(config: Config) -> SqlProject:
    """Return the models and rules. Cheap, so that a mistake is reported before any cloning."""
    models = dict(_bundled_models())
    rules = {rule: rule.replace("-", "_") for rule in bundled.rule_names()}
    custom = []
    if config.rules_dir:
        with closing(connect()) as database:
            for path in sorted(config.rules_dir.glob("*.sql")):
                model = _read_custom_rule(database, path, rules)
                models[model.name], rules[bundled.rule_name(path)] = model, model.name
                custom.append(model.name)
    models[_ALL_RULES] = _union_of(rules)
    for name in custom:
        _refuse_reading_findings(models, models[name])
    _check_rule_names(config, list(rules))
    return SqlProject(models, rules, frozenset(custom))


@cache
def _bundled_models() -> Mapping[str, Model]:
    paths = [path for folder in _MODEL_FOLDERS for path in (bundled.SQL / folder).rglob("*.sql")]
    with closing(connect()) as database:
        return {path.stem: read_model(database, path) for path in sorted(paths)}


def _read_custom_rule(database: Database, path: Path, taken: Mapping[str, str]) -> Model:
    rule = bundled.rule_name(path)
    if not _RULE_FILE.fullmatch(path.stem):
        raise ModelError(f"{path}: name a rule's file in lower case letters, digits, _ and -")
    if rule in taken:
        raise ModelError(f"{path}: there is already a rule {rule}")
    return replace(read_model(database, path), name=f"custom rule {rule}", columns={})


def _refuse_reading_findings(models: Mapping[str, Model], rule: Model) -> None:
    inputs = {name: model for name, model in models.items() if name != rule.name}
    for table in sorted(rule.reads):
        if any(model.name == _ALL_RULES for model in upstream(inputs, [table])):
            raise ModelError(f"{rule.path}: a rule cannot read {table}, which is made from rules")


def _union_of(rules: Mapping[str, str]) -> Model:
    selects = [
        f"SELECT {literal(rule)} AS rule, * FROM {identifier(name)}" for rule, name in rules.items()
    ]
    sql = "\nUNION ALL BY NAME\n".join([*selects, _OPTIONAL])
    return Model(_ALL_RULES, bundled.SQL / "rules", sql, frozenset(rules.values()), "", {})


def _check_rule_names(config: Config, rules: list[str]) -> None:
    unknown = [("severity", name) for name in config.severity if name not in rules]
    unknown += [
        (f"waivers[{number}].rule", waiver.rule)
        for number, waiver in enumerate(config.waivers, start=1)
        if not any(fnmatchcase(rule, waiver.rule) for rule in rules)
    ]
    for key, name in unknown:
        nearest = difflib.get_close_matches(name, rules, n=1)
        hint = f"did you mean {nearest[0]}?" if nearest else f"the rules are {', '.join(rules)}"
        raise UserError(f"config: {key}: there is no rule {name}; {hint}")
