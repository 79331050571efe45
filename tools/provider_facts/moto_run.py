"""Applies the configuration in moto/ with real Terraform against moto, then plans its edits."""

from __future__ import annotations

import json
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tools.provider_facts.isolation import ToolError, sealed_environment
from tools.provider_facts.workspace import Workspace

_CONFIGURATION = Path(__file__).with_name("moto")
# The namespace is ours alone, so any port is free.
_PORT = 5000


def run_against_moto(workspace: Workspace) -> None:
    with tempfile.TemporaryDirectory() as scratch, _moto(Path(scratch)) as endpoint:
        folder = Path(shutil.copytree(_CONFIGURATION, Path(scratch, "root")))

        def terraform(*arguments: str) -> str:
            return workspace.terraform(folder, *arguments, endpoint=endpoint)

        terraform("init", f"-plugin-dir={workspace.plugins}")
        terraform("apply", "-auto-approve", "-no-color", "-parallelism=40")
        for name, edited in (("applied", "false"), ("edited", "true")):
            terraform("plan", "-no-color", "-refresh=false", f"-var=edited={edited}", "-out=plan")
            plan = json.loads(terraform("show", "-json", "plan"))
            workspace.record("aws", "moto", name, _changes(plan))


def _changes(plan: dict[str, Any]) -> list[dict[str, Any]]:
    blocks = plan["configuration"]["root_module"]["resources"]
    configured = {each["address"]: sorted(each.get("expressions", ())) for each in blocks}
    return [each | {"configured": configured[each["address"]]} for each in plan["resource_changes"]]


@contextmanager
def _moto(home: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(_PORT)]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, env=sealed_environment(home), stdout=quiet, stderr=quiet
    ) as moto:
        try:
            while not _listening():
                if moto.poll() is not None:
                    raise ToolError("moto did not start; install the provider-facts extra")
                time.sleep(0.5)
            yield f"http://127.0.0.1:{_PORT}"
        finally:
            moto.kill()


def _listening() -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", _PORT)) == 0
