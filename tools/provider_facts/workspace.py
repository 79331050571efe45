"""The working folder: the providers' schemas, and raw probe results so that none is run twice."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools.provider_facts.isolation import ToolError, sealed_environment

PROVIDERS = (
    *("aws", "google", "azurerm"),
    *("azuread", "github", "helm", "kubernetes"),
    *("local", "null", "random", "time", "tls"),
)
BUILTIN = "terraform"


@dataclass(frozen=True, slots=True)
class Workspace:
    """`plugins` is laid out as `terraform init -plugin-dir` expects."""

    folder: Path
    plugins: Path

    def binary(self, provider: str) -> Path:
        found = sorted(self.plugins.glob(f"*terraform.io/hashicorp/{provider}/*/*/terraform-prov*"))
        if len(found) != 1:
            raise ToolError(f"{self.plugins}: expected one {provider} provider, found {len(found)}")
        return found[0]

    def version(self, provider: str) -> str:
        if provider == BUILTIN:
            about = json.loads(self.terraform(self.folder, "version", "-json"))
            return str(about["terraform_version"])
        return self.binary(provider).parents[1].name

    def results(self, provider: str) -> Path:
        folder = self.folder / f"{provider}-{self.version(provider)}"
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def schema(self, provider: str) -> Path:
        """The file holding `terraform providers schema -json` for the one provider."""
        path = self.results(provider) / "schema.json"
        if not path.exists():
            block = (
                'resource "terraform_data" "a"' if provider == BUILTIN else f'provider "{provider}"'
            )
            path.with_name("main.tf").write_text(block + " {}\n")
            self.terraform(path.parent, "init", f"-plugin-dir={self.plugins}")
            path.write_text(self.terraform(path.parent, "providers", "schema", "-json"))
        return path

    def recorded(self, provider: str, probe: str) -> Iterator[tuple[str, Any]]:
        path = self.results(provider) / f"{probe}.jsonl"
        if path.exists():
            with path.open() as lines:
                yield from (json.loads(line) for line in lines)

    def record(self, provider: str, probe: str, type: str, result: Any) -> None:
        with (self.results(provider) / f"{probe}.jsonl").open("a") as lines:
            lines.write(json.dumps([type, result], default=bytes.decode) + "\n")

    def terraform(self, folder: Path, *arguments: str, endpoint: str | None = None) -> str:
        environment = sealed_environment(self.folder, endpoint)
        try:
            done = subprocess.run(
                ["terraform", *arguments],
                cwd=folder,
                env=environment,
                capture_output=True,
                text=True,
            )
        except FileNotFoundError as error:
            raise ToolError("terraform is not on PATH") from error
        if done.returncode:
            raise ToolError(f"terraform {arguments[0]} failed in {folder}:\n{done.stderr}")
        return done.stdout
