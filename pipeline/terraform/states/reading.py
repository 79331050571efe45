"""Reads a state: version 4 as a backend keeps it, or the output of `terraform show -json`.

No message quotes the file, whose every value may be a secret.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import lru_cache
from pathlib import Path

from pipeline.errors import UserError
from pipeline.files import decode_text
from pipeline.hcl.parser import collector_paused, parse_expression
from pipeline.hcl.syntax import HclError
from pipeline.terraform.configs.addresses import Address, InstanceKey, Step, parse_address
from pipeline.terraform.evaluation.constant import evaluate_constant
from pipeline.terraform.evaluation.stored import Json, StateFile, StoredObject
from pipeline.terraform.values.model import EvalError

MAX_MEBIBYTES = 256
MAX_BYTES = MAX_MEBIBYTES << 20
STDIN = "-"

_SHOW_PLAN = "give the output of `terraform show -json PLAN` to --plan"
_SIGNATURES = {
    b"PK\x03\x04": f"it is a zip archive, as a saved plan is; {_SHOW_PLAN}",
    b"\x1f\x8b": "it is compressed with gzip; unpack it first",
    b"age-encryption.org": "it is encrypted with age; decrypt it first",
    b"-----BEGIN ": "it is encrypted; decrypt it first",
    b"version https://git-lfs": "it is a Git LFS pointer, not the file itself",
    b"\0GITCRYPT": "it is encrypted with git-crypt; unlock the repository first",
}
MALFORMED = (KeyError, TypeError, AttributeError, ValueError, EvalError, HclError, RecursionError)
"""What taking apart JSON of another shape than Terraform's raises."""


class UnusableFile(UserError):
    """A state or plan file that cannot be used. `cause` is the message without its name."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name, self.cause = name, cause

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


def read_state(path: Path | str) -> StateFile:
    """Return the state in a file, or on stdin for `-`. Raises UnusableFile."""
    return state_from(read_json(path), name_of(path))


def parse_state(data: bytes, name: str) -> StateFile:
    """Return the state in a file's content. Raises UnusableFile."""
    return state_from(_parse(_text(data, name), name), name)


def name_of(path: Path | str) -> str:
    return "stdin" if str(path) == STDIN else str(path)


def read_json(path: Path | str) -> dict[str, Json]:
    """Return the JSON object in a state or plan file. Raises UnusableFile."""
    name = name_of(path)
    return _parse(_text(_content(path, name), name), name)


def _content(path: Path | str, name: str) -> bytes:
    try:
        if str(path) == STDIN:
            return sys.stdin.buffer.read(MAX_BYTES + 1)
        if Path(path).stat().st_size > MAX_BYTES:
            raise _too_large(name)
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UnusableFile(name, f"it cannot be read: {error.strerror}") from None


def _too_large(name: str) -> UnusableFile:
    return UnusableFile(name, f"it is larger than the limit of {MAX_MEBIBYTES} MiB")


def _text(data: bytes, name: str) -> str:
    if len(data) > MAX_BYTES:
        raise _too_large(name)
    for start, cause in _SIGNATURES.items():
        if data.startswith(start):
            raise UnusableFile(name, cause)
    text = decode_text(data)
    start_of_text = text[:4096]
    if "\0" in start_of_text or start_of_text.count("\ufffd") > len(start_of_text) // 8:
        raise UnusableFile(name, "it is binary, not JSON; if it is encrypted, decrypt it first")
    if not text or text.isspace():
        raise UnusableFile(name, "it is empty")
    return text


def _parse(text: str, name: str) -> dict[str, Json]:
    try:
        with collector_paused():
            document = json.loads(text, parse_float=Decimal, parse_constant=str)
    except json.JSONDecodeError as error:
        raise UnusableFile(name, _why_not_json(error)) from None
    except RecursionError:
        raise UnusableFile(name, "its JSON is nested too deeply") from None
    except (ValueError, ArithmeticError):
        raise UnusableFile(name, "it holds a number that is too large") from None
    if not isinstance(document, dict):
        raise UnusableFile(name, "it is JSON, but neither a state nor a plan")
    if "encrypted_data" in document:
        advice = "give the output of `tofu state pull` or `tofu show -json` instead"
        raise UnusableFile(name, f"it is encrypted by OpenTofu; {advice}")
    if isinstance(document.get("sops"), dict):
        raise UnusableFile(name, "it is encrypted with SOPS; decrypt it first")
    return document


def _why_not_json(error: json.JSONDecodeError) -> str:
    text = error.doc
    if not text[:4096].lstrip().startswith("{"):
        return "it is not JSON; give a state file, or the output of `terraform show -json`"
    if error.msg == "Extra data" and '"@level"' in text[: error.pos]:
        return f"it is the log that `terraform plan -json` prints; {_SHOW_PLAN}"
    rest = text[error.pos : error.pos + 32].strip()
    is_cut = error.msg.startswith("Unterminated") or (
        len(text) - error.pos < 32 and error.msg != "Extra data" and not rest.endswith("}")
    )
    if is_cut:
        return f"it is truncated: its JSON breaks off on line {error.lineno}"
    return f"its JSON is invalid on line {error.lineno}, column {error.colno}"


def is_plan(document: Mapping[str, Json]) -> bool:
    return "format_version" in document and not {"planned_values", "resource_changes"}.isdisjoint(
        document
    )


