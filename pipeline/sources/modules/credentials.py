"""What the user has set up for Terraform's CLI: tokens for registries, and `host` blocks."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipeline.files import decode_text
from pipeline.hcl.parser import parse
from pipeline.hcl.syntax import Attribute, Block, Expr, HclError, Literal, Name, ObjectOf
from pipeline.sources.modules.policy import FetchError

MODULES_SERVICE = "modules.v1"


@dataclass
class CliConfig:
    """Tokens, and the URLs that `host` blocks give for the modules service, by registry host."""

    tokens: dict[str, str] = field(default_factory=dict, repr=False)
    services: dict[str, str] = field(default_factory=dict)


def read_cli_config() -> CliConfig:
    """Return what the CLI's files say, with `TF_TOKEN_*` variables over them."""
    config = CliConfig()
    for path in _files():
        settings = _read(path)
        config.tokens |= _by_host(settings.get("credentials"), "token")
        config.services |= _by_host(settings.get("host"), "services", MODULES_SERVICE)
    for name, token in os.environ.items():
        if name.startswith("TF_TOKEN_") and token.strip():
            host = name.removeprefix("TF_TOKEN_").replace("__", "-").replace("_", ".")
            config.tokens[host.lower()] = token.strip()
    return config


def _files() -> list[Path]:
    """Return the files, of which later ones win. One that a variable names is the only one."""
    if named := os.environ.get("TF_CLI_CONFIG_FILE") or os.environ.get("TERRAFORM_CONFIG"):
        return [Path(named)]
    home = Path(os.path.expanduser("~"))
    tofu = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "opentofu"
    files = [tofu / "tofurc", home / ".tofurc", home / ".terraformrc"]
    for folder in (tofu, home / ".terraform.d"):
        files += sorted([*folder.glob("*.tfrc"), *folder.glob("*.tfrc.json")])
    return files


def _read(path: Path) -> dict[str, Any]:
    # A parser's own message may quote a token, so only the line is passed on.
    try:
        text = decode_text(path.read_bytes())
        if text.lstrip().startswith("{"):
            return dict(json.loads(text))
        document = parse(text.encode(), legacy=True)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise FetchError(f"{path}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise FetchError(f"{path}:{error.lineno}: this is not valid JSON") from None
    except HclError as error:
        raise FetchError(f"{path}:{error.line}: this is not valid HCL") from None
    return _as_json(document.attributes, document.blocks)


def _as_json(attributes: tuple[Attribute, ...], blocks: tuple[Block, ...]) -> dict[str, Any]:
    body = {attribute.name: _constant(attribute.expr) for attribute in attributes}
    for block in blocks:
        place = body
        for name in (block.type, *block.labels):
            if not isinstance(place.get(name), dict):
                place[name] = {}
            place = place[name]
        place |= _as_json(block.attributes, block.blocks)
    return body


def _constant(expr: Expr) -> Any:
    match expr:
        case Literal(value=text) | Name(name=text):
            return text
        case ObjectOf(items=items):
            return {str(_constant(key)): _constant(value) for key, value in items}
    return None


def _by_host(hosts: Any, *steps: str) -> dict[str, str]:
    found = {}
    for host, value in hosts.items() if isinstance(hosts, dict) else ():
        for step in steps:
            value = value.get(step) if isinstance(value, dict) else None
        if isinstance(value, str) and value.strip():
            found[re.sub(r":443$", "", host.lower())] = value.strip()
    return found