def check_format(document: Mapping[str, Json], name: str) -> None:
    """Raise UnusableFile unless the output of `show -json` is in a format that is understood."""
    if str(document["format_version"]).partition(".")[0] not in ("0", "1"):
        raise UnusableFile(name, "its format_version is newer than 1.x, which tfaudit reads")


def state_from(document: Mapping[str, Json], name: str) -> StateFile:
    """Return the state in a parsed file. Raises UnusableFile."""
    if is_plan(document):
        raise UnusableFile(name, "it is a plan, not a state; give it to --plan")
    is_shown = "format_version" in document and "provider_schemas" not in document
    if is_shown:
        check_format(document, name)
    else:
        _check_version(document, name)
    try:
        with collector_paused():
            return _shown(document, name) if is_shown else _raw(document, name)
    except MALFORMED:
        raise UnusableFile(name, "it is damaged: a part is not as Terraform writes it") from None


def _check_version(document: Mapping[str, Json], name: str) -> None:
    version = document.get("version")
    if type(version) is not int or {"serial", "lineage", "modules", "backend"}.isdisjoint(document):
        raise UnusableFile(name, "it is JSON, but not a Terraform state")
    if "backend" in document and "resources" not in document:
        cause = "it is the note that `terraform init` keeps of the backend, not a state"
        raise UnusableFile(name, f"{cause}; give the output of `terraform state pull`")
    if version < 4:
        cause = f"it is too old: state version {version}, from Terraform 0.11 or earlier"
        raise UnusableFile(name, f"{cause}; version 4 is needed")
    if version > 4:
        raise UnusableFile(name, "its state version is newer than 4, which tfaudit reads")


def _raw(document: Mapping[str, Json], name: str) -> StateFile:
    state = StateFile(name, outputs=_outputs(document))
    lineage, serial = document.get("lineage"), document.get("serial")
    state.lineage = lineage if isinstance(lineage, str) else None
    state.serial = serial if isinstance(serial, int) else None
    for at, resource in enumerate(document.get("resources") or ()):
        try:
            for found in _objects_of(resource):
                _add(state, found)
        except MALFORMED:
            cause = f"it is damaged: resources[{at}] is not as Terraform writes it"
            raise UnusableFile(name, cause) from None
    return state


def _objects_of(resource: Mapping[str, Json]) -> Iterator[StoredObject]:
    module, block = module_address(resource.get("module", "")), block_name(resource)
    for each in resource.get("instances") or ():
        yield StoredObject(
            (*module, Step(block, instance_key(each.get("index_key")))),
            resource["type"],
            _attributes(each.get("attributes")),
            _marks(each.get("sensitive_attributes") or ()),
            each.get("status") == "tainted",
            _deposed(each.get("deposed")),
            _attributes(each.get("attributes_flat")),
        )


def _shown(document: Mapping[str, Json], name: str) -> StateFile:
    values = document.get("values") or {}
    state = StateFile(name, outputs=_outputs(values))
    for found in _objects_in(values.get("root_module") or {}):
        _add(state, found)
    return state


def _objects_in(module: Mapping[str, Json]) -> Iterator[StoredObject]:
    within = module_address(module.get("address", ""))
    for each in module.get("resources") or ():
        yield StoredObject(
            (*within, Step(block_name(each), instance_key(each.get("index")))),
            each["type"],
            _attributes(each.get("values")),
            each.get("sensitive_values"),
            each.get("tainted") is True,
            _deposed(each.get("deposed_key")),
            wraps=False,
        )
    for child in module.get("child_modules") or ():
        yield from _objects_in(child)


def _add(state: StateFile, found: StoredObject) -> None:
    if found.deposed:
        state.deposed.append(found)
    elif state.objects.setdefault(found.address, found) is not found:
        raise ValueError("an instance is there twice")


def _outputs(holder: Mapping[str, Json]) -> dict[str, Json]:
    return {name: dict(each) for name, each in (holder.get("outputs") or {}).items()}


def _attributes(data: Json) -> Mapping[str, Json] | None:
    if data is not None and not isinstance(data, dict):
        raise TypeError("attributes are an object")
    return data


def _deposed(key: Json) -> str | None:
    if key and not key.isalnum():
        raise ValueError("the key of a deposed object is hexadecimal")
    return key or None


def _marks(paths: Json) -> Json:
    """Return `sensitive_attributes` as a tree, in which a list's positions are keys too."""
    tree: Json = {}
    for path in paths:
        keys = [s["value"]["value"] if s["type"] == "index" else s["value"] for s in path]
        keys = keys[: next((at for at, k in enumerate(keys) if type(k) not in (str, int)), None)]
        if not keys:
            return True
        node = tree
        for key in keys[:-1]:
            if (node := node.setdefault(key, {})) is True:
                break
        else:
            node[keys[-1]] = True
    return tree or None


def block_name(resource: Mapping[str, Json]) -> str:
    """Return a resource's address within its module."""
    prefix = {"managed": "", "data": "data.", "ephemeral": "ephemeral."}[resource["mode"]]
    return prefix + ".".join((resource["type"], resource["name"]))


def instance_key(key: Json) -> InstanceKey:
    if key is None or type(key) in (int, str):
        return key  # type: ignore[no-any-return]
    raise TypeError("an instance key is a number or a string")


@lru_cache(maxsize=4096)
def module_address(text: str) -> Address:
    """Return the address that is spelled so; none at all for the root module's empty one."""
    return parse_address(parse_expression(text), evaluate_constant) if text else ()
